"""From histories to the network's inputs. Training and inference both come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from priorcast.compiled import compiled
from priorcast.series import layout
from priorcast.series.channels import (
    split_season,
    surprises,
    write_ahead,
    write_context,
    write_summary,
)
from priorcast.series.context import Context, Effects
from priorcast.series.deep_channels import write_effects, write_phases
from priorcast.series.kin import write_kin
from priorcast.series.levels import autoregress, fit_levels
from priorcast.series.seasons import Seasons, fit_seasons, smoothing_reach
from priorcast.series.smoothing import without_lone_extremes
from priorcast.series.warp import Warp, compress_spikes, fit_warp, from_warped, to_warped


class Inputs(NamedTuple):
    """What the network reads of B series at L leads each, as arrays or tensors."""

    lengths: Any  # (B,)
    recent: Any  # (B, steps, RECENT_CHANNELS), the origin first
    distant: Any  # (B, DISTANT_BINS or 0, DISTANT_CHANNELS)
    summary: Any  # (B, SUMMARY_SIZE)
    ahead: Any  # (B, L, AHEAD_CHANNELS + JUMPS)
    # For the deep tower; otherwise their last axis is empty.
    deep_recent: Any  # (B, steps, DEEP_RECENT_CHANNELS)
    deep_summary: Any  # (B, EFFECT_FACTS)
    deep_ahead: Any  # (B, L, DEEP_AHEAD_CHANNELS)
    kin: Any  # (B, L, KIN, KIN_CHANNELS)

    @property
    def deep(self) -> bool:
        return bool(self.kin.shape[-1])


@dataclass(frozen=True)
class Features:
    inputs: Inputs
    anchor: np.ndarray  # (B, L), warped
    unit: np.ndarray  # (B, L), warped
    warps: list[Warp]

    def to_values(self, offsets: np.ndarray) -> np.ndarray:
        """Turn the network's offsets (B, L, K) from the anchor into the series' own units."""
        values = self.anchor[..., None] + self.unit[..., None] * offsets
        for row, warp in zip(values, self.warps, strict=True):
            _unwarp(row.reshape(-1), warp)
        return np.asarray(values)

    def to_offsets(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `to_values`."""
        warped = values.copy()
        for row, warp in zip(warped, self.warps, strict=True):
            _warp(row.reshape(-1), warp)
        return np.asarray((warped - self.anchor[..., None]) / self.unit[..., None])


class Seasonal(NamedTuple):
    warp: Warp
    values: np.ndarray  # the history, warped
    clock: np.ndarray  # over the history and the horizon
    seasons: Seasons  # of what the covariates leave
    given: int  # how many of the periods were not searched for


def seasons_of(context: Context, horizon: int, deep: bool = False) -> Seasonal:
    periods = [period for period in context.periods if period <= len(context.history)]
    if context.search:
        periods = periods[-2:]  # leaves a slot for a period that is found
    warp, values = fit_warp(context.history, context.floor, round((periods or [1])[0]))
    values = without_lone_extremes(values, 1.0)
    if deep:
        warp = compress_spikes(warp, values)
    clock = _extended(context.clock, len(values), horizon)
    left = values if context.effects is None else values - context.effects.curves[0, : len(values)]
    seasons = fit_seasons(left, clock, np.array(periods, float), context.search)
    return Seasonal(warp, values, clock, seasons, len(periods))


def shown_steps(deep: bool) -> int:
    return layout.DEEP_RECENT_STEPS if deep else layout.RECENT_STEPS


def describe(contexts: Sequence[Context], leads: np.ndarray, deep: bool = False) -> Features:
    """The features of each context at its row of `leads`, which count from 1 and increase."""
    lengths = np.array([len(context.history) for context in contexts])
    inputs = _blank_inputs(lengths, leads.shape[1], deep)
    anchor, unit = np.empty(leads.shape), np.empty(leads.shape)
    warps = []
    for i, context in enumerate(contexts):
        warp, values, clock, seasons, given = seasons_of(context, leads[i, -1], deep)
        floor = to_warped(context.floor, warp) if warp.closeness > 0 else -math.inf
        season, remainder = split_season(values, seasons)
        effects = _effects_over(context, len(clock)) if deep else None
        if effects is not None:  # they are known ahead as the season is, so they join it
            season += effects.curves[0]
            remainder -= effects.curves[0, : len(values)]
        levels = fit_levels(remainder)
        regressed, unexplained = autoregress(levels, leads[i, -1])
        errors, volatility = surprises(levels, clock, seasons.periods[0], shown_steps(deep))
        write_context(
            inputs.recent[i], inputs.distant[i],
            values, season, levels, errors, volatility, floor,
        )  # fmt: skip
        write_ahead(
            inputs.ahead[i], anchor[i], unit[i], leads[i],
            values, season, seasons, levels, regressed, volatility, warp, floor,
        )  # fmt: skip
        write_summary(
            inputs.summary[i],
            values, seasons, levels, errors, unexplained, warp, floor,
            context.step_seconds, given,
        )  # fmt: skip
        if effects is not None:
            recent, ahead = inputs.deep_recent[i], inputs.deep_ahead[i]
            write_phases(recent, ahead, leads[i], len(values), clock, seasons.periods)
            write_kin(
                inputs.kin[i], anchor[i], unit[i], leads[i],
                values, season, effects, clock, seasons.periods, levels, floor,
            )  # fmt: skip
            if context.effects is not None:
                write_effects(recent, ahead, unit[i], leads[i], effects, clock, seasons, levels)
                inputs.deep_summary[i] = effects.facts
        warps.append(warp)
    return Features(inputs, anchor, unit, warps)


def _blank_inputs(lengths: np.ndarray, leads: int, deep: bool) -> Inputs:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros((len(lengths), *shape), np.float32)

    patches = math.ceil(min(lengths.max(), shown_steps(deep)) / layout.CONTEXT_PATCH)
    steps = patches * layout.CONTEXT_PATCH
    bins = layout.DISTANT_BINS if lengths.max() > layout.RECENT_STEPS else 0
    return Inputs(
        lengths=lengths,
        recent=zeros(steps, layout.RECENT_CHANNELS),
        distant=zeros(bins, layout.DISTANT_CHANNELS),
        summary=zeros(layout.SUMMARY_SIZE),
        ahead=zeros(leads, layout.AHEAD_CHANNELS + layout.JUMPS),
        deep_recent=zeros(steps, deep * layout.DEEP_RECENT_CHANNELS),
        deep_summary=zeros(deep * layout.EFFECT_FACTS),
        deep_ahead=zeros(leads, deep * layout.DEEP_AHEAD_CHANNELS),
        kin=zeros(leads, layout.KIN, deep * layout.KIN_CHANNELS),
    )


def _effects_over(context: Context, steps: int) -> Effects:
    """A context's effects, or effects of zero, cut or padded to `steps`."""
    if context.effects is None:
        nothing = np.zeros((0, steps))
        return Effects(np.zeros((1, steps)), nothing, nothing, np.zeros(0))
    *parts, facts = context.effects
    held = np.arange(steps).clip(max=parts[0].shape[1] - 1)
    curves, doubts, places = (part.take(held, 1) for part in parts)
    return Effects(curves, doubts, places, facts)


@compiled
def _extended(clock: np.ndarray, length: int, horizon: int) -> np.ndarray:
    """The clock up to the horizon, and far enough past it to smooth any profile there."""
    extended = np.empty(length + horizon + smoothing_reach(float(length)))
    for t in range(len(extended)):
        extended[t] = clock[t] if t < len(clock) else extended[t - 1] + 1
    return extended


@compiled
def _warp(values: np.ndarray, warp: Warp) -> None:
    for i in range(len(values)):
        if math.isfinite(values[i]):
            values[i] = to_warped(values[i], warp)


@compiled
def _unwarp(values: np.ndarray, warp: Warp) -> None:
    for i in range(len(values)):
        values[i] = from_warped(values[i], warp)
