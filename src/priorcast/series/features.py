"""From histories to the network's inputs. Training and inference both come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.features.context import Timeline
from priorcast.features.counts import expected_sales, fit_counts, is_counted
from priorcast.features.decomposition import decompose
from priorcast.features.warp import Warp, from_warped, to_warped
from priorcast.runtime.compiled import compiled
from priorcast.series import layout
from priorcast.series.analogues import write_analogues
from priorcast.series.channels import surprises, write_ahead, write_context, write_summary
from priorcast.series.count_channels import write_count_ahead, write_count_summary
from priorcast.series.deep_channels import write_effects, write_phases
from priorcast.series.effects import Effects
from priorcast.series.levels import autoregress, fit_levels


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
    analogues: Any  # (B, L, ANALOGUES, ANALOGUE_CHANNELS)
    # For the count head; zero for the series that it does not forecast.
    counted: Any  # (B,)
    count_summary: Any  # (B, COUNT_SUMMARY_SIZE)
    count_ahead: Any  # (B, L, COUNT_AHEAD_CHANNELS)

    @property
    def deep(self) -> bool:
        return bool(self.analogues.shape[-1])


@dataclass(frozen=True)
class Features:
    inputs: Inputs
    base: np.ndarray  # (B, L), warped
    unit: np.ndarray  # (B, L), warped
    warps: list[Warp]
    sizes: np.ndarray  # (B,) the unit of a counted series

    def to_values(self, offsets: np.ndarray) -> np.ndarray:
        """Turn the network's offsets (B, L, K) from the base into the series' own units."""
        values = self.base[..., None] + self.unit[..., None] * offsets
        for row, warp in zip(values, self.warps, strict=True):
            _unwarp(row.reshape(-1), warp)
        return np.asarray(values)

    def marginals(self, offsets: Any, hurdle: Any) -> tuple[np.ndarray, np.ndarray]:
        """The knots (B, L, K) and the chances of zero (B, L) that the outputs stand for."""
        knots, zero = self.to_values(offsets.cpu().numpy()), np.zeros(self.base.shape, np.float32)
        if hurdle is not None:
            counted = np.asarray(self.inputs.counted)
            sizes = hurdle.sizes(offsets.new_tensor(KNOT_LEVELS)).cpu().numpy()
            knots[counted] = sizes * self.sizes[counted, None, None]
            zero[counted] = hurdle.zero.cpu().numpy()
        return knots, zero

    def to_offsets(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `to_values`."""
        warped = values.copy()
        for row, warp in zip(warped, self.warps, strict=True):
            _warp(row.reshape(-1), warp)
        return np.asarray((warped - self.base[..., None]) / self.unit[..., None])


def shown_steps(deep: bool) -> int:
    return layout.DEEP_RECENT_STEPS if deep else layout.RECENT_STEPS


def build_features(
    timelines: Sequence[Timeline], known: Sequence[Effects | None], leads: np.ndarray, deep: bool
) -> Features:
    """The features of each context at its row of `leads`, which count from 1 and increase."""
    lengths = np.array([len(timeline.context.history) for timeline in timelines])
    inputs = _blank_inputs(lengths, leads.shape[1], deep)
    base, unit = np.empty(leads.shape), np.empty(leads.shape)
    warps, sizes = [], np.ones(len(timelines))
    for i, (timeline, own) in enumerate(zip(timelines, known, strict=True)):
        context = timeline.context
        parts = decompose(context, leads[i, -1], deep, own.curves[0] if own and deep else None)
        warp, values, clock, seasons, given, season, remainder = parts
        floor = to_warped(context.floor, warp) if warp.closeness > 0 else -math.inf
        effects = _effects_over(own, len(clock)) if deep else None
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
            inputs.ahead[i], base[i], unit[i], leads[i],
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
            write_analogues(
                inputs.analogues[i], base[i], unit[i], leads[i],
                values, season, effects, clock, seasons.periods, levels, floor,
            )  # fmt: skip
            if own is not None:
                write_effects(recent, ahead, unit[i], leads[i], effects, clock, seasons, levels)
                inputs.deep_summary[i] = effects.facts
        if is_counted(context, informed=own is not None):
            # Each covariate's own effect, since counts are too few to tell interactions by.
            effect = (
                np.zeros(0) if own is None else _effects_over(own, len(clock)).curves[:2].sum(0)
            )
            counts = fit_counts(context.history, clock, seasons.periods[:2], effect)
            means = expected_sales(counts, timeline, leads[i])
            write_count_ahead(inputs.count_ahead[i], leads[i], len(values), counts, means)
            write_count_summary(inputs.count_summary[i], context.history, counts)
            inputs.counted[i], sizes[i] = True, counts.size
        warps.append(warp)
    return Features(inputs, base, unit, warps, sizes)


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
        analogues=zeros(leads, layout.ANALOGUES, deep * layout.ANALOGUE_CHANNELS),
        counted=np.zeros(len(lengths), bool),
        count_summary=zeros(layout.COUNT_SUMMARY_SIZE),
        count_ahead=zeros(leads, layout.COUNT_AHEAD_CHANNELS),
    )


def _effects_over(effects: Effects | None, steps: int) -> Effects:
    """The effects, or effects of zero, cut or padded to `steps`."""
    if effects is None:
        nothing = np.zeros((0, steps))
        return Effects(np.zeros((1, steps)), nothing, nothing, np.zeros(0))
    *parts, facts = effects
    held = np.arange(steps).clip(max=parts[0].shape[1] - 1)
    curves, spreads, places = (part.take(held, 1) for part in parts)
    return Effects(curves, spreads, places, facts)


@compiled
def _warp(values: np.ndarray, warp: Warp) -> None:
    for i in range(len(values)):
        if math.isfinite(values[i]):
            values[i] = to_warped(values[i], warp)


@compiled
def _unwarp(values: np.ndarray, warp: Warp) -> None:
    for i in range(len(values)):
        values[i] = from_warped(values[i], warp)
