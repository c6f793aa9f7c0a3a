"""Events of the calendar: holidays by name, and those that the history alone gives away.

Here a *unit* is a day or, in weekly data, a week.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.data.calendar_rules import rules_between
from priorcast.data.cycles import DAY, WEEK
from priorcast.features.amounts import Amounts, Pace
from priorcast.features.baseline import Baseline
from priorcast.features.context import Record
from priorcast.features.events import Event, EventFit
from priorcast.features.long_cycles import yearly_cycle
from priorcast.features.smoothing import typical_size
from priorcast.runtime.compiled import compiled

MOST_CANDIDATES = {1: 120, 7: 16}  # by the days in a unit
LEAST_STRENGTH = 2.0  # the full test also pays for the size that it estimates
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


class Calendar(NamedTuple):
    """What the dates tell of a series, over its history and horizon."""

    holidays: list[Event]
    found: list[Event]
    slots: np.ndarray  # each step's place in its day; empty if steps are days or longer
    year: np.ndarray  # the yearly cycle's factors; empty if a backend sees it, or there is none


NO_CALENDAR = Calendar([], [], np.zeros(0, int), np.zeros(0))


def read_calendar(record: Record, amounts: Amounts) -> Calendar:
    step_seconds, length = record.cadence.step_seconds, len(record.values)
    days, span = record.days(1 - length, len(record.future)), 7 if step_seconds == WEEK else 1
    days = days - (span - 1) * record.labels_end
    firsts = np.flatnonzero(np.diff(days, prepend=days[0] - 1) > 0)
    units, sizes = Units(days[firsts], span), np.diff(firsts, append=len(days))
    if within_day := step_seconds < DAY:
        open_days = np.count_nonzero(np.bincount(units.starts % 7)) if len(firsts) > 14 else 7
        amounts = amounts.by_day(firsts[firsts < length], int(open_days))
    holidays, found, year = _by_name(units, record.holidays or {}), [], NO_CALENDAR.year
    # Slow movers have too many chance spikes, and too few sales a day, to show a rule.
    if np.count_nonzero(amounts.values > 0) >= 14 and not amounts.is_sparse:
        baseline = amounts.baseline()
        found = _find_events(baseline, amounts.pace, units, holidays)
        if within_day:
            logs = np.log(amounts.values + 0.05 * np.nanmean(amounts.values))
            curve = yearly_cycle(logs - baseline.slopes @ amounts.columns.clip(-6, 6), units.starts)
            year = np.exp(curve).repeat(sizes) if len(curve) else year
    if not within_day:
        return NO_CALENDAR._replace(holidays=holidays, found=found)
    slots = np.arange(len(days)) - firsts.repeat(sizes)
    slots[: sizes[0]] += sizes.max() - sizes[0]

    def in_steps(event: Event) -> Event:
        own = sizes[event.steps]
        starts = firsts[event.steps] - own.cumsum() + own
        return event._replace(steps=np.arange(own.sum()) + starts.repeat(own))

    return Calendar([*map(in_steps, holidays)], [*map(in_steps, found)], slots, year)


def _by_name(units: Units, holidays: dict[str, np.ndarray]) -> list[Event]:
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


def _find_events(
    baseline: Baseline, pace: Pace, units: Units, holidays: list[Event]
) -> list[Event]:
    """Rules of the calendar, and days around `holidays`, that explain what the baseline leaves."""
    first = int(units.starts[0])
    labels, log_odds, families = rules_between(first, int(units.starts[-1]) + units.days - 1)
    log_odds = log_odds - WEEKLY_DISCOUNT * (units.days > 1)
    places = units.starts - first
    # A rule must have shown before the latest days. Else the first days of a slack spell would be
    # taken out of the history, while its later ones were not yet known.
    late = np.arange(len(baseline.scores)) >= len(baseline.scores) - LATEST_DAYS // units.days
    baseline = baseline._replace(amounts=np.where(late, np.nan, baseline.amounts))
    strengths = _screen(
        np.where(late, np.nan, baseline.scores), places, units.days, labels, log_odds
    )
    rules = np.argsort(-strengths)[
        : min(np.count_nonzero(strengths > LEAST_STRENGTH), MOST_CANDIDATES[units.days])
    ]
    candidates = [
        Event(_units_meeting(rule, places, units.days, labels[families[rule]]), log_odds[rule])
        for rule in rules
    ]
    if not candidates and not holidays:
        return []
    fit = EventFit(baseline, pace, len(places), NO_CALENDAR.slots)
    for holiday in holidays:
        fit.add(holiday)
    candidates = [*_neighbours(holidays, len(places), units.days), *candidates]
    found, noise = [], typical_size(baseline.scores)
    for event in candidates:
        effect = fit.add(event)
        explained = baseline.explained[event.steps[event.steps < len(baseline.explained)]]
        # Where a covariate shows the event, as a load forecast does, a backend reads it there.
        shown = explained.sum() * effect.size > 0.25 * len(explained) * effect.size**2
        if effect.chance > 0.1 and (abs(effect.size) > 8 * noise or not shown):
            found.append(event._replace(stands_out=abs(effect.size) > 4 * noise))
    return found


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
    for unit in range(len(scores)):
        score = min(max(scores[unit] * scale, -5.0), 5.0)
        for day in range(places[unit], places[unit] + days * math.isfinite(scores[unit])):
            for family in range(len(labels)):
                rule = labels[family, day]
                if rule >= 0:
                    sums[rule] += score
                    counts[rule] += 1
    for rule in range(len(sums)):
        sums[rule] = (
            sums[rule] ** 2 / (2 * counts[rule]) + log_odds[rule] if counts[rule] > 1 else -1.0
        )
    return sums


@compiled
def _units_meeting(rule: int, places: np.ndarray, days: int, labels: np.ndarray) -> np.ndarray:
    meets = np.zeros(len(places), np.bool_)
    for unit in range(len(places)):
        for day in range(places[unit], places[unit] + days):
            meets[unit] |= labels[day] == rule
    return np.flatnonzero(meets)
