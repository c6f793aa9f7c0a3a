"""Averages and small regressions over series with gaps. NaN marks a missing value."""

import math

import numpy as np

from priorcast.runtime.compiled import compiled


@compiled
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@compiled
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for t in range(len(first)):
        total += first[t] * second[t]
    return total


@compiled
def typical_size(values: np.ndarray) -> float:
    """The mean absolute value, with the few largest values pulled in."""
    limit, mean = math.inf, 0.0
    for _ in range(3):
        count, total = 0, 0.0
        for t in range(len(values)):
            seen = not math.isnan(values[t])
            count += seen
            total += min(abs(values[t]), limit) if seen else 0.0
        mean = total / max(count, 1)
        limit = 6 * mean
    return mean


@compiled
def cycle_trend(values: np.ndarray, period: float) -> np.ndarray:
    """The centred mean over one cycle, continued along its slope at both ends."""
    length = len(values)
    width = min(int(period + 0.5), length)
    sums, counts = np.zeros(length + 1), np.zeros(length + 1)
    for t in range(length):
        seen = not math.isnan(values[t])
        sums[t + 1] = sums[t] + (values[t] if seen else 0.0)
        counts[t + 1] = counts[t] + seen
    last = length - width
    means = np.empty(last + 1)
    mean = 0.0
    for start in range(last + 1):
        count = counts[start + width] - counts[start]
        if count > 0:
            mean = (sums[start + width] - sums[start]) / count
        means[start] = mean
    span = min(width, last)
    first_slope = (means[span] - means[0]) / width
    last_slope = (means[last] - means[last - span]) / width
    trend = np.empty(length)
    for t in range(length):
        place = t - (width - 1) / 2
        if place < 0:
            trend[t] = means[0] + place * first_slope
        elif place > last:
            trend[t] = means[last] + (place - last) * last_slope
        else:
            trend[t] = (means[int(place)] + means[int(place + 0.5)]) / 2
    return trend


@compiled
def phases(clock: np.ndarray, period: float) -> np.ndarray:
    """Each step's place in its cycle. A fractional period's spare step joins the one before."""
    places = np.empty(len(clock), np.int64)
    for t in range(len(clock)):
        place = clock[t] - period * math.floor((clock[t] + 1e-6) / period)
        places[t] = min(int(place + 1e-6), int(period) - 1)
    return places


@compiled
def phase_average(
    values: np.ndarray, places: np.ndarray, period: float, decay: float, hindsight: float
) -> np.ndarray:
    """For each step, a mean of the values at its phase in other cycles; never its own value.

    Weights shrink by `decay` a cycle, and later cycles count `hindsight` times earlier ones.
    `places` may run past `values`, and the result runs with it.
    """
    length = len(values)
    later_sum, later_weight = np.zeros(len(places)), np.zeros(len(places))
    sums, weights = np.zeros(int(period)), np.zeros(int(period))
    for t in range(length - 1, -1, -1):
        place = places[t]
        later_sum[t], later_weight[t] = hindsight * sums[place], hindsight * weights[place]
        if not math.isnan(values[t]):
            sums[place] = decay * sums[place] + values[t]
            weights[place] = decay * weights[place] + 1
    sums, weights = np.zeros(int(period)), np.zeros(int(period))
    average = np.empty(len(places))
    for t in range(len(places)):
        place = places[t]
        average[t] = (sums[place] + later_sum[t]) / (weights[place] + later_weight[t] + 1e-12)
        if t < length and not math.isnan(values[t]):
            sums[place] = decay * sums[place] + values[t]
            weights[place] = decay * weights[place] + 1
    return average


@compiled
def add_gram(gram: np.ndarray, rows: np.ndarray) -> None:
    """Add the inner products of `rows` (variables, observations) to `gram`."""
    for i in range(len(rows)):
        for j in range(i + 1):
            gram[i, j] += dot(rows[i], rows[j])
            gram[j, i] = gram[i, j]


@compiled
def without_lone_extremes(values: np.ndarray, spans: float) -> np.ndarray:
    """Pull in a value that lies `spans` times the others' range beyond them, as a typo does.

    The last value is left, since it may be a real jump.
    """
    count = 0
    high = second_high = -math.inf
    low = second_low = math.inf
    for value in values:
        if not math.isnan(value):
            count += 1
            high, second_high = max(high, value), max(second_high, min(high, value))
            low, second_low = min(low, value), min(second_low, max(low, value))
    span = second_high - second_low
    if count < 8 or span == 0 or max(high - second_high, second_low - low) <= spans * span:
        return values
    tamed = values.copy()
    for t in range(len(values) - 1):
        if not math.isnan(values[t]):
            tamed[t] = clip(values[t], second_low - span, second_high + span)
    return tamed


@compiled
def sweep(matrix: np.ndarray, count: int) -> None:
    """Gauss-Jordan: leaves minus the inverse of the first `count` rows, and the solution beside."""
    size = len(matrix)
    row = np.empty(size)
    for pivot in range(count):
        inverse = 1 / matrix[pivot, pivot]
        for k in range(size):
            row[k] = matrix[pivot, k]
        for i in range(size):
            factor = row[i] * inverse
            for k in range(size):
                matrix[i, k] -= factor * row[k]
        for k in range(size):
            matrix[pivot, k] = matrix[k, pivot] = row[k] * inverse
        matrix[pivot, pivot] = -inverse
