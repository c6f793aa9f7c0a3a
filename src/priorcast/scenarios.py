"""Several weighted futures of the covariates, and the mixture of their forecasts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import ndtr

from priorcast import marginals
from priorcast.errors import InputError
from priorcast.forecasts import DECILES, Forecast, checked_shares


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


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Mixture(Forecast):
    """A forecast in which each path draws one scenario and stays within it."""

    scenarios: tuple[Forecast, ...]
    weights: np.ndarray

    def quantile_array(self, levels: Iterable[float] = DECILES) -> np.ndarray:
        levels = checked_shares("Quantile levels", levels, 1)
        return _quantiles(self.scenarios, self.weights, levels)

    def mean_array(self) -> np.ndarray:
        return np.asarray(
            np.average([part.mean_array() for part in self.scenarios], 0, self.weights)
        )

    def take(self, series: np.ndarray) -> "Mixture":
        taken = super().take(series)
        assert isinstance(taken, Mixture)
        return replace(taken, scenarios=tuple(part.take(series) for part in self.scenarios))

    def _draw(self, series: int, rng: np.random.Generator, draws: int, joint: bool) -> np.ndarray:
        # Without `joint` each step draws its own scenario too, as it draws everything else.
        chosen = rng.choice(len(self.weights), (1 if joint else self.h, draws), p=self.weights)
        paths = np.empty((self.h, draws))
        for k, part in enumerate(self.scenarios):
            np.copyto(paths, part._draw(series, rng, draws, joint), where=chosen == k)
        return paths


def mix(forecasts: Sequence[Forecast], weights: np.ndarray) -> Mixture:
    first = forecasts[0]
    for number, other in enumerate(forecasts[1:], start=2):
        for ours, theirs in zip(first.panel.covariates, other.panel.covariates, strict=True):
            if ours.known != theirs.known:
                raise InputError(
                    f"Only one of scenarios 1 and {number} has the column {ours.name!r}."
                )
    return Mixture(
        first.panel,
        _quantiles(forecasts, weights, marginals.KNOT_LEVELS),
        first.loadings[..., :0],
        np.zeros_like(first.carry),
        forecasts[int(weights.argmax())].used,
        all(forecast.has_joint_paths for forecast in forecasts),
        scenarios=tuple(forecasts),
        weights=weights,
    )


def _quantiles(parts: Sequence[Forecast], weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Invert the mixture's distribution function, by bisection between its parts' quantiles."""
    own = np.stack([part.quantile_array(levels) for part in parts])
    low, high = own.min(0), own.max(0)
    knots = [part.quantile_array(marginals.KNOT_LEVELS) for part in parts]
    for _ in range(30):
        middle = (low + high) / 2
        below = np.average([ndtr(marginals.scores_at(k, middle)) for k in knots], 0, weights)
        low, high = np.where(below < levels, middle, low), np.where(below < levels, high, middle)
    order = np.argsort(levels)
    low[..., order] = np.maximum.accumulate(low[..., order], -1)
    return np.asarray(low)
