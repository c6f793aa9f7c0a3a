import numpy as np
import pytest

from priorcast.features.warp import compress_spikes, fit_warp, from_warped, to_warped

NOISE = np.random.default_rng(0).normal(size=600)
STEPS = np.arange(600)


def test_the_warp_is_a_logarithm_only_for_proportional_noise():
    level = np.linspace(5, 100, 600)
    assert fit_warp(level * np.exp(0.1 * NOISE), 0.0, 1)[0].power < 0.1
    assert fit_warp(level + NOISE, 0.0, 1)[0].power > 0.9


@pytest.mark.parametrize("value", [0.0, 0.3, 50.0, 1e4])
def test_the_warp_inverts_on_both_sides_of_its_knee(value):
    warp, _ = fit_warp(np.exp(NOISE.cumsum() / 10), 0.0, 1)
    assert from_warped(to_warped(value, warp), warp) == pytest.approx(value, abs=1e-9)


def test_spikes_are_compressed_and_come_back_exactly():
    history = NOISE.copy()
    history[[100, 200, 300]] = 80, 60, -50
    warp, values = fit_warp(history, -np.inf, 1)
    before = values.copy()
    warp = compress_spikes(warp, values)
    assert 0 < values[100] < before[100] / 4
    assert np.mean(values == before) > 0.97
    for value in (-500, -50, -7, 0.3, 9, 80, 500):
        assert from_warped(to_warped(value, warp), warp) == pytest.approx(value)


def test_a_jump_that_has_lasted_is_not_compressed():
    warp, values = fit_warp(NOISE + 50 * (STEPS >= 594), -np.inf, 1)
    before = values[-6:].copy()
    compress_spikes(warp, values)
    assert values[-6:] == pytest.approx(before, rel=0.01)
