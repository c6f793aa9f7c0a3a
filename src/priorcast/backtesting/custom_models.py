"""Models from outside priorcast. They are given one `Window` at a time, and nothing else.

Such a model has one or more of these methods. With the last alone, it is a point model.

    forecast_quantiles(window, levels) -> array (h, levels)
    forecast_paths(window, draws, rng) -> array (draws, h)
    forecast_mean(window) -> array (h,)
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.predictions import Prediction
from priorcast.data.panel import Panel
from priorcast.distributions.marginals import KNOT_LEVELS, means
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
    return any(hasattr(model, f"forecast_{kind}") for kind in ("paths", "quantiles", "mean"))


@dataclass(frozen=True)
class CustomPredictor:
    """Where `model` fails, `fallback` answers, so that all models are scored on all windows."""

    model: Any
    fallback: Any

    @property
    def has_quantiles(self) -> bool:
        return hasattr(self.model, "forecast_quantiles") or hasattr(self.model, "forecast_paths")

    def predict(
        self,
        seen: Panel,
        h: int,
        levels: np.ndarray,
        draws: int,
        seeds: list[int],
        advance: Advance,
    ) -> Iterator[Prediction]:
        for position, seed in enumerate(seeds):
            arguments = seen, position, levels, draws, seed
            try:
                prediction = _predict(self.model, *arguments)
            except Exception as error:  # one short or odd series must not end a long backtest
                prediction = _predict(self.fallback, *arguments)._replace(failure=error)
                if not self.has_quantiles:
                    prediction = prediction._replace(
                        quantiles=np.nan * prediction.quantiles, paths=None
                    )
            advance(1)
            yield prediction


def _predict(
    model: Any, seen: Panel, position: int, levels: np.ndarray, draws: int, seed: int
) -> Prediction:
    window = Window(seen, position)

    def draw(count: int) -> np.ndarray | None:
        paths = model.forecast_paths(window, count, series_generator(seed, window.id))
        return None if paths is None else _checked("paths", paths, (count, window.h), seen)

    rising, places = np.unique(levels, return_inverse=True)
    quantiles = np.full((window.h, len(levels)), np.nan)
    if hasattr(model, "forecast_quantiles"):
        given = model.forecast_quantiles(window, rising)
        quantiles = np.sort(_checked("quantiles", given, (window.h, len(rising)), seen))[:, places]
        mean = means(quantiles[:, : len(KNOT_LEVELS)])
    elif hasattr(model, "forecast_paths"):
        if (sample := draw(DRAWS_FOR_QUANTILES)) is None:
            raise InputError("forecast_paths returned None, and there is no forecast_quantiles")
        quantiles, mean = np.quantile(sample, levels, axis=0).T, sample.mean(0)
    if hasattr(model, "forecast_mean"):
        mean = _checked("means", model.forecast_mean(window), (window.h,), seen)
    has_paths = draws > 0 and hasattr(model, "forecast_paths")
    return Prediction(quantiles, mean, draw(draws) if has_paths else None)


def _checked(kind: str, values: Any, shape: tuple[int, ...], seen: Panel) -> np.ndarray:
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
