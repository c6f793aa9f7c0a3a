"""The last step of a forecast: putting back what is known exactly, which no network was shown."""

import math

import numpy as np
from scipy.special import ndtri

from priorcast.distributions.marginals import KNOT_SCORES, MIDDLE
from priorcast.features.context import Known, Timeline
from priorcast.features.smoothing import cycle_trend, typical_size
from priorcast.runtime.compiled import compiled

FEWEST_FOR_CONSTANT = 6  # fewer equal points may be chance
SMALL_COUNT, FEWEST_SMALL_COUNTS = 10, 30  # and so may more, if they are small counts
GROWTH_SCORE = 1.0  # steady compound growth is taken to go on with a chance of one in six or more


def restore(
    knots: np.ndarray, loadings: np.ndarray, zero: np.ndarray, timeline: Timeline, counted: bool
) -> None:
    """Finish one series' steps in place. The last of its `loadings` is kept for known effects.

    A `counted` series has had those effects already.
    """
    history, floor = timeline.context.history, timeline.context.floor
    if count := _equal_points(history):
        small = floor == 0 and history[-1] <= SMALL_COUNT and history[-1] % 1 == 0
        if count >= (FEWEST_SMALL_COUNTS if small else FEWEST_FOR_CONSTANT):
            knots[:], zero[:] = history[-1], 0
        elif small and not counted:
            knots[:] = history[-1] + KNOT_SCORES * 0.5 / ndtri(1 - 0.5 / (count + 2))
        elif not counted:
            knots[:] = history[-1] + (knots - knots[:, MIDDLE, None])
    if counted:
        return
    if floor == 0:
        _rein_in(knots, history)
        period = max((p for p in timeline.context.periods if 3 * p <= len(history)), default=1)
        _allow_growth(knots, history, round(period), timeline.delay)
    if timeline.known is not None:
        _put_back(knots, loadings, timeline.known)


@compiled
def _equal_points(history: np.ndarray) -> int:
    """How many values there are if all are equal, and otherwise 0."""
    count = 0
    for value in history:
        if abs(value - history[-1]) > 0:
            return 0
        count += not math.isnan(value)
    return count


@compiled
def _rein_in(knots: np.ndarray, history: np.ndarray) -> None:
    """Undoing a logarithm can throw the last quantiles so far that they carry the mean."""
    highest = 0.0
    for value in history:
        highest = value if value > highest else highest
    for row in knots:
        limit = max(1.25 * highest, row[MIDDLE + 4])
        for k in range(MIDDLE + 5, len(row)):
            if row[k] > limit > 0:
                row[k] = limit * (1 + math.log(row[k] / limit))


@compiled
def _put_back(knots: np.ndarray, loadings: np.ndarray, known: Known) -> None:
    for step in range(len(knots)):
        factor, spread = known.factor[step - len(knots)], known.spread[step - len(knots)]
        if factor == 1 and spread == 0:
            continue
        row, median = knots[step], knots[step, MIDDLE]
        # Noise grows with the level's root in counts, and with the level itself in much else.
        height, gain = max(median - known.pole, 0.0), factor**0.75
        before = gain * (row[MIDDLE + 4] - row[MIDDLE - 4])
        for k in range(len(row)):
            apart = math.hypot(gain * (row[k] - median), height * spread * KNOT_SCORES[k])
            row[k] = median + height * (factor - 1) + math.copysign(apart, k - MIDDLE)
        kept = min(before / (row[MIDDLE + 4] - row[MIDDLE - 4] + 1e-300), 1.0)
        for k in range(loadings.shape[1]):
            loadings[step, k] *= kept
        loadings[step, -1] = 0.9 * math.sqrt(1 - kept**2)


@compiled
def _allow_growth(knots: np.ndarray, history: np.ndarray, period: int, delay: int) -> None:
    """Where growth has compounded at one steady rate, the upper quantiles let it go on."""
    length = len(history)
    if length < 12 or not history[-1] > 1.3 * history[0] > 0:
        return
    width = period * max(1, length // (12 * period))
    raw = np.log(np.maximum(history, 0.1 * history[0]))
    logs = cycle_trend(raw, float(width))
    first, last = width // 2, length - 1 - width // 2
    middle, late = (first + last) // 2, last - (last - first) // 5
    rate = (logs[last] - logs[middle]) / (last - middle)
    growth = rate * (last - first)
    changes = raw[period:] - raw[:-period] - rate * period
    noise, wobble = typical_size(changes) / math.sqrt(width), 0.0  # of the smoothed logarithms
    for t in range(first, last + 1):
        wobble = max(wobble, abs(logs[t] - logs[last] + rate * (last - t)))
    slowing = rate * (last - late) * 0.85 - (logs[last] - logs[late])
    if growth < max(0.35, 10 * noise) or wobble > 0.05 * growth + 3 * noise or slowing > 2 * noise:
        return
    for step in range(len(knots)):
        lead = delay + step + 1
        t = length - period + (lead - 1) % period
        season = history[t] / math.exp(logs[t]) if period > 1 and history[t] > 0 else 1.0
        onward = season * math.exp(logs[last] + min(rate * (length - 1 + lead - last), 2 * growth))
        row, median = knots[step], knots[step, MIDDLE]
        for k in range(MIDDLE + 1, len(row)):
            share = KNOT_SCORES[k] / GROWTH_SCORE
            row[k] = max(row[k], median + (onward - median) * min(share, 0.6 + 0.4 * share))
