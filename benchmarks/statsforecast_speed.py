"""The StatsForecast model beside AutoETS, and what it loses by seeing no dates."""

import time
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

import priorcast
from benchmarks.accuracy import score
from benchmarks.statsforecast_peers import DECILE_COLUMNS
from benchmarks.tables import markdown
from benchmarks.tasks import Task, competitions
from priorcast_statsforecast import Priorcast

SERIES = 1000


def run() -> str:
    """CPU time, so that StatsForecast's one process compares with the core's threads."""
    task = next(task for task in competitions() if task.name == "m3_monthly")
    task = replace(task, windows=task.windows[:SERIES])
    contestants = {
        "`priorcast.forecast`": _in_the_core,
        "`Priorcast(12)`": partial(_in_statsforecast, Priorcast(12, point="median")),
        "`Priorcast()`": partial(_in_statsforecast, Priorcast(point="median")),
        "`AutoETS(12)`": partial(_in_statsforecast, AutoETS(12)),
    }
    rows, frame = {}, task.frame()
    for name, forecast in contestants.items():
        forecast(task, frame[frame["unique_id"] == 0])
        started = time.process_time()
        deciles = forecast(task, frame)
        seconds = time.process_time() - started
        rows[name] = {"CPU seconds": seconds, "CRPS": score(task, deciles)["crps"]}
    table = pd.DataFrame.from_dict(rows, orient="index")
    table.insert(1, "times faster", table["CPU seconds"].iloc[-1] / table["CPU seconds"])
    return f"### The first {SERIES:,} M3 monthly series\n\n{markdown(table)}"


def _in_the_core(task: Task, frame: pd.DataFrame) -> np.ndarray:
    return priorcast.forecast(frame, task.horizon, progress=False).quantile_array()


def _in_statsforecast(model: Any, task: Task, frame: pd.DataFrame) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        result = StatsForecast([model], task.freq).forecast(
            task.horizon, frame, level=[20, 40, 60, 80]
        )
    columns = [f"{model}-{name}".removesuffix("-mean") for name in DECILE_COLUMNS]
    return result[columns].to_numpy().reshape(-1, task.horizon, len(columns))
