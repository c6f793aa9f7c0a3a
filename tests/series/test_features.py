import numpy as np
import pytest

from priorcast.features.context import Context, memory
from priorcast.features.periods import find_period
from priorcast.features.smoothing import cycle_trend, phase_average, phases
from priorcast.features.warp import compress_spikes, fit_warp, from_warped, to_warped
from priorcast.series.features import build_features

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=600)
STEPS = np.arange(600)


def test_a_phase_average_never_includes_the_steps_own_value():
    values, places = NOISE[:40].copy(), phases(np.arange(50.0), 5.0)
    before = phase_average(values, places, 5.0, 0.9, 1.0)
    values[17] += 100
    moved = np.flatnonzero(phase_average(values, places, 5.0, 0.9, 1.0) != before)
    assert moved.tolist() == [2, 7, 12, 22, 27, 32, 37, 42, 47]


@pytest.mark.parametrize("period", [7, 12])
def test_the_trend_of_a_line_plus_a_cycle_is_the_line_to_both_ends(period):
    line = 0.3 * STEPS[:50]
    assert cycle_trend(line + np.sin(2 * np.pi * STEPS[:50] / period), period) == pytest.approx(
        line
    )


@pytest.mark.parametrize("period", [3, 10, 24, 53])
def test_finds_a_sharp_period_on_a_wandering_level(period):
    shape = np.random.default_rng(period).normal(size=period)
    assert find_period(3 * shape[STEPS % period] + NOISE.cumsum(), 2.5) == period


def test_seldom_finds_a_period_in_noise_or_a_random_walk():
    draws = np.random.default_rng(1).normal(size=(100, 200))
    found = [find_period(values, 2.5) > 0 for values in [*draws, *draws.cumsum(1)]]
    assert np.mean(found) < 0.12


def test_the_warp_is_a_logarithm_only_for_proportional_noise():
    level = np.linspace(5, 100, 600)
    assert fit_warp(level * np.exp(0.1 * NOISE), 0.0, 1)[0].power < 0.1
    assert fit_warp(level + NOISE, 0.0, 1)[0].power > 0.9


@pytest.mark.parametrize("value", [0.0, 0.3, 50.0, 1e4])
def test_the_warp_inverts_on_both_sides_of_its_knee(value):
    warp, _ = fit_warp(np.exp(NOISE.cumsum() / 10), 0.0, 1)
    assert from_warped(to_warped(value, warp), warp) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    "history",
    [
        [3.0],
        [0.0, 0.0],
        [1, *[np.nan] * 300, 2],
        [0] * 50 + [1e12],
        [1e-200, 3e-200] * 20,
        [5.0] * 40,
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_features_of_awkward_histories_are_finite(history, deep):
    context = Context(np.array(history, float), np.zeros(1), 86400.0, (7.0, 365.25), True, 0.0)
    features = build_features([context], np.arange(1, 17)[None], deep)
    for array in (*features.inputs, features.unit):
        assert np.isfinite(array).all()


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


def test_memory_covers_the_long_cycles_and_is_bounded():
    assert memory((7, 365.25)) >= 8 * 365
    assert memory((60, 1440, 10080)) >= 3 * 10080
    assert memory((60, 3600, 86400, 604800)) < 40_000
