"""Totals of an economy: output, sales, visitors, prices and populations.

Sizes are in logarithms and years, so one economy can be read monthly, quarterly or yearly. How
much a series has grown then says something of how it will, beside how rough it is.
"""

import math

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import YEAR
from priorcast.prior.chance import (
    about,
    between,
    happens,
    normal,
    shocks,
    size_between,
    stationary_process,
)
from priorcast.prior.growth import changing_course, lasting_growth, life_cycle
from priorcast.prior.seasonality import draw_season
from priorcast.prior.settings import PriorSettings
from priorcast.prior.trend import oscillation
from priorcast.runtime.compiled import compiled

TRADING_DAYS = 0.348  # cycles a month at which the count of each weekday repeats


@compiled
def simulate_economy(
    rng: Generator,
    history: int,
    horizon: int,
    step_seconds: float,
    periods: np.ndarray,
    settings: PriorSettings,
) -> np.ndarray:
    """The logarithm of `history + horizon` values."""
    years, length = step_seconds / YEAR, history + horizon
    # What is reported monthly is mostly smaller and rougher than what is reported yearly.
    scope = min(max(years, 1 / 12), 1.0)
    turbulence = min(about(rng, 0.05 * scope**-0.1, 1.0), 0.4)  # lasting change in a year
    steadiness = size_between(rng, 0.05, 0.5) if happens(rng, 0.22) else 1.0  # as of populations
    quoted = years < 0.05 and happens(rng, 0.85 if years < 0.01 else 0.35)  # a market price
    parts = 3 if years > 0.2 and happens(rng, 0.75) else 1  # a flow sums over its step
    fine = years / parts
    volatility = _volatility(rng, length * parts, fine)
    past, future, course = history * parts, horizon * parts, rng.random()
    if course < settings.rates:
        growth = changing_course(rng, past + future, fine, turbulence)
    elif course < settings.rates + settings.life_cycles:
        growth = life_cycle(rng, past, future, fine, turbulence)
    else:
        growth = lasting_growth(rng, past, future, fine, years, turbulence, scope**0.25)
    swings = _swings(rng, volatility, fine, turbulence, steadiness)
    growth, swings = _means(growth, parts), _means(swings, parts)

    noise = min(steadiness**2 * about(rng, 0.7 * turbulence, 0.95), 0.45)
    noise /= max(12 * years, 0.25) ** 0.35
    if quoted:  # traders leave little that can be foreseen
        inertia = between(rng, 0.15, 0.85) if happens(rng, settings.sticky_prices) else 0.0
        _add_trading(rng, swings, 3 * turbulence * math.sqrt(years), inertia)
    else:
        _add_irregular(rng, swings, noise, _means(volatility, parts), settings.outliers)
        if len(periods) > 0 and happens(
            rng, settings.seasonality * (1 if steadiness == 1 else 0.3)
        ):
            _add_season(rng, swings, periods[-1], noise)

    if history > 30 and happens(rng, settings.long_waves):  # pigs, lynxes, building and sunspots
        period = size_between(rng, max(5.0, history / 25), history / 2.5)
        size = min((noise + turbulence * math.sqrt(years)) * size_between(rng, 1.0, 8.0), 0.8)
        swings += size * oscillation(rng, length, period, size_between(rng, 1.0, 12.0))
    if happens(rng, 0.4 * settings.level_shifts):  # a merger, or a new way of counting
        jump = min((noise + turbulence * math.sqrt(years)) * size_between(rng, 2.0, 25.0), 1.0)
        swings[int(length * rng.random()) :] += jump * normal(rng)

    if happens(rng, settings.lockdowns):
        _add_lockdown(rng, swings, history, years)
    if happens(rng, settings.compounding):  # subscribers, inflation, or falling costs
        rate = min(size_between(rng, 0.02, 0.8) * years, 5 / history)
        rate *= 1.0 if happens(rng, 0.55) else -0.5
        calm = size_between(rng, 0.1, 1.0)
        for t in range(length):
            swings[t] = min(rate * (t - history) + calm * swings[t], 15.0)
        return swings

    # Growth runs from compound to straight, and swings from proportional towards fixed.
    straightness, fixedness = 1.1 * rng.random() + 0.01, 0.45 * rng.random() ** 2
    middle = growth[history // 2]
    for t in range(length):
        level = growth[t] - middle
        level = math.log1p(straightness * level) / straightness if level > 0 else level
        level += swings[t] * math.exp(-fixedness * min(max(level, -1.0), 2.0))
        swings[t] = min(max(level, -15.0), 15.0)
    return swings


@compiled
def _add_lockdown(rng: Generator, logs: np.ndarray, history: int, years: float) -> None:
    """A lockdown, a strike or a rebuilding: sales fall away for a while, and then come back."""
    steps = max(1.0, min(size_between(rng, 0.05, 1.2) / years, history / 6))
    start, depth = int(history * rng.random()), between(rng, 0.3, 0.97)
    healing = steps * size_between(rng, 0.05, 0.7)
    for t in range(start, len(logs)):
        logs[t] += math.log1p(-depth * math.exp(min(start + steps - 1 - t, 0.0) / healing))


@compiled
def _means(values: np.ndarray, parts: int) -> np.ndarray:
    means = np.zeros(len(values) // parts)
    for t in range(len(values)):
        means[t // parts] += values[t] / parts
    return means


@compiled
def _volatility(rng: Generator, length: int, years: float) -> np.ndarray:
    spells = stationary_process(
        rng, length, min(size_between(rng, 1.0, 15.0) / years, 200.0), False
    )
    size = between(rng, 0.0, 0.6)
    for t in range(length):
        spells[t] = math.exp(size * spells[t])
    return spells


@compiled
def _swings(
    rng: Generator, volatility: np.ndarray, years: float, turbulence: float, steadiness: float
) -> np.ndarray:
    """Departures from the growth path: a wander, momentum, a business cycle and crises."""
    length, size = len(volatility), steadiness * turbulence
    wander = size * between(rng, 0.3, 1.1) * math.sqrt(years)
    keep = math.exp(-years / size_between(rng, 0.4, 6.0)) if happens(rng, 0.65) else 1.0
    momentum = stationary_process(rng, length, size_between(rng, 0.1, 0.7) / years, False)
    push = years * turbulence * between(rng, 0.5, 2.0) if happens(rng, 0.6) else 0.0
    period = max(size_between(rng, 2.5, 10.0) / years, 2.5)
    ringing = math.exp(-1 / (period * size_between(rng, 0.25, 1.5)))
    cycle = about(rng, size, 0.6) if happens(rng, 0.5) else 0.0
    turning = ringing * complex(math.cos(2 * math.pi / period), math.sin(2 * math.pi / period))
    phase, kick = complex(normal(rng), normal(rng)), 1j * math.sqrt(2 * (1 - ringing**2))
    hazard = years * size_between(rng, 0.03, 0.4) if happens(rng, 0.4) else 0.0
    healing, lasting = math.exp(-years / size_between(rng, 0.2, 3.0)), rng.random()
    swings = shocks(rng, length)
    level = wound = 0.0
    for t in range(length):
        level = keep * level + volatility[t] * (wander * swings[t] + push * momentum[t])
        wound *= healing
        if hazard > 0 and happens(rng, hazard):
            crisis = 2 * size * (normal(rng) - 0.3)
            level, wound = level + lasting * crisis, wound + (1 - lasting) * crisis
        if cycle > 0:
            phase = turning * phase + kick * normal(rng)
        swings[t] = level + wound + cycle * phase.real
    return swings


@compiled
def _add_trading(rng: Generator, swings: np.ndarray, size: float, inertia: float) -> None:
    """A random walk whose large moves come together. A shop's price follows it with `inertia`."""
    innovations, clustering = shocks(rng, len(swings)), between(rng, 0.0, 0.12)
    level, storm, followed = 0.0, 1.0, 0.0
    for t in range(len(swings)):
        level += size * storm * innovations[t]
        storm += 0.03 * (1 - storm) + clustering * storm * (min(abs(innovations[t]), 4.0) - 0.8)
        storm = min(storm, 6.0)
        followed = inertia * followed + (1 - inertia) * level
        swings[t] += followed


@compiled
def _add_irregular(
    rng: Generator, swings: np.ndarray, size: float, volatility: np.ndarray, outliers: float
) -> None:
    keep = between(rng, -0.2, 0.7) if happens(rng, 0.6) else 0.0
    hazard = size_between(rng, 0.005, 0.05) if happens(rng, outliers) else 0.0
    innovations, value = shocks(rng, len(swings)), 0.0
    for t in range(len(swings)):
        value = keep * value + size * volatility[t] * innovations[t]
        swings[t] += value + (4 * size * normal(rng) if hazard > 0 and happens(rng, hazard) else 0)


@compiled
def _add_season(rng: Generator, swings: np.ndarray, period: float, noise: float) -> None:
    """A yearly shape that changes slowly, with a moving Easter and uneven working days."""
    length, lag = len(swings), int(period + 0.5)
    size = min(about(rng, 0.36 * math.sqrt(noise + 0.003), 0.85), 0.7)
    season = draw_season(rng, length, period, int(1000 * rng.random()))
    amplitude = stationary_process(rng, length, period * size_between(rng, 2.0, 25.0), False)
    breathing, keep = about(rng, 0.2, 0.6), math.exp(-1 / size_between(rng, 2.0, 40.0))
    morphing = about(rng, 0.35, 0.7) * math.sqrt(size * (noise + 0.2 * size))
    changes = stationary_process(
        rng, length, max(0.05, period * size_between(rng, 0.01, 0.12)), False
    )
    for t in range(length):
        if t >= lag:
            changes[t] = keep * changes[t - lag] + math.sqrt(1 - keep**2) * changes[t]
        swings[t] += size * season[t] * math.exp(breathing * amplitude[t]) + morphing * changes[t]
    if happens(rng, 0.4):
        easter = 2 * noise * normal(rng)
        for t in range(int(lag * rng.random()), length - 1, lag):
            if happens(rng, 0.25):
                swings[t] += easter
                swings[t + 1] -= easter
        trading, shift = 1.5 * min(noise, 0.02) * rng.random() * (lag == 12), rng.random()
        for t in range(length if trading > 0 else 0):
            swings[t] += trading * math.cos(2 * math.pi * (TRADING_DAYS * t + shift))
