"""The peers on panels: `pip install chronos-forecasting hierarchicalforecast`.

They are slow, so they run on a sample and their answers are kept in a folder.
"""

import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.chronos import pipeline
from benchmarks.panels import LEVELS, PanelWindow

WINDOWS, MOST_SERIES = 2, 340  # of the sample: the last windows, and every k-th series
WEIGHTS = ("mint_shrink", "wls_var", "wls_struct", "ols")
ONE_GROUP = 100  # series that Chronos-2 reads together, as its authors advise


def kept(folder: Path, peer: Callable[[PanelWindow], Any], window: PanelWindow) -> Any:
    """The peer's answer and its processor seconds, computed once."""
    cutoff = f"{window.history['ds'].max():%Y%m%d}"
    path = folder / f"{peer.__name__}-{window.name}-{cutoff}-{len(window.history)}.pickle"
    if not path.exists():
        started = time.process_time()
        answer = peer(window)
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((answer, time.process_time() - started)))
    return pickle.loads(path.read_bytes())


def chronos_levels(window: PanelWindow) -> list[np.ndarray]:
    levels = window.by_level(window.wide.to_numpy())
    return _split(_chronos(np.concatenate(levels), window.h), levels)


def chronos_series(window: PanelWindow) -> np.ndarray:
    """Series of one group are neighbours, and so share a batch."""
    order = np.lexsort(window.labels.to_numpy().astype(str).T[::-1])
    return _chronos(window.wide.to_numpy()[order], window.h)[np.argsort(order)]


def mint(window: PanelWindow, methods: tuple[str, ...] = WEIGHTS) -> dict[str, list[np.ndarray]]:
    """AutoETS on every node, then MinT with each kind of weights that can be computed."""
    from hierarchicalforecast.core import HierarchicalReconciliation
    from hierarchicalforecast.methods import MinTrace
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    levels = window.by_level(window.wide.fillna(0).to_numpy())
    values, times = np.concatenate(levels), window.wide.columns
    names = np.array([f"n{k:06}" for k in range(len(values))])
    sums = np.concatenate(window.by_level(np.eye(len(window.truth))))
    summing = pd.DataFrame(sums, columns=names[-sums.shape[1] :])
    summing.insert(0, "unique_id", names)
    frame = pd.DataFrame(
        {"unique_id": names.repeat(len(times)), "ds": np.tile(times, len(names))}
    ).assign(y=values.ravel())
    percents = list(range(10, 100, 10))
    engine = StatsForecast([AutoETS(season_length=window.season_length)], window.freq)
    base = engine.forecast(df=frame, h=window.h, level=percents, fitted=True)
    fitted = engine.forecast_fitted_values()[["unique_id", "ds", "y", "AutoETS"]]
    tags = {str(k): part for k, part in enumerate(_split(names, levels))}
    ends = [f"-lo-{p}" for p in percents[::-1]] + [""] + [f"-hi-{p}" for p in percents]
    answers = {}
    for method in methods:
        reconciler = HierarchicalReconciliation([MinTrace(method)])
        try:
            table = reconciler.reconcile(
                Y_hat_df=base, Y_df=fitted, S_df=summing, tags=tags, level=percents
            )
        except Exception:  # constant series make some weights singular
            continue
        column = next(name for name in table if "/" in name)
        table = table.sort_values(["unique_id", "ds"])[[column + end for end in ends]]
        quantiles = table.to_numpy().reshape(len(names), window.h, -1).clip(0)
        answers[method] = _split(quantiles, levels)
    return answers


def mint_once(window: PanelWindow) -> dict[str, list[np.ndarray]]:
    """For the timing: one reconciliation."""
    return mint(window, WEIGHTS[:1])


def _chronos(values: np.ndarray, h: int) -> np.ndarray:
    histories = [row[np.isfinite(row).argmax() :].astype(np.float32) for row in values]
    quantiles, _ = pipeline().predict_quantiles(
        histories,
        prediction_length=h,
        quantile_levels=LEVELS.tolist(),
        batch_size=ONE_GROUP,
        cross_learning=True,
    )
    return np.stack([part[0].numpy() for part in quantiles]).clip(0)


def _split(nodes: np.ndarray, levels: list[np.ndarray]) -> list[np.ndarray]:
    return np.split(nodes, np.cumsum([len(level) for level in levels])[:-1])
