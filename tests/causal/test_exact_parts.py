import numpy as np
import pytest
from scipy.stats import norm, truncnorm

from priorcast.causal.levers.response import HELD_STEPS, Response
from priorcast.causal.mixture import Mixture
from priorcast.causal.regression import solve
from priorcast.causal.tables.surface import Surface

LEVELS = np.array([0.01, 0.5, 0.9])


def test_the_regression_is_the_textbook_posterior():
    rng = np.random.default_rng(0)
    design, target, variances = rng.normal(size=(9, 4)), rng.normal(size=9), rng.random(4)
    mean, covariance = solve(design.T @ design, design.T @ target, variances, 0.3)
    expected = np.linalg.inv(design.T @ design / 0.3 + np.diag(1 / variances))
    np.testing.assert_allclose(covariance, expected, rtol=1e-6)
    np.testing.assert_allclose(mean, expected @ design.T @ target / 0.3, rtol=1e-6)


@pytest.mark.parametrize("mean", [1.0, -30.0])
def test_a_mixtures_quantiles_hold_even_far_against_a_sign(mean):
    mixture = Mixture(np.log([[0.5, 0.5]]), np.full((1, 2), mean), np.full((1, 2), 2.0))
    assert mixture.quantiles(LEVELS)[0] == pytest.approx(norm.ppf(LEVELS, mean, 2))
    above = truncnorm.ppf(LEVELS, -mean / 2, np.inf, mean, 2)
    assert mixture.quantiles(LEVELS, positive=True)[0] == pytest.approx(above, abs=1e-6)


def test_a_responses_parts_are_those_of_a_held_change():
    response = Response(np.array([2.0, 2.0]), np.array([1.5, -0.7]), np.array([0.6, 0.0]))
    effects = response.to(np.ones(60))
    assert effects[:, :HELD_STEPS].mean(1) == pytest.approx(response.held)
    assert effects[:, 0] == pytest.approx(response.immediate)
    assert effects[:, -1] == pytest.approx(response.lasting)


@pytest.mark.parametrize(
    "mean",
    [
        lambda x, t: np.exp(0.5 * x[:, :4].sum(1) + 0.3 * t) / 3,
        lambda x, t: (t > 0) * (x[:, 0] > 0.5) * x[:, 1] + np.abs(x[:, 2]),
    ],
    ids=["multiplicative", "a rule"],
)
def test_the_surface_finds_curved_effects_among_idle_columns(mean):
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(1200, 15)), rng.choice([-1.0, 1.0], 1200)
    surface = Surface(x, t, mean(x, t) + 0.2 * rng.normal(size=1200))
    offset, design = surface.design(x, -t)
    assert np.abs(offset + design @ surface.fit.posterior.mean - mean(x, -t)).mean() < 0.09
