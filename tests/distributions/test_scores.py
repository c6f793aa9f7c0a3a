import numpy as np
import properscoring
import pytest
import scoringrules
from scipy.stats import norm

from priorcast.distributions import scores

TRUTHS = np.array([-2.5, -0.3, 0.0, 1.0, 2.9])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_quantile_crps_tends_to_the_closed_forms():
    levels = (np.arange(4000) + 0.5) / 4000
    normal = scores.quantile_crps(TRUTHS, 1 + 2 * norm.ppf(levels), levels)
    np.testing.assert_allclose(normal, properscoring.crps_gaussian(TRUTHS, 1, 2), rtol=1e-3)
    uniform = scores.quantile_crps(np.array(0.3), levels, levels)
    assert uniform == pytest.approx(0.3**2 - 0.3 + 1 / 3, rel=1e-6)
    point = scores.quantile_crps(TRUTHS, np.zeros(4000), levels)
    np.testing.assert_allclose(point, np.abs(TRUTHS))


def test_ensemble_crps_is_properscorings(rng):
    draws = rng.poisson(2, (5, 37)).astype(float)
    expected = properscoring.crps_ensemble(TRUTHS, draws)
    np.testing.assert_allclose(scores.ensemble_crps(TRUTHS, draws), expected)


def test_the_energy_score_tends_to_the_exact_one_and_in_one_step_to_the_crps(rng):
    paths = rng.normal(size=(1500, 5)).cumsum(1)
    exact = scoringrules.es_ensemble(TRUTHS, paths, estimator="fair", backend="numpy")
    assert scores.energy_score(TRUTHS, paths) == pytest.approx(exact, rel=0.03)
    one_step = scores.energy_score(np.ones(1), rng.normal(size=(50_000, 1)))
    assert one_step == pytest.approx(properscoring.crps_gaussian(1, 0, 1), rel=0.02)


@pytest.mark.parametrize(("h", "tolerance"), [(2, 1e-9), (65, 1e-9), (200, 0.05)])
def test_the_variogram_score_is_scoringrules_over_the_number_of_pairs(rng, h, tolerance):
    truth, paths = rng.normal(size=h).cumsum(), rng.normal(size=(30, h)).cumsum(1)
    expected = scoringrules.vs_ensemble(truth, paths, p=0.5, backend="numpy") / (h * (h - 1))
    assert scores.variogram_score(truth, paths) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("draws", [19, 200])
def test_an_ensemble_of_any_size_covers_its_own_kind_four_times_in_five(rng, draws):
    values = rng.normal(size=(8000, draws + 1))
    assert scores.ensemble_covers(values[:, 0], values[:, 1:]).mean() == pytest.approx(
        0.8, abs=0.015
    )


def test_the_scale_skips_missing_values_and_is_never_zero():
    assert scores.seasonal_scale(np.array([1, 2, 4, np.nan, 9, 8]), 2) == 4
    assert np.isnan(scores.seasonal_scale(np.array([1.0, 2, 1, 2]), 2))
    assert np.isnan(scores.seasonal_scale(np.array([1.0, 2]), 4))
