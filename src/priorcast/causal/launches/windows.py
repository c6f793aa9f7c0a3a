"""A launch's window, its placebos before it, and the controls on the treated series' clock.

Shapes: S series, J controls, T steps.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.causal.launches.synthetic_control import (
    FEWEST_STEPS,
    STEPS_FITTED,
    interpolated,
)
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.times import as_ticks

PLACEBOS = 8
FEWEST_BEFORE = 3  # observed values before the start
# A control may lack these shares of the steps from the start on, and of those fitted before it.
MOST_MISSING_AFTER, MOST_MISSING_BEFORE = 0.1, 0.5


class Window(NamedTuple):
    series: int
    visible: int  # the series' steps before it
    steps: int
    weight: float = 1.0  # of a placebo, which is less where they overlap


def treated_positions(panel: Panel, treated: Any) -> np.ndarray:
    if treated is None:
        if len(panel) > 1:
            raise InputError(f"The data has {len(panel):,} series. Name those that were treated.")
        return np.zeros(1, int)
    names = list(dict.fromkeys(treated)) if pd.api.types.is_list_like(treated) else [treated]
    if not names:
        raise InputError("treated is empty. Name the series that were treated.")
    positions: np.ndarray = panel.ids.get_indexer(pd.Index(names, tupleize_cols=False))
    if positions.min() < 0:
        raise InputError(
            f"treated names {quoted(names[positions.argmin()])}, which is not a series. "
            f"They are {panel.ids[:10].tolist()}{', ...' * (len(panel) > 10)}."
        )
    return positions


def row_ticks(panel: Panel) -> np.ndarray:
    """The time of every row."""
    steps = np.arange(len(panel.values)) + (panel.origins + 1 - panel.offsets[1:]).repeat(
        panel.lengths
    )
    return panel.grid.advance(panel.anchors.repeat(panel.lengths), steps)


def launch_window(panel: Panel, ticks: np.ndarray, series: int, start: Any, end: Any) -> Window:
    """From the first step at or after `start`, to the last at or before `end`."""
    own, history, name = ticks[panel.rows(series)], panel.history(series), quoted(panel.ids[series])

    def tick(label: str, time: Any) -> int:
        return int(as_ticks(pd.Series([time], name=label), panel)[0])

    first = tick("start", start)
    if not own[0] < first <= own[-1]:
        span = " to ".join(map(quoted, panel.grid.to_times(own[[0, -1]])))
        raise InputError(
            f"start {quoted(start)} is outside the data: series {name} runs from {span}, and needs "
            "steps both before the start and from it on."
        )
    visible = int(np.searchsorted(own, first))
    stop = len(own) if end is None else int(np.searchsorted(own, tick("end", end), "right"))
    if stop <= visible:
        raise InputError(f"end {quoted(end)} leaves no step from start {quoted(start)} on.")
    if (before := np.isfinite(history[:visible]).sum()) < FEWEST_BEFORE:
        raise InputError(
            f"Series {name} has {before} values before start {quoted(start)}, and needs at least "
            f"{FEWEST_BEFORE}."
        )
    if np.isnan(history[visible:stop]).all():
        raise InputError(f"Series {name} has no observed value from start {quoted(start)} on.")
    if stop - visible > limits.MOST_STEPS_AHEAD:
        raise InputError(
            f"There are {stop - visible:,} steps from start {quoted(start)} on, past the limit of "
            f"{limits.MOST_STEPS_AHEAD:,}. Give an earlier end."
        )
    return Window(series, visible, stop - visible)


def placebos_before(launch: Window, history: np.ndarray) -> list[Window]:
    """Windows in which nothing was launched, the latest first. A short past has shorter ones."""
    steps = min(launch.steps, launch.visible // 3)
    latest, earliest = launch.visible - steps, max(FEWEST_STEPS, launch.visible // 3)
    apart = min(steps, max((latest - earliest) // (PLACEBOS - 1), 1))
    seen = np.append(0, np.isfinite(history).cumsum())
    starts = range(latest, earliest - 1, -apart)[:PLACEBOS]
    kept = [start for start in starts if seen[start + steps] > seen[start] >= FEWEST_BEFORE]
    # Together they count for as many as would fit side by side.
    weight = (1 + (len(kept) - 1) * apart / steps) / max(len(kept), 1)
    return [Window(launch.series, start, steps, weight) for start in kept]


def controls_of(
    panel: Panel, ticks: np.ndarray, launch: Window, untreated: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the controls with few enough gaps, and their values (T, J) up to its end."""
    own = ticks[panel.rows(launch.series)][: launch.visible + launch.steps]
    places = np.searchsorted(own, ticks).clip(max=len(own) - 1)
    shared = own[places] == ticks
    table = np.full((len(own), len(panel)), np.nan)
    table[places[shared], np.arange(len(panel)).repeat(panel.lengths)[shared]] = panel.values[
        shared
    ]
    gaps = np.isnan(table[:, untreated])
    # A day on which the treated series has no value either, such as a Sunday, is nobody's gap.
    wanted = ~np.isnan(table[:, launch.series])
    before, after = (
        slice(max(launch.visible - STEPS_FITTED, 0), launch.visible),
        slice(launch.visible, None),
    )
    usable = np.ones(len(untreated), bool)
    for rows, most in ((before, MOST_MISSING_BEFORE), (after, MOST_MISSING_AFTER)):
        usable &= gaps[rows][wanted[rows]].sum(0) <= most * wanted[rows].sum()
    return untreated[usable], interpolated(table[:, untreated[usable]])
