"""Episodes: a series from the prior, cut into a context and a hidden future."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from priorcast.data.cycles import MONTH, NO_CALENDAR, Cadence
from priorcast.features.context import Context, Timeline, memory
from priorcast.features.covariate_columns import LEAST_SIGNAL, design_of
from priorcast.features.timelines import timeline_of
from priorcast.prior.covariates import log_uniform
from priorcast.prior.settings import PriorSettings, Tempo, pace_of
from priorcast.prior.simulator import simulate
from priorcast.series import layout
from priorcast.series.effects import Effects, effects_of
from priorcast.series.features import Inputs, build_features, shown_steps
from priorcast.training.bias import usual_level
from priorcast.training.config import TrainingConfig
from priorcast.training.timelines import draw_timeline, record_of, without_known

MOST_SERIES = 80  # in a batch; past this, simulating short series costs more than learning them
MOST_PATCHES = 5
SHORT_HISTORY_CHANCE = 0.08
LONG_HISTORY_CHANCE = 0.08
LONG_HORIZON_CHANCE = 0.14
NO_CALENDAR_CHANCE = 0.08
GIVEN_PERIOD_CHANCE = 0.04
NO_FLOOR_CHANCE = 0.02
MANY_COLUMNS_CHANCE = 0.07


class Episodes(NamedTuple):
    """B series at L leads, as arrays or tensors.

    Targets are offsets from the base forecast or, in a counted series, multiples of its size.
    """

    inputs: Inputs
    weights: Any  # (B,) of each of a series' targets; over all targets they sum to 1
    leads: Any  # (B, L)
    seen: Any  # (B, L) false where the target is missing
    targets: Any  # (B, L)
    # A count or a zero stands for a range of the continuous forecast; elsewhere these are equal.
    lowest: Any  # (B, L)
    highest: Any  # (B, L)
    jitter: Any  # (B, L) uniform; it places each target within that range
    # For the held-out report: what turns the network's outputs into the series' own units.
    features: Any = None
    truths: Any = None  # (B, L)
    levels: Any = None  # (B,) the history's mean; NaN if it has negative values


def draw_episodes(rng: Generator, freq: str, config: TrainingConfig) -> Episodes:
    """A batch of series at one frequency, alike in length so that few tokens are padding."""
    cadence, tempo = pace_of(freq)
    shortest, longest = tempo.shortest, tempo.longest
    if rng.random() < SHORT_HISTORY_CHANCE:
        shortest, longest = 1.5, tempo.shortest
    elif rng.random() < LONG_HISTORY_CHANCE:
        shortest, longest = tempo.longest, 6 * tempo.longest
    length, most = log_uniform(rng, shortest, longest), memory(cadence.periods)
    deep = informed = False
    if config.network.deep_layers:
        # Few covariates come with data as coarse as quarters.
        chance = config.covariate_share * min(1.0, 0.7 * MONTH / cadence.step_seconds) ** 0.5
        informed = length > 8 and rng.random() < chance
        deep = informed or length > layout.RECENT_STEPS
        most = most if deep else layout.RECENT_STEPS

    patches, span = _draw_horizon(rng, tempo)
    shown = min(math.inf if informed else length, shown_steps(deep) + layout.DISTANT_BINS)
    count = round(config.tokens_per_batch / (shown / layout.CONTEXT_PATCH + patches + 1))
    count = min(max(count, 1), MOST_SERIES)
    orders = rng.random((count, span))
    orders[rng.random(count) < 0.7, 0] = 0  # the first steps matter most
    starts = np.sort(np.argsort(orders)[:, :patches]) * layout.HORIZON_PATCH
    leads = (starts[..., None] + np.arange(1, layout.HORIZON_PATCH + 1)).reshape(count, -1)

    timelines, effects, futures = [], [], np.empty((*leads.shape, 3))
    levels = np.empty(count)
    for i in range(count):
        history = min(math.ceil(length * rng.uniform(0.6, 1.4)), most)
        timeline, known, future = (
            _draw_with_covariates(rng, history, leads[i], cadence, tempo, config)
            if informed
            else _draw_alone(rng, history, leads[i], cadence, tempo, config.prior)
        )
        timelines.append(timeline)
        effects.append(known)
        futures[i] = _with_range(future, timeline.context)
        levels[i] = usual_level(timeline.context.history)
    features = build_features(timelines, effects, leads, deep)
    for i, timeline in enumerate(timelines):
        if not features.inputs.counted[i]:  # the count head is told what is known
            futures[i] = without_known(futures[i], timeline, leads[i])
    offsets, counted = features.to_offsets(futures), features.inputs.counted
    offsets[counted] = futures[counted] / features.sizes[counted, None, None]
    offsets = offsets.clip(-1e4, 1e4).astype(np.float32)
    seen = ~np.isnan(offsets[..., 0])
    targets, lowest, highest = np.moveaxis(np.nan_to_num(offsets), -1, 0)
    jitter = rng.random(leads.shape, np.float32)
    weights = np.full(count, 1 / max(seen.sum(), 1), np.float32)
    drawn = weights, leads, seen, targets, lowest, highest, jitter
    return Episodes(features.inputs, *drawn, features, futures[..., 0], levels)


def merged(batches: Sequence[Episodes]) -> list[Episodes]:
    """One padded batch of tensors for each tower, since a GPU is slow on many small ones."""

    def stacked(arrays: Sequence[np.ndarray]) -> torch.Tensor:
        shape = (sum(map(len, arrays)), *np.max([array.shape[1:] for array in arrays], 0))
        whole, start = np.zeros(tuple(map(int, shape)), arrays[0].dtype), 0
        for array in arrays:
            whole[start:][tuple(map(slice, array.shape))] = array
            start += len(array)
        return torch.from_numpy(whole)

    towers = []
    for deep in {batch.inputs.deep for batch in batches}:
        group = [batch for batch in batches if batch.inputs.deep == deep]
        inputs, *others = zip(*group, strict=True)
        whole = Episodes(
            Inputs(*map(stacked, zip(*inputs, strict=True))), *map(stacked, others[:-3])
        )
        towers.append(whole._replace(weights=whole.weights / len(group)))
    return towers


def _draw_horizon(rng: Generator, tempo: Tempo) -> tuple[int, int]:
    """How many patches are forecast, and from how many they are picked."""
    usual = math.ceil(round(tempo.horizon) / layout.HORIZON_PATCH)
    if rng.random() >= LONG_HORIZON_CHANCE:
        return min(usual, MOST_PATCHES), usual
    stretch = layout.LONGEST_TRAINED_LEAD / layout.HORIZON_PATCH / (usual + 2)
    span = round((usual + 2) * stretch ** (rng.random() ** (2 if usual < 4 else 0.8)))
    return min(usual + 2, MOST_PATCHES), span


def _draw_alone(
    rng: Generator,
    history: int,
    leads: np.ndarray,
    cadence: Cadence,
    tempo: Tempo,
    settings: PriorSettings,
) -> tuple[Timeline, Effects | None, np.ndarray]:
    periods = np.array(cadence.periods)
    values = simulate(rng, history, leads[-1], cadence.step_seconds, periods, tempo, settings)
    seen = np.flatnonzero(~np.isnan(values[:history]))
    if len(seen) == 0:
        return _draw_alone(rng, history + 1, leads, cadence, tempo, settings)
    hide_calendar, give_period, hide_floor, start = rng.random(4)
    floor = 0.0 if values[seen].min() >= 0 and hide_floor > NO_FLOOR_CHANCE else -math.inf
    shown = NO_CALENDAR if hide_calendar < NO_CALENDAR_CHANCE else cadence
    search = give_period > GIVEN_PERIOD_CHANCE
    nothing, days = np.empty((len(values), 0)), np.zeros(len(values), int)
    record = record_of(values[:history], nothing, (), floor, shown, int(start * 1e4), days)
    timeline = timeline_of(record, None if search else cadence.periods[-2:][:1])
    # As in inference, leads count from the last observed value.
    return timeline, None, values[history - 1 - timeline.delay + leads]


def _draw_with_covariates(
    rng: Generator,
    history: int,
    leads: np.ndarray,
    cadence: Cadence,
    tempo: Tempo,
    config: TrainingConfig,
) -> tuple[Timeline, Effects | None, np.ndarray]:
    many = rng.random() < MANY_COLUMNS_CHANCE
    count = int(log_uniform(rng, 8, 32) if many else log_uniform(rng, 1.2, 8))
    timeline, future = draw_timeline(
        rng, history, int(leads[-1]), count, cadence, tempo, config.prior, config.tables
    )
    design = design_of(timeline)
    effects = effects_of(design) if design.signal >= LEAST_SIGNAL else None
    return timeline, effects, np.r_[np.full(timeline.delay, np.nan), future][leads - 1]


def _with_range(future: np.ndarray, context: Context) -> np.ndarray:
    """Each value (L, 3) with the lowest and highest that rounding and the floor map to it."""
    observed = context.history[~np.isnan(context.history)]
    if not observed.any():  # zeros say nothing of the unit, so take it to be about 1
        future = np.ceil(future / max(1.0, np.nanmax(np.abs(future), initial=0) / 3))
    half_grain = 0.5 if (observed == np.rint(observed)).all() else 0.0
    future = np.maximum(future, context.floor)
    lowest = np.where(future == context.floor, -np.inf, future - half_grain)
    return np.stack([future, lowest, future + half_grain], axis=-1)
