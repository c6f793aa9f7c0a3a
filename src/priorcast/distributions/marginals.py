"""One distribution per step, held as its quantiles at fixed levels (the knots).

Between knots the quantile is linear in the normal score of the level, so a normal distribution is
held exactly. Past the outer knots the tails are exponential.
"""

from functools import cache

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

_LOWER_LEVELS = np.array([0.001, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4])
KNOT_LEVELS = np.concatenate([_LOWER_LEVELS, [0.5], 1 - _LOWER_LEVELS[::-1]])
KNOT_SCORES = ndtri(KNOT_LEVELS)


def values_at(knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The quantiles at normal `scores` (..., n) of the distributions `knots` (..., knots)."""
    below, share = _locate(scores)
    low = np.take_along_axis(knots, below, axis=-1)
    high = np.take_along_axis(knots, below + 1, axis=-1)
    values: np.ndarray = low + share * (high - low)
    return values


def scores_at(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The inverse of `values_at`. A value that several knots share gets the highest score."""
    below = np.zeros(values.shape, np.intp)
    for knot in np.moveaxis(knots[..., 1:-1], -1, 0):
        below += knot[..., None] <= values
    low = np.take_along_axis(knots, below, axis=-1)
    width = np.take_along_axis(knots, below + 1, axis=-1) - low
    share = np.divide(values - low, width, out=np.where(values < low, -1e3, 1e3), where=width > 0)
    inside = KNOT_SCORES[below] + share * np.diff(KNOT_SCORES)[below]
    outer, inner = np.log(KNOT_LEVELS[:2])
    tail = ndtri_exp(outer - np.maximum(-share, share - 1).clip(0) * (inner - outer))
    return np.asarray(np.where(share < 0, tail, np.where(share > 1, -tail, inside)))


def means(knots: np.ndarray) -> np.ndarray:
    # Summing offsets from the median keeps a constant exact and a high level precise.
    median = knots[..., len(KNOT_LEVELS) // 2]
    result: np.ndarray = median + (knots - median[..., None]) @ _mean_weights()
    return result


def _locate(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knot below each score, and how far the score lies towards the next one."""
    below = np.searchsorted(KNOT_SCORES[1:-1], scores, side="right")
    share = (scores - KNOT_SCORES[below]) / np.diff(KNOT_SCORES)[below]
    outside = np.abs(scores) > KNOT_SCORES[-1]
    outer, inner = np.log(KNOT_LEVELS[:2])
    beyond = (outer - log_ndtr(-np.abs(scores[outside]))) / (inner - outer)
    share[outside] = np.where(scores[outside] > 0, 1 + beyond, -beyond)
    return below, share


@cache
def _mean_weights() -> np.ndarray:
    """The mean is linear in the knots; these are its weights, by quadrature."""
    scores = np.linspace(-8, 8, 6401)
    density = np.exp(-0.5 * scores**2)
    weights: np.ndarray = values_at(np.eye(len(KNOT_LEVELS)), scores[None]) @ density
    return np.asarray(weights / weights.sum())
