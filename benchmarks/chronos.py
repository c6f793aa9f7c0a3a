"""Chronos-2, as an optional peer: `pip install chronos-forecasting`. It downloads 480 MB."""

from functools import cache
from typing import Any

import numpy as np

from benchmarks.tasks import Task, Window
from priorcast.results.forecast import DECILES

NAME = "Chronos-2"
CONTEXT = 2048
ROWS_A_BATCH = 32
ROWS_LEARNING_TOGETHER = 100  # what its authors advise


@cache
def pipeline() -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def deciles(task: Task) -> np.ndarray:
    """(windows, horizon, 9), with the covariates. Like lengths go together, to spare padding."""
    order = np.argsort([len(window.history) for window in task.windows], kind="stable")
    return _predict(task, order, batch_size=ROWS_A_BATCH)[np.argsort(order)]


def cross_learned_deciles(task: Task) -> np.ndarray:
    """Series learn from their neighbours at the same origin, and never from a later window."""
    origins = np.array([window.origin for window in task.windows])
    result = np.empty((len(origins), task.horizon, len(DECILES)))
    for origin in np.unique(origins):
        together = np.flatnonzero(origins == origin)
        result[together] = _predict(
            task, together, batch_size=ROWS_LEARNING_TOGETHER, cross_learning=True
        )
    return result


def _predict(task: Task, windows: np.ndarray, **options: Any) -> np.ndarray:
    quantiles, _ = pipeline().predict_quantiles(
        [_inputs(task.windows[i]) for i in windows],
        prediction_length=task.horizon,
        quantile_levels=list(DECILES),
        **options,
    )
    return np.stack([part[0].numpy() for part in quantiles])


def _inputs(window: Window) -> dict[str, Any]:
    origin = len(window.history)
    past = slice(max(0, origin - CONTEXT), origin)
    inputs: dict[str, Any] = {"target": window.history[past]}
    if window.covariates:
        columns = window.covariates.items()
        inputs["past_covariates"] = {name: x[past] for name, x in columns}
        inputs["future_covariates"] = {name: x[origin:] for name, x in columns if len(x) > origin}
    return inputs
