"""StatsForecast's models, fitted afresh to each window."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.custom_models import Window


class StatsForecastModel:
    """Gives the model's own intervals and, where it can simulate, its own paths."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._ahead: np.ndarray | None = None

    def forecast_quantiles(self, window: Window, levels: np.ndarray) -> np.ndarray:
        observed = np.flatnonzero(~np.isnan(window.y))
        span = np.arange(observed[0], observed[-1] + 1)
        # These models take no missing values: fill inner gaps, and forecast across a last one.
        y = np.interp(span, observed, window.y[observed])
        self._steps = window.h + len(window.y) - 1 - observed[-1]
        table = _known_covariates(window, span) if self._model.uses_exog else None
        past, self._ahead = (None, None) if table is None else np.split(table, [len(y)])
        percents = [round(200 * abs(level - 0.5), 6) for level in levels.tolist()]
        with warnings.catch_warnings(action="ignore"):
            self._fitted = self._model.new().fit(y=y, X=past)
            bands = self._fitted.predict(self._steps, self._ahead, sorted(set(percents) - {0}))
        keys = [
            f"{'lo' if level < 0.5 else 'hi'}-{percent}" if percent else "mean"
            for level, percent in zip(levels, percents, strict=True)
        ]
        return np.column_stack([bands[key] for key in keys])[-window.h :]

    def forecast_paths(
        self, window: Window, draws: int, rng: np.random.Generator
    ) -> np.ndarray | None:
        """Paths from the fit that `forecast_quantiles` has just made of this window."""
        # Seeding a simulation resets NumPy's global generator, which is the user's.
        state = np.random.get_state()
        try:
            seed = int(rng.integers(2**31))
            paths = self._fitted.simulate(self._steps, draws, X_future=self._ahead, seed=seed)
        except NotImplementedError:
            return None
        finally:
            np.random.set_state(state)
        return np.asarray(paths)[:, -window.h :]


def _known_covariates(window: Window, span: np.ndarray) -> np.ndarray | None:
    """Regressors from the start of `span` to the end of the horizon, if any vary within it."""
    names = window.future.columns[1:]
    if names.empty:
        return None
    both = pd.concat([window.history[names], window.future[names]], ignore_index=True)
    table = pd.get_dummies(both.ffill().bfill(), drop_first=True, dtype=float)
    table = table.loc[:, table.iloc[span].nunique() > 1]
    return None if table.empty else np.asarray(table.iloc[span[0] :], float)
