"""What would sell with no advertising, and the controls that show a part of it."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.media.history import YEAR, shifted
from priorcast.prior.covariates import log_uniform
from priorcast.prior.marketing.processes import spells, standardised, steps, wandering


class Demand(NamedTuple):
    """The components are shares of normal sales, or logs of factors on them."""

    trend: np.ndarray
    season: np.ndarray
    hidden: np.ndarray  # the category's mood, news and word of mouth
    promotions: np.ndarray
    drivers: np.ndarray  # the effect of price, weather, rivals and the like
    organic: np.ndarray  # all of them together, with a mean of 1
    controls: list[np.ndarray]


def draw_demand(rng: Generator, length: int) -> Demand:
    angle = 2 * np.pi * (np.arange(length) / rng.choice([52.0, YEAR]) + rng.random())
    trend, season = _trend(rng, length), _season(rng, angle)
    promotions, flags = _promotions(rng, season)
    drivers, measures = _drivers(rng, angle)
    hidden = wandering(rng, length, 0.7, 30) * log_uniform(rng, 0.01, 0.2) * (rng.random() < 0.8)
    controls = flags + measures
    if rng.random() < 0.3:  # a category index or search volume
        seen = hidden + (rng.random() < 0.6) * (season + trend * rng.random())
        controls.append(_blurred(rng, seen))
    if rng.random() < 0.1:
        controls += [np.arange(length, dtype=float), np.sin(angle), np.cos(angle)]
    if rng.random() < 0.3:  # columns that tell nothing
        controls += [wandering(rng, length, 0.3, 30) for _ in range(int(log_uniform(rng, 1, 13)))]
    parts = np.array([trend, season, hidden, promotions, drivers])
    if rng.random() < 0.55:
        organic = np.exp(parts.sum(0))
    else:
        organic = (1 + parts.sum(0) + np.expm1(promotions) - promotions).clip(0.1)
    controls = controls if rng.random() < 0.92 else []
    return Demand(trend, season, hidden, promotions, drivers, organic / organic.mean(), controls)


def _trend(rng: Generator, length: int) -> np.ndarray:
    """Growth or decline, which may bend, wander or jump."""
    time = np.linspace(-0.5, 0.5, length)
    trend = rng.normal(0.4, 1) * log_uniform(rng, 0.03, 0.7) * time
    if rng.random() < 0.35:
        trend += rng.normal(0, 0.25) * np.abs(time - rng.uniform(-0.3, 0.3))
    if rng.random() < 0.45:
        trend += log_uniform(rng, 0.015, 0.2) * wandering(rng, length, 15, 150)
    if rng.random() < 0.2:  # a new market, a lost listing, a lockdown
        start = rng.uniform(-0.4, 0.4)
        trend += rng.normal(0, 0.2) * ((time > start) & (time < start + log_uniform(rng, 0.03, 3)))
    return np.asarray(trend - trend.mean())


def _season(rng: Generator, angle: np.ndarray) -> np.ndarray:
    """A smooth year, with peaks such as Christmas."""
    orders = np.arange(1, rng.choice([1, 2, 2, 3, 4, 6]) + 1)[:, None]
    waves = np.sin(orders * angle + rng.uniform(0, 7, orders.shape)) / orders ** rng.uniform(0.5, 2)
    season = standardised(waves.sum(0)) * log_uniform(rng, 0.02, 0.35) * (rng.random() < 0.9)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 4])):
        bump = np.exp(log_uniform(rng, 2, 200) * (np.cos(angle - rng.uniform(0, 7)) - 1))
        season += bump * log_uniform(rng, 0.08, 0.8) * rng.choice([1, 1, 1, 1, -0.6])
    return np.asarray(season - season.mean())


def _promotions(rng: Generator, season: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Sales events of up to three times normal sales, and flags that may miss some."""
    length = len(season)
    effect, flags = np.zeros(length), []
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        longest = int(rng.choice([1, 1, 2, 3, 4, 6]))
        chance = log_uniform(rng, 0.025, 0.25) / longest**0.7
        starts = rng.random(length) < chance * np.exp(rng.choice([0, 0.7]) * standardised(season))
        if rng.random() < 0.45:  # the same weeks each year
            starts = np.resize(starts[:52], length)
        depth = spells(rng, starts, longest, rng.choice([0, 0.2, 0.5]))
        lift = np.log1p(depth * log_uniform(rng, 0.06, 1.8))
        effect = np.maximum(effect, 0) * -0.3 * lift + effect + lift
        if rng.random() < 0.35:  # buyers wait for it, and stock up
            effect -= rng.uniform(0, 0.3) * (shifted(lift, -1) + rng.random() * shifted(lift, 1))
        flag = depth if rng.random() < 0.4 else (depth > 0) * 1.0
        if rng.random() < 0.35:
            flag = flag * (steps(rng, length, 4) > rng.uniform(-1.5, 0))
        if rng.random() < 0.1:
            flag = flag + spells(rng, rng.random(length) < chance / 3, longest, 0)
        flags += [flag] * (rng.random() < 0.82)
    return effect, flags


def _drivers(rng: Generator, angle: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    length = len(angle)
    effect, measures = np.zeros(length), []
    for kind in rng.integers(4, size=rng.choice([0, 1, 1, 2, 2, 3, 4, 6])):
        if kind == 0:  # a price list, or distribution
            driver = steps(rng, length, int(log_uniform(rng, 2, 40)))
            driver = driver.cumsum() if rng.random() < 0.3 else driver
        elif kind == 1:  # weather
            driver = np.sin(angle + rng.uniform(0, 7)) + wandering(rng, length, 0.3, 3) / 3
        else:  # rivals, or the economy
            driver = wandering(rng, length, 0.3, 60)
        driver = standardised(driver)
        felt = driver + (rng.random() < 0.2) * rng.normal(0, 0.25) * driver**2
        felt = (felt + shifted(felt, -1)) / 2 if rng.random() < 0.15 else felt
        effect += rng.choice([-1, 1]) * log_uniform(rng, 0.008, 0.15) * felt
        measures.append(_blurred(rng, driver) if rng.random() < 0.35 else driver)
    return effect, measures


def _blurred(rng: Generator, values: np.ndarray) -> np.ndarray:
    error = log_uniform(rng, 0.05, 1.5) * wandering(rng, len(values), 0.2, 4)
    return np.asarray(standardised(values) + error)


def draw_luck(rng: Generator, length: int) -> np.ndarray:
    """Noise, as a share of sales: maybe heavy-tailed, lasting, or with a few wild weeks."""
    luck = wandering(rng, length, 0.1, 0.3 if rng.random() < 0.65 else 2.5)
    if rng.random() < 0.3:
        luck *= np.exp(rng.uniform(0.2, 0.6) * rng.standard_normal(length))
    luck *= log_uniform(rng, *((0.015, 0.1) if rng.random() < 0.7 else (0.005, 0.3)))
    if rng.random() < 0.15:
        luck += (rng.random(length) < 0.02) * rng.normal(0, 0.4, length)
    return luck.clip(-2, 1.5)
