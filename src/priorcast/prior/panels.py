"""A panel of related series: factors for the total, for groups and for each series, multiplied."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import Cadence
from priorcast.prior.covariates import log_uniform
from priorcast.prior.settings import PriorSettings, Tempo
from priorcast.prior.simulator import simulate_latent

UNRELATED_CHANCE = 0.15  # groups that are only labels
COUNTS_CHANCE, LUMPY_CHANCE = 0.4, 0.15
LATE_STARTS_CHANCE, RAMP_CHANCE = 0.7, 0.25
SEASONAL_CHANCE = 0.8
STRANGER_CHANCE = 0.04  # a series that was filed under the wrong group
SPIKES_CHANCE, BREAKS_CHANCE = 0.25, 0.25
LARGEST_SWING = 3.0  # of a factor's logarithm


class DrawnPanel(NamedTuple):
    values: np.ndarray  # (series, history + horizon), NaN before a series starts
    labels: np.ndarray  # (2, series) two crossed groupings


def simulate_panel(
    rng: Generator,
    series: int,
    history: int,
    horizon: int,
    cadence: Cadence,
    tempo: Tempo,
    settings: PriorSettings,
) -> DrawnPanel:
    start, periods = int(rng.integers(100_000)), np.array(cadence.periods)
    length, enough = history + horizon, max(history, 12)

    seasons = log_uniform(rng, 0.06, 0.9) * (rng.random() < SEASONAL_CHANCE)
    changes = log_uniform(rng, 0.02, 0.4)

    def factors(count: int, size: float) -> np.ndarray:
        """Logarithms (count, length): a steady season, and all that moves a single series."""
        about = cadence.step_seconds, periods, tempo, settings, start, np.zeros(0)
        logs = np.array([simulate_latent(rng, enough, horizon, *about) for _ in range(count)])
        logs = np.nan_to_num(logs[:, -length:])
        logs -= logs[:, :history].mean(1, keepdims=True)
        logs *= (
            changes * rng.lognormal(0, 0.4, (count, 1)) / (logs[:, :history].std(1)[:, None] + 0.3)
        )
        logs += seasons * log_uniform(rng, 0.4, 1.5) * _seasons(rng, count, length, cadence.periods)
        logs *= size
        return np.asarray(LARGEST_SWING * np.tanh(logs / LARGEST_SWING))

    labels = np.array([rng.integers(rng.integers(1, 6), size=series) for _ in range(2)])
    # In some panels a series is little but its groups, and in others mostly its own.
    own = log_uniform(rng, 0.03, 1.0)
    logs = factors(series, own * log_uniform(rng, 0.4, 1.5))
    if rng.random() > UNRELATED_CHANCE:
        unevenness = own**0.7 * log_uniform(rng, 0.15, 0.8)
        for codes in (0 * labels[0], *labels):
            exposures = rng.normal(1, unevenness, series) * (rng.random(series) > STRANGER_CHANCE)
            size = log_uniform(rng, 0.15, 1.3)
            logs += exposures[:, None] * factors(codes.max() + 1, size)[codes]
    if rng.random() < BREAKS_CHANCE:  # a series is listed in more shops, or loses to a rival
        jumps = rng.normal(0, 0.5 * own**0.5, logs.shape) * (rng.random(logs.shape) < 0.7 / length)
        logs += jumps.cumsum(1)
    ages = _ages(rng, series, history, length)
    if rng.random() < RAMP_CHANCE:  # a launch builds up, or starts with a rush
        rushes = rng.normal(rng.normal(0, 0.5), 0.6, (series, 1)) * (ages[:, :1] < 0)
        logs += rushes * np.exp(-ages.clip(0) / log_uniform(rng, 1, 12))
    sizes = rng.lognormal(0, rng.uniform(0.3, 2), (series, 1))
    values = _observed(rng, sizes, np.exp(logs.clip(-8, 5)), np.hypot(seasons, changes) * own**0.7)
    return DrawnPanel(np.where(ages < 0, np.nan, values), labels)


def _seasons(rng: Generator, count: int, length: int, periods: tuple[float, ...]) -> np.ndarray:
    """Smooth or jagged profiles of unit spread, some with a peak like Christmas."""
    logs = np.zeros((count, length))
    for period in periods:
        places = np.arange(round(period))
        waves = np.arange(1, len(places) // 2 + 1)
        angles = 2 * np.pi * (waves[:, None] * places / len(places))
        sizes = rng.normal(size=(2, count, len(waves))) * waves ** -rng.uniform(0.3, 2)
        profiles = sizes[0] @ np.cos(angles) + sizes[1] @ np.sin(angles)
        profiles[:, rng.choice(places)] += rng.normal(1, 2, count) * (rng.random() < 0.4)
        profiles /= profiles.std(1, keepdims=True)
        phases = (np.arange(length) % period / period * len(places) + 1e-9).astype(int)
        logs += profiles[:, phases % len(places)] * (1.0 if period < length else 0.3)
    return logs


def _ages(rng: Generator, series: int, history: int, length: int) -> np.ndarray:
    """The steps since each series started."""
    seen = np.exp(rng.uniform(0.5, np.log(min(history, 60)), series)).astype(int)
    late = rng.random(series) < rng.uniform(0.2, 0.7) * (rng.random() < LATE_STARTS_CHANCE)
    late[0] = False
    return np.asarray(np.arange(length) - np.where(late, history - seen, 0)[:, None])


def _observed(rng: Generator, sizes: np.ndarray, swings: np.ndarray, swing: float) -> np.ndarray:
    """Noise of each series' own, which is larger in the small ones."""
    noise = (swing * log_uniform(rng, 0.15, 4.0) * sizes ** -rng.uniform(0, 0.4)).clip(max=1.5)
    values = sizes * swings * rng.gamma(noise**-2, noise**2, swings.shape)
    if rng.random() < SPIKES_CHANCE:
        values *= np.where(rng.random(values.shape) < 0.015, rng.lognormal(1, 0.7, values.shape), 1)
    kind = rng.random()
    if kind < COUNTS_CHANCE:
        return np.asarray(rng.poisson(values * log_uniform(rng, 0.2, 30_000)), float)
    if kind < COUNTS_CHANCE + LUMPY_CHANCE:  # a few orders, or a survey's few respondents
        return np.asarray(rng.gamma(rng.poisson(values * log_uniform(rng, 1, 50)) * 2.0))
    return np.asarray(values)
