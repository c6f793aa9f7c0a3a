"""The values that a series can take, as far as its history shows them."""

import math

import numpy as np

from priorcast.runtime.compiled import compiled

MOST_REFUNDS = 0.05  # of the values


@compiled
def supports(values: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each series: its lower bound, its upper bound, and whether it counts whole things."""
    count = len(offsets) - 1
    lower, upper, whole = np.zeros(count), np.zeros(count), np.zeros(count, np.bool_)
    for i in range(count):
        seen = _observed(values[offsets[i] : offsets[i + 1]])
        whole[i] = True
        for value in seen:
            whole[i] &= value == np.rint(value)
        lower[i] = 0.0 if _has_floor(seen, whole[i]) else -math.inf
        upper[i] = _ceiling(seen, whole[i]) if lower[i] == 0 and len(seen) >= 10 else math.inf
    return lower, upper, whole


@compiled
def running_totals(values: np.ndarray, offsets: np.ndarray, coarse: bool) -> np.ndarray:
    """Which series have never fallen, where anything but a running total would have.

    `coarse` steps are quarters or longer.
    """
    found = np.zeros(len(offsets) - 1, np.bool_)
    for i in range(len(found)):
        before, steps, rises, whole = math.nan, 0, 0, True
        change = total = squares = roughness = 0.0
        for value in values[offsets[i] : offsets[i + 1]]:
            if value < before or value < 0:
                rises = 0
                break
            if value > 0 and not math.isnan(before):  # from its first rise above zero
                roughness += (value - before - change) ** 2 if steps else 0.0
                change = value - before
                steps, rises, total = steps + 1, rises + (change > 0), total + change
                squares, whole = squares + change**2, whole and value == np.rint(value)
            before = before if math.isnan(value) else value
        if rises >= (3 if whole else 8) and steps >= 12 and roughness > 1e-18 * total**2:
            # The falls to expect of a series with such steps, if they were normal.
            falls = steps * math.erfc(total / math.sqrt(roughness * steps)) / 2
            # Sales add up step by step, where growth has momentum and a noisy line has none.
            memory = 1 - roughness / (2 * (squares - total**2 / steps) + 1e-300)
            from_nothing = before - total < 5 * total / steps and memory > -0.4
            adds_up = steps >= 30 and abs(memory) < 0.3
            found[i] = falls > 2.5 or steps >= 100 or from_nothing or adds_up
            # Economies rise for decades and then fall, but hardly ever stand exactly still.
            found[i] &= not coarse or rises <= 0.85 * steps or steps >= 100
            # A share that has risen all along still stops at its top.
            own = _observed(values[offsets[i] : offsets[i + 1]])
            found[i] &= whole or math.isinf(_ceiling(own, whole))
    return found


@compiled
def _observed(values: np.ndarray) -> np.ndarray:
    seen, count = np.empty(len(values)), 0
    for value in values:
        seen[count] = value
        count += not math.isnan(value)
    return seen[:count]


@compiled
def _has_floor(seen: np.ndarray, whole: bool) -> bool:
    """Whether nothing is negative, but for a few refunds among sales."""
    negative = zeros = 0
    lone, typical = True, 0.0
    for t in range(len(seen)):
        zeros, typical = zeros + (seen[t] == 0), typical + seen[t] / len(seen)
        negative += seen[t] < 0
    for t in range(len(seen)):
        # A temperature comes down to zero by degrees; a refund comes from nowhere.
        if seen[t] < 0:
            around = seen[max(t - 2, 0) : t + 3]
            lone &= (around < 0).sum() == 1 and around.sum() - seen[t] > typical * (
                len(around) - 1
            ) / 2
    if negative > max(MOST_REFUNDS * len(seen), 1.0 if len(seen) >= 12 else 0.0):
        return False
    return 3 * negative <= zeros or (whole and lone and negative <= 1 + 0.01 * len(seen))


@compiled
def _ceiling(seen: np.ndarray, whole: bool) -> float:
    """1 for a yes or no and for a share, 100 for a percentage, and otherwise infinity."""
    length, low, high = len(seen), seen[0], seen[0]
    for value in seen:
        low, high = min(low, value), max(high, value)
    if whole and high <= 1:  # so many ones, and no two, would be strange for Poisson counts
        return 1.0 if seen.sum() ** 2 > 9 * length and low == 0 else math.inf
    top = 1.0 if high <= 1 else 100.0
    if high > top or high == low:
        return math.inf
    near = at_top = since = 0
    for value in seen:
        near += value >= top - (0.15 if top == 1 else 0.06) * (top - low)
        at_top, since = at_top + (value == top), since + (near > 0)
    if at_top >= 2 or (near >= 3 and since >= max(5, 0.2 * length)):  # it has stayed just below
        return top
    tenth = max(length // 10, 2)
    rise = seen[-tenth:].mean() - seen[-2 * tenth : -tenth].mean()
    if seen[-1] > 0.9 * top and high - low > 0.3 * top and abs(rise) < 0.06 * (high - low):
        return top  # it has levelled off on its way there
    third = length // 3
    early, middle, late = seen[:third].mean(), seen[third:-third].mean(), seen[-third:].mean()
    speeding = late - middle > max(1.3 * (middle - early), 0.15)
    return top if top == 1 and high - low >= 0.4 and not speeding else math.inf
