"""Times that miss their grid a little: late stamps, and one row a period on any day of it."""

from collections.abc import Iterator

import numpy as np
from pandas.tseries import offsets

from priorcast.data.step_calendars import first_days
from priorcast.data.timegrid import DAY_TICKS, MICROSECONDS, TimeGrid, month_and_day

JITTER = 0.1  # of a step
FEW_SECONDS = 30 * MICROSECONDS  # forgiven even in short steps, up to a third of one
LATENCY = 0.01  # of a step: so little after a round time, stamps are meant for it
MOST = 0.75  # of the rows are in place or a step apart, or the grid is not theirs
ROUND_SECONDS = (86_400, 3600, 1800, 900, 600, 300, 60, 30, 10, 5, 1, 0.1, 0.01, 0.001)
ROUND_TICKS = [int(seconds * MICROSECONDS) for seconds in ROUND_SECONDS]
LATE_IN_MONTH = 24  # days after the first
MONDAY = 4  # the first since 1970, in days


def snapped(grid: TimeGrid, ticks: np.ndarray, anchor: int | None = None) -> np.ndarray:
    """One series' sorted ticks, moved onto the grid where it is clear which step each one means.

    Without an `anchor`, the series sets its own.
    """
    if grid.dtype.kind != "M" or isinstance(grid.freq, offsets.BusinessHour):
        return ticks
    if not grid.is_local:
        return _to_phase(ticks, grid.stride, anchor)
    daily = _to_days(ticks, anchor)
    if grid.months and anchor is None and grid.labels_end and _keeps_an_early_day(daily):
        return ticks
    moved = min(_placings(grid, daily, anchor), key=lambda one: unevenness(one[1]))
    placed, gaps = grid.advance(*moved), np.diff(moved[1])
    if len(gaps) and grid.stride != DAY_TICKS:
        if anchor is not None and not grid.months and np.ptp(placed - daily) == 0:
            return daily  # weeks that are named by another day may be the ones before, or after
        if max((gaps == 1).mean(), (placed == daily).mean()) < MOST:
            return ticks
    return placed if gaps.all() else ticks


def unevenness(steps: np.ndarray, follows: np.ndarray | slice = slice(None)) -> tuple[int, int]:
    """How many rows share their step with the one before, and how many skip a step."""
    gaps = np.diff(steps)[follows]
    return int((gaps == 0).sum()), int((gaps > 1).sum())


def day_numbers(ticks: np.ndarray, follows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The day of each row, where a day may run from noon to noon."""
    options = (ticks // DAY_TICKS, (ticks - DAY_TICKS // 2) // DAY_TICKS)
    return np.asarray(min(options, key=lambda days: unevenness(days, follows)))


def round_step(ticks: np.ndarray, follows: np.ndarray) -> int | None:
    """The roundest step whose grid nearly all `ticks` are close to."""
    typical = np.quantile(np.diff(ticks)[follows], 0.25)
    firsts = np.maximum.accumulate(np.where(np.append(False, follows), 0, np.arange(len(ticks))))
    for step in dict.fromkeys(round(typical / unit) * unit for unit in ROUND_TICKS):
        if abs(step - typical) <= 2 * JITTER * step:
            errors = _errors(ticks - ticks[firsts], step)
            if (np.abs(errors) <= 2 * JITTER * step)[1:][follows].mean() > 0.9:
                return int(step)
    return None


def _errors(ticks: np.ndarray, step: int) -> np.ndarray:
    """How far each tick lies after the nearest multiple of `step`."""
    return np.asarray((ticks + step // 2) % step - step // 2)


def _to_phase(ticks: np.ndarray, step: int, anchor: int | None) -> np.ndarray:
    if anchor is None:
        usual = int(ticks[0] + np.median(_errors(ticks - ticks[0], step)))
        spread = np.quantile(np.abs(_errors(ticks - usual, step)), 0.9, method="lower")
        reach = min(max(2 * spread, LATENCY * step), JITTER * step)
        rounded = (usual - int(_errors(np.array(usual), unit)) for unit in ROUND_TICKS)
        shift = next((tick - usual for tick in rounded if abs(tick - usual) <= reach), 0)
    else:
        usual, shift = anchor, 0
    errors = _errors(ticks - usual, step)
    tolerance = max(JITTER * step, min(FEW_SECONDS, step / 3))
    return np.where(np.abs(errors) <= tolerance, ticks - errors + shift, ticks)


def _to_days(ticks: np.ndarray, anchor: int | None) -> np.ndarray:
    """With one time of day."""
    near = _to_phase(ticks, DAY_TICKS, anchor)
    clock = _majority(near % DAY_TICKS) if anchor is None else anchor % DAY_TICKS
    if (near % DAY_TICKS == clock).all():
        return near
    return np.asarray(day_numbers(near) * DAY_TICKS + (clock or 0))


def _majority(values: np.ndarray) -> int | None:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]) if 2 * counts.max() > len(values) else None


def _keeps_an_early_day(ticks: np.ndarray) -> bool:
    """Such a series is regular as it is, and no row of it is near a month's end."""
    days = month_and_day(ticks)[1]
    return bool(np.ptp(days) == 0 and days[0] < LATE_IN_MONTH)


def _placings(
    grid: TimeGrid, ticks: np.ndarray, given: int | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Ways to place the ticks, likeliest first: each an anchor and the steps from it."""
    for tick in _anchors(grid, ticks) if given is None else [given]:
        anchor = np.array([tick])
        around = grid.steps_between(anchor, ticks)[:, None] + np.arange(-1, 2)
        distances = grid.advance(anchor, around) - ticks[:, None]
        rows = np.arange(len(ticks))
        nearest = around[rows, np.abs(distances).argmin(1)]
        if grid.months and grid.labels_end:
            within = around[rows, (distances >= 0).argmax(1)]
        else:
            within = around[rows, (distances <= 0).sum(1) - 1]
        is_period_edge = grid.months and (grid.labels_end or month_and_day(anchor)[1][0] == 0)
        for steps in (within, nearest) if is_period_edge else (nearest, within):
            yield anchor, steps


def _anchors(grid: TimeGrid, ticks: np.ndarray) -> list[int]:
    """The place in the step that most rows have or, failing that, the start of the period."""
    clock = int(ticks[0] % DAY_TICKS)
    if grid.months:
        months, days = month_and_day(ticks)
        month = _majority(months % grid.months)
        month = (grid.months - 1) * grid.labels_end if month is None else month
        # In a month of 31 days, so that any day fits.
        candidates = month + grid.months * np.arange(12)
        longest = candidates[(first_days(candidates + 1) - first_days(candidates)).argmax()]
        return [int(first_days(longest) + (_majority(days) or 0)) * DAY_TICKS + clock]
    if not grid.stride:
        return [int(ticks[0])]
    usual = _majority(ticks % grid.stride)
    if usual is not None:
        return [usual]
    weekdays = range(MONDAY, MONDAY + min(grid.stride // DAY_TICKS, 14))
    return [day * DAY_TICKS + clock for day in weekdays]
