"""Telling the frequency from the timestamps, or checking the one that was given."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from priorcast.data.timegrid import DAY_TICKS, MICROSECONDS, TimeGrid, microseconds, month_and_day
from priorcast.errors import InputError
from priorcast.frames.dates import spell_dates

ASK_FOR_FREQ = "Pass freq, such as freq='D' or freq='MS' (--freq on the command line)."
# Two points tell the frequency only if they are one of these steps apart.
PLAIN_STEPS = {"s", "min", "5min", "10min", "15min", "30min", "h", "D", "W"}
PLAIN_STEPS |= {"MS", "ME", "QS", "QE", "YS", "YE"}
HOUR_TICKS = 3600 * MICROSECONDS
THURSDAY = 3  # the weekday of tick 0


def grid_for(times: pd.Index, follows: np.ndarray, freq: Any) -> TimeGrid:
    """The grid of `times`, which are sorted within series and hold no duplicate.

    `follows[i]` says whether `times[i + 1]` belongs to the same series as `times[i]`.
    `freq` may be the grid that was inferred for a larger frame, of which these are a part.
    """
    if isinstance(freq, TimeGrid):
        return TimeGrid(freq.freq, times.dtype)
    if isinstance(times, pd.PeriodIndex):
        return _period_grid(times, freq)
    if not isinstance(times, pd.DatetimeIndex):
        return _integer_grid(times, follows, freq)
    if times.unit == "ns" and (times.asi8 % 1000).any():
        raise InputError(f"Column {times.name!r} has times finer than a microsecond. Round them.")
    return TimeGrid(_infer(times, follows) if freq is None else _parse(freq), times.dtype)


def _period_grid(times: pd.PeriodIndex, freq: Any) -> TimeGrid:
    try:
        agrees = freq is None or pd.PeriodDtype(freq) == times.dtype
    except (ValueError, TypeError):
        agrees = False
    if not agrees:
        raise InputError(f"freq={freq!r} differs from the periods' own, {times.freqstr!r}.")
    return TimeGrid(times.freq, times.dtype)


def _integer_grid(times: pd.Index, follows: np.ndarray, freq: Any) -> TimeGrid:
    if freq is None:
        ticks = np.asarray(times, np.int64)
        gaps = np.diff(ticks)[follows]
        freq = _usual_step(gaps) if len(gaps) else 1
        if (gaps != freq).any() and spell_dates(ticks):
            raise InputError(
                f"Column {times.name!r} holds dates as integers, such as {ticks[0]}. Convert it to "
                "dates or to text or, if they are steps, pass freq=1."
            )
    if isinstance(freq, bool) or not str(freq).isdecimal() or int(freq) < 1:
        raise InputError(
            f"The times are integers, so freq must be a positive integer; got {freq!r}. "
            "If they stand for dates, convert them to dates."
        )
    return TimeGrid(int(freq), times.dtype)


def _parse(freq: Any) -> pd.DateOffset:
    try:
        offset = to_offset(freq)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"freq={freq!r} is not a pandas frequency such as 'h', 'D', 'W', 'MS' or 'QE'."
        ) from error
    if type(offset) is pd.DateOffset:
        parts = offset.kwds or {"days": 1}
        if set(parts) <= {"months", "years"}:
            months = parts.get("months", 0) + 12 * parts.get("years", 0)
            offset = offsets.MonthBegin(offset.n * months)
        elif set(parts) <= {"weeks", "days"}:
            offset = offsets.Day(offset.n * (parts.get("days", 0) + 7 * parts.get("weeks", 0)))
        elif set(parts) <= {"hours", "minutes", "seconds"}:
            offset = to_offset(offset.n * pd.Timedelta(**parts))
        else:
            raise InputError(
                f"freq={freq!r} is not a regular step. Use a name such as 'D' or 'MS'."
            )
    if offset.n < 1 or isinstance(offset, offsets.Nano):
        raise InputError(f"freq={freq!r} must step forwards by a microsecond or more.")
    return offset


def _infer(times: pd.DatetimeIndex, follows: np.ndarray) -> pd.DateOffset:
    if not follows.any():
        raise InputError(f"One point a series cannot tell the frequency. {ASK_FOR_FREQ}")
    instants = microseconds(times)
    local = instants if times.tz is None else microseconds(times.tz_localize(None))
    gaps = (local[1:] - local[:-1])[follows]
    elapsed = gaps if times.tz is None else np.diff(instants)[follows]
    whole_days = np.count_nonzero((gaps % DAY_TICKS == 0) & (gaps > 0))
    # Days that were stamped in UTC move by an hour on a clock with summer time.
    follows_utc = whole_days < len(gaps) and not (elapsed % DAY_TICKS).any()
    if whole_days > 0.9 * len(gaps) and not follows_utc:
        offset = _infer_from_days(local, follows, np.maximum(gaps // DAY_TICKS, 1))
    else:
        offset = _infer_within_day(local, elapsed)
    if len(gaps) == 1 and (name := offset.freqstr.split("-")[0]) not in PLAIN_STEPS:
        raise InputError(f"Two points, {name} apart, cannot tell the frequency. {ASK_FOR_FREQ}")
    return offset


def _infer_within_day(local: np.ndarray, gaps: np.ndarray) -> Any:
    step = _usual_step(gaps)
    if step == HOUR_TICKS and gaps.max() > step and _weekdays(local).max() < 5:
        time_of_day = local % DAY_TICKS
        if (time_of_day.min(), time_of_day.max()) == (9 * HOUR_TICKS, 16 * HOUR_TICKS):
            return offsets.BusinessHour()
    hours, rest = divmod(step, HOUR_TICKS)
    return to_offset(pd.Timedelta(microseconds=step)) if rest else offsets.Hour(hours)


def _infer_from_days(local: np.ndarray, follows: np.ndarray, gaps: np.ndarray) -> Any:
    if 2 * np.count_nonzero(gaps >= 28) > len(gaps) and (monthly := _monthly(local, follows)):
        return monthly
    step = _usual_step(gaps, finest=1 / 6)  # as in a shop that opens only at weekends
    uneven = (gaps != step).any()
    if uneven and gaps.min() >= 13 and (listed := _listed_offset(local)):
        return listed
    weekdays = _weekdays(local)
    if step % 7 == 0:
        return offsets.Week(step // 7, weekday=int(weekdays[0]))
    if uneven and weekdays.max() < 5 and (np.diff(weekdays)[follows] < 0).any():
        days = (local // DAY_TICKS).astype("datetime64[D]")
        return offsets.BusinessDay(
            max(np.gcd.reduce(np.busday_count(days[:-1], days[1:])[follows]), 1)
        )
    return offsets.Day(step)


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
    step = _usual_step(np.maximum((months[1:] - months[:-1])[follows], 1))
    month = int(months[0]) % 12 + 1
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
    for offset in listed:
        if all(offset.is_on_offset(date) for date in dates[:200]) and dates.day.nunique() > 1:
            steps = pd.date_range(dates[0], dates[-1], freq=offset).searchsorted(dates)
            return offset * _usual_step(np.maximum(np.diff(steps), 1))
    return None


def _weekdays(local: np.ndarray) -> np.ndarray:
    return np.asarray((local // DAY_TICKS + THURSDAY) % 7)


def _usual_step(gaps: np.ndarray, finest: float = 1 / 3) -> int:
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
