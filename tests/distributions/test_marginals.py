import numpy as np
import pytest
from scipy import stats

from priorcast.distributions.marginals import KNOT_LEVELS, KNOT_SCORES, means, scores_at, values_at

SKEWED = stats.lognorm(0.5).ppf(KNOT_LEVELS)


def test_a_normal_distribution_is_held_exactly_between_the_outer_knots():
    scores = np.linspace(-3, 3, 41)
    assert values_at(5 + 2 * KNOT_SCORES, scores) == pytest.approx(5 + 2 * scores)


def test_the_tails_are_exponential():
    levels = np.array([1e-4, 1e-6, 1e-9])
    knots = stats.laplace.ppf(KNOT_LEVELS)
    assert values_at(knots, stats.norm.ppf(levels)) == pytest.approx(stats.laplace.ppf(levels))
    assert values_at(knots, stats.norm.isf(levels)) == pytest.approx(stats.laplace.isf(levels))


def test_the_mean_of_a_skewed_distribution_lies_above_its_median():
    assert means(SKEWED) == pytest.approx(stats.lognorm(0.5).mean(), rel=0.01)


def test_scores_at_inverts_values_at_in_the_tails_too():
    scores = np.linspace(-5, 5, 101)
    assert scores_at(SKEWED, values_at(SKEWED, scores)) == pytest.approx(scores)


def test_an_atom_counts_wholly_at_its_own_value():
    knots = np.maximum(KNOT_SCORES, 0)
    below, at = stats.norm.cdf(scores_at(knots, np.array([-0.01, 0.0])))
    assert (below, at) == pytest.approx((0, 0.5))
