"""What should not be learnt from: typing errors, and shocks that have ended. Both become gaps."""

import math

import numpy as np

from priorcast.features.smoothing import cycle_trend, typical_size
from priorcast.runtime.compiled import compiled

MOST_TYPOS = 0.03  # of the values
TYPO_FACTOR = 6.0  # times the largest ordinary value
ERRATIC_TYPO_FACTOR = 20.0  # where large orders are ordinary too
COVARIATE_TYPO_SPANS = 2.5
LEAST_SHOCK = 0.3  # in logarithms
LONGEST_SHOCK = 2.5  # years


@compiled
def without_typos(values: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Blank a few lone values that are many times all the others, or a small part of each."""
    values = _without_giants(values, periods)
    for value in values:
        if value <= 0:
            return values
    return _blanked(values, np.flatnonzero(np.isnan(_without_giants(1 / values, periods))))


@compiled
def _without_giants(values: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Those that keep a rhythm or come in runs are real."""
    count, total, largest = 0, 0.0, 0.0
    for value in values:
        if abs(value) > 0:
            count, total, largest = count + 1, total + abs(value), max(largest, abs(value))
    if count < 6 or largest < 3 * total / count:
        return values
    sizes = np.sort(np.abs(values[~np.isnan(values)]))
    limit = math.inf
    for typos in range(1, max(min(int(MOST_TYPOS * len(sizes)), count // 6), 1) + 1):
        ordinary = sizes[-1 - typos]
        erratic = ordinary > 4 * sizes[len(sizes) // 2]
        if sizes[-typos] > ordinary * (ERRATIC_TYPO_FACTOR if erratic else TYPO_FACTOR):
            limit = ordinary
    steps = np.flatnonzero(np.abs(values) > limit)
    in_rhythm = in_runs = 0
    for k in range(1, len(steps)):
        gap = steps[k] - steps[k - 1]
        regular = k > 1 and abs(gap - (steps[k - 1] - steps[k - 2])) <= gap // 40
        for period in periods:
            regular |= period >= 12 and abs(gap - period) < 1
        in_rhythm, in_runs = in_rhythm + regular, in_runs + (gap == 1)
    if len(steps) == 0 or 3 * in_rhythm >= len(steps) or 2 * in_runs >= len(steps):
        return values
    return _blanked(values, steps)


@compiled
def without_mistyped(column: np.ndarray) -> np.ndarray:
    """Blank a covariate's few values that lie far beyond the range of the others."""
    count, total, low, high = 0, 0.0, math.inf, -math.inf
    for value in column:
        if not math.isnan(value):
            count, total, low, high = count + 1, total + value, min(low, value), max(high, value)
    far, most = 0, 1 + count // 60
    for value in column:
        far += abs(value - total / max(count, 1)) > 0.3 * (high - low)
    if count < 12 or far > 2 * most or high == low:
        return column
    seen = np.sort(column[~np.isnan(column)])
    reach = COVARIATE_TYPO_SPANS * (seen[-1 - most] - seen[most])
    if seen[count // 8] == seen[-1 - count // 8] and seen[most] == seen[-1 - most]:
        return column  # a rare event, and no typo
    for k in range(1, most + 1):
        high = seen[-1 - k] if seen[-k] - seen[-1 - k] > reach else high
        low = seen[k] if seen[k] - seen[k - 1] > reach else low
    return _blanked(column, np.flatnonzero((column > high) | (column < low)))


@compiled
def without_shocks(history: np.ndarray, year: float, week: int) -> np.ndarray:
    """Blank a stretch that left the course of the years before and then came back to it.

    Else a lockdown would return as a season. `week` is the steps that are judged together.
    """
    length, lag = len(history), week * int(year / week + 0.5)
    if length < 2 * lag or (history > 0).sum() < 0.6 * length:
        return history
    smooth = cycle_trend(history, float(week)) if week > 1 else history
    logs, offset = np.empty(length), 0.02 * typical_size(history)
    for t in range(length):
        logs[t] = math.nan if math.isnan(smooth[t]) else math.log(max(smooth[t], 0.0) + offset)
    changes = logs[lag:] - logs[:-lag]
    changes = changes[np.isfinite(changes)]
    if len(changes) < lag // 2 + 3 or max(changes.max(), -changes.min()) < LEAST_SHOCK:
        return history
    growth = np.median(changes)
    # The lower quartile, since a shock shows in two years' changes.
    noise = 3.1 * np.sort(np.abs(changes - growth))[len(changes) // 4]
    if noise > LEAST_SHOCK:
        return history
    entry, normal = max(5 * noise, LEAST_SHOCK), max(2 * noise, 0.08)
    settled, shocked, t = max(2 * week, lag // 12), np.zeros(length, np.bool_), 0
    while t < length:
        side = _departure(logs, shocked, t, lag, growth)
        if not abs(side) > entry * (1 if side < 0 else 1.5):
            t += 1
            continue
        start, end, calm, deep = t, t, 0, 0
        while t < length and calm < settled:
            away = _departure(logs, shocked, t, lag, growth) * math.copysign(1.0, side)
            shocked[t], deep = True, deep + (away > entry)
            end, calm = (t, 0) if away > normal else (end, calm + 1)
            t += 1
        shocked[end + 1 : t] = False
        lasting = calm < settled or end - start > min(LONGEST_SHOCK * lag, 0.4 * length)
        # A step or two that is only noticeably off may be a holiday that moves.
        if lasting or deep < 2 * week + (week > 1):
            shocked[start:t] = False
        else:
            shocked[max(start - week // 2, 0) : start] = True
    shocked[0] = False
    return _blanked(history, np.flatnonzero(shocked)) if shocked.mean() < 0.45 else history


@compiled
def _departure(logs: np.ndarray, shocked: np.ndarray, t: int, lag: int, growth: float) -> float:
    """How far a step lies outside what the nearest ordinary years suggest; 0 with under two."""
    low, high, found = math.inf, -math.inf, 0
    for years in (-1, -2, -3, -4, 1, 2):
        other = t + years * lag
        if found < 3 - (years > 0) and 0 <= other < len(logs) and not shocked[other]:
            expected = logs[other] - years * growth
            if not math.isnan(expected):
                low, high, found = min(low, expected), max(high, expected), found + 1
    if found < 2 and not (found == 1 and t >= lag and logs[t] < low):
        return 0.0
    return 0.0 if math.isnan(logs[t]) else float(logs[t] - min(max(logs[t], low), high))


@compiled
def _blanked(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    blanked = values.copy()
    for t in steps:
        blanked[t] = math.nan
    return blanked
