"""Paths joint across series, from shocks that are indexed by past time.

Each past step gets a random shock, from the seed and the origin alone. A series adds these up,
weighted by its own errors at those steps. Two series then correlate as their errors did, though
each reads only its own history.

A shock for every past step, step ahead and draw would cost a hundred times the paths. So each draw
folds the errors into a few dimensions with random signs (a count sketch), and each step ahead has
one random direction there. The cosine between the two, turned to a normal score, is
standard normal, and independent from step to step.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri

from priorcast.distributions.past_errors import MEMORY
from priorcast.runtime.compiled import compiled

DIMENSIONS, DIRECTIONS = 8, 2**14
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
        """At least `count` rows (count, draws) of picks. More rows leave the first alone."""
        if len(self._directions.get(stream, ())) < count:
            picks = np.frombuffer(self._generator(stream).bytes(2 * count * self.draws), "<u2")
            self._directions[stream] = (picks % DIRECTIONS).reshape(count, self.draws)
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
                tables = _unit_vectors(), _scores_of_cosines()
                _mix(own, errors, self.share, self.shocks.signs, directions, *tables)


@cache
def _unit_vectors() -> np.ndarray:
    """To pick directions from, which is cheaper than drawing them. Whole bases favour none."""
    shape = DIRECTIONS // DIMENSIONS // 2, DIMENSIONS, DIMENSIONS
    bases, triangles = np.linalg.qr(np.random.default_rng(0).standard_normal(shape))
    bases = bases * np.sign(np.diagonal(triangles, 0, 1, 2))[:, None]
    return np.concatenate([bases, -bases]).reshape(DIRECTIONS, DIMENSIONS).astype(np.float32)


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
    vectors: np.ndarray,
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
    units = np.empty((draws, DIMENSIONS), np.float32)
    for d in range(draws):
        scale = TABLE_STEPS / 2 / (np.sqrt(lengths[d]) + 1e-20)
        for k in range(DIMENSIONS):
            units[d, k] = scale * sketch[k, d]
    rest = np.sqrt(1 - share**2)
    for n in range(len(own)):
        for d in range(draws):
            product, pick = np.float32(0), directions[n, d]
            for k in range(DIMENSIONS):
                product += units[d, k] * vectors[pick, k]
            place = min(max(float(product) + TABLE_STEPS / 2, 0.0), TABLE_STEPS - 1e-3)
            below = int(place)
            score = table[below] + (place - below) * (table[below + 1] - table[below])
            own[n, d] = share * score + rest * own[n, d]
