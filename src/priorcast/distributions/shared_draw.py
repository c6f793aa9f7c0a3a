"""Joint paths from shared coefficients.

Each path draws one coefficient vector and uses it at every step:

    z[h] = loadings[h] . coefficients + own[h] * noise[h],   |loadings[h]|^2 + own[h]^2 = 1

The noise is a chain in which each step keeps the share `carry[h]` of the one before. Every z[h] is
standard normal, so the marginals stay exactly as predicted.
"""

import hashlib
from collections.abc import Hashable

import numpy as np


def series_generator(seed: int, series_id: Hashable) -> np.random.Generator:
    """A stream that depends on the seed and the id alone, never on the rest of the batch."""
    digest = hashlib.blake2b(str(series_id).encode(), digest_size=8).digest()
    return np.random.default_rng([seed, int.from_bytes(digest)])


def joint_scores(
    rng: np.random.Generator, loadings: np.ndarray, carry: np.ndarray, draws: int
) -> np.ndarray:
    """Normal scores (h, draws) for one series' `loadings` (h, R) and `carry` (h,)."""
    # Coefficients and noise have separate streams, so unused coefficients change nothing.
    noise = rng.standard_normal((len(carry), draws))
    coefficients = rng.spawn(1)[0].standard_normal((loadings.shape[1], draws))
    noise[1:] *= np.sqrt(1 - carry[1:, None] ** 2)
    for step in range(1, len(carry)):
        noise[step] += carry[step] * noise[step - 1]
    own = np.sqrt(np.maximum(1 - np.square(loadings).sum(-1, keepdims=True), 0))
    scores: np.ndarray = loadings @ coefficients + own * noise
    return scores


def correlation(loadings: np.ndarray, carry: np.ndarray) -> np.ndarray:
    """The correlation (h, h) of the scores that `joint_scores` draws."""
    own = np.sqrt(np.maximum(1 - np.square(loadings).sum(-1), 0))
    forgotten = np.cumsum(-np.log(np.maximum(carry, 1e-12)))
    chain = np.exp(-np.abs(forgotten[:, None] - forgotten))
    result: np.ndarray = loadings @ loadings.T + np.outer(own, own) * chain
    return result
