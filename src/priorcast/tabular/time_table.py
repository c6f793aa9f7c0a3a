"""Time as a table: one row a step, with a running index, cycles, day types and covariates.

Training and inference both come through here.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from priorcast.cycles import DAY
from priorcast.panel import Covariate
from priorcast.series.channels import split_season
from priorcast.series.features import Context, seasons_of
from priorcast.tabular.lags import carried_forward, lag_strengths, leading_lags, link_strength, news
from priorcast.tabular.table import Role, Table, standardised

MOST_LEVELS = 16  # of a categorical covariate; rarer ones count as one
DENSE_SHARE = 0.1  # of the rows are the latest steps; the rest thin out over older ones
THINNING = 2.5  # the stride keeps growing, so it cannot stay in step with a cycle


class Timeline(NamedTuple):
    """One series over its history and the steps after it, to the end of the horizon."""

    context: Context
    weekdays: np.ndarray | None  # (steps,) 0 for Monday; None if steps are longer than a day
    covariates: tuple[Covariate, ...]
    values: np.ndarray  # (steps, covariates), NaN where missing or not known ahead
    h: int


class Column(NamedTuple):
    name: str
    role: Role
    values: np.ndarray
    doubt: np.ndarray | float = 0.0


class TimeTable(NamedTuple):
    table: Table
    steps: np.ndarray  # (rows,) each row's step, counted from the start of the history
    signal: float  # the strongest covariate's link to the target, in standard errors


def build_table(timeline: Timeline, rows: int) -> TimeTable:
    """The table of at most `rows` observed steps, then the last `h` steps as queries."""
    context, total = timeline.context, len(timeline.values)
    history = context.history
    fitted = seasons_of(context, total - len(history))
    _, remainder = split_season(fitted.values, fitted.seasons)

    columns = [Column("index", Role.INDEX, np.arange(total, dtype=float))]
    groups = [0]
    for rank, period in enumerate(sorted(p for p in fitted.seasons.periods if p > 0)):
        angles = 2 * np.pi * fitted.clock[:total] / period
        role = Role.LONG_CYCLE if rank else Role.SHORT_CYCLE
        columns.append(Column(f"sin_{period:g}", role, np.sin(angles)))
        columns.append(Column(f"cos_{period:g}", role, np.cos(angles)))
        groups += [len(groups)] * 2
    if timeline.weekdays is not None and 0 < context.step_seconds <= DAY:
        columns.append(Column("weekend", Role.DAY_TYPE, 1.0 * (timeline.weekdays >= 5)))
        columns.append(Column("sunday", Role.DAY_TYPE, 1.0 * (timeline.weekdays == 6)))
    covariates, signal = _covariate_columns(timeline, remainder)
    columns += covariates
    groups += range(len(groups), len(columns))

    kept = _kept_steps(np.flatnonzero(~np.isnan(history)), rows)
    steps = np.concatenate([kept, np.arange(total - timeline.h, total)])
    table = Table(
        names=[column.name for column in columns],
        cells=np.stack([column.values[steps] for column in columns], -1),
        target=history[kept],
        roles=np.array([column.role for column in columns]),
        groups=np.array(groups),
        doubt=np.stack([np.broadcast_to(column.doubt, total)[steps] for column in columns], -1),
        floor=context.floor,
    )
    return TimeTable(table, steps, signal)


def _kept_steps(observed: np.ndarray, rows: int) -> np.ndarray:
    """Neighbouring steps say much the same, so older ones are thinned to reach further back."""
    if len(observed) <= rows:
        return observed
    ranks, dense = np.arange(rows), int(DENSE_SHARE * rows)
    depths = (ranks - dense).clip(0) / (rows - 1 - dense)
    ages = ranks + ((len(observed) - rows) * depths**THINNING).astype(int)
    return np.asarray(observed[len(observed) - 1 - ages[::-1]])


def _covariate_columns(timeline: Timeline, remainder: np.ndarray) -> tuple[list[Column], float]:
    """Known covariates as they are, and any covariate at the lags where it leads the target."""
    length = len(remainder)
    target_news = news(remainder, 1.0)
    columns, signal = [], 0.0
    for name, known, values in _numeric_views(timeline):
        scaled, varies = standardised(values[:, None], length)
        if not varies[0]:
            continue
        filled, doubt = carried_forward(scaled[:, 0], length)
        strengths = lag_strengths(target_news, news(scaled[:length, 0], 1.0))
        lags = ([0] if known else []) + leading_lags(strengths, 1 if known else 2)
        signal = max(signal, strengths[lags].max(initial=0))
        if known:
            signal = max(signal, link_strength(remainder, scaled[:length, 0]))
        for lag in lags:
            shifted = (np.pad(filled, (lag, 0)), np.pad(doubt, (lag, 0), constant_values=1))
            label = f"{name}_lag{lag}" if lag else name
            columns.append(
                Column(label, Role.COVARIATE, *(part[: len(values)] for part in shifted))
            )
    return columns, signal


def _numeric_views(timeline: Timeline) -> Iterator[tuple[str, bool, np.ndarray]]:
    """Each covariate as numbers: itself, or an indicator for each level that the history has."""
    length = len(timeline.context.history)
    for (name, known, categories), values in zip(
        timeline.covariates, timeline.values.T, strict=True
    ):
        if categories is None:
            yield str(name), known, values
            continue
        past = values[:length][~np.isnan(values[:length])]
        levels, first, counts = np.unique(past, return_index=True, return_counts=True)
        # Ties go by first appearance, because codes may depend on rows outside the context.
        for level in levels[np.lexsort((first, -counts))][:MOST_LEVELS]:
            indicator = np.where(np.isin(values, levels), values == level, np.nan)
            yield f"{name}={categories[int(level)]}", known, indicator
