"""Steps of uneven length that start afresh each year. Days count from 1 January 1970."""

from dataclasses import dataclass

import numpy as np

from priorcast.data.cycles import DAY, YEAR, Cadence

FISCAL_YEAR = 364  # days, unless it has a 53rd week


@dataclass(frozen=True)
class YearlySteps:
    """Such as weeks that restart on 1 January, or the 1st, 11th and 21st of each month."""

    places: tuple[tuple[int, int], ...]  # of each step: months, then days, after 1 January

    @property
    def freqstr(self) -> str:
        return f"{len(self.places)} steps a year"

    @property
    def cadence(self) -> Cadence:
        return Cadence(YEAR / len(self.places), (float(len(self.places)),))

    def days(self, years: np.ndarray) -> np.ndarray:
        """The steps of these `years`, which count from 1970."""
        months, days = np.array(self.places).T
        return np.unique(first_days(12 * years[:, None] + months) + days)


@dataclass(frozen=True)
class FiscalSteps:
    """Periods of whole weeks, such as 4-4-5 months. A year's last period takes any 53rd week."""

    weeks: tuple[int, ...]  # in each period of a year
    start: int  # the day on which one year starts
    # Every year starts within a week from this month and day, both from 0. None: no 53rd weeks.
    earliest: tuple[int, int] | None = None

    @property
    def freqstr(self) -> str:
        return f"fiscal {'-'.join(map(str, self.weeks[:3]))} weeks"

    @property
    def cadence(self) -> Cadence:
        count = len(self.weeks)
        cycles = (3.0, 12.0) if count == 12 else (float(count),)
        return Cadence(FISCAL_YEAR * DAY / count, cycles if count > 1 else ())

    def days(self, years: np.ndarray) -> np.ndarray:
        """The steps of the fiscal years that start in these `years`, which count from 1970."""
        if self.earliest is None:
            first, last = (first_days(12 * years[[0, -1]]) - self.start) // FISCAL_YEAR
            starts = self.start + FISCAL_YEAR * np.arange(first, last + 2)
        else:
            starts = first_days(12 * years + self.earliest[0]) + self.earliest[1]
            starts += (self.start - starts) % 7
        return np.ravel(starts[:, None] + 7 * np.cumsum([0, *self.weeks[:-1]]))


StepCalendar = YearlySteps | FiscalSteps


def first_days(months: np.ndarray) -> np.ndarray:
    """Of these months since January 1970."""
    return np.asarray(months, np.int64).view("M8[M]").astype("M8[D]").view(np.int64)


def years_around(days: np.ndarray, back: int = 0, ahead: int = 0) -> np.ndarray:
    """The years of these days, with some to spare and so many more on each side."""
    first, last = np.array([days.min(), days.max()], "M8[D]").astype("M8[Y]").view(np.int64)
    return np.arange(first - back - 2, last + ahead + 3)
