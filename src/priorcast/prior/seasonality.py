"""Components that repeat."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.prior.chance import (
    between,
    happens,
    mean_and_spread,
    normal,
    size_between,
    stationary_process,
)
from priorcast.runtime.compiled import compiled

MOST_KNOTS = 192


@compiled
def draw_shape(rng: Generator, period: float) -> np.ndarray:
    """One cycle with unit spread: harmonics, sometimes peaked, flattened, stepped or spiked."""
    knots = int(period) if period % 1 == 0 and period <= MOST_KNOTS else MOST_KNOTS
    shape = np.zeros(knots)
    decay = between(rng, 0.0, 1.8) if period < 16 else between(rng, 0.6, 2.5)
    harmonics = 1 if happens(rng, 0.06) else max(1, min(int(period / 2), 10))
    for harmonic in range(1, harmonics + 1):
        size, shift = normal(rng) / harmonic**decay, rng.random()
        size += math.copysign(0.4, size) if harmonic == 1 else 0.0
        for k in range(knots):
            shape[k] += size * math.cos(2 * math.pi * (harmonic * k / knots + shift))
    mean, spread = mean_and_spread(shape)
    kind, strength, start = rng.random(), between(rng, 0.3, 1.0), int(rng.random() * knots)
    for k in range(knots):
        value = (shape[k] - mean) / spread
        if kind < 0.15:  # a rush hour or a high season
            value = math.exp(strength * value)
        elif kind < 0.27:  # opening hours
            value = math.tanh(4 * strength * value)
        elif kind < 0.35:  # daylight
            value = max(value, strength - 0.8)
        elif kind < 0.37:  # filling and emptying
            value = (k + start) % knots
        shape[k] = value
    if happens(rng, 0.25):  # Christmas, or a nightly job
        height = mean_and_spread(shape)[1] * between(rng, 1.5, 5.0)
        height *= 1.0 if happens(rng, 0.65) else -1.0
        for k in range(max(1, int(knots / period * between(rng, 1.0, 2.4) + 0.1))):
            shape[(start + k) % knots] += height
    mean, spread = mean_and_spread(shape)
    for k in range(knots):
        shape[k] = (shape[k] - mean) / spread
    return shape


@compiled
def _read_shape(shape: np.ndarray, cycles: float) -> float:
    place = (cycles - math.floor(cycles)) * len(shape)
    below = min(int(place), len(shape) - 1)
    above = below + 1 if below + 1 < len(shape) else 0
    return float(shape[below] + (place - below) * (shape[above] - shape[below]))


@compiled
def draw_season(rng: Generator, length: int, period: float, start: int) -> np.ndarray:
    """A fixed shape, repeated."""
    shape = draw_shape(rng, period)
    season = np.empty(length)
    for t in range(length):
        season[t] = _read_shape(shape, (t + start) / period)
    return season


@compiled
def draw_days_off(
    rng: Generator, length: int, day: float, days_a_week: int, start: int, holidays: bool
) -> np.ndarray:
    """1 on weekends and holidays, 0 on working days; the first day of a weekend lies between."""
    off = np.zeros(length)
    first = min(1.0, between(rng, 0.0, 1.6))
    current, holiday = -1, False
    for t in range(length):
        index = int((t + start) / day)
        if index != current:
            current, holiday = index, holidays and happens(rng, 0.02)
        weekday = index % days_a_week
        off[t] = 1.0 if holiday or weekday == 0 else first if weekday == days_a_week - 1 else 0.0
    return off


@compiled
def add_weekends(rng: Generator, season: np.ndarray, off: np.ndarray, other: np.ndarray) -> None:
    """Offices and roads: days off have a flatter daily shape, another one, and another level."""
    flatten = between(rng, 0.0, 1.0) ** 1.5
    reshape = between(rng, 0.0, 1.0) * flatten
    shift = -1.3 * (flatten - reshape) + 0.3 * normal(rng)
    sign = 1.0 if happens(rng, 0.85) else -0.5
    for t in range(len(season)):
        season[t] += off[t] * (reshape * other[t] + sign * (shift - flatten * season[t]))


@compiled
def add_evolving(
    rng: Generator, latent: np.ndarray, season: np.ndarray, period: float, size: float
) -> None:
    """Add `season`, letting its amplitude and its shape change from cycle to cycle."""
    length = len(latent)
    breathing = size_between(rng, 0.02, 0.4) if happens(rng, 0.65) else 0.0
    amplitude = stationary_process(rng, length, period * size_between(rng, 0.2, 12.0), True)
    # Nights and low seasons often stay put while the peaks move.
    pivot = between(rng, 0.0, 1.5)
    keep = math.exp(-1 / size_between(rng, 0.8, 40.0))
    morphing = size_between(rng, 0.06, 0.8) if happens(rng, 0.65) else 0.0
    changes = stationary_process(
        rng, length, max(0.05, period * size_between(rng, 0.005, 0.08)), True
    )
    lag = int(period + 0.5)
    for t in range(length):
        if t >= lag:
            changes[t] = keep * changes[t - lag] + math.sqrt(1 - keep**2) * changes[t]
        shaped = season[t] + pivot + morphing * changes[t]
        latent[t] += size * (shaped * math.exp(breathing * amplitude[t]) - pivot)


@compiled
def add_holidays(rng: Generator, latent: np.ndarray, year: float, week: int, size: float) -> None:
    """Daily data: dips or peaks on fixed dates, and on fixed weekdays near a date."""
    usual_sign = -1.0 if happens(rng, 0.7) else 1.0
    for _ in range(int(between(rng, 2.0, 12.0))):
        date, days = rng.random() * year, int(size_between(rng, 1.0, 4.0))
        effect = usual_sign * size * (1 + 0.6 * normal(rng))
        floating = happens(rng, 0.4)
        while date < len(latent):
            first = int(date) - int(date) % week if floating else int(date)
            for t in range(first, min(first + days, len(latent))):
                latent[t] += effect * (1 + 0.2 * normal(rng))
            date += year
