"""Several weighted futures of the covariates, and the mixture of their forecasts."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from priorcast.distributions.samplers import MixtureSampler
from priorcast.errors import InputError
from priorcast.results.forecast import Forecast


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


def mix(forecasts: Sequence[Forecast], weights: np.ndarray) -> Forecast:
    first = forecasts[0]
    for number, other in enumerate(forecasts[1:], start=2):
        for ours, theirs in zip(first.panel.covariates, other.panel.covariates, strict=True):
            if ours.known != theirs.known:
                raise InputError(
                    f"Only one of scenarios 1 and {number} has the column {ours.name!r}."
                )
    sampler = MixtureSampler(tuple(one.sampler for one in forecasts), weights)
    return replace(forecasts[int(weights.argmax())], sampler=sampler, scenarios=tuple(forecasts))
