"""Means and orders on demand data, beside StatsForecast's models for intermittent demand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from statsforecast import models

from benchmarks.accuracy import forecast_task, score
from benchmarks.tables import markdown
from benchmarks.tasks import Task, Window
from priorcast.results.model import Model

SERVICE_LEVEL = 0.95
PANELS = ("online_retail", "montevideo_bus")
SMOOTHING = (0.05, 0.1, 0.2, 0.3)  # TSB has no defaults, so it gets the best pair in hindsight


def demand_tasks(folder: Path) -> list[Task]:
    specs = json.loads((folder / "panels" / "tasks.json").read_text())
    parts = {"name": "car_parts", "file": "car_parts.parquet", "freq": "MS", "season_length": 12}
    return [
        panel_task(folder, parts | {"horizon": 6, "n_windows": 3, "step": 6}),
        *(panel_task(folder / "panels", spec) for spec in specs if spec["name"] in PANELS),
    ]


def panel_task(folder: Path, spec: dict) -> Task:
    """Window k ends k steps before the last time. It needs a history and a whole truth."""
    wide = pd.read_parquet(folder / spec["file"]).pivot(index="ds", columns="unique_id", values="y")
    times, h, windows = pd.DatetimeIndex(wide.index), spec["horizon"], []
    for back in range(spec["n_windows"]):
        origin = len(wide) - back * spec["step"] - h
        for values in wide.to_numpy(float).T:
            seen, truth = np.flatnonzero(~np.isnan(values[:origin])), values[origin : origin + h]
            if len(seen) and not np.isnan(truth).any():
                windows.append(Window(times[seen[0] : origin], values[seen[0] : origin], truth))
    return Task(spec["name"], spec["freq"], spec["season_length"], h, windows)


def spreadsheet_orders(task: Task) -> np.ndarray:
    h = task.horizon
    recent = [pd.Series(window.history[-max(13, 3 * h) :]) for window in task.windows]
    return np.ceil([h * x.mean() + 2.5 * h**0.5 * np.nan_to_num(x.std()) for x in recent])


def order_loss(task: Task, orders: np.ndarray) -> float:
    short = task.truths().sum(1) - orders
    return float(np.maximum(SERVICE_LEVEL * short, (SERVICE_LEVEL - 1) * short).mean())


def mean_scores(task: Task, means: np.ndarray) -> dict[str, float]:
    truths = task.truths()
    return {
        "mean over sold": means.sum() / truths.sum(),
        "RMSE": np.sqrt(np.mean((means - truths) ** 2)),
    }


def our_scores(task: Task, model: str | Model) -> dict[str, float]:
    forecast = forecast_task(task, model)
    orders = forecast.total(levels=[SERVICE_LEVEL])[str(SERVICE_LEVEL)].to_numpy()
    return mean_scores(task, forecast.mean_array()) | {
        "order loss over the rule's": order_loss(task, orders)
        / order_loss(task, spreadsheet_orders(task)),
        "orders that sufficed": np.mean(orders >= task.truths().sum(1)),
    }


def peer_scores(task: Task) -> dict[str, dict[str, float]]:
    def scores(model) -> dict[str, float]:
        histories = (window.history[~np.isnan(window.history)] for window in task.windows)
        return mean_scores(
            task, np.stack([model.forecast(y, task.horizon)["mean"] for y in histories])
        )

    settings = {
        "Croston": [models.CrostonClassic(), models.CrostonSBA(), models.CrostonOptimized()],
        "ADIDA": [models.ADIDA()],
        "IMAPA": [models.IMAPA()],
        "TSB": [models.TSB(size, chance) for size in SMOOTHING for chance in SMOOTHING],
    }
    return {
        name: min(map(scores, tried), key=lambda row: row["RMSE"])
        for name, tried in settings.items()
    }


def births(folder: Path) -> Task:
    """Two years of windows, so that every holiday is met."""
    spec = {"name": "us_births_daily", "file": "us_births_daily.parquet", "freq": "D"}
    return panel_task(
        folder, spec | {"season_length": 7, "horizon": 28, "n_windows": 26, "step": 28}
    )


def run(folder: Path, our_models: list[str], with_peers: bool) -> str:
    sections = []
    for task in demand_tasks(folder):
        rows = {model: our_scores(task, model) for model in our_models}
        table = pd.DataFrame(rows | (peer_scores(task) if with_peers else {})).T
        sections.append(f"### {task.name}: {len(task.windows):,} windows\n\n{markdown(table)}")
    task = births(folder)
    table = pd.DataFrame(
        {m: score(task, forecast_task(task, m).quantile_array()) for m in our_models}
    ).T
    return "\n\n".join([*sections, f"### {task.name}, no country named\n\n{markdown(table)}"])
