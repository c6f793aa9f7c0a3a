"""From recorded values to what a backend may know of them, in training and inference alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from priorcast.data.cycles import DAY, Cadence
from priorcast.data.panel import Covariate, Panel
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.features.context import Context, Timeline, memory
from priorcast.features.smoothing import without_lone_extremes
from priorcast.runtime.compiled import compiled

FEWEST_FOR_CONSTANT = 6  # fewer equal points may be chance
TYPO_SPANS = 100.0  # a lone value this far out would shrink all the others to rounding error
VALUES_AT_ONCE = 16_000_000
VALUES_A_STEP = 16  # what the seasons of one step hold


class Record(NamedTuple):
    """One series as it was recorded. Its steps count from the origin, which is step 0."""

    values: np.ndarray  # up to the origin, with at least one observed
    covariates: tuple[Covariate, ...]
    past: np.ndarray  # (values, covariates)
    future: np.ndarray  # (h, covariates)
    floor: float
    cadence: Cadence
    clock: Callable[[int, int], np.ndarray]  # from a first step to a last, as in `Context`
    days: Callable[[int, int], np.ndarray]  # likewise: the local day of each, since 1970


def timeline_of(record: Record, periods: tuple[float, ...] | None) -> Timeline:
    """The latest part of a record. `periods` take the place of the calendar's and of a search."""
    values, h, (step_seconds, calendar) = record.values, len(record.future), record.cadence
    search, periods = periods is None, calendar if periods is None else periods
    first, last = _observed_span(values, memory(periods))
    history, start = (
        without_lone_extremes(values[first : last + 1], TYPO_SPANS),
        first + 1 - len(values),
    )
    context = Context(history, record.clock(start, h), step_seconds, periods, search, record.floor)
    weekdays = (record.days(start, h) + 3) % 7 if 0 < step_seconds <= DAY else None
    table = np.concatenate([record.past[first:], record.future])
    return Timeline(context, len(values) - 1 - last, h, weekdays, record.covariates, table)


@compiled
def _observed_span(values: np.ndarray, most: int) -> tuple[int, int]:
    last = len(values) - 1
    while np.isnan(values[last]):
        last -= 1
    first = max(last + 1 - most, 0)
    while np.isnan(values[first]):
        first += 1
    return first, last


def timeline_batches(
    panel: Panel, h: int, periods: tuple[float, ...] | None
) -> Iterator[tuple[slice, list[Timeline]]]:
    """The panel's series in batches of bounded size. `periods` take the place of the panel's."""
    panel.observed_rows(1)  # refuses a series with no value
    periods = panel.periods if periods is None else periods
    floors, grid = panel.support()[0], panel.grid
    if panel.bounds is not None:
        floors[np.fmin.reduceat(panel.values, panel.offsets[:-1]) < floors] = -np.inf

    if panel.future.shape[1] != h:  # steps past the known ones are missing
        later = (0, 0), (0, max(h - panel.future.shape[1], 0)), (0, 0)
        panel = replace(panel, future=np.pad(panel.future[:, :h], later, constant_values=np.nan))

    def record(i: int) -> Record:
        rows, place = panel.rows(i), (int(panel.anchors[i]), int(panel.origins[i]))
        times = grid.cadence, partial(grid.clock, *place), partial(grid.days, *place)
        return Record(
            panel.values[rows],
            panel.covariates,
            panel.past[rows],
            panel.future[i],
            floors[i],
            *times,
        )

    steps = np.minimum(panel.lengths, memory(periods or grid.cadence.periods)) + h
    batches = np.cumsum(steps * (VALUES_A_STEP + len(panel.covariates))) // VALUES_AT_ONCE
    for batch in np.split(np.arange(len(panel)), np.flatnonzero(np.diff(batches)) + 1):
        yield slice(batch[0], batch[-1] + 1), [timeline_of(record(i), periods) for i in batch]


def hold_constant(knots: np.ndarray, history: np.ndarray) -> None:
    """A series that never changed stays at its value; after very few points, in the median."""
    if np.count_nonzero(~np.isnan(history)) >= FEWEST_FOR_CONSTANT:
        knots[:] = history[-1]
    else:
        knots[:] = history[-1] + (knots - knots[:, len(KNOT_LEVELS) // 2, None])
