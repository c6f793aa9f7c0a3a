"""The random curves that a marketing world's components share."""

import math

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from priorcast.prior.covariates import log_uniform


def smoothed(values: np.ndarray, keep: float) -> np.ndarray:
    """An exponential moving average that starts from zero."""
    return np.asarray(lfilter([1 - keep], [1, -keep], values))


def wandering(rng: Generator, length: int, shortest: float, longest: float) -> np.ndarray:
    """A rough or smooth curve of unit spread, with a time scale between these."""
    keep = math.exp(-1 / log_uniform(rng, shortest, longest))
    shocks = rng.standard_normal(length)
    shocks[0] /= math.sqrt(1 - keep**2)
    values = smoothed(shocks, keep)
    if rng.random() < 0.3:
        values = smoothed(values - values[0], keep**2)
    return standardised(values)


def steps(rng: Generator, length: int, period: int) -> np.ndarray:
    """A new normal value every `period` weeks."""
    return rng.standard_normal(length // period + 2).repeat(period)[rng.integers(period) :][:length]


def spells(
    rng: Generator, starts: np.ndarray, longest: int | np.integer, unevenness: float
) -> np.ndarray:
    """Runs of up to `longest` weeks from each True in `starts`, each of its own height near 1."""
    values, places = np.zeros(len(starts)), np.flatnonzero(starts)
    lengths = rng.integers((longest + 1) // 2, longest + 1, len(places))
    heights = np.exp(unevenness * rng.standard_normal(len(places)))
    for place, length, height in zip(places, lengths, heights, strict=True):
        values[place : place + length] = height
    return values


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.sum() / len(values)
    return np.asarray(centred / (math.sqrt(centred @ centred / len(values)) + 1e-9))
