"""Effects that are known ahead and too rare or slow for a network to learn from its context.

They are estimated from the whole history and taken out of it, and later put back on the forecast.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.data.cycles import DAY, WEEK, YEAR
from priorcast.features.baseline import Baseline, fit_baseline
from priorcast.features.calendar_events import Units, find_events, holidays_by_name
from priorcast.features.context import Known, Record, memory
from priorcast.features.counts import is_demand
from priorcast.features.covariate_columns import numeric_views, standardised, tamed
from priorcast.features.events import Event, EventFit
from priorcast.features.flags import rare_events
from priorcast.features.long_cycles import leap_februaries, yearly_cycle
from priorcast.runtime.compiled import compiled

FAR_POLE = 20.0  # ranges below the lowest value, where a factor is as good as a sum
MOST_COLUMNS = 16
FEWEST_DAYS = 56  # to look for events in


class Pace(NamedTuple):
    """How a series' steps relate to the calendar."""

    period: int  # of the baseline's cycle
    reach: float  # of its level
    week: int  # `period` if that is a week, else 1
    year: float  # steps in one

    @classmethod
    def of(cls, step_seconds: float, periods: tuple[float, ...], length: int) -> "Pace":
        whole = [int(period) for period in periods if period % 1 == 0 and 3 * period <= length]
        period, by_day = max(whole, default=1), 0 < step_seconds <= DAY
        reach = min(5 * DAY / step_seconds, max(length / 8, 3.0)) if by_day else 3.0
        is_week = by_day and 4 * DAY < period * step_seconds <= WEEK
        return cls(
            period, reach, period if is_week else 1, YEAR / step_seconds if step_seconds else 1e9
        )


def without_known(record: Record, table: np.ndarray) -> tuple[np.ndarray, Known | None]:
    """The values without those effects, and the effects at the `h` steps after the origin."""
    values, (step_seconds, periods) = record.values, record.cadence
    length, steps = len(values), len(values) + len(record.future)
    dated = record.holidays is not None and (step_seconds <= DAY or step_seconds == WEEK)
    dated &= bool(record.holidays) or length * step_seconds >= FEWEST_DAYS * DAY
    factor, spread, pole, expected = np.zeros(0), np.zeros(0), 0.0, values
    if record.month is not None and record.floor == 0:
        factor = leap_februaries(values, record.month - length + 1, steps)
    if dated or record.covariates:
        pole = _pole(values, record.floor)
        if math.isnan(pole):
            return values, None
        pole = 0.0 if len(factor) else pole
        fitted = _Estimate(record, table, pole)
        fitted.add_events(dated)
        fitted.add_extrapolation(memory(periods))
        factor = fitted.factor * (factor if len(factor) else 1)
        spread, expected = np.sqrt(fitted.variance), fitted.expected
    if not (factor != 1).any() and not spread.any():
        return values, None
    spread = spread if len(spread) else np.zeros(steps)
    return _removed(values, expected, factor, pole), Known(pole, factor, spread)


class _Estimate:
    """The factors and their variances, over a record's history and horizon."""

    def __init__(self, record: Record, table: np.ndarray, pole: float) -> None:
        self.record, self.table, self.amounts = record, table, record.values - pole
        self.length, self.pace = len(record.values), Pace.of(*record.cadence, len(record.values))
        self.factor, self.variance = np.ones(len(table)), np.zeros(len(table))
        self.expected = self.amounts
        self.flags, self.others = rare_events(
            record.covariates, table, self.length, self.pace.reach
        )

    def add_events(self, dated: bool) -> None:
        holidays, found, slots, cycle = (
            self._calendar() if dated else ([], [], np.zeros(0, int), 1.0)
        )
        if events := [*self.flags, *holidays, *found]:
            skipped = np.zeros(len(self.table), bool)
            for event in events:
                skipped[event.steps] = True
            baseline, robust = self._baseline(self.amounts, skipped, self.table, self.pace)
            fit = EventFit(baseline, len(skipped), self.pace.year, self.pace.week, slots, robust)
            for event in self.flags:
                fit.add(event)
            if holidays:
                every = Event(np.unique(np.concatenate([one.steps for one in holidays])), 0.0)
                usual, factors = fit.estimate(every)
                by_step = np.ones(len(skipped))
                by_step[every.steps] = factors
                for event in holidays:
                    fit.add(event, (usual, by_step))
            for event in found:
                fit.add(event)
            self.factor, self.variance, self.expected = fit.factor, fit.variance, baseline.expected
        self.factor, self.variance = self.factor * cycle, self.variance * cycle**2

    def add_extrapolation(self, context: int) -> None:
        """Past the range that a covariate has had, its effect goes on, and less surely."""
        numeric = [k for k in self.others if self.record.covariates[k].categories is None]
        table = self.table[max(self.length - context, 0) :]
        length = len(table) - len(self.record.future)
        past, ahead = table[:length, numeric], table[length:, numeric]
        if not ((ahead > np.fmax.reduce(past)) | (ahead < np.fmin.reduce(past))).any():
            return
        columns = self._columns(table, length, limit=np.inf)
        low, high = columns[:, :length].min(1) - 0.5, columns[:, :length].max(1) + 0.5
        ahead = columns[:, length:].T
        beyond = ahead - ahead.clip(low, high)
        if beyond.any():
            amounts = (self.amounts / self.factor[: self.length].clip(0.2))[-length:]
            baseline, _ = self._baseline(amounts, np.zeros(length, bool), table, self.pace)
            slopes = baseline.slopes * (np.abs(baseline.slopes) > 2 * baseline.slope_errors)
            # The backends follow a covariate only as far as `tamed` lets them.
            lost = np.where(beyond == 0, 0, ahead - tamed(ahead)) @ slopes
            self.factor[self.length :] *= np.where(
                lost < 0, np.exp(0.7 * lost.clip(max=0)), 1 + 0.7 * lost
            )
            unsure = 0.45 * np.abs(beyond) @ np.abs(slopes)
            self.variance[self.length :] += np.where(lost < 0, np.tanh(unsure), unsure) ** 2

    def _calendar(self) -> tuple[list[Event], list[Event], np.ndarray, np.ndarray | float]:
        """Named holidays, found events, the steps' places in their days, and the yearly factors."""
        record, amounts, table, pace = self.record, self.amounts, self.table, self.pace
        days, span = record.days(1 - self.length, len(record.future)), 1
        if record.cadence.step_seconds == WEEK:
            days, span = days - 6 * record.labels_end, 7
        firsts = np.flatnonzero(np.diff(days, prepend=days[0] - 1) > 0)
        units, sizes = Units(days[firsts], span), np.diff(firsts, append=len(days))
        slots = np.zeros(0, int)
        if within_day := record.cadence.step_seconds < DAY:
            slots = np.arange(len(days)) - firsts.repeat(sizes)
            slots[: sizes[0]] += sizes.max() - sizes[0]
            past = firsts[firsts < self.length]
            amounts = _daily_means(amounts, past)
            table = np.column_stack(
                [_daily_means(np.ascontiguousarray(x), past) for x in table[: self.length].T]
                or [np.empty((len(past), 0))]
            )
            week = (
                round(record.cadence.periods[-1] * record.cadence.step_seconds / DAY)
                if record.cadence.periods
                else 7
            )
            pace = Pace.of(
                DAY,
                (float(week if sizes.max() * record.cadence.step_seconds >= DAY else 5),),
                len(past),
            )
        holidays, found = holidays_by_name(units, record.holidays or {}), []
        cycle: np.ndarray | float = 1.0
        # Slow movers have too many chance spikes, and too few sales a day, to show a rule.
        if np.count_nonzero(amounts > 0) >= max(0.6 * np.count_nonzero(amounts == amounts), 14):
            baseline, _ = self._baseline(
                amounts, np.zeros(len(amounts), bool), table, pace, True, within_day
            )
            found = find_events(baseline, units, holidays, pace.week, pace.year)
            if within_day:
                effect = baseline.slopes @ self._columns(table, len(amounts), numeric_only=True)
                curve = yearly_cycle(
                    np.log(amounts + 0.05 * np.nanmean(amounts)) - effect, units.starts
                )
                cycle = np.exp(curve).repeat(sizes) if len(curve) else 1.0

        def in_steps(events: list[Event]) -> list[Event]:
            if not within_day:
                return events
            return [one._replace(steps=_steps_of(one.steps, firsts, sizes)) for one in events]

        return in_steps(holidays), in_steps(found), slots, cycle

    def _baseline(
        self,
        amounts: np.ndarray,
        skipped: np.ndarray,
        table: np.ndarray,
        pace: Pace,
        dense: bool = False,
        numeric_only: bool = False,
    ) -> tuple[Baseline, bool]:
        """Also whether it is robust, which it cannot be where most steps sell nothing."""
        selling = np.count_nonzero(amounts > 0) / len(amounts)
        dense = (
            dense
            or selling > 0.8
            or not is_demand(amounts, np.array(self.record.cadence.periods, float), True)
        )
        reach = pace.reach if dense else max(pace.reach, 10 / (selling + 1e-3))
        period = pace.period if dense or selling * len(amounts) > 20 * pace.period else 1
        columns = np.ascontiguousarray(
            self._columns(table, len(amounts), numeric_only=numeric_only)[:, : len(amounts)]
        )
        return fit_baseline(amounts, skipped, columns, period, float(reach), dense), dense

    def _columns(
        self, table: np.ndarray, length: int, limit: float = 6.0, numeric_only: bool = False
    ) -> np.ndarray:
        """The known covariates that are not rare events, standardised: (columns, steps)."""
        covariates = self.record.covariates
        kept = [k for k in self.others if covariates[k].categories is None or not numeric_only]
        views = numeric_views(tuple(covariates[k] for k in kept), table[:, kept], length)
        columns = [values for _, _, values in views][:MOST_COLUMNS]
        if not columns:
            return np.zeros((0, len(table)))
        return np.nan_to_num(standardised(np.array(columns).T, length)[0].T).clip(-limit, limit)


@compiled
def _pole(values: np.ndarray, floor: float) -> float:
    """NaN for a series that is constant, or too short to have an ordinary level."""
    count, low, high = 0, math.inf, -math.inf
    for value in values:
        if not math.isnan(value):
            count, low, high = count + 1, min(low, value), max(high, value)
    return max(floor, low - FAR_POLE * (high - low)) if high > low and count >= 6 else math.nan


@compiled
def _daily_means(values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """NaN for a day that lacks some of its usual steps, since its mean would be another's."""
    means, counts = np.zeros(len(firsts)), np.zeros(len(firsts))
    for day in range(len(firsts)):
        for value in values[
            firsts[day] : firsts[day + 1] if day + 1 < len(firsts) else len(values)
        ]:
            if not math.isnan(value):
                means[day] += value
                counts[day] += 1
    usual = np.median(counts)
    for day in range(len(firsts)):
        means[day] = means[day] / counts[day] if counts[day] > 0.85 * usual else math.nan
    return means


def _steps_of(days: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    own = sizes[days]
    return np.asarray(np.arange(own.sum()) + (firsts[days] - own.cumsum() + own).repeat(own))


@compiled
def _removed(
    values: np.ndarray, expected: np.ndarray, factor: np.ndarray, pole: float
) -> np.ndarray:
    """Whole values stay whole. Each rounding is made up for at the next, so no sale is lost."""
    whole, owed, removed = True, 0.0, values.copy()
    for value in values:
        whole &= not abs(value - np.rint(value)) > 0
    for t in range(len(values)):
        if factor[t] != 1 and not math.isnan(values[t]):
            # Dividing by a small factor would blow the noise up, and a closed day tells nothing.
            kept = max(factor[t], 0.5)
            removed[t] = pole + (values[t] - pole + (kept - factor[t]) * expected[t]) / kept
            if whole:
                rounded = np.floor(removed[t] + owed + 0.5)
                owed, removed[t] = owed + removed[t] - rounded, rounded
    return removed
