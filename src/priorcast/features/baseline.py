"""What each past step would have been on an ordinary day, from the steps on both sides of it."""

import math
from typing import NamedTuple

import numpy as np

from priorcast.features.smoothing import (
    add_gram,
    clip,
    cycle_trend,
    phase_average,
    sweep,
    typical_size,
)
from priorcast.runtime.compiled import compiled


class Baseline(NamedTuple):
    """A step's noise has the standard deviation `sqrt(expected * level)` times some constant."""

    amounts: np.ndarray  # (steps,) the values over their pole
    expected: np.ndarray  # (steps,)
    level: np.ndarray  # (steps,) without the cycle
    scores: np.ndarray  # (steps,) of the ordinary steps, in that unit; NaN at the others
    slopes: np.ndarray  # (columns,) of the logarithm, in each covariate
    slope_errors: np.ndarray  # (columns,)
    explained: np.ndarray  # (steps,) what the covariates add to the logarithm, beyond their habit
    robust: bool  # whether outliers were pulled in


@compiled
def fit_baseline(
    amounts: np.ndarray,
    skipped: np.ndarray,
    columns: np.ndarray,
    period: int,
    reach: float,
    robust: bool,
) -> Baseline:
    """A level that fades over `reach` steps, times a cycle, times the effect of some `columns`."""
    length, count = len(amounts), len(columns)
    used = amounts.copy()
    for t in range(length):
        used[t] = math.nan if skipped[t] else used[t]
    ordinary, scores, effect = used.copy(), np.empty(length), np.ones(length)
    slopes, errors, explained = np.zeros(count), np.zeros(count), np.zeros(length)
    for rounds_left in range(2 if robust or count else 0, -1, -1):
        expected, level = _level_and_cycle(used, period, reach)
        for t in range(length):
            expected[t] *= effect[t]
            scores[t] = (ordinary[t] - expected[t]) / math.sqrt(expected[t] * level[t])
        limit = 3.5 * typical_size(scores) if robust else math.inf
        if rounds_left == 2 and count:
            slopes, errors, explained = _slopes(
                ordinary, expected, level, columns, period, reach, effect
            )
        for t in range(length if rounds_left else 0):
            if not math.isnan(ordinary[t]):
                score = scores[t] if rounds_left == 2 and count else clip(scores[t], -limit, limit)
                used[t] = (expected[t] + score * math.sqrt(expected[t] * level[t])) / effect[t]
    return Baseline(amounts, expected, level, scores, slopes, errors, explained, robust)


@compiled
def _level_and_cycle(
    values: np.ndarray, period: int, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Neither holds a step's own value. Also returns the level alone."""
    length, least = len(values), 1e-4 * typical_size(values) + 1e-150
    index = np.ones(length)
    level = _around(values, index, reach, least)
    if period > 1:
        places, level = np.arange(length) % period, cycle_trend(level, float(period))
        sold = phase_average(values, places, float(period), 0.97, 1.0)
        for _ in range(2):  # the first level still holds some of the cycle, near gaps and ends
            usual = phase_average(level + 0 * values, places, float(period), 0.97, 1.0)
            for t in range(length):
                index[t] = (sold[t] + least) / (max(usual[t], 0.0) + least)
            level = _around(values, index, reach, least)
    return level * index, level


@compiled
def _around(values: np.ndarray, index: np.ndarray, reach: float, least: float) -> np.ndarray:
    length, keep = len(values), math.exp(-1 / reach)
    sums, weights = np.zeros(length), np.zeros(length)
    for backwards in (False, True):
        total = weight = 0.0
        for i in range(length):
            t = length - 1 - i if backwards else i
            sums[t] += total
            weights[t] += weight
            fade = keep if weight > 1e-9 else 1.0
            total, weight = fade * total, fade * weight
            if not math.isnan(values[t]):
                total, weight = total + values[t], weight + index[t]
    for t in range(length):
        sums[t] = max(sums[t] / (weights[t] + 1e-300), least)
    return sums


@compiled
def _slopes(
    values: np.ndarray,
    expected: np.ndarray,
    level: np.ndarray,
    columns: np.ndarray,
    period: int,
    reach: float,
    effect: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regress on the standardised `columns`, filtered as the values were. Fills in `effect`."""
    count, length = columns.shape
    rows, seen = np.zeros((count + 1, length)), 0
    for k in range(count):
        high = columns[k] + 1e3 + 0 * values  # so high that the cycle acts as a sum
        rows[k] = high - _level_and_cycle(high, period, reach)[0]
    for t in range(length):
        rows[count, t] = min(values[t] / expected[t], 5.0) - 1
        known = not math.isnan(values[t])
        weight, seen = math.sqrt(expected[t] / level[t]), seen + known
        for k in range(count + 1):
            rows[k, t] = weight * rows[k, t] if known else 0.0
    gram = np.zeros((count + 1, count + 1))
    add_gram(gram, rows)
    for k in range(count):
        gram[k, k] += 1.0
    sweep(gram, count)
    slopes, errors = gram[count, :count].copy(), np.empty(count)
    explained = np.zeros(length)
    for k in range(count):
        errors[k] = math.sqrt(max(-gram[k, k] * gram[count, count], 0.0) / max(seen - count, 1))
        slopes[k] *= slopes[k] ** 2 / (slopes[k] ** 2 + 2 * errors[k] ** 2 + 1e-300)
        for t in range(length):
            effect[t] *= math.exp(clip(slopes[k] * columns[k, t], -3.0, 3.0))
            explained[t] += slopes[k] * rows[k, t]
    return slopes, errors, explained
