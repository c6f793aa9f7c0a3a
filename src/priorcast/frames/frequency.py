"""The grid of some times: that of the frequency which was given, or else the one they show."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from priorcast.data.step_calendars import StepCalendar
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import InputError
from priorcast.frames.numbered_dates import numbered_dates
from priorcast.frames.spacing import inferred_freq, usual_step


def as_dated(times: pd.Index, freq: Any) -> pd.Index:
    """Integers that spell dates as those dates, unless `freq` is a step of integer time."""
    if times.dtype.kind != "i":
        return times
    freq = freq.freq if isinstance(freq, TimeGrid) else freq
    if isinstance(freq, int | float | np.number) or str(freq).lstrip("-").isdecimal():
        return times
    offset = freq if freq is None or isinstance(freq, StepCalendar) else parsed_freq(freq)
    dates = numbered_dates(times.to_numpy(), times.name, offset)
    return times if dates is None else dates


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
    if times.unit == "ns" and (np.diff(times.asi8)[follows] < 1000).any():
        raise InputError(f"Column {times.name!r} has times finer than a microsecond. Round them.")
    return TimeGrid(
        inferred_freq(times, follows) if freq is None else parsed_freq(freq), times.dtype
    )


def _period_grid(times: pd.PeriodIndex, freq: Any) -> TimeGrid:
    try:
        agrees = freq is None or pd.PeriodDtype(freq) == times.dtype
    except (ValueError, TypeError, AttributeError):  # the last from pandas 2.2.0
        agrees = False
    if not agrees:
        raise InputError(f"freq={freq!r} differs from the periods' own, {times.freqstr!r}.")
    return TimeGrid(times.freq, times.dtype)


def _integer_grid(times: pd.Index, follows: np.ndarray, freq: Any) -> TimeGrid:
    if freq is None:
        gaps = np.diff(np.asarray(times, np.int64))[follows]
        freq = usual_step(gaps) if len(gaps) else 1
    if isinstance(freq, bool) or not str(freq).isdecimal() or int(freq) < 1:
        raise InputError(
            f"The times are integers, so freq must be a positive integer; got {freq!r}. "
            "If they stand for dates, convert them to dates."
        )
    return TimeGrid(int(freq), times.dtype)


def parsed_freq(freq: Any) -> pd.DateOffset:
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
