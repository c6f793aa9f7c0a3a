"""Components that move the level. Each adds itself to `latent`."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.prior.chance import (
    between,
    happens,
    normal,
    shocks,
    size_between,
    stationary_process,
)
from priorcast.prior.settings import PriorSettings, Tempo
from priorcast.runtime.compiled import compiled


@compiled
def add_wander(
    rng: Generator, latent: np.ndarray, size: float, volatility: np.ndarray, tempo: Tempo
) -> None:
    """Prices and demand: changes that last, or fade slowly, and sometimes have momentum."""
    keep = 1.0
    if not happens(rng, tempo.persistence):
        keep = math.exp(-1 / size_between(rng, max(2.0, tempo.memory / 100), tempo.memory))
    momentum = between(rng, 0.0, 0.7) if happens(rng, 0.3) else 0.0
    innovations = shocks(rng, len(latent))
    level = change = 0.0
    for t in range(len(latent)):
        change = momentum * change + size * volatility[t] * innovations[t]
        level = keep * level + change
        latent[t] += level


@compiled
def add_growth(
    rng: Generator,
    latent: np.ndarray,
    history: int,
    size: float,
    tempo: Tempo,
    settings: PriorSettings,
) -> None:
    """Economies and products: mostly upward drift that matures, varies and breaks."""
    length = len(latent)
    typical = size * tempo.drift
    drift = 0.0
    if happens(rng, settings.drift):
        drift = typical * math.exp(0.85 * normal(rng)) * (1.0 if happens(rng, 0.84) else -0.7)
    maturing = 1.0
    if happens(rng, 0.35 if drift > 0 else 0.7):
        maturing = math.exp(-1 / (max(history, 12) * size_between(rng, 0.4, 4.0)))
    variation = 0.0
    if happens(rng, settings.changing_slope):
        variation = (0.5 * typical + 0.5 * abs(drift)) * size_between(rng, 0.2, 1.5)
    # Most booms and slumps pass, and the long-run drift returns.
    steady = happens(rng, settings.steady_growth)
    spell = tempo.memory * size_between(rng, 0.08, 0.3 if steady else 2.0)
    slope, usual = stationary_process(rng, length, spell, False), drift
    hazard = 0.0
    if happens(rng, settings.slope_breaks):
        hazard = size_between(rng, 0.4, 3.0) / max(history, 16)
    level = 0.0
    for t in range(length):
        if hazard > 0 and happens(rng, hazard):
            drift = 0.4 * drift + (typical + 0.5 * abs(drift)) * (0.25 + 0.8 * normal(rng))
        drift, usual = drift * maturing, usual * maturing
        if steady:
            drift += (usual - drift) / (1 + spell)
        level += drift + variation * slope[t]
        latent[t] += level


@compiled
def add_turning_point(rng: Generator, latent: np.ndarray, history: int, tempo: Tempo) -> None:
    """People forecast series that have behaved so far, so futures turn more than histories do."""
    turn = history + int(between(rng, -1.0, tempo.horizon / 3))
    slope = 1.3 * tempo.drift * normal(rng)
    level = 0.0
    for t in range(turn, len(latent)):
        level += slope
        slope *= 1 - 1 / tempo.memory
        latent[t] += level


@compiled
def add_level_shifts(rng: Generator, latent: np.ndarray, history: int) -> None:
    """A new customer, a recession, a recalibrated meter: jumps that stay or heal."""
    hazard = min(size_between(rng, 0.4, 5.0) / max(history, 24), 0.1)
    size = size_between(rng, 1.0, 10.0 if happens(rng, 0.7) else 40.0)
    keep = 1.0 if happens(rng, 0.55) else math.exp(-1 / size_between(rng, 3.0, 100.0))
    speed = 1.0 if happens(rng, 0.6) else between(rng, 0.2, 0.7)
    target = level = 0.0
    for t in range(len(latent)):
        target = keep * target + (size * normal(rng) if happens(rng, hazard) else 0.0)
        level += speed * (target - level)
        latent[t] += level


@compiled
def add_swell(rng: Generator, latent: np.ndarray, tempo: Tempo) -> None:
    """Weather and moods: smooth excursions that return."""
    time_scale = size_between(rng, 1.0, max(tempo.memory / 4, 3.0))
    size = size_between(rng, 0.3, 2.0 + math.sqrt(time_scale))
    swell = stationary_process(rng, len(latent), time_scale, True)
    for t in range(len(latent)):
        latent[t] += size * swell[t]


@compiled
def add_long_memory(
    rng: Generator, latent: np.ndarray, volatility: np.ndarray, tempo: Tempo
) -> None:
    """Loads and prices: many causes at once, from quick to slow, each fading at its own pace."""
    size, steepness = size_between(rng, 0.3, 1.5), between(rng, -0.05, 0.3)
    time_scale = size_between(rng, 1.0, 5.0)
    while time_scale < 3 * tempo.memory:
        layer = stationary_process(rng, len(latent), time_scale, False)
        layer_size = size * time_scale**steepness * math.exp(0.4 * normal(rng))
        for t in range(len(latent)):
            latent[t] += layer_size * math.sqrt(volatility[t]) * layer[t]
        time_scale *= 6


@compiled
def add_business_cycle(rng: Generator, latent: np.ndarray, tempo: Tempo) -> None:
    """Booms and sunspots: an oscillation with no fixed period."""
    period = size_between(rng, max(4.0, tempo.memory / 20), 1.5 * tempo.memory)
    cycles, size = size_between(rng, 0.3, 5.0), size_between(rng, 0.5, 5.0)
    latent += size * oscillation(rng, len(latent), period, cycles)


@compiled
def oscillation(rng: Generator, length: int, period: float, cycles: float) -> np.ndarray:
    """A wave of unit variance that forgets its phase and its size over so many `cycles`."""
    keep = math.exp(-1 / (period * cycles))
    cosine, sine = keep * math.cos(2 * math.pi / period), keep * math.sin(2 * math.pi / period)
    real, imaginary, values = normal(rng), normal(rng), np.empty(length)
    for t in range(length):
        kick = math.sqrt(2 * (1 - keep**2)) * normal(rng)
        real, imaginary = cosine * real - sine * imaginary, sine * real + cosine * imaginary + kick
        values[t] = real
    return values


@compiled
def add_regimes(rng: Generator, latent: np.ndarray) -> None:
    """A machine that is on or off: switches between a usual level and another."""
    size = size_between(rng, 2.0, 30.0) * (1.0 if happens(rng, 0.5) else -1.0)
    stay_away = size_between(rng, 3.0, 100.0)
    stay_home = stay_away * size_between(rng, 1.0, 10.0)
    away = False
    for t in range(len(latent)):
        if happens(rng, 1 / (stay_away if away else stay_home)):
            away = not away
        latent[t] += size * away


@compiled
def add_waves(rng: Generator, latent: np.ndarray, history: int) -> None:
    """Epidemics, launches and news: a smooth climb and a slower fall, at no fixed time."""
    size, rise = size_between(rng, 4.0, 60.0), size_between(rng, 1.0, max(2.0, history / 8))
    gap = rise * size_between(rng, 5.0, 40.0)
    peak = -gap * rng.random()
    while peak < len(latent) + 3 * rise:
        height, fall = size * math.exp(0.6 * normal(rng)), rise * size_between(rng, 1.0, 4.0)
        for t in range(max(0, int(peak - 5 * rise)), min(len(latent), int(peak + 8 * fall))):
            apart = (t - peak) / (rise if t < peak else fall)
            latent[t] += height * math.exp(1 - math.sqrt(1 + apart**2))
        peak += gap * size_between(rng, 0.4, 2.0)
