import numpy as np
import pytest

from priorcast.features.context import Context, Timeline
from priorcast.series.analogues import CYCLES, NEIGHBOURS
from priorcast.series.features import build_features
from priorcast.series.layout import ANALOGUE_CANDIDATES

NOISE = np.random.default_rng(0).normal(size=1500)


def analogue_values(history, periods, lead, clock=(0.0,)):
    """What the series was at each analogue of one step ahead; NaN where there is none."""
    context = Context(history, np.array(clock), 3600.0, periods, False, -np.inf)
    features = build_features(
        [Timeline(context, 0, 1, None, (), np.empty((0, 0)))], [None], np.array([[lead]]), deep=True
    )
    analogues = features.inputs.analogues[0, 0].astype(float)
    bend = analogues[:, 0] ** 2 / 18
    offsets = analogues[:, 0] * np.sqrt(bend + np.hypot(bend, 1))  # undoes the squashing
    return np.where(
        analogues[:, ANALOGUE_CANDIDATES], features.to_values(offsets[None, None])[0, 0], np.nan
    )


@pytest.mark.parametrize("lead", [1, 24, 25, 200])
def test_the_first_analogues_are_the_latest_steps_at_the_same_phase(lead):
    history = np.sin(NOISE)
    found, step = analogue_values(history, (24.0, 168.0), lead), 1499 + lead
    assert found[: CYCLES[0]] == pytest.approx(history[step % 24 :: 24][::-1][:12], abs=1e-3)
    assert found[CYCLES[0] :][:8] == pytest.approx(history[step % 168 :: 168][::-1][:8], abs=1e-3)


def test_the_phase_follows_a_change_of_the_clocks():
    clock = np.arange(1500.0) + (np.arange(1500) >= 1400)
    found = analogue_values(clock[:-1] % 24, (24.0,), 1, clock)
    assert found[: CYCLES[0]] == pytest.approx(clock[-1] % 24, abs=0.01)


def test_a_yearly_cycle_gives_the_same_date_and_the_same_weekday():
    history = np.sin(NOISE)
    found = analogue_values(history, (7.0, 365.25), 1)[CYCLES[0] :]
    assert found[:2] == pytest.approx(history[[1500 - 365, 1500 - 364]], abs=1e-3)


def test_the_nearest_neighbours_followed_a_stretch_like_the_latest():
    history = 0.01 * NOISE
    for start in (100, 420, 530, 900, 1170, 1496):
        history[start : start + 6] += np.array([1, 4, 9, 5, 3, 2])[: 1500 - start]
    found = analogue_values(history, (), 1)[-NEIGHBOURS:]
    assert found[:5] == pytest.approx(3, abs=0.1)


def test_missing_steps_are_no_analogues():
    history = np.sin(NOISE)
    history[1500 - 48] = np.nan
    assert np.isnan(analogue_values(history, (24.0,), 1)[:3]).tolist() == [False, True, False]
