"""The long course of an economy's logarithm. A step lasts `years`, and rates are by the year."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.prior.chance import (
    about,
    between,
    happens,
    normal,
    shocks,
    size_between,
    stationary_process,
)
from priorcast.prior.trend import oscillation
from priorcast.runtime.compiled import compiled


@compiled
def lasting_growth(
    rng: Generator,
    history: int,
    horizon: int,
    years: float,
    step_years: float,
    turbulence: float,
    vigour: float,
) -> np.ndarray:
    """A long-run rate, a youth that fades, booms that pass, and perhaps a break or a late turn."""
    age, usual, variety = max(history * years, 4.0), 0.045 * vigour, 0.022 + 0.15 * turbulence
    rate = usual + variety * shocks(rng, 1)[0]
    youth = vigour * about(rng, 0.06 + turbulence, 0.6) if happens(rng, 0.3) else 0.0
    maturing = math.exp(-years / (age * size_between(rng, 0.15, 1.5)))
    booms = stationary_process(rng, history + horizon, about(rng, 1.5, 0.9) / years, False)
    boom = about(rng, 0.014 + 0.25 * turbulence, 0.7)
    hazard = years / age * size_between(rng, 0.5, 2.5) if happens(rng, 0.1) else 0.0
    turn = history + int(between(rng, -1.0, 2 + step_years) * max(step_years, 0.2) / years)
    turned = vigour * (0.2 * turbulence + abs(rate)) * normal(rng) if happens(rng, 0.5) else 0.0
    level = 0.0
    for t in range(history + horizon):
        youth *= maturing
        if hazard > 0 and happens(rng, hazard):
            rate = (rate + usual) / 2 + 0.8 * variety * normal(rng)
        level += years * (rate + youth + boom * booms[t])
        if t >= turn:
            level += years * turned
            turned *= math.exp(-years / 8)
        booms[t] = level
    return booms


@compiled
def changing_course(rng: Generator, length: int, years: float, turbulence: float) -> np.ndarray:
    """Rates, shares and amounts a head: no direction is usual, and each holds for some years."""
    size = about(rng, 0.008 + 0.45 * turbulence, 0.7)
    slopes = stationary_process(rng, length, about(rng, 7.0, 0.8) / years, happens(rng, 0.3))
    if happens(rng, 0.3):  # what has risen for long tends to fall again
        period = size_between(rng, 8.0, 50.0) / years
        slopes = 0.5 * slopes + 1.5 * oscillation(rng, length, period, size_between(rng, 0.5, 2.0))
    steady = size * (normal(rng) - 0.3) if happens(rng, 0.45) else 0.0
    hazard = years / size_between(rng, 6.0, 40.0) if happens(rng, 0.35) else 0.0
    level = 0.0
    for t in range(length):
        if happens(rng, hazard):
            steady = 1.2 * size * normal(rng)
        level += years * (steady + size * slopes[t])
        slopes[t] = level
    return slopes


@compiled
def life_cycle(
    rng: Generator, history: int, horizon: int, years: float, turbulence: float
) -> np.ndarray:
    """Products, habits and diseases: growth slows, stops and turns into a decline."""
    span = max(history, 8 / years)
    peak, turning = history + span * between(rng, -0.8, 0.15), span * size_between(rng, 0.08, 0.6)
    rise = about(rng, 0.025 + 0.7 * turbulence, 0.6)
    fall = rise * about(rng, 0.6, 0.8) if happens(rng, 0.75) else 0.0
    delay = math.log((fall + 0.1 * rise) / rise)  # which puts the rate near zero at the peak
    levels, level = np.empty(history + horizon), 0.0
    for t in range(len(levels)):
        young = 1 / (1 + math.exp(min(2 * (t - peak) / turning - delay, 30.0)))
        level += years * (young * rise - (1 - young) * fall)
        levels[t] = level
    return levels
