"""A 10-origin backtest of M3 monthly, scores included, beside StatsForecast's with AutoETS."""

import time
from collections.abc import Callable
from dataclasses import replace

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

import priorcast
from benchmarks.tables import markdown
from benchmarks.tasks import competitions
from priorcast.runtime.parallel import cores

ORIGINS = 10
STEP = 1  # so that the shortest series, of 48 points, has all ten


def run(every: int = 1) -> str:
    """Both sides get every `every`-th series, the same windows and the same cores."""
    task = next(task for task in competitions() if task.name == "m3_monthly")
    frame = replace(task, windows=task.windows[::every]).frame()

    def ours(data: pd.DataFrame) -> pd.DataFrame:
        result = priorcast.backtest(data, task.horizon, ORIGINS, STEP, ["series"], progress=False)
        result.scores()
        return result.forecasts

    def theirs(data: pd.DataFrame) -> pd.DataFrame:
        peer = StatsForecast([AutoETS(task.season_length)], freq=task.freq, n_jobs=cores())
        return peer.cross_validation(
            task.horizon, data, n_windows=ORIGINS, step_size=STEP, level=[20, 40, 60, 80]
        )

    timed = {"priorcast, series": _timed(ours, frame), "AutoETS": _timed(theirs, frame)}
    (_, our_rows), (their_seconds, their_rows) = timed.values()
    if our_rows != their_rows:
        raise SystemExit(f"The two backtests differ in size: {our_rows} and {their_rows} rows.")
    windows = our_rows // task.horizon
    table = pd.DataFrame({"seconds": {name: seconds for name, (seconds, _) in timed.items()}})
    table["windows a second"] = windows / table["seconds"]
    table["times AutoETS's speed"] = their_seconds / table["seconds"]
    title = f"### Backtest of {windows // ORIGINS:,} M3 monthly series from {ORIGINS} origins"
    return f"{title}, on {cores()} cores\n\n{markdown(table.rename_axis('model'))}"


def _timed(work: Callable[[pd.DataFrame], pd.DataFrame], frame: pd.DataFrame) -> tuple[float, int]:
    work(frame[frame["unique_id"] == 0])  # loads weights and compiled code
    start = time.perf_counter()
    rows = len(work(frame))
    return time.perf_counter() - start, rows
