"""Regular grids of time: where a timestamp lies on one, and which timestamps come next."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets

from priorcast.data.cycles import DAY, NO_CALENDAR, WEEK, YEAR, Cadence, cadence_of
from priorcast.data.step_calendars import FiscalSteps, StepCalendar, years_around
from priorcast.errors import InputError

MICROSECONDS = 1_000_000
DAY_TICKS = int(DAY) * MICROSECONDS
LAST_TICK = 253_402_300_799 * MICROSECONDS  # the end of the year 9999
# From this moment, days modulo 365.25 give the day of the year, leap years included.
LEAP_CYCLE_START = pd.Timestamp("2000-02-29 06:00").value // 1000
FRIDAY_AND_SATURDAY = (1, 2)  # in days since 1970; fiscal weeks end on them

MONTHS_IN = {
    offsets.MonthBegin: 1,
    offsets.MonthEnd: 1,
    offsets.QuarterBegin: 3,
    offsets.QuarterEnd: 3,
    offsets.YearBegin: 12,
    offsets.YearEnd: 12,
}

_cadence_of = lru_cache(maxsize=64)(cadence_of)


@dataclass(frozen=True)
class TimeGrid:
    """The grid that a panel's series share. Each series has its own anchor on it.

    A time is held as an integer tick: itself for integer time, the ordinal of a period, or
    microseconds. Steps of a day or more count on the local clock and shorter ones in UTC, so
    23- and 25-hour days lose and double nothing.
    """

    freq: pd.DateOffset | int | StepCalendar
    dtype: Any

    @property
    def name(self) -> str:
        return str(self.freq) if isinstance(self.freq, int) else self.freq.freqstr

    @cached_property
    def cadence(self) -> Cadence:
        if isinstance(self.freq, StepCalendar):
            return self.freq.cadence
        return NO_CALENDAR if isinstance(self.freq, int) else _cadence_of(self.freq)

    @property
    def labels_end(self) -> bool:
        """Whether a step's timestamp marks its end, as in month ends and weeks to Sunday."""
        if isinstance(self.freq, int) or isinstance(self.dtype, pd.PeriodDtype):
            return False
        if isinstance(self.freq, FiscalSteps):
            return self.freq.start % 7 in FRIDAY_AND_SATURDAY
        to_sunday = isinstance(self.freq, offsets.Week) and self.freq.weekday == 6
        return to_sunday or type(self.freq).__name__.endswith("End")

    def to_ticks(self, times: pd.Index) -> np.ndarray:
        if isinstance(times, pd.PeriodIndex):
            return np.asarray(times.asi8)
        if isinstance(times, pd.DatetimeIndex):
            on_the_wall = times.tz is not None and self.is_local
            return microseconds(times.tz_localize(None) if on_the_wall else times)
        return np.asarray(times, np.int64)

    def to_times(self, ticks: np.ndarray) -> pd.Index:
        """The flattened `ticks`, in the type that the user's times had."""
        ticks = ticks.ravel()
        if isinstance(self.dtype, pd.PeriodDtype):
            return pd.PeriodIndex.from_ordinals(ticks, freq=self.dtype.freq)
        if isinstance(self.freq, int):
            return pd.Index(ticks)
        unit = getattr(self.dtype, "unit", None) or np.datetime_data(self.dtype)[0]
        # Nanoseconds end in 2262, which a long yearly forecast can pass.
        if unit == "ns" and np.abs(ticks).max(initial=0) >= 2**63 // 1000 - DAY_TICKS:
            unit = "us"
        times = pd.DatetimeIndex(ticks.astype("datetime64[us]").astype(f"datetime64[{unit}]"))
        if self._zone is None:
            return times
        if self.is_local:
            summer = np.ones(len(times), bool)
            return times.tz_localize(self._zone, ambiguous=summer, nonexistent="shift_forward")
        return times.tz_localize("UTC").tz_convert(self._zone)

    def anchors_of(self, ticks: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """For each series, whose rows run from `starts` to `ends`, a tick that fixes its grid."""
        if not self.months:
            return np.asarray(ticks[starts])
        # A series on the 30th that starts in February must not be anchored to the 28th.
        firsts = ticks[np.stack([starts, np.minimum(starts + 1, ends)])]
        days = month_and_day(firsts)[1]
        return np.asarray(np.where(days[1] > days[0], firsts[1], firsts[0]))

    def steps_between(self, anchors: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        """Whole steps from each anchor to its tick. `advance` tells whether the tick is on one."""
        if self.stride:
            return np.asarray((ticks - anchors) // self.stride)
        if self.months:
            return np.asarray((_month_of(ticks) - _month_of(anchors)) // self.months)
        table = self._table(np.concatenate([anchors.ravel(), ticks.ravel()]), 0, 0)
        return np.asarray((self._look_up(table, ticks) - self._look_up(table, anchors)) // self._n)

    def advance(self, anchors: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The ticks `steps` away from the anchors."""
        if self.stride:
            return np.asarray(anchors + steps * self.stride)
        if self.months:
            start = _month_of(anchors)
            months = start + steps * self.months
            day, time_of_day = np.divmod(anchors - _month_start(start), DAY_TICKS)
            if isinstance(self.freq, offsets.MonthEnd | offsets.QuarterEnd | offsets.YearEnd):
                day = np.full_like(day, 30)
            last_day = _month_start(months + 1) - DAY_TICKS
            dates = np.minimum(_month_start(months) + day * DAY_TICKS, last_day)
            return np.asarray(dates + time_of_day)
        moves = steps * self._n
        table = self._table(anchors, int(moves.min(initial=0)), int(moves.max(initial=0)))
        within_step = anchors % self._resolution
        return np.asarray(table[self._look_up(table, anchors) + moves] + within_step)

    def local_times(self, anchors: np.ndarray, steps: np.ndarray) -> pd.DatetimeIndex:
        """What the clock on the wall shows at those steps, flattened. Not for integer time."""
        times = self.to_times(self.advance(anchors, steps))
        if isinstance(times, pd.PeriodIndex):
            return times.to_timestamp()
        return times.tz_localize(None)

    def local_ticks(self, anchor: int, origin: int, first: int, last: int) -> np.ndarray:
        """Microseconds on the local clock, from `first` to `last` steps after step `origin`."""
        steps = np.arange(origin + first, origin + last + 1)
        if self.stride and self._zone is None and not isinstance(self.dtype, pd.PeriodDtype):
            return np.asarray(anchor + steps * self.stride)
        return microseconds(self.local_times(np.array([anchor]), steps))

    def days(self, anchor: int, origin: int, first: int, last: int) -> np.ndarray:
        """The local day since 1970, over the same span."""
        return np.asarray(self.local_ticks(anchor, origin, first, last) // DAY_TICKS)

    def clock(self, anchor: int, origin: int, first: int, last: int) -> np.ndarray:
        """Local time in steps, over the same span; just its start if it runs evenly."""
        first, last = origin + first, origin + last
        if self.cadence.step_seconds == DAY and self.stride == DAY_TICKS:
            midnight = anchor - anchor % DAY_TICKS
            return np.array([(midnight - LEAP_CYCLE_START) / DAY_TICKS + first])
        if self._zone is None or self.is_local:
            return np.zeros(1)
        local = self.local_times(np.array(anchor), np.arange(first, last + 1)).as_unit("us").asi8
        return np.asarray(np.rint((local - local[0]) / self.stride))

    def check_reach(self, anchors: np.ndarray, steps: np.ndarray | int) -> None:
        """Refuse steps from the anchors that no timestamp can hold."""
        reach = steps * self.cadence.step_seconds * MICROSECONDS
        is_dated = not isinstance(self.freq, int) and not isinstance(self.dtype, pd.PeriodDtype)
        if is_dated and (anchors + reach).max() > LAST_TICK:
            raise InputError(f"So many steps of {self.name} would pass the year 9999. Lower h.")

    @cached_property
    def _zone(self) -> Any:
        return getattr(self.dtype, "tz", None)

    @cached_property
    def is_local(self) -> bool:
        """Whether steps are days or longer, and so count on the local clock."""
        return isinstance(self.freq, offsets.Day) or not isinstance(self.freq, offsets.Tick)

    @cached_property
    def _n(self) -> int:
        return self.freq if isinstance(self.freq, int) else int(getattr(self.freq, "n", 1))

    @cached_property
    def stride(self) -> int:
        """Ticks a step, or 0 where steps differ in length."""
        if isinstance(self.freq, int) or isinstance(self.dtype, pd.PeriodDtype):
            return self._n
        if isinstance(self.freq, offsets.Day | offsets.Week):
            unit = WEEK if isinstance(self.freq, offsets.Week) else DAY
            return self._n * int(unit) * MICROSECONDS
        return int(self.freq.nanos) // 1000 if isinstance(self.freq, offsets.Tick) else 0

    @cached_property
    def months(self) -> int:
        """Months a step, or 0 where steps are not whole months."""
        return MONTHS_IN.get(type(self.freq), 0) * self._n

    @cached_property
    def _resolution(self) -> int:
        """Business days may carry any time of day; business hours are matched exactly."""
        return 1 if isinstance(self.freq, offsets.BusinessHour) else DAY_TICKS

    def _table(self, ticks: np.ndarray, back: int, ahead: int) -> np.ndarray:
        """Every base step around `ticks`, for steps that must be listed."""
        assert not isinstance(self.freq, int)
        if isinstance(self.freq, StepCalendar):
            a_year = YEAR / self.cadence.step_seconds
            years = years_around(ticks // DAY_TICKS, int(-back / a_year), int(ahead / a_year))
            return np.asarray(self.freq.days(years) * DAY_TICKS)
        base = self.freq.base
        first, last = (
            pd.Timestamp(np.datetime64(int(tick - tick % self._resolution), "us"))
            for tick in (ticks.min(), ticks.max())
        )
        start, end = first + (back - 1) * base, last + (ahead + 1) * base
        if type(base) is offsets.BusinessDay:  # pandas would list these one by one
            days = pd.date_range(start, end, freq="D", unit="us")
            return np.asarray(days[days.day_of_week < 5].asi8)
        return np.asarray(pd.date_range(start, end, freq=base, unit="us").asi8)

    def _look_up(self, table: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        return np.searchsorted(table, ticks, side="right") - 1


def microseconds(times: pd.DatetimeIndex) -> np.ndarray:
    """Since 1970; in UTC if the times have a zone."""
    if times.unit == "ns":
        return np.asarray((times.asi8 + 500) // 1000)
    return np.asarray(times.asi8 * {"s": MICROSECONDS, "ms": 1000, "us": 1}[times.unit])


def month_and_day(ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Months since January 1970, and whole days since the first of the month."""
    months = _month_of(ticks)
    return months, (ticks - _month_start(months)) // DAY_TICKS


def _month_of(ticks: np.ndarray) -> np.ndarray:
    return np.asarray(ticks, np.int64).view("M8[us]").astype("M8[M]").view(np.int64)


def _month_start(months: np.ndarray) -> np.ndarray:
    return np.asarray(months, np.int64).view("M8[M]").astype("M8[us]").view(np.int64)
