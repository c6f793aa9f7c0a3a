"""Episodes of the tabular network: tables from the prior, with the queries' targets hidden."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from priorcast.cycles import NO_CALENDAR
from priorcast.panel import Covariate
from priorcast.prior import observation
from priorcast.prior.covariates import Span, log_uniform
from priorcast.prior.settings import PriorSettings, TableSettings, pace_of
from priorcast.prior.tables import draw_column_count, draw_ordinary_table, draw_timed_table
from priorcast.series.features import Context
from priorcast.tabular.table import Table
from priorcast.tabular.time_table import Timeline, build_table

QUERIES = 32
MOST_TABLES = 12
SHORT_HISTORY_CHANCE = 0.1
LONG_HORIZON_CHANCE = 0.1
NO_CALENDAR_CHANCE = 0.07
OWN_WEEKEND_CHANCE = 0.1


def draw_tables(
    rng: Generator, freq: str, tokens: int, prior: PriorSettings, settings: TableSettings
) -> tuple[list[Table], np.ndarray]:
    """Tables of one size, and their queries' targets (tables, queries)."""
    ordinary = rng.random() < settings.ordinary
    cadence, tempo = pace_of(freq)
    length = round(log_uniform(rng, tempo.shortest, tempo.longest))
    if ordinary:
        length = round(log_uniform(rng, 20, 700))
    if rng.random() < SHORT_HISTORY_CHANCE:
        length = round(log_uniform(rng, 2, min(length, tempo.shortest)))
    rows = min(length, round(log_uniform(rng, 250, 640)))
    count = min(max(round(tokens / (rows * (1 + rows / 200))), 1), MOST_TABLES)
    columns = draw_column_count(rng)

    tables, truths = [], []
    if ordinary:
        for _ in range(count):
            target, cells, *_ = draw_ordinary_table(
                rng, max(rows, 12), QUERIES, max(columns, 1), prior, settings
            )
            tables.append(Table.plain(cells[:rows], target[:rows], cells[-QUERIES:]))
            truths.append(target[-QUERIES:])
    else:
        horizon = round(tempo.horizon)
        if rng.random() < LONG_HORIZON_CHANCE:
            horizon = round(horizon * log_uniform(rng, 1.5, 12))
        span = Span(max(length, 12), horizon, 0, cadence, tempo)
        drawn = [_draw_timeline(rng, span, length, columns, prior, settings) for _ in range(count)]
        rows = min(rows, *(np.isfinite(timeline.context.history).sum() for timeline, _ in drawn))
        for timeline, future in drawn:
            chances = 1 / np.sqrt(np.arange(horizon) + 8)
            leads = rng.choice(horizon, min(horizon, QUERIES), False, chances / chances.sum())
            kept = np.concatenate([np.arange(rows), rows + leads])
            table = build_table(timeline, rows).table
            tables.append(replace(table, cells=table.cells[kept], doubt=table.doubt[kept]))
            truths.append(future[leads])
    return tables, np.stack([_continuous(rng, *pair) for pair in zip(tables, truths, strict=True)])


def _draw_timeline(
    rng: Generator,
    span: Span,
    history: int,
    count: int,
    prior: PriorSettings,
    settings: TableSettings,
) -> tuple[Timeline, np.ndarray]:
    span = span._replace(start=int(rng.integers(100_000)))
    drawn = draw_timed_table(rng, span, count, prior, settings)
    total = history + span.horizon
    past, values = drawn.target[:history].copy(), drawn.columns[:total]
    if rng.random() < prior.gaps:
        gapped = past.copy()
        observation.punch_gaps(rng, gapped, min(span.cadence.periods, default=1.0))
        if np.isnan(gapped).mean() < 0.3:  # more would shrink every table of the batch
            past[1:-1] = gapped[1:-1]
    values[history:, ~drawn.known] = np.nan
    covariates = tuple(
        Covariate(k, known, tuple(range(8)) if categorical else None)
        for k, (categorical, known) in enumerate(zip(drawn.categorical, drawn.known, strict=True))
    )
    cadence = NO_CALENDAR if rng.random() < NO_CALENDAR_CHANCE else span.cadence
    floor = 0.0 if np.nanmin(past) >= 0 else -math.inf
    context = Context(past, np.array([float(span.start)]), *cadence, True, floor)
    weekdays = None
    if 7 * span.steps_a_day in cadence.periods:
        sunday = 6 if rng.random() > OWN_WEEKEND_CHANCE else rng.integers(7)
        weekdays = (((np.arange(total) + span.start) / span.steps_a_day).astype(int) + sunday) % 7
    return Timeline(context, weekdays, covariates, values, span.horizon), drawn.target[
        history:total
    ]


def _continuous(rng: Generator, table: Table, truth: np.ndarray) -> np.ndarray:
    """Spread each count or zero over the range that rounding and the floor map back to it."""
    whole = (table.target == np.rint(table.target)).all()
    spread = 1.0 if whole else 0.3 * table.target.std()
    jitter = rng.random(len(truth))
    above = truth + whole * (jitter - 0.5)
    return np.where(truth <= table.floor, table.floor - spread * jitter, above)
