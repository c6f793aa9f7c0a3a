"""Wall time, warm, frame in and frame out, with every contestant on all cores in one run."""

import os
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from statsforecast import StatsForecast, models

import priorcast
from benchmarks import chronos
from benchmarks.accuracy import geometric_mean, score
from benchmarks.peers import peer_forecast
from benchmarks.tables import markdown
from benchmarks.tasks import Task, competitions, suites

# A peer runs on every k-th series; AutoARIMA would take a quarter of an hour on all of them.
PEER_STRIDES = {"SeasonalNaive": 1, "AutoTheta": 1, "AutoETS": 1, "AutoARIMA": 40}


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of `repeats` runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run(folder: Path | None, with_chronos: bool = False) -> str:
    sections = [_m3_monthly()]
    if with_chronos:
        sections += [_beside_chronos(suite, tasks) for suite, tasks in suites(folder).items()]
    return "\n\n".join(sections)


def _m3_monthly() -> str:
    task = next(task for task in competitions() if task.name == "m3_monthly")
    frame, h = task.frame(), task.horizon

    def ours(model: str, data: pd.DataFrame) -> pd.DataFrame:
        return priorcast.forecast(data, h, model=model).to_frame(level=[80])

    def theirs(peer: str, data: pd.DataFrame) -> pd.DataFrame:
        jobs = min(os.cpu_count() or 1, data["unique_id"].nunique())
        runner = StatsForecast([getattr(models, peer)(season_length=12)], "MS", n_jobs=jobs)
        with warnings.catch_warnings(action="ignore"):
            return runner.forecast(df=data, h=h, level=[80])

    contestants = [(model, partial(ours, model), 1, 5) for model in ("auto", "series")]
    contestants.append(("tabular", partial(ours, "tabular"), 1, 1))
    contestants += [(peer, partial(theirs, peer), k, 1) for peer, k in PEER_STRIDES.items()]
    one = frame[frame["unique_id"] == len(task.windows) // 2]
    rows = {}
    for name, forecast, stride, repeats in contestants:
        forecast(one)
        sample = frame[frame["unique_id"] % stride == 0]
        count = sample["unique_id"].nunique()
        rows[name] = {
            "series": f"{count:,}",
            "series a second": count / seconds(partial(forecast, sample), repeats),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    rates = table["series a second"]
    table.insert(2, "times AutoETS", rates / rates["AutoETS"])
    return f"### M3 monthly\n\n{markdown(table, 1)}"


def _beside_chronos(suite: str, tasks: list[Task]) -> str:
    """Chronos-2 gets arrays, and we get frames; neither's input is built on the clock."""
    rows = {}
    chronos.pipeline()
    for task in tasks:
        arguments = task.frame(), task.horizon, task.future()
        priorcast.forecast(*arguments)
        contestants = {
            "auto": lambda arguments=arguments: priorcast.forecast(*arguments).quantile_array(),
            chronos.NAME: partial(chronos.deciles, task),
        }
        naive = score(task, peer_forecast("SeasonalNaive", task).deciles)["crps"]
        row = rows[task.name] = {}
        for name, forecast in contestants.items():
            started = time.perf_counter()
            deciles = forecast()
            row[f"{name}, s"] = time.perf_counter() - started
            row[f"{name}, CRPS"] = score(task, deciles)["crps"] / naive
    table = pd.DataFrame.from_dict(rows, orient="index").sort_index(axis=1, key=_by_measure)
    totals = {c: table[c].sum() if c.endswith(", s") else geometric_mean(table[c]) for c in table}
    table.loc["**geometric mean, and total**"] = totals
    ratio = totals[f"{chronos.NAME}, s"] / totals["auto, s"]
    return f"### {suite} beside Chronos-2\n\n{markdown(table)}\n\n`auto` is {ratio:.1f}x faster."


def _by_measure(columns: pd.Index) -> pd.Index:
    return columns.str.endswith(", s") * 2 + columns.str.startswith(chronos.NAME)
