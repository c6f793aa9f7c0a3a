"""The hours and days at which a series is closed: the times of the week that never have a value.

They are read from the history that a model sees, so a backtest learns of them no earlier than it.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from priorcast.data.cycles import DAY, WEEK
from priorcast.data.panel import Panel
from priorcast.data.timegrid import MICROSECONDS, TimeGrid

USUAL_WEEKS, LATEST_WEEKS = 26, 4  # the latest alone show a change of opening hours
MOST_STEPS_READ = 500_000
FALSE_ALARMS = 0.002  # the chance that gaps which come at random pass for a closure
SPECIAL_OPENINGS = 0.2  # a Sunday that is open no more often than this counts as closed
STEADY = 0.9  # of the open steps have a value, or a special opening cannot be told from a slow day


def closed_ahead(panel: Panel, h: int) -> np.ndarray:
    """Which of each series' next steps (S, h) are closed."""
    closed = np.zeros((len(panel), h), bool)
    for series, slots in _weekly_patterns(panel):
        closed[series] = slots[_positions(panel, series, 1, h) % len(slots)]
    return closed


def closed_rows(panel: Panel) -> np.ndarray:
    """Which of the panel's missing values (rows,) are missing because the series was closed."""
    closed = np.zeros(len(panel.values), bool)
    for series, slots in _weekly_patterns(panel):
        rows = panel.rows(series)
        closed[rows] = slots[_positions(panel, series, rows.start - rows.stop + 1, 0) % len(slots)]
    return np.asarray(closed & np.isnan(panel.values))


def _weekly_patterns(panel: Panel) -> Iterator[tuple[int, np.ndarray]]:
    """Each series that closes, and whether it does at each step of the week."""
    step = panel.grid.cadence.step_seconds
    if not panel.may_close or step < 1 or DAY % step:
        return
    a_day, a_week = int(DAY / step), int(WEEK / step)
    gaps = np.add.reduceat(np.isnan(panel.values), panel.offsets[:-1], dtype=int)
    for series in np.flatnonzero((gaps >= 2) & (gaps < panel.lengths)).tolist():
        history = panel.history(series)
        seen = np.flatnonzero(~np.isnan(history))
        seen = seen[seen > seen[-1] - min(USUAL_WEEKS * a_week, MOST_STEPS_READ)]
        observed = ~np.isnan(history[seen[0] : seen[-1] + 1])
        if len(observed) - len(seen) < 2:
            continue
        first, last = (int(row) + 1 - len(history) for row in (seen[0], seen[-1]))
        positions = _positions(panel, series, first, last)
        if positions[-1] - positions[0] <= a_day:
            continue
        slots = _closed_slots(observed, positions, a_day, a_week)
        if slots.any():
            yield series, slots


def _closed_slots(
    observed: np.ndarray, positions: np.ndarray, a_day: int, a_week: int
) -> np.ndarray:
    closed = _empty_slots(observed, positions, a_week, SPECIAL_OPENINGS)
    if a_day > 1:  # a few days, or sparse sales, already tell the nights
        closed |= np.tile(_empty_slots(observed, positions, a_day), 7)
    if not (latest := positions > positions[-1] - LATEST_WEEKS * a_week).all():
        closed |= _empty_slots(observed[latest], positions[latest], a_week, fewest=LATEST_WEEKS)
    fortnight = observed & (positions > positions[-1] - 2 * a_week)
    newly_open = np.bincount(positions[fortnight] % a_week, minlength=a_week) >= 2
    return np.asarray(closed & ~newly_open)


def _empty_slots(
    observed: np.ndarray, positions: np.ndarray, cycle: int, special: float = 0, fewest: int = 2
) -> np.ndarray:
    """The steps of a `cycle` that are empty more often than the gaps in the others explain."""
    turns, slots = np.divmod(positions, cycle)
    turns -= turns.min()
    active = np.bincount(turns, observed)[turns] > 0  # an outage says nothing of opening hours
    chances = np.bincount(slots[active], minlength=cycle)
    values = np.bincount(slots[observed], minlength=cycle)
    empty = values <= special * chances
    if values[~empty].sum() <= STEADY * chances[~empty].sum():
        empty = values == 0
    filled, offered = values[~empty].sum(), chances[~empty].sum()
    empty &= chances >= fewest
    by_chance = bdtr(values[empty], chances[empty], (filled + 0.5) / (offered + 1))
    flawless = (filled == offered) & (values[empty] == 0)
    empty[empty] = flawless | (by_chance * cycle < FALSE_ALARMS)
    return np.asarray(empty)


def _positions(panel: Panel, series: int, first: int, last: int) -> np.ndarray:
    """The local time in steps since 1970, from `first` to `last` steps after the origin."""
    origin, step = int(panel.origins[series]), panel.grid.cadence.step_seconds
    ticks = _local_ticks(panel.grid, int(panel.anchors[series]), origin, first, last)
    return np.asarray(ticks // int(step * MICROSECONDS))


_local_ticks = lru_cache(maxsize=4)(TimeGrid.local_ticks)  # series mostly share their dates
