"""The rules by which events recur: fixed dates, weekdays of a month, pay days and moving feasts."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from dateutil.easter import easter

from priorcast.data.holiday_calendar import days_by_name

# For each feast: a place that keeps it, its name there, the years known, and the days around it.
FEASTS = (
    ("CN", "Chinese New Year (Spring", (1950, 2099), (-10, 15)),
    ("CN", "Mid-Autumn", (2008, 2099), (-2, 2)),
    ("SA", "Eid al-Fitr", (1925, 2076), (-31, 6)),
    ("SA", "Eid al-Adha", (1925, 2076), (-4, 6)),
    ("IN", "Diwali", (2001, 2035), (-3, 3)),
)
EASTER_DAYS = (-48, -47, -3, -2, -1, 0, 1, 39, 49, 50, 60)  # from Carnival to Corpus Christi


class Rules(NamedTuple):
    """In each family, a day meets at most one rule."""

    labels: np.ndarray  # (families, days) the rule that each day meets, or -1
    log_odds: np.ndarray  # (rules,) that a series has an event by that rule, before any evidence
    families: np.ndarray  # (rules,) each one's


def rules_between(first: int, last: int) -> Rules:
    """For the days since 1970 from `first` to `last`."""
    start, stop = first // 4096 * 4096, (last // 4096 + 1) * 4096  # so that series share a table
    rules = _rules(start, stop)
    return rules._replace(labels=rules.labels[:, first - start : last + 1 - start].copy())


@lru_cache(maxsize=16)
def _rules(start: int, stop: int) -> Rules:
    days = np.arange(start, stop)
    month, day, left, weekday = _fields(days)
    date, working = 31 * month + day, weekday < 5
    # Each family: its labels, how many there are, and each one's odds.
    new_year = np.isin(np.arange(372), [0, 364, 365, 366, 371])  # and Christmas
    families: list[tuple[np.ndarray, int, Any]] = [
        (date, 372, np.where(new_year, 0.1, 4e-3)),
        (day, 31, 3e-3),
    ]
    families.append((np.where(left < 4, left, -1), 4, 0.02))
    for shift, odds in ((0, 1.5e-3), (1, 4e-4), (-1, 2e-4), (-2, 1e-4), (4, 1e-4)):
        own_month, own_day, own_left, own_weekday = _fields(days - shift)
        nth = np.where(own_day < 28, 4 * (7 * own_month + own_weekday) + own_day // 7, -1)
        thanksgiving = np.arange(336) == 4 * (7 * 10 + 3) + 3
        families.append((nth, 336, odds * np.where(thanksgiving, 30, 1)))
        families.append((np.where(own_left < 7, 7 * own_month + own_weekday, -1), 84, odds))
    families.append((np.where(day < 28, 4 * weekday + day // 7, -1), 28, 1e-3))
    families.append((np.where(left < 7, weekday, -1), 7, 2e-3))
    # A day off that is moved from a weekend to the next Monday or the Friday before.
    moved_month, moved_day, _, _ = _fields(days + np.where(weekday == 0, -1, 1))
    families.append((np.where(weekday % 4 == 0, 31 * moved_month + moved_day, -1), 372, 5e-4))
    # Pay days: the working day on or before a day of the month, or on or after it.
    for roll, due in (("backward", (1, 10, 15, 20, 25, 31)), ("forward", (1, 5, 10, 15, 20, 25))):
        labels = np.full(len(days), -1)
        for k, number in enumerate(due):
            dates = days[(day == number - 1) | (left == 0) & (day < number - 1)].astype("M8[D]")
            paid = np.busday_offset(dates, 0, roll).astype(int)  # type: ignore[call-overload]
            labels[np.isin(days, paid) & working] = k
        families.append((labels, len(due), 4e-3))

    first, last = (days[[0, -1]].astype("M8[D]").astype("M8[Y]").astype(int) + 1970).tolist()
    years = range(max(first, 1583), min(last, 4099) + 1)
    easters = np.array([easter(year) for year in years], "M8[D]").astype(int)
    odds_by_day = np.where(np.isin(np.arange(-52, 65), EASTER_DAYS), 0.05, 1e-3)
    families.append((_around(days, easters, -52, 64), 117, odds_by_day))
    for place, name, (known_first, known_last), (before, after) in FEASTS:
        named = days_by_name(place, None, max(first, known_first), min(last, known_last))
        own = [dates for key, dates in named.items() if key.startswith(name) and "obs" not in key]
        dates = np.sort(np.concatenate([np.zeros(0, int), *own]))
        firsts = dates[np.diff(dates, prepend=-(10**9)) > 30]
        families.append((_around(days, firsts, before, after), after - before + 1, 3e-3))

    starts = np.cumsum([0, *(count for _, count, _ in families)])
    table = [
        np.where(own[0] < 0, -1, own[0] + at) for own, at in zip(families, starts, strict=False)
    ]
    log_odds = np.concatenate([np.broadcast_to(np.log(odds), n) for _, n, odds in families])
    return Rules(
        np.array(table, np.int16), log_odds, np.arange(len(families)).repeat(np.diff(starts))
    )


def _fields(days: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Month, day of the month and weekday, all from 0; and before the weekday, the days left."""
    months = days.astype("M8[D]").astype("M8[M]")
    first, following = (one.astype("M8[D]").astype(int) for one in (months, months + 1))
    return months.astype(int) % 12, days - first, following - 1 - days, (days + 3) % 7


def _around(days: np.ndarray, feasts: np.ndarray, before: int, after: int) -> np.ndarray:
    labels = np.full(len(days), -1)
    for label, offset in enumerate(range(before, after + 1)):
        places = feasts + offset - days[0]
        labels[places[(places >= 0) & (places < len(days))]] = label
    return labels
