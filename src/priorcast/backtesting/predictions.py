"""What a backtest asks of a model, and how priorcast's own backends answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from priorcast.data.cuts import with_own_codes
from priorcast.data.panel import Panel
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.results.model import Advance, Model


class Prediction(NamedTuple):
    """One window's forecast."""

    quantiles: np.ndarray  # (h, knots), at KNOT_LEVELS
    paths: np.ndarray | None  # (draws, h); None if none were asked for or the model has none


class Predictor(Protocol):
    def predict(
        self, seen: Panel, h: int, draws: int, seeds: list[int], advance: Advance
    ) -> Iterator[Prediction | Exception]:
        """For each window of `seen` in turn, its prediction or the reason that there is none."""


@dataclass(frozen=True)
class BackendPredictor:
    """A `Model` forecasts all the windows of a batch at once."""

    model: Model

    def predict(
        self, seen: Panel, h: int, draws: int, seeds: list[int], advance: Advance
    ) -> Iterator[Prediction | Exception]:
        # With paths, drawing them is the slow part, so that is what the bar follows.
        forecast = self.model.predict(with_own_codes(seen), h, None if draws else advance)
        for window, quantiles in enumerate(forecast.quantile_array(KNOT_LEVELS)):
            paths = None
            if draws and forecast.has_joint_paths:
                paths = forecast.take(np.array([window])).paths(draws, seeds[window])[0]
            if draws:
                advance(1)
            yield Prediction(quantiles, paths)
