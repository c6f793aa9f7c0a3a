"""Wall time, warm, frame in and frame out, with every contestant on all cores in one run."""

import math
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
from benchmarks.tables import markdown
from benchmarks.tasks import Task, competitions, suites

# A peer runs on every k-th series; AutoARIMA would take a quarter of an hour on all of them.
PEER_STRIDES = {"SeasonalNaive": 1, "AutoTheta": 1, "AutoETS": 4, "AutoARIMA": 40}
CHRONOS_STRIDE = 8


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
    chronos.deciles(tasks[0].sampled(2))  # a cold start would be scaled up with the sample
    for task in tasks:
        ours = partial(priorcast.forecast, task.frame(), task.horizon, task.future())
        ours()
        sample = task.sampled(math.ceil(len(task.windows) / CHRONOS_STRIDE))
        scale = len(task.windows) / len(sample.windows)
        rows[task.name] = {
            "auto": seconds(lambda ours=ours: ours().quantile_array()),
            chronos.NAME: scale * seconds(partial(chronos.deciles, sample)),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    table.loc["**total**"] = totals = table.sum()
    ratio = totals[chronos.NAME] / totals["auto"]
    return f"### {suite}: seconds\n\n{markdown(table)}\n\n`auto` is {ratio:.1f} times faster."
