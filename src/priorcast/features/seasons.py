"""Seasonal profiles of a history, continued into the horizon, and their best blend."""

import math
from typing import NamedTuple

import numpy as np

from priorcast.features.periods import find_period
from priorcast.features.smoothing import (
    add_gram,
    clip,
    cycle_trend,
    phase_average,
    phases,
    typical_size,
)
from priorcast.runtime.compiled import compiled

SLOTS = 3  # periods that one series can have
LAST, RECENT, STEADY, SMOOTH = range(4)  # the profiles of each period
KINDS = 4
STEADY_DECAY = 0.92
NO_HINDSIGHT = 1e-4  # later cycles then only fill in for the first one


class Seasons(NamedTuple):
    periods: np.ndarray  # (SLOTS,), 0 where unused
    profiles: np.ndarray  # (SLOTS * KINDS, history + horizon)
    weights: np.ndarray  # (SLOTS * KINDS,) of the blend
    skills: np.ndarray  # (SLOTS * KINDS,) log error with the profile alone, over the blend's


@compiled
def fit_seasons(values: np.ndarray, clock: np.ndarray, given: np.ndarray, search: bool) -> Seasons:
    """Profiles along `clock` for the `given` periods and, with `search`, for ones it finds."""
    length = len(values)
    periods = np.zeros(SLOTS)
    profiles = np.zeros((SLOTS * KINDS, len(clock)))
    removed = np.zeros((SLOTS, length))
    remainder = values.copy()
    used = 0
    # The second round sees each cycle with the others taken out.
    for rounds_done in range(2):
        for slot in range(SLOTS):
            if slot < len(given):
                periods[slot] = given[slot]
            elif search and rounds_done == 0 and slot < max(2, len(given) + 1):
                periods[slot] = find_period(remainder, 2.5 if slot > 0 else 1.5)
            if periods[slot] == 0:
                break
            used = slot + 1
            own = profiles[slot * KINDS : (slot + 1) * KINDS]
            _refit(remainder, removed[slot], own, clock, periods[slot], rounds_done > 0)
    weights, skills = _blend(values, remainder, profiles, periods[:used])
    return Seasons(periods, profiles, weights, skills)


@compiled
def strength(seasons: Seasons, slot: int) -> float:
    """How much of one period's profiles the blend keeps, from 0 to 1."""
    total = 0.0
    for k in range(slot * KINDS, (slot + 1) * KINDS):
        total += seasons.weights[k]
    return min(total, 1.0)


@compiled
def _refit(
    remainder: np.ndarray,
    removed: np.ndarray,
    profiles: np.ndarray,
    clock: np.ndarray,
    period: float,
    final: bool,
) -> None:
    """Estimate one period's profiles, and take the part that repeats out of `remainder`."""
    length = len(remainder)
    trend = cycle_trend(remainder, period)
    places = phases(clock, period)
    deviations = np.empty(length)
    for t in range(length):
        deviations[t] = remainder[t] + removed[t] - trend[t]
    steady = phase_average(deviations, places, period, STEADY_DECAY, 1.0)
    if final:
        last = phase_average(deviations, places, period, 0.0, NO_HINDSIGHT)
        recent = phase_average(deviations, places, period, 0.6, NO_HINDSIGHT)
        if length >= 4 * period:
            tamed = _without_surprises(deviations, steady)
            steady = phase_average(tamed, places, period, STEADY_DECAY, 1.0)
        smooth = cycle_trend(steady, 2.0 * smoothing_reach(period) + 1)
        for t in range(len(clock)):
            profiles[LAST, t], profiles[RECENT, t] = last[t], recent[t]
            profiles[STEADY, t], profiles[SMOOTH, t] = steady[t], smooth[t]
    agreement, size = 0.0, 1e-12
    for t in range(length):
        if not math.isnan(deviations[t]):
            agreement += deviations[t] * steady[t]
            size += steady[t] ** 2
    trust = clip(agreement / size, 0.0, 1.0)
    for t in range(length):
        remainder[t] += removed[t] - trust * steady[t]
        removed[t] = trust * steady[t]


@compiled
def smoothing_reach(period: float) -> int:
    """How many neighbouring phases on each side the smooth profile averages."""
    return max(1, int(period / 24))


@compiled
def _without_surprises(values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Pull holidays and spikes towards what their phase usually holds."""
    tamed = np.empty(len(values))
    for t in range(len(values)):
        tamed[t] = values[t] - expected[t]
    limit = 3 * typical_size(tamed)
    for t in range(len(values)):
        if not math.isnan(tamed[t]):
            tamed[t] = expected[t] + clip(tamed[t], -limit, limit)
    return tamed


@compiled
def _blend(
    values: np.ndarray, remainder: np.ndarray, profiles: np.ndarray, periods: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Regress the series' changes on the profiles' changes, with no negative weight."""
    count = len(periods) * KINDS
    weights, skills = np.zeros(len(profiles)), np.zeros(len(profiles))
    longest = 0.0
    for period in periods:
        longest = max(longest, period)
    length = len(values)
    memory = max(96.0, 2 * longest)
    gram = np.zeros((count + 1, count + 1))
    lag = 1
    while lag <= min(longest / 2, 64):
        start = max(lag, length - int(min(3 * memory, 1200)))
        row_weights = np.empty(length - start)
        for t in range(start, length):
            row_weights[t - start] = remainder[t] - remainder[t - lag]
        noise = typical_size(row_weights) + 1e-4
        for t in range(start, length):
            surprise = abs(row_weights[t - start]) / noise
            recency = 1 / (1 + (length - t) / memory)
            weight = recency / (noise * math.sqrt(math.sqrt(lag) * max(1.0, surprise / 2)))
            row_weights[t - start] = 0.0 if math.isnan(surprise) else weight
        rows = np.zeros((count + 1, length - start))
        for k in range(count + 1):
            source = profiles[k] if k < count else values
            for t in range(start, length):
                if row_weights[t - start] > 0:
                    rows[k, t - start] = (source[t] - source[t - lag]) * row_weights[t - start]
        add_gram(gram, rows)
        lag *= 4

    ridge = 6.0
    for _ in range(60):
        for k in range(count):
            pull = gram[k, count] + (0.4 * ridge if k % KINDS == STEADY else 0.0)
            for other in range(count):
                pull -= gram[k, other] * weights[other] if other != k else 0.0
            weights[k] = max(0.0, pull / (gram[k, k] + ridge))
    blended_error = _squared_error(gram, weights)
    for k in range(count):
        alone = weights.copy()
        for sibling in range(k - k % KINDS, k - k % KINDS + KINDS):
            alone[sibling] = sibling == k
        skills[k] = math.log(_squared_error(gram, alone) / blended_error)
    return weights, skills


@compiled
def _squared_error(gram: np.ndarray, weights: np.ndarray) -> float:
    target = len(gram) - 1
    error = gram[target, target]
    for i in range(target):
        error -= 2 * weights[i] * gram[i, target]
        for j in range(target):
            error += weights[i] * weights[j] * gram[i, j]
    return max(error, 0.0) + 1.0
