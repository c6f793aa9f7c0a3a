"""StatsForecast's models, fitted afresh to each window."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from priorcast.backtesting.custom_models import Window
from priorcast.backtesting.ets_paths import ets_paths
from priorcast.distributions.marginals import KNOT_LEVELS, values_at

# Beside those that say `only_conformal_intervals`, these have no intervals of their own.
POINT_MODELS = ("MFLES", "AutoMFLES", "SklearnModel")
FEWEST_RANKED = 100


def from_statsforecast(model: Any) -> "PointModel":
    """`model` with the methods of a custom model."""
    only_points = getattr(model, "only_conformal_intervals", False) or _is_a(model, *POINT_MODELS)
    if only_points and getattr(model, "prediction_intervals", None) is None:
        return PointModel(model)
    return ProbabilisticModel(model)


class PointModel:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._ahead: np.ndarray | None = None

    def forecast_mean(self, window: Window) -> np.ndarray:
        return self._fit_predict(window, None)["mean"]

    def _fit_predict(self, window: Window, percents: list[float] | None) -> dict[str, np.ndarray]:
        observed = np.flatnonzero(~np.isnan(window.y))
        span = np.arange(observed[0], observed[-1] + 1)
        # These models take no missing values: fill inner gaps, and forecast across a last one.
        y = np.interp(span, observed, window.y[observed])
        self._steps = window.h + len(window.y) - 1 - observed[-1]
        table = _known_covariates(window, span) if self._model.uses_exog else None
        past, self._ahead = (None, None) if table is None else np.split(table, [len(y)])
        with warnings.catch_warnings(action="ignore"):
            self._fitted = self._model.new().fit(y=y, X=past)
            bands = self._fitted.predict(self._steps, self._ahead, percents)
        return {name: np.asarray(values)[-window.h :] for name, values in bands.items()}


class ProbabilisticModel(PointModel):
    """Its mean and its paths come from the fit that `forecast_quantiles` has just made."""

    def forecast_quantiles(self, window: Window, levels: np.ndarray) -> np.ndarray:
        self._bands = self._fit_predict(window, sorted({*map(_percent, levels)} - {0}))
        return self._quantiles(levels)

    def forecast_mean(self, window: Window) -> np.ndarray:
        return self._bands["mean"]

    def forecast_paths(
        self, window: Window, draws: int, rng: np.random.Generator
    ) -> np.ndarray | None:
        paths = self._simulate(max(draws, FEWEST_RANKED), rng)
        if paths is None or not np.isfinite(paths).all():
            return None
        paths = paths[:, -window.h :]
        # ETS paths follow the fitted model exactly, where its intervals only approximate it.
        if not _is_a(self._model, "AutoETS") or self._model.prediction_intervals is not None:
            paths = _with_marginals(paths, np.sort(self._quantiles(KNOT_LEVELS)))
        return None if paths is None else paths[:draws]

    def _quantiles(self, levels: np.ndarray) -> np.ndarray:
        keys = [
            f"{'lo' if level < 0.5 else 'hi'}-{_percent(level)}" if _percent(level) else "mean"
            for level in levels
        ]
        return np.column_stack([self._bands[key] for key in keys])

    def _simulate(self, draws: int, rng: np.random.Generator) -> np.ndarray | None:
        if _is_a(self._fitted, "AutoETS"):
            with np.errstate(all="ignore"):
                return ets_paths(self._fitted.model_, self._steps, draws, rng)
        # Seeding a simulation resets NumPy's global generator, which is the user's.
        state = np.random.get_state()
        try:
            seed = int(rng.integers(2**31))
            paths = self._fitted.simulate(self._steps, draws, X_future=self._ahead, seed=seed)
        except NotImplementedError:
            return None
        finally:
            np.random.set_state(state)
        return np.asarray(paths)


def _with_marginals(paths: np.ndarray, knots: np.ndarray) -> np.ndarray | None:
    """Paths that rank as `paths` (draws, h) do, and agree with the forecast `knots` (h, knots).

    None if they cannot be ranked, as when a simulation gave only zeros.
    """
    uncertain = knots[:, -1] > knots[:, 0]
    if (np.ptp(paths, axis=0) == 0)[uncertain].any():
        return None
    ranks = paths.T.argsort().argsort()
    return values_at(knots, ndtri((ranks + 0.5) / len(paths))).T


def _percent(level: float) -> float:
    """The central interval that ends at `level`."""
    return round(200 * abs(float(level) - 0.5), 6)


def _is_a(model: Any, *names: str) -> bool:
    """By name, since StatsForecast is optional."""
    return any(base.__name__ in names for base in type(model).__mro__)


def _known_covariates(window: Window, span: np.ndarray) -> np.ndarray | None:
    """Regressors from the start of `span` to the end of the horizon, if any vary within it."""
    names = window.future.columns[1:]
    if names.empty:
        return None
    both = pd.concat([window.history[names], window.future[names]], ignore_index=True)
    table = pd.get_dummies(both.ffill().bfill(), drop_first=True, dtype=float)
    table = table.loc[:, table.iloc[span].nunique() > 1]
    return None if table.empty else np.asarray(table.iloc[span[0] :], float)
