"""Where each series is cut, and which of those cuts can be scored."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.times import as_ticks

USUAL_WINDOWS = 5


@dataclass(frozen=True)
class Origins:
    """W windows: window `w` sees the first `visible[w]` steps of series `series[w]`."""

    series: np.ndarray
    visible: np.ndarray

    def __len__(self) -> int:
        return len(self.series)

    def take(self, windows: np.ndarray) -> "Origins":
        return Origins(self.series[windows], self.visible[windows])

    def ticks(self, panel: Panel, leads: np.ndarray) -> np.ndarray:
        """Ticks (W, leads) of the steps `leads` after each cutoff; lead 0 is the cutoff."""
        steps = (panel.origins - panel.lengths)[self.series] + self.visible
        return panel.grid.advance(panel.anchors[self.series, None], steps[:, None] + leads)

    def cutoffs(self, panel: Panel) -> np.ndarray:
        return self.ticks(panel, np.zeros(1, int))[:, 0]


class Extent(NamedTuple):
    """All that the origins of one series depend on in the others."""

    longest: int  # steps
    start: int  # the earliest tick
    end: int


def extent_of(panel: Panel) -> Extent:
    whole = Origins(np.arange(len(panel)), panel.lengths)
    starts = Origins(whole.series, np.ones_like(whole.visible)).cutoffs(panel)
    return Extent(int(panel.lengths.max()), int(starts.min()), int(whole.cutoffs(panel).max()))


def origins_by_count(
    panel: Panel, reach: int, n_windows: int | None, step_size: int, longest: int
) -> Origins:
    """Windows `step_size` apart, the last of which ends with its series."""
    if n_windows is None:
        n_windows = min(max((longest // 2 - reach) // step_size + 1, 1), USUAL_WINDOWS)
    n_windows = limits.whole_number("n_windows", n_windows)
    if (needed := reach + (n_windows - 1) * step_size) >= longest:
        raise InputError(
            f"The first origin lies before the data: {n_windows:,} windows of {reach:,} steps, "
            f"{step_size:,} apart, need more than {needed:,} steps, and the longest series has "
            f"{longest:,}. Lower n_windows, step_size or h."
        )
    visible = panel.lengths[:, None] - needed + step_size * np.arange(n_windows)
    return Origins(np.repeat(np.arange(len(panel)), n_windows), visible.ravel())


def origins_at(panel: Panel, cutoffs: Any, start: int, end: int) -> Origins:
    """A window for each series and cutoff. One between two steps sees up to the earlier step."""
    given = pd.Series(list(cutoffs) if pd.api.types.is_list_like(cutoffs) else [cutoffs])
    if given.empty:
        raise InputError("cutoffs is empty.")
    ticks = as_ticks(given.rename("cutoffs"), panel)
    if (outside := (ticks < start) | (ticks >= end)).any():
        first, last = map(quoted, panel.grid.to_times(np.array([start, end])))
        raise InputError(
            f"The cutoff {quoted(given[outside.argmax()])} is outside the data, which runs from "
            f"{first} to {last}. A cutoff needs history up to it and a truth after it."
        )
    anchors = panel.anchors[:, None]
    steps = panel.grid.steps_between(anchors, ticks[None])
    steps = steps - (panel.grid.advance(anchors, steps) > ticks)
    visible = np.sort(steps - (panel.origins - panel.lengths)[:, None])
    distinct = np.diff(visible, prepend=visible[:, :1] - 1) > 0
    return Origins(np.nonzero(distinct)[0], visible[distinct])


def reasons_to_skip(
    panel: Panel, origins: Origins, gap: int, h: int, max_history: int | None, min_history: int
) -> np.ndarray:
    """For each window, why it cannot be scored; "" if it can."""
    scored = _observed(panel, origins, origins.visible + gap, origins.visible + gap + h)
    reasons = np.full(len(origins), "", object)
    reasons[scored == 0] = "no truth to score"
    short = values_seen(panel, origins, max_history) < min_history
    reasons[short] = f"too short: under min_history={min_history} observed values"
    return reasons


def values_seen(panel: Panel, origins: Origins, max_history: int | None) -> np.ndarray:
    first = 0 if max_history is None else origins.visible - max_history
    return _observed(panel, origins, first, origins.visible)


def _observed(
    panel: Panel, origins: Origins, first: np.ndarray | int, stop: np.ndarray
) -> np.ndarray:
    observed_before = np.concatenate([[0], np.cumsum(~np.isnan(panel.values))])
    offsets, lengths = panel.offsets[origins.series], panel.lengths[origins.series]
    ends = [observed_before[offsets + np.clip(step, 0, lengths)] for step in (first, stop)]
    return np.asarray(ends[1] - ends[0])
