"""Sharing a forecast out among parts that the history suggests, so that they add up to it.

A network corrects those estimates, and its corrections go to the part that they look like: what
follows a covariate to that covariate, what repeats to its season, and what is smooth to the trend.
Shapes: h steps, P seasons, K covariates.
"""

from functools import lru_cache

import numpy as np

STEPS_A_BEND, MOST_BENDS = 24, 3  # of the trend
SCALE_SPREAD = 0.5  # how far a network is expected to scale a covariate's effect
# How readily each takes what is left, beside a season that the horizon does not see twice.
COVARIATE_SHARE, TREND_SHARE = 0.3, 0.1


def share_out(
    target: np.ndarray,
    telling: np.ndarray,
    cycles: np.ndarray,
    places: list[np.ndarray],
    effects: np.ndarray,
    noise: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The level (h,), the seasons (P, h) and the effects (K, h), which add up where `telling`.

    `cycles` (P, a cycle or more) end with the horizon, and `places` are its steps' phases in each.
    `noise` is the size of the history's.
    """
    h, count = len(target), np.count_nonzero(telling)
    seasons, basis = cycles[:, -h:].copy(), _trend_basis(h, min(count, 2 + count // STEPS_A_BEND))
    inverse = (
        _whole_inverse(basis.shape) if count == h else np.linalg.pinv(basis * telling[:, None])
    )
    repeating = [k for k, own in enumerate(places) if count >= 2 * len(set(own[telling].tolist()))]

    def split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Into a smooth curve, what repeats, and the rest."""
        repeats, rest = np.zeros(seasons.shape), values * telling
        rest = rest - basis @ (inverse @ rest) * telling
        for k in repeating * 2:
            own = places[k]
            means = (np.bincount(own, rest) / np.maximum(np.bincount(own, telling), 1))[own]
            repeats[k] += means
            rest = rest - means * telling
            rest -= basis @ (inverse @ rest) * telling
        return basis @ (inverse @ ((values - repeats.sum(0)) * telling)), repeats, rest

    left = target - seasons.sum(0) - effects.sum(0)
    if len(effects):
        freedom = count - basis.shape[1] - sum(len(np.unique(places[k])) - 1 for k in repeating)
        columns = np.array([split(effect)[2] for effect in effects])
        corrections = _scales(columns, split(left)[2], freedom, noise)[:, None] * effects
        effects, left = effects + corrections, left - corrections.sum(0)
    level, repeats, rest = split(left)

    sizes = np.square(cycles).mean(1, keepdims=True)
    sizes[repeating] = 0
    shares = COVARIATE_SHARE * np.square(effects)
    own = TREND_SHARE * (rest @ rest) / count + 1e-300
    rest = rest / (own + sizes.sum() + shares.sum(0))
    return level + own * rest, seasons + repeats + sizes * rest, effects + shares * rest


def _scales(columns: np.ndarray, target: np.ndarray, freedom: int, noise: float) -> np.ndarray:
    """How much more of each effect the forecast holds, by a ridge regression."""
    gram, moments = columns @ columns.T, columns @ target
    variance = expected = (0.3 * noise) ** 2 + 1e-12
    for _ in range(2):
        scales = np.linalg.solve(gram + np.eye(len(gram)) * variance / SCALE_SPREAD**2, moments)
        missed = target - scales @ columns
        variance = (missed @ missed + 2 * expected) / (max(freedom - len(gram), 0) + 2)
    return np.asarray(scales.clip(-1, 1))


@lru_cache(maxsize=16)
def _trend_basis(h: int, terms: int) -> np.ndarray:
    """(h, terms): a line, then bends that come early, as a forecast's do."""
    way = np.arange(1, h + 1) / h
    curves = [way**0, way, *(np.exp(-way * 3 ** (k + 1)) for k in range(MOST_BENDS))]
    return np.column_stack(curves[:terms])


@lru_cache(maxsize=16)
def _whole_inverse(shape: tuple[int, int]) -> np.ndarray:
    return np.asarray(np.linalg.pinv(_trend_basis(*shape)))
