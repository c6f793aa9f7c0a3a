"""One distribution per step, held as its quantiles at fixed levels (the knots).

Between knots the quantile is linear in the normal score of the level, so a normal distribution is
held exactly. Past the outer knots the tails are exponential. Demand also has a chance of zero, and
its knots are then those of the other values.
"""

import math
from functools import cache

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from priorcast.runtime.compiled import compiled

_LOWER_LEVELS = np.array([0.001, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4])
KNOT_LEVELS = np.concatenate([_LOWER_LEVELS, [0.5], 1 - _LOWER_LEVELS[::-1]])
KNOT_SCORES = ndtri(KNOT_LEVELS)
MIDDLE = len(KNOT_LEVELS) // 2
FINE_SPAN = 200  # over so many whole numbers, rounding no longer moves a mean
_ROOT_STEP = 0.002
_SCORES = ndtri_exp(-np.square(np.arange(0, 6, _ROOT_STEP)))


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
    median = knots[..., MIDDLE]
    result: np.ndarray = median + (knots - median[..., None]) @ _mean_weights()
    return result


def hurdle_values_at(knots: np.ndarray, zero: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`values_at`, where each distribution is zero with the chance `zero` (...)."""
    if not zero.any():
        return values_at(knots, scores)
    scores = np.broadcast_to(scores, (*zero.shape, scores.shape[-1]))
    above = scores > ndtri(zero.astype(float))[..., None]
    owners = np.nonzero(above)[:-1]
    own = -ndtri((ndtr(-scores[above]) / (1 - zero[owners].astype(float))).clip(max=1 - 1e-15))
    below, share = _locate(own)
    low, values = knots[*owners, below], np.zeros(scores.shape)
    values[above] = low + share * (knots[*owners, below + 1] - low)
    return values


@compiled
def to_values(scores: np.ndarray, knots: np.ndarray, zero: np.ndarray) -> None:
    """`hurdle_values_at` for one series' draws (h, draws), in place."""
    last = len(KNOT_SCORES) - 1
    outer, inner = math.log(KNOT_LEVELS[0]), math.log(KNOT_LEVELS[1])
    for step in range(len(scores)):
        row, values = knots[step], scores[step]
        edge = normal_score(zero[step]) if zero[step] > 0 else -math.inf
        for draw in range(len(values)):
            score, below = values[draw], 0
            if score <= edge or zero[step] >= 1:
                values[draw] = 0
                continue
            if zero[step] > 0:
                score = -normal_score(math.erfc(score / 2**0.5) / 2 / (1 - zero[step]))
            for knot in range(1, last):
                below += score >= KNOT_SCORES[knot]
            share = (score - KNOT_SCORES[below]) / (KNOT_SCORES[below + 1] - KNOT_SCORES[below])
            if abs(score) > KNOT_SCORES[last]:
                beyond = (outer - math.log(math.erfc(abs(score) / 2**0.5) / 2)) / (inner - outer)
                share = 1 + beyond if score > 0 else -beyond
            values[draw] = row[below] + share * (row[below + 1] - row[below])


@compiled
def normal_score(level: float) -> float:
    """`ndtri`, which compiled code cannot call, from a table over the root of the tail's log."""
    place = math.sqrt(-math.log(max(min(level, 1 - level), 1e-15))) / _ROOT_STEP
    below = int(place)
    score: float = _SCORES[below] + (place - below) * (_SCORES[below + 1] - _SCORES[below])
    return score if level < 0.5 else -score


@compiled
def round_means(knots: np.ndarray, means: np.ndarray, lower: float, upper: float) -> None:
    """Turn `means` (steps,) into those of the values once they are rounded and bounded."""
    for step in range(len(means)):
        row = knots[step]
        if row[-1] - row[0] > FINE_SPAN or abs(row[0]) > 1e12:
            continue
        low_gap, high_gap = row[1] - row[0], row[-1] - row[-2]
        value = means[step] = min(max(np.rint(row[0] - 3 * low_gap), lower), upper)
        below = 0
        while value < upper and value + 0.5 < row[-1] + 3 * high_gap:
            edge = value + 0.5
            if edge <= row[0]:
                means[step] += 1 - KNOT_LEVELS[0] * 10 ** ((edge - row[0]) / (low_gap + 1e-12))
            elif edge > row[-1]:
                means[step] += KNOT_LEVELS[0] * 10 ** ((row[-1] - edge) / high_gap)
            else:
                while row[below + 1] < edge:
                    below += 1
                share = (edge - row[below]) / (row[below + 1] - row[below])
                score = KNOT_SCORES[below] + share * (KNOT_SCORES[below + 1] - KNOT_SCORES[below])
                means[step] += math.erfc(score / math.sqrt(2)) / 2
            value += 1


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
