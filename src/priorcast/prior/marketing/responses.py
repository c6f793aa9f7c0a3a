"""How sales answer to a channel: its carry-over, its saturation, and what moves its effect."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.media.curves import LAGS, usual_stock
from priorcast.prior.covariates import log_uniform
from priorcast.prior.marketing.processes import standardised, wandering

Curve = Callable[[np.ndarray], np.ndarray]
CARRY_OVERS = {"geometric": 0.58, "delayed": 0.22, "long": 0.14, "none": 0.06}
SATURATIONS = {
    "hill": 0.22,
    "s-curve": 0.17,
    "logistic": 0.24,
    "exponential": 0.13,
    "power": 0.1,
    "log": 0.08,
    "linear": 0.06,
}


class Response(NamedTuple):
    weights: np.ndarray  # of each lag
    curve: Curve
    usual: float  # the stock that the curve calls 1
    saturates_first: bool

    def to(self, spend: np.ndarray) -> np.ndarray:
        if self.saturates_first:
            return _carried(self.curve(spend / self.usual), self.weights)
        return self.curve(_carried(spend, self.weights) / self.usual)


def draw_family(rng: Generator, chances: dict[str, float]) -> str:
    return list(chances)[np.searchsorted(np.cumsum(list(chances.values()))[:-1], rng.random())]


def draw_responses(rng: Generator, spend: np.ndarray) -> list[Response]:
    """One for each row of `spend`. A world's channels often share their families."""
    families = draw_family(rng, CARRY_OVERS), draw_family(rng, SATURATIONS)
    alike, saturates_first = rng.random() < 0.5, rng.random() < 0.12
    responses = []
    for row in spend:
        if not alike:
            families = draw_family(rng, CARRY_OVERS), draw_family(rng, SATURATIONS)
        weights = _carry_over(rng, families[0])
        usual = float(usual_stock(row if saturates_first else _carried(row, weights)))
        responses.append(Response(weights, _saturation(rng, families[1]), usual, saturates_first))
    return responses


def _carried(spend: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.convolve(spend, weights)[: len(spend)]


def _carry_over(rng: Generator, family: str) -> np.ndarray:
    lags, decay = np.arange(LAGS, dtype=float), 0.92 * rng.beta(1.3, 1.4) + 0.005
    if family == "geometric":
        weights = decay**lags
    elif family == "delayed" and rng.random() < 0.5:
        weights = (0.3 + 0.65 * decay) ** ((lags - rng.uniform(0, 4)) ** 2)
    elif family == "delayed":
        weights = (lags + 0.5) ** rng.uniform(0.3, 3) * (0.05 + 0.65 * decay) ** lags
    elif family == "long":  # a quick response, and a slow one through the brand
        slow, keep = rng.uniform(0.2, 0.7), rng.uniform(0.85, 0.97)
        weights = (1 - slow) * (1 - decay) * decay**lags + slow * (1 - keep) * keep**lags
    else:
        weights = np.ones(1)
    if family != "long" and rng.random() < 0.35:
        weights = weights[: rng.integers(6, 14)]
    weights = weights[: np.flatnonzero(weights > 1e-6 * weights.max())[-1] + 1]
    return np.asarray(weights / weights.sum())


def _saturation(rng: Generator, family: str) -> Curve:
    half = float(np.exp(rng.normal(0, 0.7)))  # the stock that brings half of the most
    if family in ("hill", "s-curve"):
        concave = rng.choice([1, rng.uniform(0.6, 1.3)])
        slope = concave if family == "hill" else log_uniform(rng, 1.3, 3.5)
        half = half if family == "hill" else 0.9 * half**0.65
        return lambda stock: stock**slope / (stock**slope + half**slope)
    if family == "logistic":
        return lambda stock: np.tanh(0.55 * stock / half)
    if family == "exponential":
        return lambda stock: -np.expm1(-0.7 * stock / half)
    if family == "log":
        return lambda stock: np.log1p(2 * stock / half)
    power = rng.uniform(0.3, 0.9) if family == "power" else 1.0
    return lambda stock: stock**power


def draw_drifts(rng: Generator, effects: np.ndarray) -> np.ndarray:
    """Factors (C, weeks) on the effects: creative that wears out, prices of media, synergy."""
    count, length = effects.shape
    logs = np.zeros((count, length))
    if rng.random() < 0.4:
        size, shared = log_uniform(rng, 0.04, 0.4), wandering(rng, length, 10, 200)
        for row in logs:
            kind = rng.integers(4)
            if kind == 0:
                row += size * wandering(rng, length, 4, 200)
            elif kind == 1:
                row += size * rng.normal() * np.linspace(-1.7, 1.7, length)
            elif kind == 2:
                row += size * shared
            elif rng.random() < 0.5:  # a new creative, or a change in tracking
                row += 2 * size * rng.normal() * (np.arange(length) > rng.integers(length))
    if rng.random() < 0.15:  # what a unit of money buys moves from week to week
        logs += log_uniform(rng, 0.03, 0.25) * rng.standard_normal((count, length))
    if count > 1 and rng.random() < 0.12:
        first, second = rng.choice(count, 2, replace=False)
        logs[second] += rng.uniform(0.05, 0.3) * standardised(effects[first]).clip(-2, 3)
    return np.asarray(np.exp(logs))
