"""From the target and the terms to rows that a regression may treat as independent."""

import math

import numpy as np

from priorcast.features.lags import persistence
from priorcast.features.seasons import SLOTS, Seasons, strength
from priorcast.features.smoothing import phases, typical_size
from priorcast.runtime.compiled import compiled

OUTLIER = 2.5  # in typical errors; a row past this counts less


@compiled
def without_level_or_seasons(
    values: np.ndarray, target: np.ndarray, clock: np.ndarray, seasons: Seasons
) -> np.ndarray:
    """The history's rows of `values` (steps, terms), with zeros where the target is missing."""
    length, width = len(target), values.shape[1]
    rest = np.zeros((length, width), np.float32)
    level, count = np.zeros(width, np.float32), 0
    memory = 2 * min(max(7 * seasons.periods[0], 12.0), max(length / 8, 12.0))
    for t in range(length):
        if not math.isnan(target[t]):
            count += 1
            rate = np.float32(max(1 / memory, 1 / count))
            for k in range(width):
                level[k] += rate * (values[t, k] - level[k])
                rest[t, k] = values[t, k] - level[k]
    for slot in range(SLOTS):
        period = seasons.periods[slot]
        if period == 0:
            break
        places = phases(clock, period)
        sums, counts = np.zeros((int(period), width), np.float32), np.zeros(int(period))
        for t in range(length):
            counts[places[t]] += not math.isnan(target[t])
            for k in range(width):
                sums[places[t], k] += rest[t, k]
        share = strength(seasons, slot)
        for t in range(length):
            if not math.isnan(target[t]):
                weight = np.float32(share / max(counts[places[t]], 2.0))
                for k in range(width):
                    rest[t, k] -= weight * sums[places[t], k]
    return rest


@compiled
def weighted_rows(
    filtered: np.ndarray,
    target: np.ndarray,
    errors: np.ndarray,
    whitening: float,
    recency: np.ndarray,
) -> tuple[np.ndarray, float, float]:
    """Rows of terms and target, less a share of the row before, with outlying ones weighted down.

    Also returns the rows' total weight, and the share of them that is independent evidence.
    """
    length, width = filtered.shape
    before = errors.astype(np.float64)
    keep = whitening * persistence(before)
    changes = before.copy()
    for t in range(1, length):
        changes[t] -= 0.0 if math.isnan(before[t - 1]) else keep * before[t - 1]
    limit = OUTLIER * typical_size(changes) + 1e-9
    rows, count = np.zeros((length, width + 1), np.float32), 0.0
    for t in range(1, length):
        if not math.isnan(target[t]):
            kept = np.float32(0.0 if math.isnan(target[t - 1]) else keep)
            weight = (
                recency[t] * math.sqrt(1 - keep**2 + kept**2) / max(1.0, abs(changes[t]) / limit)
            )
            root = np.float32(math.sqrt(weight))
            count += weight
            for k in range(width):
                rows[t, k] = root * (filtered[t, k] - kept * filtered[t - 1, k])
            rows[t, width] = root * (target[t] - (kept * target[t - 1] if kept > 0 else 0.0))
    left = persistence(changes)
    return rows, count, ((1 - left) / (1 + left)) ** 0.3  # the full discount shrinks too hard
