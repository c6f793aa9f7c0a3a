"""Another in-context regressor in place of ours, such as a user's own TabPFN."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.errors import InputError
from priorcast.tabular.table import Table


class Regressor(Protocol):
    """`fit(X, y)`, then `predict_quantiles(X, levels)` of shape (rows, levels).

    TabPFN's `predict(X, output_type="quantiles", quantiles=levels)` serves too, as does TabICL's
    with `alphas=`. For joint paths, add `predict_covariance(X)` of shape (rows, rows): that of new
    targets, noise included.
    """

    def fit(self, X: np.ndarray, y: np.ndarray) -> Any: ...

    def predict_quantiles(self, X: np.ndarray, levels: Sequence[float]) -> np.ndarray: ...


def check_regressor(regressor: Any) -> None:
    if not hasattr(regressor, "fit") or not (
        hasattr(regressor, "predict_quantiles") or _levels_argument(regressor)
    ):
        raise InputError(
            f"regressor needs fit(X, y) and predict_quantiles(X, levels); "
            f"{type(regressor).__name__} lacks one of them."
        )


def is_joint(regressor: Any) -> bool:
    return hasattr(regressor, "predict_covariance")


def regress_with(regressor: Any, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Knots (queries, knots) and loadings, of which there are none without a covariance."""
    context, queries = np.split(table.inputs, [len(table.target)])
    regressor.fit(context, table.target)
    levels = KNOT_LEVELS.tolist()
    if hasattr(regressor, "predict_quantiles"):
        knots = np.asarray(regressor.predict_quantiles(queries, levels), float)
    elif _levels_argument(regressor) == "alphas":
        knots = np.asarray(
            regressor.predict(queries, output_type="quantiles", alphas=levels), float
        )
    else:
        knots = np.asarray(regressor.predict(queries, output_type="quantiles", quantiles=levels)).T
    _check_result(regressor, "quantiles", knots, (len(queries), len(levels)))
    if not is_joint(regressor):
        return np.sort(knots), np.zeros((len(queries), 0))
    covariance = np.asarray(regressor.predict_covariance(queries), float)
    _check_result(regressor, "a covariance", covariance, (len(queries),) * 2)
    spreads = np.sqrt(np.maximum(covariance.diagonal(), np.finfo(float).tiny))
    values, vectors = np.linalg.eigh(covariance / spreads / spreads[:, None])
    loadings = vectors * np.sqrt(values.clip(0)) @ vectors.T
    return np.sort(knots), loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1)


def _levels_argument(regressor: Any) -> str | None:
    """How its `predict` takes the levels: "quantiles" as TabPFN's does, or "alphas" as TabICL's."""
    predict = getattr(regressor, "predict", None)
    parameters = dict(inspect.signature(predict).parameters) if callable(predict) else {}
    if "output_type" not in parameters:
        return None
    if "alphas" in parameters:
        return "alphas"
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    return "quantiles" if takes_any or "quantiles" in parameters else None


def _check_result(regressor: Any, what: str, array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.shape != shape or not np.isfinite(array).all():
        raise InputError(
            f"{type(regressor).__name__} must return {what} of shape {shape} with finite values; "
            f"it returned shape {array.shape} with {np.sum(~np.isfinite(array))} others."
        )
