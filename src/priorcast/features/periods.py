"""Finding a cycle that the calendar does not announce."""

import math

import numpy as np

from priorcast.features.smoothing import clip, cycle_trend, dot, phase_average, phases, typical_size
from priorcast.runtime.compiled import compiled

SEARCHED_STEPS = 2048


@compiled
def find_period(history: np.ndarray, strictness: float) -> float:
    """The period of the strongest cycle in `history`, or 0 if none beats chance by `strictness`.

    Peaks of the autocorrelation propose periods. Each is judged by how well the other cycles
    predict each one.
    """
    values = history[max(0, len(history) - SEARCHED_STEPS) :]
    length = len(values)
    if length < 8:
        return 0.0
    trend = cycle_trend(values, length / 2)
    swings, changes = np.empty(length), np.zeros(length)
    for t in range(length):
        swings[t] = values[t] - trend[t]
        changes[t] = values[t] - values[max(t - 1, 0)]

    best_period, best_margin = 0.0, 0.0
    # Swings show slow smooth cycles; changes show sharp ones on a wandering level.
    for view in (swings, changes):
        peak = _strongest_peak(_autocovariance(view))
        whole = float(math.floor(peak + 0.5))
        for k, period in enumerate((whole, peak, whole / 2, whole / 3)):
            if period < 2 or (k == 1 and period == whole) or (k > 1 and period % 1 > 0):
                continue
            chance = clip(strictness * period / length, 0.03, 0.3 * strictness)
            # A whole period wins a near tie, because its phases never slip.
            margin = _explained_share(values, period) * (0.97 if k == 1 else 1.0) - chance
            if margin > best_margin:
                best_period, best_margin = period, margin
    return best_period


@compiled
def _autocovariance(values: np.ndarray) -> np.ndarray:
    length = len(values)
    limit = 5 * typical_size(values)
    tamed = np.zeros(length)
    for t in range(length):
        if not math.isnan(values[t]):
            tamed[t] = clip(values[t], -limit, limit)
    covariance = np.empty(length // 2 + 2)
    for lag in range(len(covariance)):
        covariance[lag] = dot(tamed[lag:], tamed[: length - lag])
    return covariance


@compiled
def _strongest_peak(covariance: np.ndarray) -> float:
    """The lag of the highest peak after a dip, sharpened by the peaks at its multiples."""
    peak, height, dip = 0, 0.0, covariance[1]
    for lag in range(2, len(covariance) - 1):
        value = covariance[lag]
        dip = min(dip, value)
        rise = min(value, value - dip)
        if rise > height and covariance[lag - 1] <= value >= covariance[lag + 1]:
            peak, height = lag, rise
    period, multiple = float(peak), 2
    reach = max(1, peak // 8)
    while peak > 0 and multiple <= 16 and multiple * period + reach + 1 < len(covariance):
        expected = int(multiple * period + 0.5)
        found = expected
        for lag in range(expected - reach, expected + reach + 1):
            if covariance[lag] > covariance[found]:
                found = lag
        period = found / multiple
        multiple *= 2
    return period


@compiled
def _explained_share(values: np.ndarray, period: float) -> float:
    length = len(values)
    trend = cycle_trend(values, period)
    deviations, clock = np.empty(length), np.empty(length)
    for t in range(length):
        deviations[t], clock[t] = values[t] - trend[t], t
    expected = phase_average(deviations, phases(clock, period), period, 0.95, 1.0)
    # The constant keeps rounding error in an exactly explained series from passing as a cycle.
    before = after = 1e-8 * length
    for t in range(length):
        if not math.isnan(deviations[t]):
            before += deviations[t] ** 2
            after += (deviations[t] - expected[t]) ** 2
    return 1 - after / before
