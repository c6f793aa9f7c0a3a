"""Models from outside priorcast. They are given one `Window` at a time, and nothing else.

Such a model has one or both of these methods:

    forecast_quantiles(window, levels) -> array (h, levels)
    forecast_paths(window, draws, rng) -> array (draws, h)
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.predictions import Prediction
from priorcast.data.panel import Panel
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.distributions.shared_draw import series_generator
from priorcast.errors import InputError
from priorcast.results.model import Advance

DRAWS_FOR_QUANTILES = 1000


class Window:
    """One series as it stood at one origin. It holds copies, with nothing later in them."""

    def __init__(self, seen: Panel, position: int) -> None:
        own = seen.take(np.array([position]))
        self._past = _decoded(own, own.past, known_only=False)
        self._future = _decoded(own, own.future[0], known_only=True)
        self._panel = own.without_covariates()
        self.id: Hashable = own.ids[0]
        self.y: np.ndarray = own.values  # up to the origin, one value a step, NaN where missing
        self.h: int = own.future.shape[1]  # the steps to forecast, any gap included

    @cached_property
    def history(self) -> pd.DataFrame:
        """Time, target and every covariate, up to the origin."""
        columns, times = self._panel.columns, self._panel.times(0, np.arange(1 - len(self.y), 1))
        return pd.DataFrame({columns.time: times, columns.target: self.y, **self._past})

    @cached_property
    def future(self) -> pd.DataFrame:
        """Time and the known covariates, for the `h` steps after the origin."""
        times = self._panel.times(0, np.arange(1, self.h + 1))
        return pd.DataFrame({self._panel.columns.time: times, **self._future})


def is_custom_model(model: Any) -> bool:
    return hasattr(model, "forecast_paths") or hasattr(model, "forecast_quantiles")


@dataclass(frozen=True)
class CustomPredictor:
    model: Any

    def predict(
        self, seen: Panel, h: int, draws: int, seeds: list[int], advance: Advance
    ) -> Iterator[Prediction | Exception]:
        for position, seed in enumerate(seeds):
            try:
                outcome: Prediction | Exception = self._predict(seen, position, draws, seed)
            except Exception as error:  # one short or odd series must not end a long backtest
                outcome = error
            advance(1)
            yield outcome

    def _predict(self, seen: Panel, position: int, draws: int, seed: int) -> Prediction:
        window = Window(seen, position)

        def draw(count: int) -> np.ndarray | None:
            paths = self.model.forecast_paths(window, count, series_generator(seed, window.id))
            return None if paths is None else _checked("paths", paths, (count, window.h), seen)

        if hasattr(self.model, "forecast_quantiles"):
            quantiles = self.model.forecast_quantiles(window, KNOT_LEVELS.copy())
        elif (sample := draw(DRAWS_FOR_QUANTILES)) is not None:
            quantiles = np.quantile(sample, KNOT_LEVELS, axis=0).T
        else:
            raise InputError("forecast_paths returned None, and there is no forecast_quantiles")
        quantiles = np.sort(_checked("quantiles", quantiles, (window.h, len(KNOT_LEVELS)), seen))
        has_paths = draws > 0 and hasattr(self.model, "forecast_paths")
        return Prediction(quantiles, draw(draws) if has_paths else None)


def _checked(kind: str, values: Any, shape: tuple[int, int], seen: Panel) -> np.ndarray:
    array = np.asarray(values, float)
    if array.shape != shape:
        raise InputError(f"its {kind} have the shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise InputError(f"its {kind} are not finite")
    return array if seen.bounds is None else array.clip(*seen.bounds)


def _decoded(panel: Panel, table: np.ndarray, known_only: bool) -> dict[Hashable, Any]:
    """The columns of `table` (steps, covariates), with labels in place of category codes."""
    columns: dict[Hashable, Any] = {}
    for (name, known, categories), values in zip(panel.covariates, table.T, strict=True):
        if known or not known_only:
            columns[name] = values
            if categories is not None:
                labels = [None if np.isnan(code) else categories[int(code)] for code in values]
                columns[name] = pd.Series(labels, dtype=object)
    return columns
