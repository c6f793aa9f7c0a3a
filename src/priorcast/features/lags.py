"""Covariates over time: filling their gaps, and finding the lags at which they lead the target."""

import math

import numpy as np

from priorcast.features.smoothing import clip, dot, typical_size
from priorcast.runtime.compiled import compiled

LONGEST_LAG = 60
# Significance needed, in standard errors. Each is about one false find in fifty columns.
LAG_THRESHOLD = 3.7


@compiled
def persistence(values: np.ndarray) -> float:
    """The lag-one autocorrelation of a centred column, over the pairs that are both seen."""
    product, square = 0.0, 1e-12
    for t in range(1, len(values)):
        if not math.isnan(values[t] + values[t - 1]):
            product += values[t] * values[t - 1]
            square += (values[t] ** 2 + values[t - 1] ** 2) / 2
    return clip(product / square, 0.0, 0.999)


@compiled
def carried_forward(values: np.ndarray, history: int) -> tuple[np.ndarray, np.ndarray]:
    """Fill a standardised column's gaps from the value before, fading to the mean.

    Also returns the share of the column's variance that each filled value leaves unknown.
    """
    keep = persistence(values[:history])
    filled, fill_variance = values.copy(), np.zeros(len(values))
    value, kept = 0.0, 0.0
    for t in range(len(values)):
        if math.isnan(values[t]):
            kept *= keep
            filled[t], fill_variance[t] = kept * value, 1 - kept**2
        else:
            value, kept = values[t], 1.0
    return filled, fill_variance


@compiled
def innovations(values: np.ndarray, whitening: float) -> np.ndarray:
    """What each value adds to the one before, with unit length and spikes pulled in.

    With `whitening` 0 in place of 1, the value before is ignored.
    """
    count, total = 0, 0.0
    for value in values:
        if not math.isnan(value):
            count, total = count + 1, total + value
    centred = values - total / max(count, 1)
    keep = whitening * persistence(centred)
    changes = np.zeros(len(values))
    for t in range(1, len(values)):
        changes[t] = centred[t] - keep * centred[t - 1]
    limit = 6 * typical_size(changes)
    for t in range(len(values)):
        changes[t] = 0.0 if math.isnan(changes[t]) else clip(changes[t], -limit, limit)
    return changes / math.sqrt(dot(changes, changes) + 1e-12)


def lag_strengths(target_innovations: np.ndarray, column_innovations: np.ndarray) -> np.ndarray:
    """For each lag from 0, the column's correlation with the target in standard errors."""
    length = len(target_innovations)
    padding = np.zeros(min(LONGEST_LAG, length // 4))
    products = np.correlate(np.concatenate([target_innovations, padding]), column_innovations)
    return np.asarray(np.abs(products) * math.sqrt(np.count_nonzero(target_innovations)))


def link_strength(target: np.ndarray, column: np.ndarray) -> float:
    """The clearest link at lag 0, in standard errors: changes or levels, straight or U-shaped."""
    strength = 0.0
    for shape in (column, np.abs(column)):
        for whitening in (1.0, 0.0):
            ours, theirs = innovations(target, whitening), innovations(shape, whitening)
            # Two slow series have fewer independent points than steps.
            shared = persistence(ours) * persistence(theirs)
            points = np.count_nonzero(ours) * (1 - shared) / (1 + shared)
            strength = max(strength, abs(dot(ours, theirs)) * math.sqrt(points))
    return strength


def leading_lags(strengths: np.ndarray, most: int) -> list[int]:
    """The strongest lags from 1 up that stand clear of chance and of the other lags."""
    bar = LAG_THRESHOLD * max(1.0, 1.2 * float(np.median(strengths)))
    order = 1 + np.argsort(-strengths[1:], kind="stable")[:most]
    return sorted(int(lag) for lag in order if strengths[lag] > max(bar, strengths.max() / 4))
