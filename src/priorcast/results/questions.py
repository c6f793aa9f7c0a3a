"""Questions about a whole path: its total, its peak, and when it crosses a threshold."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.closures import closed_ahead
from priorcast.data.panel import Panel
from priorcast.errors import InputError
from priorcast.frames.result_frames import result_frame
from priorcast.results.per_series import lead_times
from priorcast.results.thresholds import Threshold

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
Paths = Iterator[np.ndarray]  # each series' (draws, h) in turn


def totals(
    panel: Panel, h: int, paths: Paths, by: str | None, levels: np.ndarray, lead_time: Any
) -> pd.DataFrame:
    if by is None:
        steps = lead_times(lead_time, panel.ids, h)
        sums = (drawn[:, :own].sum(1) for own, drawn in zip(steps, paths, strict=True))
        summaries = [_summary(one[:, None], levels) for one in sums]
        return _frame(panel, 1, {} if lead_time is None else {"steps": steps}, summaries, levels)
    if lead_time is not None:
        raise InputError(f"lead_time gives one total for each series, so leave out by={by!r}.")
    if by == "running":
        summaries = [_summary(drawn.cumsum(1), levels) for drawn in paths]
        times = panel.grid.to_times(panel.ticks(np.arange(1, h + 1)))
        return _frame(panel, h, {panel.columns.time: times}, summaries, levels)
    return _totals_by_period(panel, h, paths, by, levels)


def peaks(panel: Panel, paths: Paths, levels: np.ndarray) -> pd.DataFrame:
    summaries, leads = [], []
    for drawn in _while_open(panel, paths):
        highest = np.nanmax(drawn, 1, keepdims=True)
        summaries.append(_summary(highest, levels))
        at_peak = drawn == highest  # tied steps share a path's vote
        leads.append(1 + (at_peak / at_peak.sum(1, keepdims=True)).sum(0).argmax())
    times = panel.grid.to_times(panel.ticks(np.array(leads)[:, None]))
    return _frame(panel, 1, {panel.columns.time: times}, summaries, levels)


def crossing_chances(
    panel: Panel, paths: Paths, threshold: Threshold, draws: int
) -> dict[str, np.ndarray]:
    """The chances (series, h) of crossing first at each step, and of having crossed by it."""
    levels = threshold.levels(panel.ids)
    paths = paths if threshold.running else _while_open(panel, paths, blank_all=True)
    crossed = [threshold.crossed(p, level).sum(0) for p, level in zip(paths, levels, strict=True)]
    return {"first": np.diff(crossed, prepend=0) / draws, "by_then": np.array(crossed) / draws}


def _while_open(panel: Panel, paths: Paths, blank_all: bool = False) -> Paths:
    """The paths with NaN at closed steps; unless `blank_all`, only beside an open one."""
    closed = None
    for series, drawn in enumerate(paths):
        closed = closed_ahead(panel, drawn.shape[1]) if closed is None else closed
        blanked = closed[series].any() and (blank_all or not closed[series].all())
        yield np.where(closed[series], np.nan, drawn) if blanked else drawn


def _totals_by_period(
    panel: Panel, h: int, paths: Paths, by: str, levels: np.ndarray
) -> pd.DataFrame:
    if by not in PERIODS:
        raise InputError(f"by must be None, 'running' or one of {list(PERIODS)}; got {by!r}.")
    if panel.grid.cadence.step_seconds == 0:
        raise InputError(f"Totals by {by} need dates, but the times are integers.")
    if panel.grid.cadence.step_seconds > 1.1 * _seconds_in(by):
        raise InputError(
            f"A {by} is shorter than a step of {panel.grid.name}. Use a longer period."
        )
    # A step on either side tells whether the first and the last period are covered in full.
    steps = panel.origins[:, None] + np.arange(h + 2)
    periods = panel.grid.local_times(panel.anchors[:, None], steps).to_period(PERIODS[by])
    ordinals = periods.asi8.reshape(steps.shape)
    summaries, named, counts, complete = [], [], [], []
    for own, drawn in zip(ordinals, paths, strict=True):
        present, starts, sizes = np.unique(own[1:-1], return_index=True, return_counts=True)
        summaries.append(_summary(np.add.reduceat(drawn, starts, axis=1), levels))
        named.append(present)
        counts.append(sizes)
        complete.append((present != own[0]) & (present != own[-1]))
    keys: dict[Hashable, Any] = {
        "period": pd.PeriodIndex.from_ordinals(np.concatenate(named), freq=periods.freq),
        "steps": np.concatenate(counts),
        "complete": np.concatenate(complete),
    }
    return _frame(panel, [len(own) for own in named], keys, summaries, levels)


def _seconds_in(by: str) -> float:
    period = pd.Period("2001-01-01", PERIODS[by])
    return float((period.end_time - period.start_time).total_seconds())


def _summary(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each column of `values` (draws, n), a row of its mean and its quantiles."""
    # Each quantile is one of the draws, so totals of counts stay whole.
    quantiles = np.quantile(values, levels, axis=0, method="inverted_cdf")
    return np.column_stack([values.mean(0), quantiles.T])


def _frame(
    panel: Panel,
    rows_a_series: int | list[int],
    keys: dict[Hashable, Any],
    summaries: list[np.ndarray],
    levels: np.ndarray,
) -> pd.DataFrame:
    names = ["mean", *map(str, levels.tolist())]
    columns = [(panel.columns.id, panel.ids.repeat(rows_a_series)), *keys.items()]
    return result_frame([*columns, *zip(names, np.concatenate(summaries).T, strict=True)])
