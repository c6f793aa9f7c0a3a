"""A whole history as amounts above a pole, on which events and long cycles act as factors."""

import math
from typing import NamedTuple

import numpy as np

from priorcast.data.cycles import DAY, WEEK, YEAR
from priorcast.features.baseline import Baseline, fit_baseline
from priorcast.features.counts import is_demand
from priorcast.runtime.compiled import compiled

FAR_POLE = 20.0  # ranges below the lowest value, where a factor is as good as a sum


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


class Amounts(NamedTuple):
    values: np.ndarray  # (history,)
    columns: np.ndarray  # (covariates, history) known ones, standardised
    pace: Pace

    @property
    def is_sparse(self) -> bool:
        """Whether so many steps sell nothing by chance that a sale would pass for an outlier."""
        zeros = np.count_nonzero(self.values == 0) / len(self.values)
        return bool(zeros > 0.2) and is_demand(
            self.values, np.array([1.0 * self.pace.period]), True
        )

    def baseline(self, skipped: np.ndarray | None = None) -> Baseline:
        """From all steps but the `skipped` ones."""
        period, reach, sparse = self.pace.period, self.pace.reach, self.is_sparse
        if sparse:
            sales = int(np.count_nonzero(self.values > 0))
            period, reach = (
                period if sales > 20 * period else 1,
                10 * len(self.values) / (sales + 1),
            )
        skipped = np.zeros(len(self.values), bool) if skipped is None else skipped
        columns = np.ascontiguousarray(self.columns.clip(-6, 6))
        return fit_baseline(self.values, skipped, columns, period, float(reach), not sparse)

    def by_day(self, firsts: np.ndarray, days_a_week: int) -> "Amounts":
        """The means of the days that begin at the steps `firsts`."""
        values, *columns = (
            _daily_means(row.copy(), firsts) for row in (self.values, *self.columns)
        )
        pace = Pace.of(DAY, (float(days_a_week),), len(firsts))
        return Amounts(values, np.nan_to_num(columns).reshape(-1, len(firsts)), pace)


@compiled
def pole_of(values: np.ndarray, floor: float) -> float:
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
