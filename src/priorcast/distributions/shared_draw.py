"""Joint paths from shared coefficients.

Each path draws one coefficient vector and uses it at every step:

    z[h] = loadings[h] . coefficients + own[h] * noise[h],   |loadings[h]|^2 + own[h]^2 = 1

The noise is a chain in which each step keeps the share `carry[h]` of the one before. Every z[h] is
standard normal, so the marginals stay exactly as predicted.
"""

import hashlib
from collections.abc import Hashable

import numpy as np

from priorcast.distributions.shared_shocks import Exposure
from priorcast.runtime.compiled import compiled


def series_generator(seed: int, series_id: Hashable) -> np.random.Generator:
    """A stream that depends on the seed and the id alone, never on the rest of the batch."""
    digest = hashlib.blake2b(str(series_id).encode(), digest_size=8).digest()
    return np.random.default_rng([seed, int.from_bytes(digest)])


def joint_scores(
    rng: np.random.Generator,
    loadings: np.ndarray,
    carry: np.ndarray,
    draws: int,
    exposure: Exposure | None = None,
) -> np.ndarray:
    """Normal scores (h, draws) for one series' `loadings` (h, R) and `carry` (h,)."""
    # The coefficients come last, so unused ones change nothing.
    used = np.flatnonzero(loadings.any(0)).max(initial=-1) + 1
    normals = rng.standard_normal((len(carry) + used, draws))
    noise, coefficients = normals[: len(carry)], normals[len(carry) :]
    if exposure is not None:
        exposure.tie(noise, coefficients)
    scores: np.ndarray = loadings[:, :used] @ coefficients
    _add_chain(scores, noise, np.square(loadings).sum(-1), carry)
    return scores


@compiled
def _add_chain(
    scores: np.ndarray, noise: np.ndarray, shared: np.ndarray, carry: np.ndarray
) -> None:
    chain = noise[0]
    for step in range(len(scores)):
        kept = carry[step] if step else 0.0
        fresh, own = np.sqrt(1 - kept**2), np.sqrt(max(1 - shared[step], 0.0))
        for draw in range(len(chain)):
            chain[draw] = kept * chain[draw] + fresh * noise[step, draw]
            scores[step, draw] += own * chain[draw]


def correlation(loadings: np.ndarray, carry: np.ndarray) -> np.ndarray:
    """The correlation (h, h) of the scores that `joint_scores` draws."""
    own = np.sqrt(np.maximum(1 - np.square(loadings).sum(-1), 0))
    forgotten = np.cumsum(-np.log(np.maximum(carry, 1e-12)))
    chain = np.exp(-np.abs(forgotten[:, None] - forgotten))
    result: np.ndarray = loadings @ loadings.T + np.outer(own, own) * chain
    return result
