"""Chronos-2, as an optional peer: `pip install chronos-forecasting`. It downloads 480 MB."""

from functools import cache
from typing import Any

import numpy as np

from benchmarks.tasks import Task, Window
from priorcast.results.forecast import DECILES

NAME = "Chronos-2"
CONTEXT = 2048
ROWS_A_BATCH = 32


@cache
def pipeline() -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def deciles(task: Task) -> np.ndarray:
    """(windows, horizon, 9), with the covariates. Like lengths go together, to spare padding."""
    order = np.argsort([len(window.history) for window in task.windows], kind="stable")
    quantiles, _ = pipeline().predict_quantiles(
        [_inputs(task.windows[i]) for i in order],
        prediction_length=task.horizon,
        quantile_levels=list(DECILES),
        batch_size=ROWS_A_BATCH,
    )
    return np.stack([part[0].numpy() for part in quantiles])[np.argsort(order)]


def _inputs(window: Window) -> dict[str, Any]:
    origin = len(window.history)
    past = slice(max(0, origin - CONTEXT), origin)
    inputs: dict[str, Any] = {"target": window.history[past]}
    if window.covariates:
        columns = window.covariates.items()
        inputs["past_covariates"] = {name: x[past] for name, x in columns}
        inputs["future_covariates"] = {name: x[origin:] for name, x in columns if len(x) > origin}
    return inputs
