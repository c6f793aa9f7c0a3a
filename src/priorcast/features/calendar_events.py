"""Events of the calendar: holidays by name, and those that the history alone gives away.

Here a *unit* is a day or, in weekly data, a week.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.data.calendar_rules import rules_between
from priorcast.features.baseline import Baseline
from priorcast.features.events import Effect, Event, EventFit
from priorcast.features.smoothing import typical_size
from priorcast.runtime.compiled import compiled

MOST_CANDIDATES = 150
LATEST_DAYS = 14
NEIGHBOURS = {
    -1: 0.1,
    1: 0.1,
    -2: 0.04,
    2: 0.02,
    -3: 0.02,
    3: 0.01,
    -4: 0.01,
    -5: 0.005,
}  # and odds
WEEKLY_DISCOUNT = math.log(30)  # a week meets many rules at once, and a yearly season fits it too


class Units(NamedTuple):
    starts: np.ndarray  # (units,) the first day of each, since 1970
    days: int  # in each

    def of(self, days: np.ndarray) -> np.ndarray:
        """The units that hold any of `days`."""
        units = self.starts.searchsorted(days, "right") - 1
        return np.unique(units[(units >= 0) & (days < self.starts[units] + self.days)])


def holidays_by_name(units: Units, holidays: dict[str, np.ndarray]) -> list[Event]:
    """Each holiday, and each further day of a long one. A unit goes to the first that names it."""
    events, taken = [], np.zeros(len(units.starts), bool)
    for days in holidays.values():
        firsts = np.maximum.accumulate(np.where(np.diff(days, prepend=-(10**9)) > 1, days, days[0]))
        for position in range((days - firsts).max() + 1):
            own = units.of(days[days - firsts == position])
            if len(own := own[~taken[own]]):
                events.append(Event(own, -0.7))
                taken[own] = True
    return events


def find_events(
    baseline: Baseline, units: Units, holidays: list[Event], week: int, year: float
) -> list[Event]:
    """Rules of the calendar, and days around `holidays`, that explain what the baseline leaves."""
    first = int(units.starts[0])
    labels, log_odds = rules_between(first, int(units.starts[-1]) + units.days - 1)
    log_odds = log_odds - WEEKLY_DISCOUNT * (units.days > 1)
    places = units.starts - first
    # A rule must have shown before the latest days. Else the first days of a slack spell would be
    # taken out of the history, while its later ones were not yet known.
    late = np.arange(len(baseline.scores)) >= len(baseline.scores) - LATEST_DAYS // units.days
    baseline = baseline._replace(amounts=np.where(late, np.nan, baseline.amounts))
    strengths = _screen(
        np.where(late, np.nan, baseline.scores), places, units.days, labels, log_odds
    )
    rules = np.argsort(-strengths)[: min(np.count_nonzero(strengths > 0), MOST_CANDIDATES)]
    candidates = [
        Event(_units_meeting(rule, places, units.days, labels), log_odds[rule]) for rule in rules
    ]
    if not candidates and not holidays:
        return []
    fit = EventFit(baseline, len(places), year, week, np.zeros(0, np.int64), robust=True)
    for holiday in holidays:
        fit.add(holiday)
    candidates = [*_neighbours(holidays, len(places), units.days), *candidates]
    effects = ((event, fit.add(event)) for event in candidates)
    return [
        event for event, own in effects if own.chance > 0.1 and not _carried(event, own, baseline)
    ]


def _carried(event: Event, effect: Effect, baseline: Baseline) -> bool:
    """Whether a covariate shows the event, as a load forecast does. A backend then reads it."""
    explained = baseline.explained[event.steps[event.steps < len(baseline.explained)]]
    clear = abs(effect.size) > 8 * typical_size(baseline.scores)
    return bool(explained.sum() / effect.size > 0.25 * len(explained)) and not clear


def _neighbours(holidays: list[Event], count: int, days: int) -> list[Event]:
    """The units before and after each holiday, and before and after any."""
    if not holidays:
        return []
    every = np.unique(np.concatenate([holiday.steps for holiday in holidays]))
    free = np.ones(count + 10, bool)
    free[every] = free[count:] = False  # the padding also serves steps before the first
    events = []
    for offset, odds in NEIGHBOURS.items():
        groups = [every] * (abs(offset) == 1) + [holiday.steps for holiday in holidays]
        for steps in groups if abs(offset) <= 5 // min(days, 2) else ():
            if len(own := (steps + offset)[free[steps + offset]]):
                events.append(Event(own, math.log(odds)))
    return events


@compiled
def _screen(
    scores: np.ndarray, places: np.ndarray, days: int, labels: np.ndarray, log_odds: np.ndarray
) -> np.ndarray:
    """A quick, generous guess at each rule's log odds."""
    sums, counts, scale = (
        np.zeros(len(log_odds)),
        np.zeros(len(log_odds)),
        0.8 / typical_size(scores),
    )
    for family in labels:
        for unit in range(len(scores)):
            score = scores[unit] * scale
            for rule in family[places[unit] : places[unit] + days * math.isfinite(score)]:
                if rule >= 0:
                    sums[rule] += min(max(score, -5.0), 5.0)
                    counts[rule] += 1
    for rule in range(len(sums)):
        sums[rule] = (
            sums[rule] ** 2 / (2 * counts[rule]) + log_odds[rule] if counts[rule] > 1 else -1.0
        )
    return sums


@compiled
def _units_meeting(rule: int, places: np.ndarray, days: int, labels: np.ndarray) -> np.ndarray:
    meets = np.zeros(len(places), np.bool_)
    for family in labels:
        for unit in range(len(places)):
            for day in range(places[unit], places[unit] + days):
                meets[unit] |= family[day] == rule
    return np.flatnonzero(meets)
