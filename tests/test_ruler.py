import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import priorcast
from benchmarks import ruler as gap
from priorcast import ExactRuler, InputError, UnusedCovariatesWarning

NOISE, SPREAD, LENGTH, H = 0.5, 2.0, 15, 8
STEPS = np.arange(LENGTH + H)
ANGLES = 2 * np.pi * STEPS / 12
FEATURES = np.stack([np.ones(len(STEPS)), STEPS / 24, np.sin(ANGLES), np.cos(ANGLES)], -1)
PAST, AHEAD = FEATURES[:LENGTH], FEATURES[LENGTH:]
TARGET = PAST @ [-1, 2, 1, 0.5] + NOISE * np.random.default_rng(0).normal(size=LENGTH)
S_N = np.linalg.inv(np.eye(4) / SPREAD**2 + PAST.T @ PAST / NOISE**2)
FRAME = pd.DataFrame({"ds": STEPS[:LENGTH], "y": TARGET})
MODEL = ExactRuler(12, NOISE, SPREAD)


def test_quantiles_are_the_closed_form_ones():
    mean = AHEAD @ S_N @ PAST.T @ TARGET / NOISE**2
    spread = np.sqrt(NOISE**2 + np.diag(AHEAD @ S_N @ AHEAD.T))
    levels = np.array([0.03, 0.5, 0.85])
    quantiles = priorcast.forecast(FRAME, H, model=MODEL).quantile_array(levels)[0]
    assert quantiles == pytest.approx(norm.ppf(levels, mean[:, None], spread[:, None]))


def test_shared_draws_have_the_posterior_covariance():
    fc = priorcast.forecast(FRAME, H, model=MODEL)
    expected = AHEAD @ S_N @ AHEAD.T + NOISE**2 * np.eye(H)
    assert np.cov(fc.paths(200_000, seed=0)[0].T) == pytest.approx(expected, abs=0.012)
    assert np.abs(np.cov(fc.paths(200_000, 0, joint=False)[0].T) - expected).max() > 0.1


def test_says_that_it_cannot_use_covariates():
    with pytest.warns(UnusedCovariatesWarning, match="'price'"):
        priorcast.forecast(FRAME.assign(price=1.0), H, model=MODEL)


def test_refuses_noise_of_zero():
    with pytest.raises(InputError, match="noise"):
        ExactRuler(noise=0)


@pytest.mark.parametrize("problem", ["line", "seasonal, random times"])
def test_the_tabular_network_comes_close_to_it(problem):
    gaps = [gap._gap(gap.PROBLEMS[problem], 100, seed) for seed in range(25)]
    assert 0 < np.mean(gaps) < 0.06
