"""Paths joint across series, from shocks that are indexed by past time.

Each past step gets a random shock, from the seed and the origin alone. A series adds these up,
weighted by its own errors at those steps. Two series then correlate as their errors did, though
each reads only its own history.

A shock for every past step, step ahead and draw would cost a hundred times the paths. So each draw
folds the errors into a few dimensions with random signs (a count sketch), and each step ahead has
one random direction there. The cosine between the two, turned to a normal score, is exactly
standard normal, and independent from step to step.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri

from priorcast.distributions.past_errors import MEMORY
from priorcast.runtime.compiled import compiled

DIMENSIONS = 8
TABLE_STEPS = 4096
SIGNS, STEPS, COEFFICIENTS = range(3)  # separate random streams


class SharedShocks:
    """What all the series with one origin have in common, in each of `draws` paths."""

    def __init__(self, seed: int, origin: int, draws: int) -> None:
        self.seed, self.origin, self.draws = seed, origin, draws
        self._directions: dict[int, np.ndarray] = {}

    @cached_property
    def signs(self) -> np.ndarray:
        """Bits (MEMORY, draws)."""
        packed = np.frombuffer(self._generator(SIGNS).bytes(MEMORY * self.draws // 8), np.uint8)
        return np.unpackbits(packed).reshape(MEMORY, self.draws)

    @cached_property
    def uniforms(self) -> np.ndarray:
        """One a draw, for a choice that holds for every series, whatever its origin."""
        return np.random.default_rng([self.seed]).random(self.draws)

    def directions(self, stream: int, count: int) -> np.ndarray:
        """At least `count` unit vectors (count, DIMENSIONS, draws). More leave the first alone."""
        if len(self._directions.get(stream, ())) < count:
            shape = count, DIMENSIONS, self.draws
            vectors = self._generator(stream).standard_normal(shape, np.float32)
            vectors /= np.sqrt(np.einsum("nkd,nkd->nd", vectors, vectors))[:, None]
            self._directions[stream] = vectors
        return self._directions[stream]

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.origin % 2**64, stream])


class Exposure(NamedTuple):
    """How one series feels the shared shocks."""

    shocks: SharedShocks
    errors: np.ndarray  # as from `past_errors`
    share: float  # of a standard deviation; the rest is the series' own

    def tie(self, innovations: np.ndarray, coefficients: np.ndarray) -> None:
        """Mix the shocks into a series' own standard normal draws (n, draws), in place."""
        parts = (STEPS, innovations), (COEFFICIENTS, coefficients)
        for errors, (stream, own) in zip(self.errors, parts, strict=True):
            if self.share > 0 and len(own):
                directions = self.shocks.directions(stream, len(own))
                _mix(own, errors, self.share, self.shocks.signs, directions, _scores_of_cosines())


@cache
def _scores_of_cosines() -> np.ndarray:
    """The normal score of a random direction's cosine, on an even grid from -1 to 1."""
    shape = (DIMENSIONS - 1) / 2
    return np.asarray(ndtri(betainc(shape, shape, np.linspace(0, 1, TABLE_STEPS + 1))).clip(-7, 7))


@compiled
def _mix(
    own: np.ndarray,
    errors: np.ndarray,
    share: float,
    signs: np.ndarray,
    directions: np.ndarray,
    table: np.ndarray,
) -> None:
    draws = own.shape[1]
    sketch, lengths = np.zeros((DIMENSIONS, draws), np.float32), np.zeros(draws, np.float32)
    for t in range(len(errors)):
        error, row, bits = errors[t], sketch[t % DIMENSIONS], signs[t]
        if error != 0:
            for d in range(draws):
                row[d] += error if bits[d] else -error
    for k in range(DIMENSIONS):
        for d in range(draws):
            lengths[d] += sketch[k, d] ** 2
    scales = (TABLE_STEPS / 2 / (np.sqrt(lengths) + 1e-20)).astype(np.float32)
    rest, products = np.sqrt(1 - share**2), np.empty(draws, np.float32)
    for n in range(len(own)):
        products[:] = 0
        for k in range(DIMENSIONS):
            row, towards = sketch[k], directions[n, k]
            for d in range(draws):
                products[d] += row[d] * towards[d]
        for d in range(draws):
            place = min(max(products[d] * scales[d] + TABLE_STEPS / 2, 0.0), TABLE_STEPS - 1e-6)
            below = int(place)
            score = table[below] + (place - below) * (table[below + 1] - table[below])
            own[n, d] = share * score + rest * own[n, d]
