"""Cycles too long for a backend to see: the year in data finer than a day, and leap years."""

import math

import numpy as np

from priorcast.features.smoothing import clip, cycle_trend, phase_average, phases, typical_size
from priorcast.runtime.compiled import compiled

DAYS_A_YEAR = 365.25
HARMONICS = 4
LEAP_DAY = math.log(29 / 28)


@compiled
def yearly_cycle(logs: np.ndarray, days: np.ndarray) -> np.ndarray:
    """A smooth yearly curve along `days`, whose first ones have `logs`; empty if there is none.

    It counts only as far as each year is foretold by the others.
    """
    length = len(logs)
    if days[length - 1] - days[0] < 1.4 * DAYS_A_YEAR:
        return np.zeros(0)
    deviations = logs - cycle_trend(logs, DAYS_A_YEAR)
    limit = 4 * typical_size(deviations)
    clock = days[:length].astype(np.float64)
    others = phase_average(deviations, phases(clock, DAYS_A_YEAR), DAYS_A_YEAR, 0.85, 1.0)
    ours, theirs = cycle_trend(deviations, 28.0), cycle_trend(others, 28.0)
    compared = others != 0
    ours, theirs = ours[compared], theirs[compared]
    agreement = (ours * theirs).sum() / math.sqrt(
        (ours * ours).sum() * (theirs * theirs).sum() + 1e-300
    )
    # Slow wandering agrees with itself by chance, the more so the fewer years there are.
    trust = clip((agreement - max(0.7 / (len(ours) / 365) ** 0.5, 0.6)) / 0.2, 0.0, 1.0) * agreement
    if not trust > 0:
        return np.zeros(0)
    usual, curve = np.zeros(366), np.zeros(len(days))
    counts = np.zeros(366)
    for t in range(length):
        if not math.isnan(deviations[t]):
            usual[int(days[t] % DAYS_A_YEAR)] += clip(deviations[t], -limit, limit)
            counts[int(days[t] % DAYS_A_YEAR)] += 1
    for harmonic in range(1, HARMONICS + 1):
        turn, wave = 2 * math.pi * harmonic / DAYS_A_YEAR, 0j
        for day in np.flatnonzero(counts):
            wave += usual[day] / counts[day] * np.exp(-1j * turn * (day + 0.4))
        wave *= 2 * trust / np.count_nonzero(counts)
        for t in range(len(days)):
            curve[t] += (wave * np.exp(1j * turn * days[t])).real
    return curve


@compiled
def leap_februaries(amounts: np.ndarray, first_month: int, steps: int) -> np.ndarray:
    """Factors on `steps` months, for a total that has a day more to grow in; empty for any other.

    The evidence is that short months sell less, and that leap Februaries have sold more.
    """
    length = len(amounts)
    days = np.log(np.array([31.0, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]))
    bends, by_month, counts = np.full(length, math.nan), np.zeros(12), np.zeros(12)
    for t in range(1, length - 1):
        if amounts[t - 1] > 0 and amounts[t] > 0 and amounts[t + 1] > 0:
            bends[t] = math.log(amounts[t] ** 2 / (amounts[t - 1] * amounts[t + 1])) / 2
            if not _is_leap_february(first_month + t):
                by_month[(first_month + t) % 12] += bends[t]
                counts[(first_month + t) % 12] += 1
    if counts.min() == 0:
        return np.zeros(0)
    plain = by_days = 1e-9
    for month in range(12):
        by_month[month] /= counts[month]
        expected = days[month] - (days[month - 1] + days[(month + 1) % 12]) / 2
        plain, by_days = plain + by_month[month] ** 2, by_days + (by_month[month] - expected) ** 2
    for t in range(length):
        bends[t] -= by_month[(first_month + t) % 12]
    log_odds, noise = 3 * math.log(plain / by_days) - 1.5, 1.4 * typical_size(bends) + 1e-3
    for t in range(length):
        if _is_leap_february(first_month + t) and not math.isnan(bends[t]):
            log_odds += clip((bends[t] - LEAP_DAY / 2) * LEAP_DAY / noise**2, -8.0, 8.0)
    if log_odds < 0:
        return np.zeros(0)
    factors = np.ones(steps)
    for t in range(steps):
        if _is_leap_february(first_month + t):
            factors[t] = math.exp(LEAP_DAY / (1 + math.exp(-log_odds)))
    return factors


@compiled
def _is_leap_february(month: int) -> bool:
    year = 1970 + month // 12
    return month % 12 == 1 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
