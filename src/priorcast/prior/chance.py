"""The random draws that the components share."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.runtime.compiled import compiled


@compiled
def happens(rng: Generator, chance: float) -> bool:
    return rng.random() < chance


@compiled
def between(rng: Generator, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


@compiled
def size_between(rng: Generator, low: float, high: float) -> float:
    """Log-uniform: every order of magnitude is as likely as the next."""
    return math.exp(between(rng, math.log(low), math.log(high)))


@compiled
def about(rng: Generator, median: float, log_spread: float) -> float:
    return median * math.exp(log_spread * normal(rng))


@compiled
def normal(rng: Generator) -> float:
    return rng.standard_normal()


@compiled
def shocks(rng: Generator, length: int) -> np.ndarray:
    """Independent shocks of about unit size, from normal to heavy-tailed and lopsided."""
    heaviness = 0.0 if happens(rng, 0.35) else between(rng, 0.0, 0.7)
    skew = 0.0 if happens(rng, 0.6) else between(rng, -0.2, 0.3)
    values = np.empty(length)
    for t in range(length):
        value = normal(rng)
        if heaviness > 0:
            value *= math.exp(heaviness * (normal(rng) - 0.7 * heaviness))
        values[t] = value + skew * (abs(value) - 0.75)
    return values


@compiled
def stationary_process(rng: Generator, length: int, time_scale: float, smooth: bool) -> np.ndarray:
    """A stationary curve of unit variance that forgets itself over `time_scale` steps."""
    keep = math.exp(-1 / time_scale)
    fresh = math.sqrt(1 - keep**2)
    gain = math.sqrt((1 - keep**2) ** 2 / (1 + keep**2))
    rough = normal(rng)
    smoothed = (rough + normal(rng)) / math.sqrt(2)
    values = np.empty(length)
    for t in range(length):
        rough = keep * rough + fresh * normal(rng)
        smoothed = keep * smoothed + gain * rough
        values[t] = smoothed if smooth else rough
    return values


@compiled
def mean_and_spread(values: np.ndarray) -> tuple[float, float]:
    mean = variance = 0.0
    for value in values:
        mean += value / len(values)
    for value in values:
        variance += (value - mean) ** 2 / len(values)
    return mean, math.sqrt(variance) + 1e-9
