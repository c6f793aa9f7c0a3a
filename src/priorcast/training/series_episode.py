"""Episodes: a series from the prior, cut into a context and a hidden future."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from priorcast.cycles import NO_CALENDAR, Cadence
from priorcast.prior.settings import PriorSettings, Tempo, pace_of
from priorcast.prior.simulator import simulate
from priorcast.series import layout
from priorcast.series.features import Context, Features, describe, memory

MOST_SERIES = 80  # in a batch; past this, simulating short series costs more than learning them
MOST_PATCHES = 5
SHORT_HISTORY_CHANCE = 0.1
LONG_HORIZON_CHANCE = 0.16
NO_CALENDAR_CHANCE = 0.08
GIVEN_PERIOD_CHANCE = 0.04
NO_FLOOR_CHANCE = 0.02


@dataclass(frozen=True)
class Episodes:
    """B series at L leads. Targets are offsets from the anchor, NaN where missing."""

    features: Features
    leads: np.ndarray  # (B, L)
    targets: np.ndarray  # (B, L)
    # A count or a zero stands for a range of the continuous forecast; elsewhere these are equal.
    lowest: np.ndarray  # (B, L)
    highest: np.ndarray  # (B, L)


def draw_episodes(rng: Generator, freq: str, tokens: int, settings: PriorSettings) -> Episodes:
    """About `tokens` worth of series at one frequency, alike in length so that few are padding."""
    cadence, tempo = pace_of(freq)
    shortest, longest = tempo.shortest, tempo.longest
    if rng.random() < SHORT_HISTORY_CHANCE:
        shortest, longest = 1.5, tempo.shortest
    length = math.exp(rng.uniform(math.log(shortest), math.log(longest)))
    usual_patches = math.ceil(round(tempo.horizon) / layout.HORIZON_PATCH)
    patches, span = min(usual_patches, MOST_PATCHES), usual_patches
    if rng.random() < LONG_HORIZON_CHANCE:
        patches = min(patches + 2, MOST_PATCHES + 1)
        stretch = layout.LONGEST_TRAINED_LEAD / layout.HORIZON_PATCH / (span + 2)
        span = round((span + 2) * stretch ** (rng.random() ** (2 if span < 4 else 0.8)))
    context_tokens = min(length, layout.RECENT_STEPS + layout.DISTANT_BINS) / layout.CONTEXT_PATCH
    count = min(max(round(tokens / (context_tokens + patches + 1)), 1), MOST_SERIES)

    orders = rng.random((count, span))
    orders[rng.random(count) < 0.7, 0] = 0  # the first steps matter most
    starts = np.sort(np.argsort(orders)[:, :patches]) * layout.HORIZON_PATCH
    leads = (starts[..., None] + np.arange(1, layout.HORIZON_PATCH + 1)).reshape(count, -1)
    contexts, futures = [], np.empty((*leads.shape, 3))
    for i in range(count):
        history = min(math.ceil(length * rng.uniform(0.6, 1.2)), memory(cadence.periods))
        context, future = _draw_episode(rng, history, leads[i], cadence, tempo, settings)
        contexts.append(context)
        futures[i] = future
    features = describe(contexts, leads)
    offsets = features.to_offsets(futures).clip(-1e4, 1e4).astype(np.float32)
    return Episodes(features, leads, *np.moveaxis(offsets, -1, 0))


def _draw_episode(
    rng: Generator,
    history: int,
    leads: np.ndarray,
    cadence: Cadence,
    tempo: Tempo,
    settings: PriorSettings,
) -> tuple[Context, np.ndarray]:
    periods = np.array(cadence.periods)
    values = simulate(rng, history, leads[-1], cadence.step_seconds, periods, tempo, settings)
    seen = np.flatnonzero(~np.isnan(values[:history]))
    if len(seen) == 0:
        return _draw_episode(rng, history + 1, leads, cadence, tempo, settings)
    # As in inference, leads count from the last observed value.
    past, future = values[seen[0] : seen[-1] + 1], values[seen[-1] + leads]
    observed = values[seen]
    hide_calendar, give_period, hide_floor, start = rng.random(4)
    floor = 0.0 if observed.min() >= 0 and hide_floor > NO_FLOOR_CHANCE else -math.inf
    shown = NO_CALENDAR if hide_calendar < NO_CALENDAR_CHANCE else cadence
    search = give_period > GIVEN_PERIOD_CHANCE
    context = Context(
        history=past,
        clock=np.array([math.floor(start * 1e4)], float),
        step_seconds=shown.step_seconds,
        periods=shown.periods if search else cadence.periods[-2:][:1],
        search=search,
        floor=floor,
    )
    if not observed.any():  # zeros say nothing of the unit, so take it to be about 1
        future = future / max(1.0, np.nanmax(np.abs(future), initial=0) / 3)
    half_grain = 0.5 if (observed == np.rint(observed)).all() else 0.0
    future = np.maximum(future, floor)
    lowest = np.where(future == floor, -np.inf, future - half_grain)
    return context, np.stack([future, lowest, future + half_grain], axis=-1)
