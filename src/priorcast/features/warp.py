"""The monotone map from a series' own units to the ones the network works in.

Sales and river flows vary in proportion to their distance from zero. A power between the
logarithm and the identity, chosen from the history, evens that out. Quantiles pass back through
a monotone map unchanged, so nothing is lost.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.runtime.compiled import compiled

# Past this many mean deviations the floor has no effect, so shifting a series shifts its forecast.
FAR_FROM_FLOOR = 20.0
FEWEST_FOR_SPIKES = 160


class Warp(NamedTuple):
    centre: float
    reach: float  # from the centre down to the pole of the power
    power: float  # 0 is the logarithm, 1 the identity
    knee: float  # linear above this ratio, so that a wide forecast cannot explode
    scale: float
    closeness: float  # to the floor: 1 at it, 0 when far or when there is none
    grain: float  # the smallest change in the history: 1 for counts
    # Outside calm_low..calm_high, warped values are compressed, as far as the history's extremes.
    calm_low: float
    calm_high: float
    lowest: float
    highest: float
    softness: float


@compiled
def to_warped(value: float, warp: Warp) -> float:
    return _compressed(_powered(value, warp), warp)


@compiled
def _compressed(value: float, warp: Warp) -> float:
    calm = min(max(value, warp.calm_low), warp.calm_high)
    if calm == value or math.isnan(value):
        return value
    seen = min(max(value, warp.lowest), warp.highest)
    excess = (seen - calm) / warp.softness
    return calm + warp.softness * math.asinh(excess) + (value - seen) / math.hypot(1, excess)


@compiled
def _expanded(value: float, warp: Warp) -> float:
    calm = min(max(value, warp.calm_low), warp.calm_high)
    if calm == value:
        return value
    seen = min(max(value, _compressed(warp.lowest, warp)), _compressed(warp.highest, warp))
    excess = (seen - calm) / warp.softness
    return calm + warp.softness * math.sinh(excess) + (value - seen) * math.cosh(excess)


@compiled
def _powered(value: float, warp: Warp) -> float:
    ratio = (value - warp.centre) / warp.reach
    if warp.power == 1.0:
        return ratio / warp.scale
    bent = math.expm1(warp.power * math.log1p(max(min(ratio, warp.knee), -0.999999))) / warp.power
    if ratio > warp.knee:
        bent += (ratio - warp.knee) * (1 + warp.knee) ** (warp.power - 1)
    return bent / warp.scale


@compiled
def from_warped(value: float, warp: Warp) -> float:
    bent = _expanded(value, warp) * warp.scale
    if warp.power == 1.0:
        return warp.centre + warp.reach * bent
    ratio = math.expm1(min(np.log1p(max(warp.power * bent, -1.0)) / warp.power, 50.0))
    if ratio > warp.knee:
        at_knee = math.expm1(warp.power * math.log1p(warp.knee)) / warp.power
        ratio = warp.knee + (bent - at_knee) * (1 + warp.knee) ** (1 - warp.power)
    return warp.centre + warp.reach * ratio


@compiled
def fit_warp(history: np.ndarray, floor: float, period: int) -> tuple[Warp, np.ndarray]:
    """The warp of a history that ends in an observed value, and the history warped by it."""
    last = previous = highest = history[-1]
    count, total, grain = 0, 0.0, math.inf
    for value in history[::-1]:
        if not math.isnan(value):
            count += 1
            total += value - last
            highest = max(highest, value)
            if value != previous:
                grain = min(grain, abs(value - previous))
            previous = value
    centre = last + total / count
    spread = _mean_deviation(history, centre)
    if spread == 0.0:
        spread, grain = (0.1 * abs(centre) if centre != 0.0 else 1.0), 0.0
    closeness = max(0.0, 1 - (centre - floor) / (FAR_FROM_FLOOR * spread)) ** 2

    reach, power, knee = spread, 1.0, 0.0
    if closeness > 0.0 and count >= 5 and grain > 0.0:
        reach = 1.05 * (centre - floor) + 0.5 * grain
        power = 1 - (1 - _likeliest_power(history, centre, reach, period)) * min(1.0, 4 * closeness)
        knee = 2 * (highest - centre) / reach + 1
    uncompressed = (-math.inf, math.inf, -math.inf, math.inf, 1.0)
    unscaled = Warp(centre, reach, power, knee, 1.0, closeness, grain, *uncompressed)
    warped = np.empty(len(history))
    for t in range(len(history)):
        warped[t] = math.nan if math.isnan(history[t]) else _powered(history[t], unscaled)
    scale = _mean_deviation(warped, 0.0) if grain > 0.0 else 1.0
    for t in range(len(history)):
        warped[t] /= scale
    return Warp(centre, reach, power, knee, scale, closeness, grain, *uncompressed), warped


def compress_spikes(warp: Warp, values: np.ndarray) -> Warp:
    """Pull the rare extremes of warped `values` in, so that a few spikes cannot set every average.

    The latest values stay in the calm range, since a jump that has lasted is no spike.
    """
    seen = values[~np.isnan(values)]
    if len(seen) < FEWEST_FOR_SPIKES:
        return warp
    every, lately, latest = np.sort(seen), np.sort(seen[-48:]), np.sort(seen[-5:])[2]
    low, high = every[len(seen) // 20], every[-1 - len(seen) // 20]
    span = max(high - low, 2.0)
    low, high = min(low, lately[9], latest) - span / 4, max(high, lately[-10], latest) + span / 4
    warp = warp._replace(
        calm_low=low,
        calm_high=high,
        lowest=min(every[0], low),
        highest=max(every[-1], high),
        softness=0.4 * span,
    )
    _compress(values, warp)
    return warp


@compiled
def _compress(values: np.ndarray, warp: Warp) -> None:
    for t in range(len(values)):
        values[t] = _compressed(values[t], warp)


@compiled
def _mean_deviation(values: np.ndarray, centre: float) -> float:
    count, total = 0, 0.0
    for value in values:
        if not math.isnan(value):
            count += 1
            total += abs(value - centre)
    return total / count


@compiled
def _likeliest_power(history: np.ndarray, centre: float, reach: float, period: int) -> float:
    """The posterior mean over the powers 0, 1/2 and 1, under Laplace seasonal differences."""
    length = min(len(history), max(512, 3 * period))
    lag = period if 1 < period <= length // 2 else 1
    bent = np.empty((3, length))
    for t in range(length):
        ratio = 1 + (history[len(history) - length + t] - centre) / reach
        bent[0, t], bent[1, t], bent[2, t] = math.log(ratio), 2 * math.sqrt(ratio), ratio
    evidence = np.zeros(3)
    for k in range(3):
        count, error, log_ratio = 0, 1e-9, 0.0
        for t in range(lag + 1, length):
            change = bent[k, t] - bent[k, t - 1] - bent[k, t - lag] + bent[k, t - lag - 1]
            if not math.isnan(change):
                count += 1
                error += abs(change)
                log_ratio += bent[0, t] + bent[0, t - 1] + bent[0, t - lag] + bent[0, t - lag - 1]
        # Overlapping differences are not independent, so each counts half. Ties go to the identity.
        evidence[k] = 0.5 * (-count * math.log(error) + (k / 2 - 1) * log_ratio / 4) + k / 2
    best = max(evidence[0], evidence[1], evidence[2])
    log, root, identity = (
        math.exp(evidence[0] - best),
        math.exp(evidence[1] - best),
        math.exp(evidence[2] - best),
    )
    return max(0.01, (0.5 * root + identity) / (log + root + identity))
