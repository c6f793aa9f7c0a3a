"""`Priorcast`: StatsForecast's model contract, met by converting to and from the core."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from statsforecast.models import _TS

from priorcast import limits
from priorcast.backends import resolve_model
from priorcast.data.cuts import cut_in_batches
from priorcast.data.panel import Columns, Panel
from priorcast.errors import InputError
from priorcast.frames.panels import to_panel, with_future
from priorcast.results.forecast import Forecast, band_levels, checked_percents
from priorcast.results.model import Model, is_independent
from priorcast.runtime.versioned_state import VersionedState

Array = np.ndarray
Level = Sequence[float] | None


class Priorcast(VersionedState, _TS):
    """A StatsForecast model that needs no fitting and whose simulations are joint paths.

    StatsForecast shows a model one series at a time and no dates, so each forecast is that of
    `priorcast.forecast` on integer time. Exogenous columns are covariates that are known ahead.

    Args:
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        model: "auto", "series", "tabular", or a model such as `SeriesPFN(weights=...)`.
        point: What the model's own column holds: "mean" or "median".
        bounds: As in `priorcast.forecast`.
        alias: The name of that column.
        prediction_intervals: StatsForecast's `ConformalIntervals`, to replace the model's own.
    """

    FORMAT_VERSION = 1

    def __init__(
        self,
        season_length: Any = None,
        model: str | Model = "auto",
        point: str = "mean",
        bounds: tuple[float | None, float | None] | None = None,
        alias: str = "Priorcast",
        prediction_intervals: Any = None,
    ) -> None:
        self.uses_exog = resolve_model(model).name != "series"
        limits.checked_periods(season_length)
        limits.checked_bounds(bounds)
        if point not in ("mean", "median"):
            raise InputError(f"point must be 'mean' or 'median'; got {point!r}.")
        self.season_length = season_length
        self.model = model
        self.point = point
        self.bounds = bounds
        self.alias = alias
        self.prediction_intervals = prediction_intervals

    def fit(self, y: Array, X: Array | None = None) -> Self:
        """Keep the data for `predict`. Nothing is trained."""
        self.model_ = {"y": np.array(y), "X": None if X is None else np.array(X)}
        self._store_cs(y, X)  # type: ignore[no-untyped-call]
        return self

    def predict(self, h: int, X: Array | None = None, level: Level = None) -> dict[str, Array]:
        """The points as "mean", and "lo-80", "hi-80" and so on for each `level`."""
        y, past = self._fitted()
        return self._result(self._forecast(y, h, past, X), level, None, None)

    def predict_in_sample(self, level: Level = None) -> dict[str, Array]:
        """Each step's forecast from the step before, as "fitted", with its intervals."""
        return self._in_sample(*self._fitted(), level)

    def forecast(
        self,
        y: Array,
        h: int,
        X: Array | None = None,
        X_future: Array | None = None,
        level: Level = None,
        fitted: bool = False,
    ) -> dict[str, Array]:
        """`fit` and `predict` in one call, which keeps nothing."""
        result = self._result(self._forecast(y, h, X, X_future), level, y, X)
        return result | self._in_sample(y, X, level) if fitted else result

    forward = forecast  # there is nothing fitted to carry over to new data

    def simulate(
        self,
        h: int,
        n_paths: int,
        y: Array | None = None,
        X: Array | None = None,
        X_future: Array | None = None,
        seed: int | None = None,
        error_distribution: str | None = "normal",
        error_params: dict[str, Any] | None = None,
    ) -> Array:
        """Joint paths (n_paths, h) that follow `y`, or else the series that was fitted."""
        # "normal" is what StatsForecast passes when its user has not chosen.
        if error_distribution not in (None, "normal") or error_params:
            raise InputError(
                "Priorcast draws from its own distribution. Remove error_distribution and "
                "error_params."
            )
        y, X = self._fitted() if y is None else (y, X)
        return np.asarray(self._forecast(y, h, X, X_future).paths(n_paths, seed)[0])

    def _fitted(self) -> tuple[Array, Array | None]:
        if not hasattr(self, "model_"):
            raise InputError("Call fit first.")
        return np.asarray(self.model_["y"]), self.model_["X"]

    def _covariates(self, X: Array | None) -> dict[str, Array]:
        if X is None or not self.uses_exog:
            return {}
        return {f"X[{k}]": column for k, column in enumerate(np.reshape(X, (len(X), -1)).T)}

    def _panel(self, y: Array, X: Array | None, known: bool) -> Panel:
        covariates = self._covariates(X)
        frame = pd.DataFrame({"ds": np.arange(len(y)), "y": y, **covariates})
        names = list(covariates) if known else []
        return to_panel(frame, Columns(), 1, names, self.bounds, self.season_length)

    def _forecast(self, y: Array, h: int, X: Array | None, X_future: Array | None) -> Forecast:
        h, future = limits.checked_horizon(h), None
        if plans := self._covariates(X_future):
            if len(plans["X[0]"]) != h or len(plans) != len(self._covariates(X)):
                raise InputError(
                    f"The future exogenous values need h={h} rows, and the columns of the past."
                )
            future = pd.DataFrame({"ds": len(y) + np.arange(h), **plans})
        panel = with_future(self._panel(y, X, known=False), future, h)
        return resolve_model(self.model).predict(panel, h)

    def _result(
        self, forecast: Forecast, level: Level, y: Array | None, X: Array | None
    ) -> dict[str, Array]:
        level = sorted(level or ())
        points, *bands = self._summary(forecast, level)[0].T
        if self.prediction_intervals is not None and level:
            add_intervals: Any = self._add_conformal_intervals
            return dict(add_intervals({"mean": points}, y, X, level))
        return {"mean": points} | _named_bands(bands, level, "")

    def _summary(self, forecast: Forecast, level: Sequence[float]) -> Array:
        """(series, h, the point and then each interval's two ends)."""
        summary = forecast.quantile_array(band_levels(checked_percents(level)))
        if self.point == "mean":
            summary[..., 0] = forecast.mean_array()
        return summary

    def _in_sample(self, y: Array, X: Array | None, level: Level) -> dict[str, Array]:
        """NaN until a value has been observed."""
        level, model = sorted(level or ()), resolve_model(self.model)
        panel, summary = (
            self._panel(y, X, known=True),
            np.full((len(y), 1 + 2 * len(level)), np.nan),
        )
        if len(steps := np.arange(np.isnan(y).argmin() + 1, len(y))):
            for batch, seen, _ in cut_in_batches(panel, 0 * steps, steps, 1, is_independent(model)):
                summary[steps[batch]] = self._summary(model.predict(seen, 1), level)[:, 0]
        points, *bands = summary.T
        return {"fitted": points} | _named_bands(bands, level, "fitted-")


def _named_bands(bands: list[Array], level: Sequence[float], prefix: str) -> dict[str, Array]:
    """From the lowest end to the highest, as StatsForecast orders them."""
    lows = {f"{prefix}lo-{percent}": low for percent, low in zip(level, bands[::2], strict=True)}
    highs = {f"{prefix}hi-{percent}": top for percent, top in zip(level, bands[1::2], strict=True)}
    return dict(reversed(lows.items())) | highs
