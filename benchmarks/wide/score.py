"""The wide suite beside Chronos-2, whose scores are kept in `chronos.csv`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import priorcast
from benchmarks.accuracy import coverage, forecast_task, geometric_mean, mean_over_truth, score
from benchmarks.peers import ALONE, CROSS, is_run, peer_deciles
from benchmarks.tables import markdown
from benchmarks.tasks import Task, folder_tasks

SCORES = Path(__file__).with_name("chronos.csv")
FREQUENCIES = {"YS": "yearly", "QS": "quarterly", "MS": "monthly", "W": "weekly", "D": "daily"}
FREQUENCIES |= {"B": "daily"}


def run(folder: Path, model: str, chronos: bool, cache: Path | None) -> str:
    """One half. With `chronos`, its scores are measured again and written down."""
    tasks, peer = folder_tasks(folder), pd.read_csv(SCORES, index_col="task")
    if chronos:
        for task in tasks:
            for setting in (one for one in (ALONE, CROSS) if is_run(one, task)):
                peer.loc[task.name, setting] = score(task, peer_deciles(setting, task, cache))[
                    "crps"
                ]
        peer.sort_index().to_csv(SCORES, float_format="%.5g")
    rows = {}
    for task in tasks:
        forecast, best = forecast_task(task, model), peer.loc[task.name].min()
        alone = score(task, forecast.quantile_array())["crps"]
        learns = peer.loc[task.name].idxmin() == CROSS
        rows[task.name] = {
            "frequency": FREQUENCIES.get(task.freq, "within a day"),
            "alone": alone / best,
            "like for like": (_with_groups(task, model) if learns else alone) / best,
            "means over truths": mean_over_truth(task, forecast),
        } | coverage(task, forecast)
    table = pd.DataFrame.from_dict(rows, orient="index")
    covered = table.groupby("frequency", sort=False)[["50%", "80%", "95%"]].mean()
    ratios = table[["alone", "like for like", "means over truths"]].copy()
    ratios.loc["**geometric mean**"] = ratios.apply(geometric_mean)
    return (
        f"### CRPS over Chronos-2's at its better setting\n\n{markdown(ratios)}\n\n"
        f"### Share of truths inside each interval\n\n{markdown(covered)}"
    )


def _with_groups(task: Task, model: str) -> float:
    """The CRPS when the series that share a cutoff learn from each other."""
    origins = np.array([window.origin for window in task.windows])
    deciles = np.empty((len(origins), task.horizon, 9))
    for origin in np.unique(origins):
        together = np.flatnonzero(origins == origin)
        own = replace(task, windows=[task.windows[i] for i in together])
        forecast = priorcast.forecast(
            own.frame(), own.horizon, own.future(), model, own.freq, groups=[]
        )
        deciles[together] = forecast.quantile_array()
    return score(task, deciles)["crps"]
