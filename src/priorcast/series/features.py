"""From histories to the network's inputs. Training and inference both come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
from priorcast.series.levels import autoregress, fit_levels
from priorcast.series.seasons import Seasons, fit_seasons, smoothing_reach
from priorcast.series.warp import Warp, fit_warp, from_warped, to_warped

SHORTEST_MEMORY = 2048
LONGEST_MEMORY = 32768
REMEMBERED_CYCLES = 8


class Context(NamedTuple):
    """All that the series model may know about one series."""

    history: np.ndarray  # starts and ends with an observed value
    clock: np.ndarray  # the local time of each step, in steps; continued evenly past its end
    step_seconds: float  # 0 for integer time
    periods: tuple[float, ...]
    search: bool  # whether to look for further periods
    floor: float  # -inf if there is none


@dataclass(frozen=True)
class Features:
    """A batch of B series at L leads each."""

    recent: np.ndarray  # (B, steps, RECENT_CHANNELS), the origin first
    distant: np.ndarray  # (B, DISTANT_BINS or 0, DISTANT_CHANNELS)
    summary: np.ndarray  # (B, SUMMARY_SIZE)
    ahead: np.ndarray  # (B, L, AHEAD_CHANNELS + JUMPS)
    lengths: np.ndarray  # (B,)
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


def memory(periods: Sequence[float]) -> int:
    """How many of a history's last steps the model reads."""
    longest = max((period for period in periods if period <= LONGEST_MEMORY / 2), default=0)
    return min(max(SHORTEST_MEMORY, math.ceil(REMEMBERED_CYCLES * longest)), LONGEST_MEMORY)


class Seasonal(NamedTuple):
    warp: Warp
    values: np.ndarray  # the history, warped
    clock: np.ndarray  # over the history and the horizon
    seasons: Seasons
    given: int  # how many of the periods were not searched for


def seasons_of(context: Context, horizon: int) -> Seasonal:
    periods = [period for period in context.periods if period <= len(context.history)]
    if context.search:
        periods = periods[-2:]  # leaves a slot for a period that is found
    warp, values = fit_warp(context.history, context.floor, round((periods or [1])[0]))
    _tame_lone_extremes(values)
    clock = _extended(context.clock, len(values), horizon)
    seasons = fit_seasons(values, clock, np.array(periods, float), context.search)
    return Seasonal(warp, values, clock, seasons, len(periods))


def describe(contexts: Sequence[Context], leads: np.ndarray) -> Features:
    """The features of each context at its row of `leads`, which count from 1 and increase."""
    batch, steps = leads.shape
    lengths = np.array([len(context.history) for context in contexts])
    patches = math.ceil(min(lengths.max(), layout.RECENT_STEPS) / layout.CONTEXT_PATCH)
    bins = layout.DISTANT_BINS if lengths.max() > layout.RECENT_STEPS else 0
    recent = np.zeros((batch, patches * layout.CONTEXT_PATCH, layout.RECENT_CHANNELS), np.float32)
    distant = np.zeros((batch, bins, layout.DISTANT_CHANNELS), np.float32)
    summary = np.zeros((batch, layout.SUMMARY_SIZE), np.float32)
    ahead = np.zeros((batch, steps, layout.AHEAD_CHANNELS + layout.JUMPS), np.float32)
    anchor, unit = np.empty((batch, steps)), np.empty((batch, steps))
    warps = []
    for i, context in enumerate(contexts):
        warp, values, clock, seasons, given = seasons_of(context, leads[i, -1])
        floor = to_warped(context.floor, warp) if warp.closeness > 0 else -math.inf
        season, remainder = split_season(values, seasons)
        levels = fit_levels(remainder)
        regressed, unexplained = autoregress(levels, leads[i, -1])
        errors, volatility = surprises(levels, clock, seasons.periods[0])
        write_context(recent[i], distant[i], values, season, levels, errors, volatility, floor)
        write_ahead(
            ahead[i], anchor[i], unit[i], leads[i],
            values, season, seasons, levels, regressed, volatility, warp, floor,
        )  # fmt: skip
        write_summary(
            summary[i],
            values, seasons, levels, errors, unexplained, warp, floor,
            context.step_seconds, given,
        )  # fmt: skip
        warps.append(warp)
    return Features(recent, distant, summary, ahead, lengths, anchor, unit, warps)


@compiled
def _extended(clock: np.ndarray, length: int, horizon: int) -> np.ndarray:
    """The clock up to the horizon, and far enough past it to smooth any profile there."""
    extended = np.empty(length + horizon + smoothing_reach(float(length)))
    for t in range(len(extended)):
        extended[t] = clock[t] if t < len(clock) else extended[t - 1] + 1
    return extended


@compiled
def _tame_lone_extremes(values: np.ndarray) -> None:
    """Keep one mistyped value from setting every scale. The last value may be a real jump."""
    count = 0
    high = second_high = -math.inf
    low = second_low = math.inf
    for value in values:
        if not math.isnan(value):
            count += 1
            high, second_high = max(high, value), max(second_high, min(high, value))
            low, second_low = min(low, value), min(second_low, max(low, value))
    span = second_high - second_low
    if count >= 8 and span > 0:
        for t in range(len(values) - 1):
            if not math.isnan(values[t]):
                values[t] = min(max(values[t], second_low - span), second_high + span)


@compiled
def _warp(values: np.ndarray, warp: Warp) -> None:
    for i in range(len(values)):
        if math.isfinite(values[i]):
            values[i] = to_warped(values[i], warp)


@compiled
def _unwarp(values: np.ndarray, warp: Warp) -> None:
    for i in range(len(values)):
        values[i] = from_warped(values[i], warp)
