"""What a backtest asks of a model, and how priorcast's own backends answer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from priorcast.marginals import KNOT_LEVELS
from priorcast.models import Advance, Model
from priorcast.panel import Panel


class Prediction(NamedTuple):
    """One window's forecast."""

    quantiles: np.ndarray  # (h, knots), at KNOT_LEVELS
    paths: np.ndarray | None  # (draws, h); None if none were asked for or the model has none


class Contender(Protocol):
    def predict(
        self, seen: Panel, h: int, draws: int, seeds: list[int], advance: Advance
    ) -> Iterator[Prediction | Exception]:
        """For each window of `seen` in turn, its prediction or the reason that there is none."""


@dataclass(frozen=True)
class BackendContender:
    """priorcast's backends forecast all windows at once, each from its own rows alone."""

    model: Model

    def predict(
        self, seen: Panel, h: int, draws: int, seeds: list[int], advance: Advance
    ) -> Iterator[Prediction | Exception]:
        if len(seen) > 1 and not type(self.model).__module__.startswith("priorcast."):
            # A batch holds later origins too, and another's model may pool its series.
            for window, seed in enumerate(seeds):
                yield from self.predict(seen.take(np.array([window])), h, draws, [seed], advance)
            return
        # With paths, drawing them is the slow part, so that is what the bar follows.
        forecast = self.model.predict(_with_own_codes(seen), h, None if draws else advance)
        for window, quantiles in enumerate(forecast.quantile_array(KNOT_LEVELS)):
            paths = None
            if draws and forecast.has_joint_paths:
                paths = forecast.take(np.array([window])).paths(draws, seeds[window])[0]
            if draws:
                advance(1)
            yield Prediction(quantiles, paths)


def _with_own_codes(seen: Panel) -> Panel:
    """Number each window's categories in the order that it met them.

    The codes of the whole data would tell which levels turn up after the origin.
    """
    coded = [k for k, covariate in enumerate(seen.covariates) if covariate.categories is not None]
    if not coded:
        return seen
    past, future, covariates = seen.past.copy(), seen.future.copy(), list(seen.covariates)
    for k in coded:
        for window in range(len(seen)):
            codes, levels = pd.factorize(past[seen.rows(window), k])
            ahead = pd.Index(levels).get_indexer(future[window, :, k])
            past[seen.rows(window), k] = np.where(codes < 0, np.nan, codes)
            future[window, :, k] = np.where(ahead < 0, np.nan, ahead)
        count = int(np.fmax.reduce(past[:, k], initial=-1)) + 1
        covariates[k] = covariates[k]._replace(categories=tuple(range(count)))
    return replace(seen, covariates=tuple(covariates), past=past, future=future)
