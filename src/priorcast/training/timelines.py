"""A table from the prior, dressed as the timeline that a user's data would give."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import NO_CALENDAR, Cadence
from priorcast.data.panel import Covariate
from priorcast.features.context import Record, Timeline
from priorcast.features.timelines import timeline_of
from priorcast.prior import observation
from priorcast.prior.covariates import Span
from priorcast.prior.settings import PriorSettings, TableSettings, Tempo
from priorcast.prior.tables import draw_timed_table

NO_CALENDAR_CHANCE = 0.07
OWN_WEEKEND_CHANCE = 0.1
A_SUNDAY = 3  # in days since 1970


def draw_timeline(
    rng: Generator,
    history: int,
    horizon: int,
    columns: int,
    cadence: Cadence,
    tempo: Tempo,
    prior: PriorSettings,
    settings: TableSettings,
) -> tuple[Timeline, np.ndarray]:
    """The timeline, and the target over its horizon."""
    start = int(rng.integers(100_000))
    span = Span(max(history, 12), horizon, start, cadence, tempo, prior.routine, np.zeros(0))
    drawn = draw_timed_table(rng, span, columns, prior, settings)
    total = history + horizon
    past, values = drawn.target[:history].copy(), drawn.columns[:total]
    if rng.random() < prior.gaps:
        gapped = past.copy()
        observation.punch_gaps(rng, gapped, min(cadence.periods, default=1.0))
        if np.isnan(gapped).mean() < 0.3:  # more would shrink every table of a batch
            past[1:-1] = gapped[1:-1]
    values[history:, ~drawn.known] = np.nan
    covariates = tuple(
        Covariate(k, known, tuple(range(8)) if categorical else None)
        for k, (categorical, known) in enumerate(zip(drawn.categorical, drawn.known, strict=True))
    )
    shown = NO_CALENDAR if rng.random() < NO_CALENDAR_CHANCE else cadence
    floor = 0.0 if np.nanmin(past) >= 0 else -math.inf
    shift = 0 if rng.random() > OWN_WEEKEND_CHANCE else int(rng.integers(7))
    record = record_of(past, values, covariates, floor, shown, start, span.days + A_SUNDAY + shift)
    return timeline_of(record, None), drawn.target[history:total]


def record_of(
    values: np.ndarray,
    table: np.ndarray,
    covariates: tuple[Covariate, ...],
    floor: float,
    cadence: Cadence,
    start: int,
    days: np.ndarray,
) -> Record:
    """`table` and `days` run on past the origin. The clock starts at `start`, and runs evenly."""
    origin = len(values) - 1
    return Record(
        values, covariates, table[: origin + 1], table[origin + 1 :], floor, cadence,
        lambda first, _: np.array([start + origin + first], float),
        lambda first, last: days[origin + first : origin + last + 1],
    )  # fmt: skip


def without_known(future: np.ndarray, timeline: Timeline, leads: np.ndarray) -> np.ndarray:
    """Values (leads, ...) as the network should forecast them, with known effects taken out."""
    if timeline.known is None:
        return future
    pole, factor, _ = timeline.known
    factor = factor[np.minimum(leads, len(factor)) - 1]
    return np.asarray(pole + ((future - pole).T / np.maximum(factor, 0.3)).T)
