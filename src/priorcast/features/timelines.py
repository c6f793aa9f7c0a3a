"""From recorded values to what a backend may know of them, in training and inference alike."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from priorcast.data.cycles import DAY, MONTH, WEEK
from priorcast.data.panel import Panel
from priorcast.features.anomalies import without_shocks, without_typos
from priorcast.features.context import Context, Known, Record, Timeline, memory
from priorcast.features.flags import tidied
from priorcast.features.known import without_known
from priorcast.features.smoothing import without_lone_extremes
from priorcast.runtime.compiled import compiled
from priorcast.runtime.parallel import in_parallel

LONGEST_HISTORY = 250_000  # steps that are searched for events and long cycles
TYPO_SPANS = 100.0  # a lone value this far out would shrink all the others to rounding error
VALUES_AT_ONCE = 16_000_000
VALUES_A_STEP = 16  # what the seasons of one step hold


def timeline_of(record: Record, periods: tuple[float, ...] | None) -> Timeline:
    """The latest part of a record, without known effects, typos and past shocks.

    `periods` take the place of the calendar's and of a search.
    """
    h, (step_seconds, calendar) = len(record.future), record.cadence
    search, periods = periods is None, calendar if periods is None else periods
    table = np.concatenate([record.past, record.future])
    if record.covariates:
        covariates = tidied(record.covariates, table, ~np.isnan(record.values))
        record = record._replace(covariates=covariates)
    values, known, causes = without_known(record, table)
    has_years = record.floor == 0 and step_seconds >= DAY and len(calendar) > 0
    year, week = (
        (calendar[-1], round(calendar[0]) if len(calendar) > 1 else 1) if has_years else (0.0, 1)
    )
    first, history = _cleaned(values, memory(periods), np.array(periods, float), year, week)
    start, delay = first + 1 - len(values), len(values) - first - len(history)
    context = Context(history, record.clock(start, h), step_seconds, periods, search, record.floor)
    weekdays = None
    if 0 < step_seconds <= DAY:
        weekdays = (record.days(start, h) + 3) % 7
    if known is not None:
        known = Known(
            known.pole, known.factor[-h - delay :].copy(), known.spread[-h - delay :].copy()
        )
    table = table[first:].copy()
    return Timeline(context, delay, h, weekdays, record.covariates, table, known, causes)


@compiled
def _cleaned(
    values: np.ndarray, most: int, periods: np.ndarray, year: float, week: int
) -> tuple[int, np.ndarray]:
    """At most `most` steps that start and end with an observed value, and where they start."""
    first, last = _observed_span(values, most)
    history = without_typos(values[first : last + 1], periods)
    skipped, last = _observed_span(history, most)
    history = without_lone_extremes(history[skipped : last + 1], TYPO_SPANS)
    return first + skipped, without_shocks(history, year, week) if year > 0 else history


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
    floors, grid, values = panel.support()[0], panel.grid, panel.values
    if (below := np.fmin.reduceat(values, panel.offsets[:-1]) < floors).any():
        if panel.bounds is None:  # refunds
            values = np.maximum(values, floors.repeat(panel.lengths))
        else:
            floors[below] = -np.inf
    step_seconds = grid.cadence.step_seconds
    holidays = panel.holidays or {} if step_seconds else None
    months = [None] * len(panel)
    if step_seconds == MONTH:
        dates = grid.local_times(panel.anchors, panel.origins)
        months = np.asarray(dates, "datetime64[M]").astype(int).tolist()
    labels_end, days = grid.labels_end, lru_cache(maxsize=8)(grid.days)  # series share their dates
    if panel.future.shape[1] != h:  # steps past the known ones are missing
        later = (0, 0), (0, max(h - panel.future.shape[1], 0)), (0, 0)
        panel = replace(panel, future=np.pad(panel.future[:, :h], later, constant_values=np.nan))

    def timeline(i: int) -> Timeline:
        rows = slice(
            max(panel.offsets[i], panel.offsets[i + 1] - LONGEST_HISTORY), panel.offsets[i + 1]
        )
        if rows.start > panel.offsets[i] and np.isnan(values[rows]).all():
            rows = panel.rows(i)
        place = int(panel.anchors[i]), int(panel.origins[i])
        record = Record(
            values[rows], panel.covariates, panel.past[rows], panel.future[i], floors[i],
            grid.cadence, partial(grid.clock, *place), partial(days, *place),
            holidays, months[i], labels_end,
        )  # fmt: skip
        return timeline_of(record, periods)

    steps = np.minimum(panel.lengths, memory(periods or grid.cadence.periods)) + h
    batches = np.cumsum(steps * (VALUES_A_STEP + len(panel.covariates))) // VALUES_AT_ONCE
    for batch in np.split(np.arange(len(panel)), np.flatnonzero(np.diff(batches)) + 1):
        # Only long histories and covariates are work enough to share out.
        shared = bool(panel.covariates) or (0 < step_seconds <= WEEK and steps[batch].mean() > 300)
        yield (
            slice(batch[0], batch[-1] + 1),
            list((in_parallel if shared else map)(timeline, batch)),
        )
