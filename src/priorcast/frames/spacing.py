"""Telling the frequency from how the timestamps are spaced."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from priorcast.data.timegrid import DAY_TICKS, MICROSECONDS, microseconds, month_and_day
from priorcast.errors import InputError
from priorcast.frames.calendar_fits import SHORTEST_STEP, calendar_of
from priorcast.frames.snapping import LATE_IN_MONTH, MOST, day_numbers, round_step, unevenness

ASK_FOR_FREQ = "Pass freq, such as freq='D' or freq='MS' (--freq on the command line)."
# Two points tell the frequency only if they are one of these steps apart.
PLAIN_STEPS = {"s", "min", "5min", "10min", "15min", "30min", "h", "D", "W"}
PLAIN_STEPS |= {"MS", "ME", "QS", "QE", "YS", "YE"}
HOUR_TICKS = 3600 * MICROSECONDS
MISFITS = 1 / 3  # of the gaps: so many are no slips
FINEST_GUESS = 900 * MICROSECONDS
THURSDAY = 3  # the weekday of tick 0
DRIFT = 60 * MICROSECONDS  # a time so little before midnight belongs to the next day


def inferred_freq(times: pd.DatetimeIndex, follows: np.ndarray) -> Any:
    """`follows[i]` says whether `times[i + 1]` belongs to the same series as `times[i]`."""
    if not follows.any():
        raise InputError(f"One point a series cannot tell the frequency. {ASK_FOR_FREQ}")
    instants = microseconds(times)
    local = instants if times.tz is None else microseconds(times.tz_localize(None))
    gaps = (local[1:] - local[:-1])[follows]
    elapsed = gaps if times.tz is None else np.diff(instants)[follows]
    whole_days = int(np.count_nonzero((gaps % DAY_TICKS == 0) & (gaps > 0)))
    if whole_days == len(gaps):
        offset = _infer_from_days(local, follows)
    # Days that were stamped in UTC move by an hour on a clock with summer time.
    elif (elapsed % DAY_TICKS).any() and (days := _as_days(local, follows, whole_days)) is not None:
        offset = _infer_from_days(days * DAY_TICKS, follows)
    else:
        offset = _infer_within_day(local, elapsed, _step_of(instants, follows))
    if len(gaps) == 1 and (name := offset.freqstr.split("-")[0]) not in PLAIN_STEPS:
        raise InputError(f"Two points, {name} apart, cannot tell the frequency. {ASK_FOR_FREQ}")
    return offset


def _as_days(local: np.ndarray, follows: np.ndarray, whole_days: int) -> np.ndarray | None:
    """Each row's day, if there is one row a day at most, at whatever time."""
    gaps = np.diff(local)[follows]
    if whole_days <= 0.9 * len(gaps):
        if np.median(gaps) < 0.75 * DAY_TICKS:
            return None
        step = _step_of(local, follows)
        if step % DAY_TICKS and step >= DAY_TICKS / 2 and (gaps % step == 0).mean() > 0.9:
            return None  # such as every 36 hours
    days = day_numbers(local + DRIFT, follows)
    return days if unevenness(days, follows)[0] <= max(0.1 * len(gaps), whole_days) else None


def _step_of(ticks: np.ndarray, follows: np.ndarray) -> int:
    gaps = np.diff(ticks)[follows]
    step = usual_step(gaps)
    is_exact = step % MICROSECONDS == 0 and not (gaps % step).any()
    if is_exact and step > np.median(gaps) / 3:
        return step
    # Three meals a day, or the hours in which a slow item sold, lie on a finer grid.
    divisor = int(np.gcd.reduce(gaps))
    finer = (gaps % step > 0).mean() > MISFITS and divisor >= FINEST_GUESS
    return divisor if finer else round_step(ticks, follows) or step


def _infer_within_day(local: np.ndarray, gaps: np.ndarray, step: int) -> Any:
    if step == HOUR_TICKS and gaps.max() > step and _weekdays(local).max() < 5:
        time_of_day = local % DAY_TICKS
        if (time_of_day.min(), time_of_day.max()) == (9 * HOUR_TICKS, 16 * HOUR_TICKS):
            return offsets.BusinessHour()
    hours, rest = divmod(step, HOUR_TICKS)
    return to_offset(pd.Timedelta(microseconds=step)) if rest else offsets.Hour(hours)


def _infer_from_days(local: np.ndarray, follows: np.ndarray) -> Any:
    days = local // DAY_TICKS
    gaps = np.maximum(np.diff(days)[follows], 1)
    if 2 * np.count_nonzero(gaps >= 28) > len(gaps) and (monthly := _monthly(local, follows)):
        return monthly
    step = usual_step(gaps, finest=1 / 6)  # as in a shop that opens only at weekends
    uneven = (gaps != step).any()
    if uneven and gaps.min() >= 13 and (listed := _listed_offset(local)):
        return listed
    if np.median(gaps) >= SHORTEST_STEP and (gaps % np.quantile(gaps, 0.5, method="lower")).any():
        if found := calendar_of(np.unique(days)) or _one_row_a_period(days, follows):
            return found
        if (gaps % step > 0).mean() > MISFITS:  # as are the days on which a slow item sold
            step = int(np.gcd.reduce(gaps))
    weekdays = _weekdays(local)
    if step % 7 == 0:
        return offsets.Week(step // 7, weekday=int(np.bincount(weekdays).argmax()))
    if uneven and weekdays.max() < 5 and (np.diff(weekdays)[follows] < 0).any():
        dates = days.astype("datetime64[D]")
        return offsets.BusinessDay(
            max(np.gcd.reduce(np.busday_count(dates[:-1], dates[1:])[follows]), 1)
        )
    return offsets.Day(step)


def _one_row_a_period(days: np.ndarray, follows: np.ndarray) -> Any:
    """The week, month, quarter or year, if each has one row on some day of it."""

    def fits(periods: np.ndarray) -> bool:
        gaps = np.diff(periods)[follows]
        return bool((gaps == 1).mean() >= MOST and (gaps == 0).mean() <= 0.02)

    if any(fits((days + shift) // 7) for shift in range(7)):
        weekdays = np.bincount((days + THURSDAY) % 7)
        return offsets.Week(weekday=int(weekdays.argmax()) if 2 * weekdays.max() > len(days) else 0)
    for step in (1, 3, 6, 12):
        for shift in (0, 15 * step):  # rows around the turn of a period
            months, of_month = month_and_day((days + shift) * DAY_TICKS)
            near = not shift or np.diff(days)[follows].min() > 22 * step
            if near and fits(months // step):
                ends = not shift and np.median(of_month) >= LATE_IN_MONTH
                return _month_offset(step, int(months[0]), bool(ends))
    return None


def _monthly(local: np.ndarray, follows: np.ndarray) -> Any:
    """A step of whole months, if the times keep their day of the month."""
    codes, distinct = pd.factorize(local)  # series mostly share their dates
    months, days = (field.astype(np.int32)[codes] for field in month_and_day(distinct))
    at_end = (month_and_day(distinct + DAY_TICKS)[1] == 0)[codes]
    kept = (days[1:] == days[:-1])[follows]
    ends = np.count_nonzero(at_end) > 0.9 * len(at_end)
    if not ends and not kept.all():
        if listed := _listed_offset(local):
            return listed
        if (kept | (at_end[1:] | at_end[:-1])[follows]).mean() <= 0.75:
            return None
        ends = kept.mean() < 0.5  # as with the last trading day
    step = usual_step(np.maximum((months[1:] - months[:-1])[follows], 1))
    return _month_offset(step, int(months[0]), bool(ends))


def _month_offset(step: int, first_month: int, ends: bool) -> Any:
    month = first_month % 12 + 1
    if step % 12 == 0:
        return (offsets.YearEnd if ends else offsets.YearBegin)(step // 12, month=month)
    if step % 3 == 0:
        kind = offsets.QuarterEnd if ends else offsets.QuarterBegin
        return kind(step // 3, startingMonth=month)
    return (offsets.MonthEnd if ends else offsets.MonthBegin)(step)


def _listed_offset(local: np.ndarray) -> Any:
    """Business month ends, half months, third Fridays and the like."""
    dates = pd.DatetimeIndex(np.unique(local // DAY_TICKS).astype("datetime64[D]"))
    first = dates[0]
    listed = [to_offset(name) for name in ("BMS", "BME", "SMS", "SME")]
    if len(set(np.diff(dates))) > 1:  # else they are simply some weeks apart
        listed += [offsets.WeekOfMonth(week=week, weekday=first.day_of_week) for week in range(4)]
        listed.append(offsets.LastWeekOfMonth(weekday=first.day_of_week))
    for offset in listed:
        if all(offset.is_on_offset(date) for date in dates[:200]) and dates.day.nunique() > 1:
            steps = pd.date_range(dates[0], dates[-1], freq=offset).searchsorted(dates)
            return offset * usual_step(np.maximum(np.diff(steps), 1))
    return None


def _weekdays(local: np.ndarray) -> np.ndarray:
    return np.asarray((local // DAY_TICKS + THURSDAY) % 7)


def usual_step(gaps: np.ndarray, finest: float = 1 / 3) -> int:
    """The commonest gap, so that one stray time is reported instead of refining the grid.

    If many gaps misfit it, their common divisor, unless that is under `finest` times as long.
    """
    if (gaps == gaps[0]).all():
        return int(gaps[0])
    sizes, counts = np.unique(gaps, return_counts=True)
    commonest, divisor = int(sizes[counts.argmax()]), int(np.gcd.reduce(sizes))
    misfits = counts[sizes % commonest != 0].sum() / len(gaps)
    is_usual = divisor >= finest * commonest or counts[sizes == divisor].sum() > 0.1 * len(gaps)
    return divisor if misfits > 0.1 and is_usual else commonest
