"""The channels that only the deep tower reads: where a step is in its cycles, and the effects."""

import math

import numpy as np

from priorcast.features.seasons import SLOTS, Seasons, strength
from priorcast.features.smoothing import cycle_trend, phase_average, phases
from priorcast.runtime.compiled import compiled
from priorcast.series.channels import squash
from priorcast.series.effects import Effects
from priorcast.series.layout import EFFECT_CANDIDATES
from priorcast.series.levels import RATES, Levels, typical_error


@compiled
def write_phases(
    recent: np.ndarray,
    ahead: np.ndarray,
    leads: np.ndarray,
    length: int,
    clock: np.ndarray,
    periods: np.ndarray,
) -> None:
    """Fill the last four channels with the phases of two cycles, counted from the origin."""
    for slot in range(2):
        if periods[slot] > 0:
            for i in range(-min(length, len(recent)), len(leads)):
                row, t = (
                    (recent[-1 - i], length + i) if i < 0 else (ahead[i], length - 1 + leads[i])
                )
                angle = 2 * math.pi * (clock[t] - clock[length - 1]) / periods[slot]
                row[2 * slot - 4], row[2 * slot - 3] = math.sin(angle), math.cos(angle)


@compiled
def write_effects(
    recent: np.ndarray,
    ahead: np.ndarray,
    unit: np.ndarray,
    leads: np.ndarray,
    effects: Effects,
    clock: np.ndarray,
    seasons: Seasons,
    levels: Levels,
) -> None:
    """Fill the first channels with the part of each effect that the history would not foretell."""
    length = len(levels.level)
    middle = typical_error(levels.log_errors, 8.0)
    for k in range(len(effects.curves)):
        unusual = _without_seasons(effects.curves[k], length, clock, seasons)
        now, usual = _levels_at_origin(unusual[:length], levels)
        for age in range(min(length, len(recent)) if k < 2 else 0):
            recent[age, k] = squash((unusual[length - 1 - age] - now) / middle) / 1.5
        for i in range(len(leads)):
            t = length - 1 + leads[i]
            ahead[i, k] = squash((unusual[t] - now) / unit[i])
            if k == 0:
                ahead[i, EFFECT_CANDIDATES - 1] = squash((unusual[t] - usual) / unit[i])
                ahead[i, EFFECT_CANDIDATES] = math.log1p(min(abs(unusual[t] - now) / unit[i], 1e3))
                ahead[i, EFFECT_CANDIDATES + 1] = squash(effects.curves[0, t])
                for kind in range(2):
                    fill_variance = min(effects.spreads[kind, t] / unit[i], 1e3)
                    ahead[i, EFFECT_CANDIDATES + 2 + kind] = math.log1p(2 * fill_variance)


@compiled
def _without_seasons(
    curve: np.ndarray, length: int, clock: np.ndarray, seasons: Seasons
) -> np.ndarray:
    rest = curve.copy()
    for slot in range(SLOTS):
        period = seasons.periods[slot]
        if period > 0:
            deviations = cycle_trend(rest[:length], period)
            for t in range(length):
                deviations[t] = rest[t] - deviations[t]
            profile = phase_average(deviations, phases(clock, period), period, 0.85, 1.0)
            share = strength(seasons, slot)
            for t in range(len(rest)):
                rest[t] -= share * profile[t]
    return rest


@compiled
def _levels_at_origin(values: np.ndarray, levels: Levels) -> tuple[float, float]:
    """Where the base's own blend of averages would stand, and where a slow one would."""
    blend = average = 0.0
    for k in range(len(RATES) - 1):
        start = max(0, len(values) - int(4 / RATES[k]))
        for t in range(start, len(values)):
            average += max(RATES[k], 1 / (1 + t - start)) * (values[t] - average)
        blend += levels.weights[k] * average
    return blend + levels.weights[-1] * average, average
