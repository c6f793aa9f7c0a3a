"""What a backtest asks of a model, and how priorcast's own backends answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from priorcast.data.cuts import with_own_codes
from priorcast.data.panel import Panel
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.results.model import Advance, Model

SAME_LEVEL = 1e-12


class Prediction(NamedTuple):
    """One window's forecast."""

    quantiles: np.ndarray  # (h, levels), at `kept_levels`; NaN from a point model
    mean: np.ndarray  # (h,)
    paths: np.ndarray | None  # (draws, h); None if none were asked for or the model has none
    failure: Exception | None = None  # why this is the fallback's forecast and not the model's

    @property
    def knots(self) -> np.ndarray:
        return self.quantiles[:, : len(KNOT_LEVELS)]

    def after(self, gap: int) -> "Prediction":
        paths = None if self.paths is None else self.paths[:, gap:]
        return Prediction(self.quantiles[gap:], self.mean[gap:], paths, self.failure)


class Predictor(Protocol):
    @property
    def has_quantiles(self) -> bool:
        """False for a point model."""

    def predict(
        self,
        seen: Panel,
        h: int,
        levels: np.ndarray,
        draws: int,
        seeds: list[int],
        advance: Advance,
    ) -> Iterator[Prediction]:
        """A prediction for each window of `seen` in turn."""


def kept_levels(wanted: Sequence[float]) -> np.ndarray:
    """The knots' levels, which the scores read, and then the `wanted` ones that they lack."""
    others = [level for level in wanted if np.abs(KNOT_LEVELS - level).min() > SAME_LEVEL]
    return np.append(KNOT_LEVELS, others)


@dataclass(frozen=True)
class BackendPredictor:
    """A `Model` forecasts all the windows of a batch at once."""

    model: Model
    has_quantiles = True

    def predict(
        self,
        seen: Panel,
        h: int,
        levels: np.ndarray,
        draws: int,
        seeds: list[int],
        advance: Advance,
    ) -> Iterator[Prediction]:
        # With paths, drawing them is the slow part, so that is what the bar follows.
        forecast = self.model.predict(with_own_codes(seen), h, None if draws else advance)
        means = forecast.mean_array()
        for window, quantiles in enumerate(forecast.quantile_array(levels)):
            paths = None
            if draws and forecast.has_joint_paths:
                paths = forecast.take(np.array([window])).paths(draws, seeds[window])[0]
            if draws:
                advance(1)
            yield Prediction(quantiles, means[window], paths)
