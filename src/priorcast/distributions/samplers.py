"""What a `Forecast` reads its quantiles, means and paths from. Shapes: S series, h steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from priorcast.distributions import marginals
from priorcast.distributions.shared_draw import joint_scores
from priorcast.distributions.shared_shocks import Exposure

STEPS_AT_ONCE = 250_000  # over all series; reading their marginals takes several copies of them


class Sampler(Protocol):
    @property
    def h(self) -> int: ...

    @property
    def whole(self) -> np.ndarray:
        """(S,) whether each series counts whole things."""

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """(S, h, levels)"""

    def cdf(self, values: np.ndarray) -> np.ndarray:
        """The chance of at most `values` (S, h, n)."""

    def means(self) -> np.ndarray:
        """(S, h)"""

    def draw(
        self, series: int, rng: Generator, draws: int, joint: bool, exposure: Exposure | None = None
    ) -> np.ndarray:
        """One series' paths (h, draws). Its `exposure` ties them to other series'."""

    def take(self, series: np.ndarray) -> "Sampler": ...


class Steps(NamedTuple):
    """A model's answer: each step's marginal, and what ties the steps."""

    knots: np.ndarray  # (S, h, knots): quantiles at marginals.KNOT_LEVELS, before any bound
    loadings: np.ndarray  # (S, h, R)
    carry: np.ndarray  # (S, h)
    zero: np.ndarray  # (S, h) the chance of exactly zero, besides the knots' distribution

    @classmethod
    def blank(cls, series: int, h: int, coefficients: int) -> "Steps":
        knots = np.zeros((series, h, len(marginals.KNOT_LEVELS)))
        loadings = np.zeros((series, h, coefficients), np.float32)
        return cls(knots, loadings, *np.zeros((2, series, h), np.float32))

    def take(self, series: np.ndarray | slice) -> "Steps":
        return Steps(*(part[series] for part in self))


@dataclass(frozen=True)
class CopulaSampler:
    """Marginals within their bounds, tied by the shared draw."""

    steps: Steps
    lower: np.ndarray  # (S,)
    upper: np.ndarray  # (S,)
    whole: np.ndarray  # (S,) whether it counts whole things

    @property
    def h(self) -> int:
        return int(self.steps.knots.shape[1])

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return _in_pieces(self, lambda piece, _: piece._quantiles(levels))

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return _in_pieces(self, lambda piece, series: piece._cdf(values[series]))

    def means(self) -> np.ndarray:
        return _in_pieces(self, lambda piece, _: piece._means())

    def _quantiles(self, levels: np.ndarray) -> np.ndarray:
        knots, zero, scores = self._bounded(self.steps.knots), self.steps.zero, ndtri(levels)
        values = marginals.values_at(knots, scores[None, None])
        if (rows := zero.any(1)).any():
            values[rows] = marginals.hurdle_values_at(knots[rows], zero[rows], scores)
        values = self._bounded(np.rint(values, out=values, where=self.whole[:, None, None]))
        values[zero >= 1] = 0  # a closed step is zero whatever the bounds
        return values

    def _cdf(self, values: np.ndarray) -> np.ndarray:
        edges = np.where(self.whole[:, None, None], np.floor(values) + 0.5, values)
        shares = ndtr(marginals.scores_at(self._bounded(self.steps.knots), edges))
        zero = self.steps.zero[..., None]
        return np.asarray(zero * (values >= 0) + (1 - zero) * shares)

    def _means(self) -> np.ndarray:
        knots = self._bounded(self.steps.knots)
        means = self._bounded(marginals.means(knots))
        for i in np.flatnonzero(self.whole):
            marginals.round_means(knots[i], means[i], self.lower[i], self.upper[i])
        return np.asarray(means * (1 - self.steps.zero))

    def draw(
        self, series: int, rng: Generator, draws: int, joint: bool, exposure: Exposure | None = None
    ) -> np.ndarray:
        knots, loadings, carry, zero = (part[series].astype(float) for part in self.steps)
        if joint:
            scores = joint_scores(rng, loadings, carry, draws, exposure)
        else:
            scores = rng.standard_normal((self.h, draws))
        bounds = self.lower[series], self.upper[series]
        marginals.to_values(values := scores, knots.clip(*bounds), zero)
        paths: np.ndarray = (np.rint(values) if self.whole[series] else values).clip(*bounds)
        paths[zero >= 1] = 0
        return paths

    def take(self, series: np.ndarray) -> "CopulaSampler":
        support = (part[series] for part in (self.lower, self.upper, self.whole))
        return CopulaSampler(self.steps.take(series), *support)

    def _bounded(self, values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(values.T.clip(self.lower, self.upper).T)


def _in_pieces(sampler: Sampler, read: Callable[[Any, Any], np.ndarray]) -> np.ndarray:
    """`read` of each piece of a sampler and of that piece's positions, as one array."""
    count, size = len(sampler.whole), max(STEPS_AT_ONCE // sampler.h, 1)
    if count <= size:
        return read(sampler, slice(None))
    whole = None
    for series in np.split(np.arange(count), range(size, count, size)):
        values = read(sampler.take(series), series)
        whole = np.empty((count, *values.shape[1:])) if whole is None else whole
        whole[series] = values
    return np.asarray(whole)


def chosen_parts(weights: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    return np.asarray(np.searchsorted(weights.cumsum()[:-1], uniforms, side="right"))


@dataclass(frozen=True)
class MixtureSampler:
    """Each path draws one part and stays within it, in every series."""

    parts: tuple[Sampler, ...]
    weights: np.ndarray

    @property
    def h(self) -> int:
        return self.parts[0].h

    @property
    def whole(self) -> np.ndarray:
        return self.parts[0].whole

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return _in_pieces(self, lambda piece, _: piece._quantiles(levels))

    def _quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Inverts the distribution function, by bisection between the parts' quantiles."""
        own = np.stack([part.quantiles(levels) for part in self.parts])
        low, high = own.min(0), own.max(0)
        for _ in range(30):
            middle = (low + high) / 2
            short = self.cdf(middle) < levels
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        order = np.argsort(levels)
        low[..., order] = np.maximum.accumulate(low[..., order], -1)
        return np.asarray(np.where(self.whole[:, None, None], np.rint(low), low))

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.average([part.cdf(values) for part in self.parts], 0, self.weights))

    def means(self) -> np.ndarray:
        return np.asarray(np.average([part.means() for part in self.parts], 0, self.weights))

    def draw(
        self, series: int, rng: Generator, draws: int, joint: bool, exposure: Exposure | None = None
    ) -> np.ndarray:
        # Without `joint` each step draws its own part too, as it draws everything else.
        uniforms = exposure.shocks.uniforms if exposure else None
        if uniforms is None:
            uniforms = rng.random((1 if joint else self.h, draws))
        chosen = chosen_parts(self.weights, uniforms)
        paths = np.empty((self.h, draws))
        for k, part in enumerate(self.parts):
            np.copyto(paths, part.draw(series, rng, draws, joint, exposure), where=chosen == k)
        return paths

    def take(self, series: np.ndarray) -> "MixtureSampler":
        return replace(self, parts=tuple(part.take(series) for part in self.parts))
