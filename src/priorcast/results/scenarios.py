"""Several weighted futures of the covariates, and the mixture of their forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.distributions.samplers import MixtureSampler, Sampler, chosen_parts
from priorcast.distributions.shared_shocks import SharedShocks
from priorcast.errors import InputError
from priorcast.results.forecast import Forecast
from priorcast.results.paths import Block, DrawnSampler


class Scenarios:
    """Frames like `future`, one for each way that the covariates may turn out.

    Args:
        futures: The frames. All must have the same columns.
        weights: How likely each is, in any unit. By default, equally.
    """

    def __init__(self, futures: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        if not isinstance(futures, list | tuple) or not futures:
            raise InputError("Scenarios takes a list of one or more future frames.")
        given = [1.0] * len(futures) if weights is None else list(weights)
        usable = all(isinstance(weight, Real) and 0 <= weight < np.inf for weight in given)
        if len(given) != len(futures) or not usable or sum(given) == 0:
            raise InputError(
                f"weights needs {len(futures)} numbers, none negative and not all 0; got {given}."
            )
        self.futures, self.weights = list(futures), np.array(given, float) / sum(given)


@dataclass(frozen=True, eq=False)
class DrawnMixture(DrawnSampler):
    """A mixture of forecasts with groups: each draw takes every series from one of them."""

    parts: tuple[DrawnSampler, ...]
    weights: np.ndarray

    @property
    def h(self) -> int:
        return self.parts[0].h

    @property
    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.parts[0].support

    @property
    def separable(self) -> bool:
        return self.parts[0].separable

    def blocks(self, draws: int, seed: int) -> Iterator[Block]:
        chosen = chosen_parts(self.weights, SharedShocks(seed, 0, draws).uniforms)
        for first, *others in zip(*(part.blocks(draws, seed) for part in self.parts), strict=True):
            values = first.values.copy()
            for k, other in enumerate(others, 1):
                np.copyto(values, other.values, where=chosen[first.draws] == k)
            yield first._replace(values=values)

    def knots(self) -> np.ndarray:
        return MixtureSampler(self.parts, self.weights).quantiles(KNOT_LEVELS)

    def means(self) -> np.ndarray:
        return MixtureSampler(self.parts, self.weights).means()

    def take(self, series: np.ndarray) -> "DrawnMixture":
        parts: tuple[Any, ...] = tuple(part.take(series) for part in self.parts)
        return DrawnMixture(parts, self.weights)


def mix(forecasts: Sequence[Forecast], weights: np.ndarray) -> Forecast:
    first = forecasts[0]
    for number, other in enumerate(forecasts[1:], start=2):
        if not first.ids.equals(other.ids):
            raise InputError(f"Scenarios 1 and {number} must launch the same series.")
        for ours, theirs in zip(first.panel.covariates, other.panel.covariates, strict=True):
            if ours.known != theirs.known:
                raise InputError(
                    f"Only one of scenarios 1 and {number} has the column {ours.name!r}."
                )
    parts: tuple[Any, ...] = tuple(one.sampler for one in forecasts)
    drawn = isinstance(first.sampler, DrawnSampler)
    sampler: Sampler = (DrawnMixture if drawn else MixtureSampler)(parts, weights)
    return replace(forecasts[int(weights.argmax())], sampler=sampler, scenarios=tuple(forecasts))
