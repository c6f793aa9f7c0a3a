"""Finding the fiscal or yearly calendar that some dates follow. Days count from 1 January 1970."""

from calendar import monthrange
from collections.abc import Iterator

import numpy as np

from priorcast.data.step_calendars import (
    FiscalSteps,
    StepCalendar,
    YearlySteps,
    first_days,
    years_around,
)
from priorcast.data.timegrid import DAY_TICKS, month_and_day

FISCAL_WEEKS = ((4, 4, 5) * 4, (4, 5, 4) * 4, (5, 4, 4) * 4, (4,) * 13, (13,) * 4, (52,))
FEWEST_DATES = 5
SHORTEST_STEP = 4  # days
LEAST_FILLED = 0.7  # of a calendar's steps, or the dates may lie on it by chance
LAST_OF_YEAR = (12, -1)


def calendar_of(days: np.ndarray) -> StepCalendar | None:
    """For distinct, sorted `days` that no fixed step explains."""
    gaps = np.diff(days)
    if len(days) < FEWEST_DATES or np.median(gaps) < SHORTEST_STEP:
        return None
    years = years_around(days)
    for calendar in _yearly(days) if (gaps % 7).any() else _fiscal(days):
        steps = calendar.days(years)
        places = np.searchsorted(steps, days)
        if (steps[places] == days).all() and len(days) > LEAST_FILLED * (np.ptp(places) + 1):
            return calendar
    return None


def _fiscal(days: np.ndarray) -> Iterator[FiscalSteps]:
    """The simplest first: until a 53rd week is seen, nothing tells when a year ends."""
    start, shortest = int(days[0]), np.diff(days).min() // 7
    patterns = [weeks for weeks in FISCAL_WEEKS if min(weeks) == shortest]
    yield from (FiscalSteps(weeks, start) for weeks in patterns)
    lengths = [monthrange(2001, month + 1)[1] for month in range(12)]
    # A year mostly ends on the weekday nearest to a month's end, or on the month's last one. Its
    # periods may be named by their first or their last day.
    for before_end in dict.fromkeys([3, 4, 6, 7, *range(1, 32)]):
        for month, length in enumerate(lengths):
            yield from (FiscalSteps(one, start, (month, length - before_end)) for one in patterns)


def _yearly(days: np.ndarray) -> Iterator[YearlySteps]:
    months, of_month = month_and_day(days * DAY_TICKS)
    ends_month = first_days(months + 1) - 1 == days
    of_year, ends_year = days - first_days(months // 12 * 12), ends_month & (months % 12 == 11)

    step = int(np.median(np.diff(days)))
    phase = int(of_year[~ends_year][0]) % step if not ends_year.all() else 0
    regular = of_year % step == phase
    if months[0] // 12 < months[-1] // 12 and regular.any():
        places = [(0, day) for day in range(phase, int(of_year[regular].max()) + 1, step)]
        yield YearlySteps((*places, *[LAST_OF_YEAR] * bool((ends_year & ~regular).any())))

    # The same days of every month, and failing that of every year.
    dates = np.column_stack([(months + ends_month) % 12, np.where(ends_month, -1, of_month)])
    if 2 * len(monthly := np.unique(dates[:, 1]).tolist()) < len(days):
        yield YearlySteps(tuple((month, day) for month in range(12) for day in monthly))
    if 1.5 * len(yearly := np.unique(dates, axis=0).tolist()) < len(days):
        yield YearlySteps(tuple(map(tuple, yearly)))
