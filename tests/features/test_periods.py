import numpy as np
import pytest

from priorcast.features.periods import find_period

NOISE = np.random.default_rng(0).normal(size=600)
STEPS = np.arange(600)


@pytest.mark.parametrize("period", [3, 10, 24, 53])
def test_finds_a_sharp_period_on_a_wandering_level(period):
    shape = np.random.default_rng(period).normal(size=period)
    assert find_period(3 * shape[STEPS % period] + NOISE.cumsum(), 2.5) == period


def test_seldom_finds_a_period_in_noise_or_a_random_walk():
    draws = np.random.default_rng(1).normal(size=(100, 200))
    found = [find_period(values, 2.5) > 0 for values in [*draws, *draws.cumsum(1)]]
    assert np.mean(found) < 0.12
