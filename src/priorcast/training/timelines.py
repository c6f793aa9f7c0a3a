"""A table from the prior, dressed as the timeline that a user's data would give."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.covariate_columns import Timeline
from priorcast.cycles import NO_CALENDAR, Cadence
from priorcast.panel import Covariate
from priorcast.prior import observation
from priorcast.prior.covariates import Span
from priorcast.prior.settings import PriorSettings, TableSettings, Tempo
from priorcast.prior.tables import draw_timed_table
from priorcast.series.context import Context

NO_CALENDAR_CHANCE = 0.07
OWN_WEEKEND_CHANCE = 0.1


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
    context = Context(past, np.array([float(start)]), *shown, True, floor)
    weekdays = None
    if 7 * span.steps_a_day in shown.periods:
        sunday = 6 if rng.random() > OWN_WEEKEND_CHANCE else rng.integers(7)
        weekdays = (span.days[:total] + sunday) % 7
    return Timeline(context, weekdays, covariates, values, horizon), drawn.target[history:total]
