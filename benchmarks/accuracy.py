"""Marginal accuracy and calibration on each suite, beside the peers."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import priorcast
from benchmarks.peers import PEERS, peer_forecast
from benchmarks.tables import markdown
from benchmarks.tasks import Task, suites
from priorcast.forecasts import DECILES, Forecast
from priorcast.models import Model
from priorcast.scores import quantile_crps, seasonal_scale

OURS = ("auto", "series", "tabular")
AGREEMENT = 0.01


def forecast_task(task: Task, model: str | Model) -> Forecast:
    """Our forecast of each window, frame in. Models are not told the scoring lag."""
    with warnings.catch_warnings(action="ignore", category=priorcast.UnusedCovariatesWarning):
        return priorcast.forecast(task.frame(), task.horizon, task.future(), model, task.freq)


def score(task: Task, deciles: np.ndarray) -> dict[str, float]:
    """Scores of `deciles` (windows, horizon, 9), skipping missing truths and zero scales."""
    scales = np.array([seasonal_scale(w.history, task.season_length) for w in task.windows])
    truths = task.truths()
    losses = quantile_crps(truths, deciles, np.array(DECILES))
    covered = (deciles[..., 0] <= truths) & (truths <= deciles[..., -1])
    return {
        "crps": np.nanmean(losses / scales[:, None]),
        "wql": np.nansum(losses) / np.nansum(np.abs(truths)),
        "mase": np.nanmean(np.abs(truths - deciles[..., 4]) / scales[:, None]),
        "cover80": covered[~np.isnan(truths)].mean(),
    }


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def run(folder: Path | None, models: Sequence[str] = OURS, peers: Sequence[str] = PEERS) -> str:
    forecasters: dict[str, Callable[[Task], np.ndarray]] = {}
    for model in models:
        forecasters[model] = lambda task, model=model: forecast_task(task, model).quantile_array()
    for peer in dict.fromkeys(["SeasonalNaive", *peers]):
        forecasters[peer] = lambda task, peer=peer: peer_forecast(peer, task).deciles

    sections, everything = [], []
    for suite, tasks in suites(folder).items():
        scores = pd.DataFrame(
            {"task": task.name, "model": name, **score(task, forecaster(task))}
            for task in tasks
            for name, forecaster in forecasters.items()
        ).set_index(["task", "model"])
        everything.append(scores)
        crps = scores["crps"].unstack(sort=False)
        table = crps.div(crps.pop("SeasonalNaive"), axis=0)
        table.loc["**geometric mean**"] = table.apply(geometric_mean)
        table.loc["**80% intervals cover**"] = scores["cover80"].groupby("model").mean()
        sections.append(f"### {suite}: CRPS over SeasonalNaive's\n\n{markdown(table)}")
    if folder is not None and (folder / "peers.csv").exists():
        sections.append(_agreement(pd.concat(everything), folder / "peers.csv"))
    return "\n\n".join(sections)


def _agreement(scores: pd.DataFrame, reference: Path) -> str:
    """Check our scoring against scores of the same peers that were measured elsewhere."""
    expected = pd.read_csv(reference, index_col=["task", "model"])
    gaps = (scores / expected - 1).abs().dropna()
    worst = gaps.stack().idxmax()
    verdict = (
        f"The {len(gaps)} task and peer pairs in {reference.name} agree within "
        f"{gaps.max().max():.2%} on all four scores (furthest: {', '.join(worst)})."
    )
    if gaps.max().max() > AGREEMENT:
        apart = gaps[gaps.max(axis=1) > AGREEMENT]
        raise SystemExit(f"These differ from {reference} by over {AGREEMENT:.0%}:\n{apart}")
    return verdict
