"""Simple forecasts of what remains without the seasons, and how far they have missed."""

import math
from typing import NamedTuple

import numpy as np

from priorcast.features.smoothing import add_gram, clip, sweep, typical_size
from priorcast.runtime.compiled import compiled

RATES = (1.0, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 40, 1 / 128, 1 / 512)
ERROR_LAGS = 5  # errors are measured 1, 4, 16, 64 and 256 steps ahead
SCORED_STEPS = 1024
SMALLEST_ERROR = 2e-4  # in mean deviations of the series


class Levels(NamedTuple):
    drift: float  # the part of the slope that is beyond doubt
    detrended: np.ndarray  # (history,) the remainder without that drift, equal to it at the origin
    averages: np.ndarray  # (RATES, history) exponential averages of `detrended`
    skills: np.ndarray  # (RATES,) log error of each over the best one's
    weights: np.ndarray  # (RATES,)
    level: np.ndarray  # (history,) their blend
    log_errors: np.ndarray  # (ERROR_LAGS,) the blend's typical error


@compiled
def fit_levels(remainder: np.ndarray) -> Levels:
    length = len(remainder)
    drift = _certain_drift(remainder)
    detrended = np.empty(length)
    averages = np.zeros((len(RATES), length))
    count = 0
    for t in range(length):
        detrended[t] = remainder[t] + drift * (length - 1 - t)
        seen = not math.isnan(remainder[t])
        count += seen
        for k in range(len(RATES)):
            before = averages[k, max(t - 1, 0)]
            rate = max(RATES[k], 1 / max(count, 1))
            averages[k, t] = before + rate * (detrended[t] - before) if seen else before

    skills, weights = np.zeros(len(RATES)), np.zeros(len(RATES))
    best = math.inf
    for k in range(len(RATES)):
        near, far = _miss(detrended, averages[k], 1.0), _miss(detrended, averages[k], 4.0)
        skills[k] = math.log(near + far + SMALLEST_ERROR)
        best = min(best, skills[k])
    total = 0.0
    for k in range(len(RATES)):
        skills[k] -= best
        weights[k] = math.exp(-min(count, 40) * skills[k])
        total += weights[k]
    level = np.zeros(length)
    for k in range(len(RATES)):
        weights[k] /= total
        for t in range(length):
            level[t] += weights[k] * averages[k, t]

    log_errors = np.zeros(ERROR_LAGS)
    if count > 1:
        # A few points can line up by chance, so their errors are not taken at face value.
        log_errors[0] = math.log(_miss(detrended, level, 1.0) + SMALLEST_ERROR + 2 / count**3)
    growth = 0.5
    for k in range(1, ERROR_LAGS):
        growth = 0.5 * growth + 0.2
        if count >= 2 * 4**k:
            measured = math.log(_miss(detrended, level, 4.0**k) + SMALLEST_ERROR)
            growth = clip((measured - log_errors[k - 1]) / math.log(4), 0.0, 1.0)
        log_errors[k] = log_errors[k - 1] + growth * math.log(4)
    return Levels(drift, detrended, averages, skills, weights, level, log_errors)


@compiled
def typical_error(log_errors: np.ndarray, lead: float) -> float:
    """The level's usual miss `lead` steps ahead. Past the measured leads it keeps growing."""
    place = math.log(lead) / math.log(4)
    below = min(int(place), ERROR_LAGS - 2)
    growth = log_errors[below + 1] - log_errors[below]
    if place > ERROR_LAGS - 1:
        beyond = clip(growth, 0.1, 0.7) * (place - ERROR_LAGS + 1)
        return math.exp(log_errors[-1] + beyond)
    return math.exp(log_errors[below] + growth * (place - below))


@compiled
def _certain_drift(values: np.ndarray) -> float:
    length = len(values)
    if length < 3:
        return 0.0
    slope = (values[-1] - values[0]) / (length - 1)
    count, variance = 0, 1e-12
    for t in range(1, length):
        change = values[t] - values[t - 1] - slope
        if not math.isnan(change):
            count += 1
            variance += change**2
    evidence = slope**2 * count * max(count - 1, 0) / variance
    return float(slope * evidence / (evidence + 25))


@compiled
def _miss(values: np.ndarray, level: np.ndarray, ahead: float) -> float:
    """The mean absolute error of `level`, that many steps `ahead`. Recent steps count more."""
    length, lag = len(values), int(ahead)
    start = max(lag, length - min(SCORED_STEPS, 256 + 8 * lag))
    if start >= length:
        return 0.0
    errors = np.empty(length - start)
    for t in range(start, length):
        errors[t - start] = values[t] - level[t - lag]
    limit = 8 * typical_size(errors)
    memory = 32.0 + 4 * lag
    total, weight = 0.0, 1e-12
    for i in range(len(errors)):
        seen = not math.isnan(errors[i])
        recency = 1 / (memory + len(errors) - i) ** 2 if seen else 0.0
        total += recency * min(abs(errors[i]), limit) if seen else 0.0
        weight += recency
    return total / weight


@compiled
def autoregress(levels: Levels, steps: int) -> tuple[np.ndarray, float]:
    """Forecast `levels.detrended` by a ridge regression of each change on the averages.

    This follows mean reversion, momentum and irregular cycles. Also returns the share of the
    changes' variance that the regression leaves.
    """
    averages, values = levels.averages, levels.detrended
    length, count = len(values), len(RATES)
    start = max(1, length - SCORED_STEPS)
    noise = math.exp(levels.log_errors[0])
    rows = np.zeros((count + 1, length - start))
    low = high = values[-1]
    for t in range(start, length):
        previous = averages[0, t - 1]
        low, high = min(low, previous), max(high, previous)
        if not math.isnan(values[t]):
            weight = 1 / max(noise, abs(values[t] - levels.level[t - 1]) / 4)
            rows[0, t - start] = (averages[0, max(t - 2, 0)] - previous) * weight
            for k in range(1, count):
                rows[k, t - start] = (averages[k, t - 1] - previous) * weight
            rows[count, t - start] = (values[t] - previous) * weight
    gram = np.zeros((count + 1, count + 1))
    add_gram(gram, rows)
    total = gram[count, count] + 1.0
    for k in range(count):
        gram[k, k] += 4.0
    sweep(gram, count)
    coefficients = gram[count]

    state = np.empty(count)
    for k in range(count):
        state[k] = averages[k, -1]
    before = averages[0, max(length - 2, 0)]
    forecast = np.empty(steps)
    for step in range(steps):
        value = state[0] + coefficients[0] * (before - state[0])
        for k in range(1, count):
            value += coefficients[k] * (state[k] - state[0])
        forecast[step], before = clip(value, 2 * low - high, 2 * high - low), state[0]
        for k in range(count):
            state[k] += max(RATES[k], 1 / (length + step + 1)) * (forecast[step] - state[k])
    return forecast, (gram[count, count] + 1.0) / total
