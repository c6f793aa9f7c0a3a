"""Episodes of the tabular network: tables from the prior, with the queries' targets hidden."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.features.covariate_columns import design_of
from priorcast.prior.covariates import log_uniform
from priorcast.prior.settings import pace_of
from priorcast.prior.tables import draw_column_count, draw_ordinary_table
from priorcast.tabular.table import Table
from priorcast.tabular.time_table import build_table
from priorcast.training.config import TrainingConfig
from priorcast.training.timelines import draw_timeline, without_known

QUERIES = 32
MOST_TABLES = 12
SHORT_HISTORY_CHANCE = 0.1
LONG_HORIZON_CHANCE = 0.1


class Tables(NamedTuple):
    tables: list[Table]
    targets: np.ndarray  # (tables, queries)


def draw_tables(rng: Generator, freq: str, config: TrainingConfig) -> Tables:
    """Tables of one size, and their queries' targets."""
    tokens, prior, settings = config.tokens_per_batch, config.prior, config.tables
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
            target, inputs, *_ = draw_ordinary_table(
                rng, max(rows, 12), QUERIES, max(columns, 1), prior, settings
            )
            tables.append(Table.plain(inputs[:rows], target[:rows], inputs[-QUERIES:]))
            truths.append(target[-QUERIES:])
    else:
        horizon = round(tempo.horizon)
        if rng.random() < LONG_HORIZON_CHANCE:
            horizon = round(horizon * log_uniform(rng, 1.5, 12))
        drawn = [
            draw_timeline(rng, length, horizon, columns, cadence, tempo, prior, settings)
            for _ in range(count)
        ]
        rows = min(rows, *(np.isfinite(timeline.context.history).sum() for timeline, _ in drawn))
        for timeline, future in drawn:
            chances = 1 / np.sqrt(np.arange(horizon) + 8)
            leads = rng.choice(horizon, min(horizon, QUERIES), False, chances / chances.sum())
            kept = np.concatenate([np.arange(rows), rows + leads])
            table = build_table(design_of(timeline), rows)[0]
            tables.append(
                replace(table, inputs=table.inputs[kept], fill_variance=table.fill_variance[kept])
            )
            truths.append(without_known(future[leads], timeline, leads + 1 + timeline.delay))
    targets = [_continuous(rng, *pair) for pair in zip(tables, truths, strict=True)]
    return Tables(tables, np.stack(targets))


def _continuous(rng: Generator, table: Table, truth: np.ndarray) -> np.ndarray:
    """Spread each count or zero over the range that rounding and the floor map back to it."""
    whole = (table.target == np.rint(table.target)).all()
    spread = 1.0 if whole else 0.3 * table.target.std()
    jitter = rng.random(len(truth))
    above = truth + whole * (jitter - 0.5)
    return np.where(truth <= table.floor, table.floor - spread * jitter, above)
