"""From the latent series to what gets recorded: links, rounding, limits and gaps.

Scales come from `latent[:history]` alone, so the history holds no hint of the horizon's values.
"""

import math

import numpy as np
from numpy.random import Generator

from priorcast.prior.chance import between, happens, mean_and_spread, normal, size_between
from priorcast.prior.demand import record_demand
from priorcast.prior.settings import Tempo
from priorcast.runtime.compiled import compiled


@compiled
def link_additive(rng: Generator, latent: np.ndarray, history: int) -> None:
    """Indices and totals: positive, with swings that do not grow with the level."""
    lowest = latent[0]
    for t in range(history):
        lowest = min(lowest, latent[t])
    spread = mean_and_spread(latent[:history])[1]
    margin = spread * size_between(rng, 0.3, 25.0)
    for t in range(len(latent)):
        above = latent[t] - lowest
        # A decline slows as it nears zero.
        latent[t] = margin + above if above > 0 else margin * math.exp(above / margin)


@compiled
def link_multiplicative(rng: Generator, latent: np.ndarray, history: int, tempo: Tempo) -> None:
    """Sales and traffic: swings in proportion to the level, or to a power of it."""
    mean, spread = mean_and_spread(latent[:history])
    change = tempo.largest_change * size_between(rng, 0.06, 1.0)
    change = min(change, between(rng, 0.3, 1.3) / spread)
    power = 0.02 if happens(rng, 0.5) else between(rng, 0.02, 0.7)
    for t in range(len(latent)):
        log = change * (latent[t] - mean)
        latent[t] = math.exp(min(math.log1p(power * log) / power if log > 0 else log, 12.0))


@compiled
def saturate(rng: Generator, values: np.ndarray, history: int, tempo: Tempo) -> None:
    """Markets fill up: past some level, growth that compounded goes on in a straight line."""
    rate = min(1.0, 15 / tempo.memory) ** 1.5  # follows the trend, but not a yearly season
    trend = np.empty(len(values))
    level = highest = math.log(values[0] + 1e-300)
    for t in range(len(values)):
        level += rate * (math.log(values[t] + 1e-300) - level)
        trend[t] = level
        if t < history:
            highest = max(highest, level)
    knee, firmness = highest + between(rng, -0.8, 0.4), between(rng, 1.0, 3.0)
    for t in range(len(values)):
        excess = max(trend[t] - knee, 0.0)
        values[t] *= math.exp(math.log1p(firmness * excess) / firmness - excess)


@compiled
def link_counts(rng: Generator, latent: np.ndarray, history: int) -> None:
    """Visits and spare parts: counts whose rate follows the latent series."""
    mean, spread = mean_and_spread(latent[:history])
    swing = size_between(rng, 0.1, 1.3) / spread
    rate = size_between(rng, 0.08, 4.0) if happens(rng, 0.55) else size_between(rng, 4.0, 300.0)
    if rate < 3 and happens(rng, 0.65):  # slow movers fade at least as often as they grow
        swing = -swing
    highest = 0.0
    for t in range(len(latent)):
        log = min(swing * (latent[t] - mean), 4.0)
        if t < history:
            highest = max(highest, log)
        elif log > highest:  # demand does not go on compounding
            log = highest + math.log1p(3 * (log - highest)) / 3
        latent[t] = rate * math.exp(log)
    record_demand(rng, latent, rate)


@compiled
def link_shifted(rng: Generator, latent: np.ndarray, history: int, censored: bool) -> None:
    """Temperatures and balances cross zero; rain and solar power are `censored` at it."""
    mean, spread = mean_and_spread(latent[:history])
    zero = mean - spread * between(rng, -0.7, 2.0)
    for t in range(len(latent)):
        latent[t] = max(latent[t] - zero, 0.0) if censored else latent[t] - zero


@compiled
def round_off(rng: Generator, values: np.ndarray, history: int) -> None:
    """A coarse instrument or a price list. Leaves whole numbers."""
    grain = mean_and_spread(values[:history])[1] * size_between(rng, 0.03, 1.5)
    for t in range(len(values)):
        values[t] = np.floor(values[t] / grain + 0.5)


@compiled
def cap(rng: Generator, values: np.ndarray, history: int) -> None:
    """A full hotel or a saturated link."""
    mean, spread = mean_and_spread(values[:history])
    ceiling = mean + spread * between(rng, 0.0, 1.5)
    for t in range(len(values)):
        values[t] = min(values[t], ceiling)


@compiled
def make_dormant(rng: Generator, values: np.ndarray, history: int) -> None:
    """Zeros before a launch, after a withdrawal, or while out of stock."""
    kind, edge = rng.random(), int(history * rng.random())
    outage = size_between(rng, 2.0, max(3.0, history / 10))
    idle = False
    for t in range(len(values)):
        if kind < 0.5:
            idle = t < edge
        elif kind < 0.65:
            idle = t > history / 2 + edge
        elif happens(rng, 1 / outage if idle else 3 / history):
            idle = not idle
        if idle:
            values[t] = 0.0


@compiled
def punch_gaps(rng: Generator, values: np.ndarray, period: float) -> None:
    """Lost readings, long outages, or the hours and days that a business is closed."""
    kind = rng.random()
    share = size_between(rng, 0.01, 0.8)
    outage = size_between(rng, 2.0, max(3.0, len(values) / 6))
    closed, opens = int(period * between(rng, 0.15, 0.65)), rng.random() * period
    missing = False
    for t in range(len(values)):
        if kind < 0.25 and closed > 0:
            missing = (t + int(opens)) % int(period) < closed
        elif kind < 0.65:
            missing = happens(rng, share)
        elif happens(rng, 1 / outage if missing else (0.1 + share) / outage):
            missing = not missing
        if missing:
            values[t] = math.nan


@compiled
def bend_tails(rng: Generator, latent: np.ndarray, history: int) -> None:
    """Prices on a supply curve: calm in the middle, and steep when supply is short or in glut."""
    mean, spread = mean_and_spread(latent[:history])
    short, glut = between(rng, 0.3, 2.5), between(rng, 0.8, 3.5)
    rise = size_between(rng, 0.3, 8.0) if happens(rng, 0.85) else 0.0
    fall = size_between(rng, 0.3, 4.0) if happens(rng, 0.5) else 0.0
    for t in range(len(latent)):
        score = (latent[t] - mean) / spread
        above, below = max(score - short, 0.0), max(-score - glut, 0.0)
        score += rise * above * min(above, 1.5) - fall * below * min(below, 1.5)
        latent[t] = mean + spread * score


@compiled
def link_share(rng: Generator, latent: np.ndarray, history: int) -> None:
    """Humidity, occupancy and wind power lie between nothing and all."""
    mean, spread = mean_and_spread(latent[:history])
    contrast, middle = between(rng, 0.5, 2.0), 1.2 * normal(rng)
    for t in range(len(latent)):
        odds = math.exp(min(middle - contrast * (latent[t] - mean) / spread, 30.0))
        latent[t] = 100 / (1 + odds)


@compiled
def hold_readings(rng: Generator, values: np.ndarray, history: int) -> None:
    """A stuck sensor repeats its last reading, and a price list stands until it is revised."""
    held = size_between(rng, 2.0, max(3.0, min(history / 8, 100.0)))
    free = 1.0 if happens(rng, 0.35) else history * size_between(rng, 0.05, 1.0)
    stuck = False
    for t in range(1, len(values)):
        if happens(rng, 1 / (held if stuck else free)):
            stuck = not stuck
        if stuck:
            values[t] = values[t - 1]


@compiled
def accumulate(rng: Generator, values: np.ndarray) -> None:
    """Cases, subscribers and meter readings are running totals."""
    total = 0.0 if happens(rng, 0.5) else math.floor(abs(values[0]) * size_between(rng, 1.0, 3e3))
    for t in range(len(values)):
        total += values[t]
        values[t] = total


@compiled
def close_on_days_off(values: np.ndarray, closed: np.ndarray) -> None:
    for t in range(len(values)):
        if closed[t] >= 1:
            values[t] = 0.0
