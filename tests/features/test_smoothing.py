import numpy as np
import pytest

from priorcast.features.smoothing import cycle_trend, phase_average, phases

NOISE = np.random.default_rng(0).normal(size=600)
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
