"""Effects that are known ahead and too rare or slow for a network to learn from its context.

They are estimated from the whole history and taken out of it, and later put back on the forecast.
"""

import math
from itertools import chain

import numpy as np

from priorcast.data.cycles import DAY, WEEK
from priorcast.features.amounts import Amounts, Pace, pole_of
from priorcast.features.calendar_events import NO_CALENDAR, Calendar, read_calendar
from priorcast.features.context import Causes, Known, Record, memory
from priorcast.features.covariate_columns import numeric_views, standardised
from priorcast.features.events import Event, EventFit
from priorcast.features.extrapolation import beyond_range
from priorcast.features.flags import rare_events
from priorcast.features.long_cycles import leap_februaries
from priorcast.runtime.compiled import compiled

MOST_COLUMNS = 16
FEWEST_UNITS = 56  # days or weeks, to look for events in


def without_known(record: Record, table: np.ndarray) -> tuple[np.ndarray, Known | None, Causes]:
    """The values without those effects, and the effects. `table` runs on to the horizon."""
    values, (step_seconds, periods) = record.values, record.cadence
    length, steps = len(values), len(table)
    dated = record.holidays is not None and (step_seconds <= DAY or step_seconds == WEEK)
    dated &= bool(record.holidays) or length * min(step_seconds / DAY, 1) >= FEWEST_UNITS
    leap = np.zeros(0)
    if record.month is not None and record.floor == 0:
        leap = leap_februaries(values, record.month - length + 1, steps)
    if not (dated or record.covariates or len(leap)):
        return values, None, {}
    if math.isnan(pole := pole_of(values, record.floor)):
        return values, None, {}
    pole, pace = 0.0 if len(leap) else pole, Pace.of(step_seconds, periods, length)
    flags, others = rare_events(record.covariates, table, length, pace.reach)
    columns = _columns(record, table, others)
    amounts = Amounts(values - pole, columns[:, :length], pace)
    calendar = read_calendar(record, amounts) if dated else NO_CALENDAR
    cycle = leap if len(leap) else calendar.year if len(calendar.year) else np.ones(steps)
    amounts = amounts._replace(values=amounts.values / cycle[:length])

    factor, variance, expected, causes = _event_factors(amounts, steps, flags, calendar)
    cause = "year" if len(calendar.year) else "events"  # a leap day is one
    causes[cause] = causes.get(cause, 1.0) * cycle[length:]
    amounts = amounts._replace(values=_without_events(amounts.values, expected, factor))
    if len(columns):
        onward, unsure = beyond_range(amounts, columns[:, length:], memory(periods))
        variance[length:] = variance[length:] * onward**2 + (factor[length:] * unsure) ** 2
        factor[length:] *= onward
    factor *= cycle
    if not (factor != 1).any() and not variance.any():
        return values, None, {}
    known = Known(pole, factor, cycle * variance**0.5)
    return _like(values, amounts.values + pole, factor), known, causes


def _columns(record: Record, table: np.ndarray, places: list[int]) -> np.ndarray:
    """Those covariates, standardised on the history: (columns, steps)."""
    length, covariates = len(record.values), tuple(record.covariates[k] for k in places)
    views = [values for _, _, values in numeric_views(covariates, table[:, places], length)]
    if not views:
        return np.zeros((0, len(table)))
    return np.asarray(np.nan_to_num(standardised(np.array(views[:MOST_COLUMNS]).T, length)[0].T))


def _event_factors(
    amounts: Amounts, steps: int, flags: dict[int, list[Event]], calendar: Calendar
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Causes]:
    """The events' factor and its variance at each step, the history's baseline, and the causes.

    A user's flags come first, then named holidays, and found rules explain only what is left.
    """
    events = [*chain(*flags.values()), *calendar.holidays, *calendar.found]
    if not events:
        return np.ones(steps), np.zeros(steps), amounts.values, {}
    skipped = np.zeros(steps, bool)
    for event in events:
        skipped[event.steps] |= event.stands_out
    fit = EventFit(amounts.baseline(skipped), amounts.pace, steps, calendar.slots)
    ahead = fit.factor[len(amounts.values) :]
    causes: Causes = {}
    before = ahead.copy()
    in_turn: list[tuple[str | int, list[Event]]] = [*flags.items(), ("events", calendar.found)]
    for cause, own in in_turn:
        if cause == "events":
            fit.add_alike(calendar.holidays)
        for event in own:
            fit.add(event)
        causes[cause] = np.divide(ahead, before, out=np.ones(len(ahead)), where=before > 0)
        before = ahead.copy()
    return fit.factor, fit.variance, fit.baseline.expected, causes


def _without_events(amounts: np.ndarray, expected: np.ndarray, factor: np.ndarray) -> np.ndarray:
    # Dividing by a small factor would blow the noise up, and a closed day tells nothing.
    factor, kept = factor[: len(amounts)], factor[: len(amounts)].clip(0.5)
    return np.asarray((amounts + (kept - factor) * expected) / kept)


@compiled
def _like(values: np.ndarray, adjusted: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """Whole values stay whole. Each rounding is made up for at the next, so no sale is lost."""
    whole, owed, result = True, 0.0, values.copy()
    for value in values:
        whole &= not abs(value - np.rint(value)) > 0
    for t in range(len(values)):
        if factor[t] != 1 and not math.isnan(values[t]):
            result[t] = np.floor(adjusted[t] + owed + 0.5) if whole else adjusted[t]
            owed += adjusted[t] - result[t]
    return result
