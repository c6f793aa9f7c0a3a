"""The periods that a log of events covers, and whether it covers its first and last in full."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.timegrid import DAY_TICKS, MICROSECONDS, TimeGrid, microseconds
from priorcast.errors import InputError, quoted

WEEK_TICKS = 7 * DAY_TICKS
COMPARED = 8  # weeks or days, which tell what a stretch without events usually holds
TOO_MANY_TO_MISS = 5  # events
NEGLIGIBLE = 0.02  # of a period's events


class Periods(NamedTuple):
    labels: np.ndarray  # ticks, as pandas names each period
    edges: np.ndarray  # where each starts, and where the last one stops


def periods_of(grid: TimeGrid, first: int, last: int) -> Periods:
    """Those of `pandas.resample`, from the one that holds the tick `first` to that of `last`."""
    if (count := (last - first) / (grid.cadence.step_seconds * MICROSECONDS)) > limits.EMPTY_VALUES:
        raise InputError(
            f"The log spans {count:,.0f} periods of {grid.name}, past the limit of "
            f"{limits.EMPTY_VALUES:,}. Use longer periods."
        )
    ticks = np.array([first, last])
    span = pd.DatetimeIndex(ticks.view("M8[us]")) if grid.is_local else grid.to_times(ticks)
    labels = pd.Series(0, span).resample(grid.freq).size().index
    if pd.Grouper(freq=grid.freq).closed == "right":
        edges = microseconds(labels.insert(0, labels[0] - grid.freq)) + DAY_TICKS
    else:
        edges = microseconds(labels.insert(len(labels), labels[-1] + grid.freq))
    return Periods(microseconds(labels), edges)


def refuse_strays(grid: TimeGrid, ticks: np.ndarray, name: object) -> None:
    """Refuse a mistyped year among the sorted `ticks`, which would add years of zeros."""
    few = max(len(ticks) // 100, 1)
    if len(ticks) < 6:
        return
    low, high = ticks[few], ticks[-1 - few]
    far = max(limits.LONGEST_GAP_PER_SPAN * (high - low), limits.LONGEST_GAP_AT_AN_END * DAY_TICKS)
    for end in (ticks[: few + 1], ticks[-1 - few :]):
        if (gaps := np.diff(end)).max() > far:
            before, after = map(quoted, grid.to_times(end[gaps.argmax() :][:2]))
            raise InputError(
                f"The log jumps from {before} to {after} in column {name!r}. Correct the time, or "
                "drop the rows on one side of the jump."
            )


def partial_ends(ticks: np.ndarray, edges: np.ndarray) -> tuple[bool, bool]:
    """Whether the sorted `ticks` start after their first period does, and stop before the last.

    A log seldom has an event in a period's very last second. It is cut short if the rest of the
    period is a time at which it usually has some.
    """
    first, last, start, stop = int(ticks[0]), int(ticks[-1]), int(edges[0]), int(edges[-1])
    distinct = pd.DatetimeIndex(ticks[np.append(True, np.diff(ticks) > 0)].view("M8[us]"))
    if len(distinct) > 3 and (freq := pd.infer_freq(distinct)):
        step = pd.tseries.frequencies.to_offset(freq)
        before, after = microseconds(pd.DatetimeIndex([distinct[0] - step, distinct[-1] + step]))
        return bool(before >= start), bool(after < stop)
    period = (stop - start) // (len(edges) - 1)
    return (
        _usually_busy(-ticks[::-1], 1 - start, period),
        _skips_open_days(ticks, stop) or (last > first and _usually_busy(ticks, stop, period)),
    )


def _usually_busy(ticks: np.ndarray, stop: int, period: int) -> bool:
    """Whether the time from the last tick to `stop` held events in earlier weeks or days."""
    span, start = int(ticks[-1] - ticks[0]), int(ticks[-1]) + 1
    cycle = next((one for one in (WEEK_TICKS, DAY_TICKS) if span >= 2 * one), period)
    shifts = cycle * (np.arange(COMPARED) + -((start - stop) // cycle))
    shifts = shifts[start - shifts >= ticks[0]]
    if not len(shifts):
        return False
    counts = np.searchsorted(ticks, stop - shifts) - np.searchsorted(ticks, start - shifts)
    usual = np.median(counts)
    like_clockwork = usual > 0 and np.count_nonzero(counts == usual) >= COMPARED - 1
    matters = usual > NEGLIGIBLE * len(ticks) * period / span
    return bool(matters and (like_clockwork or usual >= TOO_MANY_TO_MISS))


def _skips_open_days(ticks: np.ndarray, stop: int) -> bool:
    """Whether a whole day before `stop` has no event, though such a weekday is not closed."""
    skipped = np.arange(ticks[-1] // DAY_TICKS + 1, stop // DAY_TICKS)
    if ticks[-1] - ticks[0] < WEEK_TICKS:
        return len(skipped) > 0
    events = np.bincount(ticks // DAY_TICKS % 7, minlength=7)
    return bool(events[skipped % 7].sum() > NEGLIGIBLE * len(ticks))
