"""The tabular network as a scikit-learn regressor, for ordinary tables."""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from priorcast.distributions import marginals
from priorcast.errors import InputError
from priorcast.limits import MOST_COVARIATES
from priorcast.results.forecast import DECILES, checked_shares
from priorcast.runtime.parallel import in_parallel
from priorcast.tabular.network import ARCHITECTURE
from priorcast.tabular.regression import regress
from priorcast.tabular.table import Table
from priorcast.weights import Weights

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("PFNRegressor needs scikit-learn: install priorcast[sklearn].") from error

MOST_ROWS = 5000  # the exact solve takes their cube in time and their square in memory


class PFNRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """In-context regression with quantiles. `fit` only stores the table.

    Columns must be numeric, and may hold NaN. A target that is never negative in `fit` is never
    predicted negative.

    Args:
        weights: A file made by `priorcast train --backend tabular`. By default, the shipped one.
        device: Where the network runs, such as "cuda".
    """

    def __init__(self, weights: str | Path | None = None, device: str = "cpu") -> None:
        self.weights = weights
        self.device = device

    def fit(self, X: Any, y: Any) -> "PFNRegressor":
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan", y_numeric=True)
        if len(X) > MOST_ROWS or X.shape[1] > MOST_COVARIATES:
            raise InputError(
                f"X has {len(X):,} rows and {X.shape[1]} columns, past the limits of {MOST_ROWS:,} "
                f"and {MOST_COVARIATES}. Take a sample of the rows, or fewer columns."
            )
        # One order of rows makes the rounding the same, whatever order they came in.
        order = np.lexsort((*X.T, y))
        self.context_, self.target_ = X[order], np.asarray(y, float)[order]
        self.weights_ = Weights(ARCHITECTURE, self.weights, self.device)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The mean of each row's predictive distribution."""
        knots, floor = self._knots(X)
        return np.asarray(marginals.means(knots).clip(floor))

    def predict_quantiles(self, X: Any, levels: Iterable[float] = DECILES) -> np.ndarray:
        """An array (rows, levels)."""
        scores = ndtri(checked_shares("Quantile levels", levels, 1))
        knots, floor = self._knots(X)
        return np.asarray(marginals.values_at(knots, scores[None]).clip(floor))

    def _knots(self, X: Any) -> tuple[np.ndarray, float]:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        network = self.weights_.network
        if self.weights_.device.type != "mps":  # which lacks the precision scikit-learn expects
            network = copy.deepcopy(network).double()
        table = Table.plain(self.context_, self.target_, X)
        (answer,) = in_parallel(lambda one: regress(network, [one], joint=False), [table])
        return answer.knots[0].clip(table.floor), table.floor

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "weights_" in state:
            self.weights_.restore(ARCHITECTURE)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
