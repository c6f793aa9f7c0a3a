"""Telling the frequency from the timestamps, or checking the one that was given."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from priorcast.errors import InputError
from priorcast.timegrid import DAY_TICKS, MICROSECONDS, TimeGrid

ASK_FOR_FREQ = "Pass freq, such as freq='D' or freq='MS' (--freq on the command line)."
# Two points tell the frequency only if they are one of these steps apart.
PLAIN_STEPS = ("s", "min", "5min", "10min", "15min", "30min", "h", "D", "W", "MS", "ME", "Q", "Y")


def grid_for(times: pd.Index, follows: np.ndarray, freq: Any) -> TimeGrid:
    """The grid of `times`, which are sorted within series and hold no duplicate.

    `follows[i]` says whether `times[i + 1]` belongs to the same series as `times[i]`.
    """
    if isinstance(times, pd.PeriodIndex):
        if freq is not None and pd.PeriodDtype(freq) != times.dtype:
            raise InputError(f"freq={freq!r} differs from the periods' own, {times.freqstr!r}.")
        return TimeGrid(times.freq, times.dtype)
    if not isinstance(times, pd.DatetimeIndex):
        if freq is None:
            gaps = np.diff(np.asarray(times, np.int64))[follows]
            freq = _usual_step(gaps) if len(gaps) else 1
        if isinstance(freq, bool) or not str(freq).isdigit() or int(freq) < 1:
            raise InputError(
                f"The times are integers, so freq must be a positive integer; got {freq!r}. "
                "If they stand for dates, convert them to dates."
            )
        return TimeGrid(int(freq), times.dtype)
    return TimeGrid(_infer(times, follows) if freq is None else _parse(freq), times.dtype)


def _parse(freq: Any) -> pd.DateOffset:
    try:
        offset = to_offset(freq)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"freq={freq!r} is not a pandas frequency such as 'h', 'D', 'W', 'MS' or 'QE'."
        ) from error
    if type(offset) is pd.DateOffset and set(offset.kwds) <= {"months", "years"} and offset.kwds:
        months = offset.kwds.get("months", 0) + 12 * offset.kwds.get("years", 0)
        offset = offsets.MonthBegin(offset.n * months)
    if offset.n < 1 or isinstance(offset, offsets.Nano):
        raise InputError(f"freq={freq!r} must step forwards by a microsecond or more.")
    return offset


def _infer(times: pd.DatetimeIndex, follows: np.ndarray) -> pd.DateOffset:
    if not follows.any():
        raise InputError(f"One point a series cannot tell the frequency. {ASK_FOR_FREQ}")
    local = times.tz_localize(None).as_unit("us")
    gaps = np.diff(local.asi8)[follows]
    if np.mean((gaps % DAY_TICKS == 0) & (gaps > 0)) > 0.9:
        offset = _infer_from_days(local, follows, np.maximum(gaps // DAY_TICKS, 1))
    else:
        step = _usual_step(np.diff(times.as_unit("us").asi8)[follows])
        hours, rest = divmod(step, 3600 * MICROSECONDS)
        offset = to_offset(pd.Timedelta(microseconds=step)) if rest else offsets.Hour(hours)
    name = offset.freqstr.split("-")[0]
    if len(gaps) == 1 and name not in PLAIN_STEPS and name[0] not in PLAIN_STEPS:
        raise InputError(f"Two points, {name} apart, cannot tell the frequency. {ASK_FOR_FREQ}")
    return offset


def _infer_from_days(local: pd.DatetimeIndex, follows: np.ndarray, gaps: np.ndarray) -> Any:
    if np.median(gaps) >= 28:
        month_ends, days = np.asarray(local.is_month_end), np.asarray(local.day)
        same_day = (np.diff(days) == 0) | month_ends[1:] | month_ends[:-1]
        if same_day[follows].mean() > 0.75:
            months = np.diff(np.asarray(local.year * 12 + local.month))[follows]
            listed = _listed_offset(local) if (np.diff(days)[follows] != 0).any() else None
            if month_ends.mean() > 0.9 or listed is None:
                step = _usual_step(np.maximum(months, 1))
                return _month_offset(step, month_ends.mean() > 0.9, local[0].month)
    step = _usual_step(gaps)
    if gaps.min() >= 13 and (gaps != step).any() and (listed := _listed_offset(local)):
        return listed
    if step % 7 == 0:
        return offsets.Week(step // 7, weekday=local[0].dayofweek)
    weekdays = np.asarray(local.dayofweek)
    if step == 1 and weekdays.max() < 5 and (np.diff(weekdays)[follows] < 0).any():
        return offsets.BusinessDay()
    return offsets.Day(step)


def _month_offset(months: int, at_end: bool, month: int) -> Any:
    if months % 12 == 0:
        return (offsets.YearEnd if at_end else offsets.YearBegin)(months // 12, month=month)
    if months % 3 == 0:
        kind = offsets.QuarterEnd if at_end else offsets.QuarterBegin
        return kind(months // 3, startingMonth=month)
    return (offsets.MonthEnd if at_end else offsets.MonthBegin)(months)


def _listed_offset(local: pd.DatetimeIndex) -> Any:
    """Business month ends, half months, third Fridays and the like."""
    dates = local.normalize().unique().sort_values()
    inferred = pd.infer_freq(dates) if len(dates) > 2 else None
    if inferred is not None and inferred.lstrip("0123456789").startswith(("B", "WOM")):
        return to_offset(inferred)
    for offset in map(to_offset, ("BMS", "BME", "SMS", "SME")):
        on_it = all(offset.is_on_offset(date) for date in dates[:200])
        if on_it and dates.day.nunique() > 1 and not dates.is_month_end.all():
            return offset
    return None


def _usual_step(gaps: np.ndarray) -> int:
    """The commonest gap, so that one stray time is reported instead of refining the grid."""
    sizes, counts = np.unique(gaps, return_counts=True)
    commonest, divisor = int(sizes[counts.argmax()]), int(np.gcd.reduce(sizes))
    misfits = counts[sizes % commonest != 0].sum() / len(gaps)
    return divisor if misfits > 0.1 and commonest <= 3 * divisor else commonest
