"""Components that pass: noise, outliers and bursts."""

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
from priorcast.prior.settings import Tempo
from priorcast.runtime.compiled import compiled


@compiled
def draw_volatility(rng: Generator, season: np.ndarray, changing: bool, tempo: Tempo) -> np.ndarray:
    """Calm and stormy spells, and busy hours that are noisier than quiet ones."""
    length = len(season)
    spells = between(rng, 0.15, 0.7) if changing else 0.0
    busy = between(rng, 0.0, 0.6) if happens(rng, 0.3) else 0.0
    volatility = stationary_process(rng, length, tempo.memory * size_between(rng, 0.05, 3.0), False)
    for t in range(length):
        volatility[t] = math.exp(spells * volatility[t] + busy * min(season[t], 2.5))
    return volatility


@compiled
def add_noise(rng: Generator, latent: np.ndarray, size: float, volatility: np.ndarray) -> None:
    """Measurement error and short-lived surprises, often correlated from step to step."""
    keep = between(rng, -0.25, 0.8) if happens(rng, 0.5) else 0.0
    innovations = shocks(rng, len(latent))
    value = 0.0
    for t in range(len(latent)):
        value = keep * value + size * volatility[t] * innovations[t]
        latent[t] += value


@compiled
def add_autoregression(
    rng: Generator, latent: np.ndarray, volatility: np.ndarray, period: float
) -> None:
    """Any linear dynamics: random partial autocorrelations, and an echo one `period` later."""
    order, lag = 1 + int(4 * rng.random()), int(period + 0.5)
    coefficients = np.zeros(order)
    for k in range(order):  # Durbin and Levinson's recursion keeps it stationary
        partial = 1 - size_between(rng, 0.01, 1.2) if k == 0 else between(rng, -0.9, 0.7) / k
        coefficients[:k] = coefficients[:k] - partial * coefficients[:k][::-1]
        coefficients[k] = partial
    echo = between(rng, 0.1, 0.8) if lag > 1 and happens(rng, 0.5) else 0.0
    values, size = shocks(rng, len(latent)) * volatility, size_between(rng, 0.7, 4.0)
    for t in range(len(latent)):
        for k in range(min(order, t)):
            values[t] += coefficients[k] * values[t - 1 - k]
    for t in range(len(latent)):
        values[t] += echo * values[t - lag] if t >= lag else 0.0
        latent[t] += size * values[t]


@compiled
def add_outliers(rng: Generator, latent: np.ndarray) -> None:
    """Strikes, outages and typing errors: single steps far from their neighbours."""
    hazard, size = size_between(rng, 0.002, 0.05), size_between(rng, 2.0, 12.0)
    upward = between(rng, -0.2, 1.4)
    for t in range(len(latent)):
        if happens(rng, hazard):
            sign = 1.0 if happens(rng, upward) else -1.0
            latent[t] += sign * size * math.exp(0.5 * normal(rng))


@compiled
def add_bursts(rng: Generator, latent: np.ndarray, season: np.ndarray) -> None:
    """Floods, promotions and price spikes: a quick rise, then a decay, likelier in season."""
    decay_time = size_between(rng, 0.15, 15.0)
    hazard = size_between(rng, 0.02, 0.35) / math.sqrt(1 + decay_time)
    size, variety = size_between(rng, 2.0, 25.0), between(rng, 0.3, 0.9)
    keep = math.exp(-1 / decay_time)
    rise = between(rng, 0.4, 1.0) if decay_time > 2 else 1.0
    seasonal = between(rng, 0.0, 1.0)
    stored = value = 0.0
    for t in range(len(latent)):
        stored *= keep
        if happens(rng, hazard * math.exp(seasonal * min(season[t], 2.0))):
            stored += size * math.exp(variety * normal(rng))
        value += rise * (stored - value)
        latent[t] += value
