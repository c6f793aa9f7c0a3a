"""Marginal accuracy and calibration on each suite, beside the peers."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

import priorcast
from benchmarks.peers import ALONE, CROSS, NAIVE, PEERS, is_run, peer_deciles
from benchmarks.tables import markdown
from benchmarks.tasks import Task, suites
from priorcast.distributions.scores import quantile_crps, seasonal_scale
from priorcast.results.forecast import DECILES, Forecast, band_levels
from priorcast.results.model import Model

OURS = ("auto", "series", "tabular")
AGREEMENT = 0.01
RECORDED = ("AutoTheta", ALONE, CROSS)  # not run again where the folder's peers.csv has them
BEST_PEERS = {"best StatsForecast": PEERS, "best Chronos-2": (ALONE, CROSS)}
INTERVALS = (50, 80, 95)
REFERENCE = "TabPFN-TS"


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


def coverage(task: Task, forecast: Forecast) -> dict[str, float]:
    """The share of truths inside each of `INTERVALS`, ends included."""
    truths = task.truths()
    shares = {}
    for percent in INTERVALS:
        _, low, high = np.moveaxis(forecast.quantile_array(band_levels([percent])), -1, 0)
        inside = (low <= truths) & (truths <= high)
        shares[f"{percent}%"] = float(inside[~np.isnan(truths)].mean())
    return shares


def mean_over_truth(task: Task, forecast: Forecast) -> float:
    """1 if the means are unbiased. Each window is in units of its history, so none rules."""
    truths = task.truths()
    levels = np.array([np.nanmean(np.abs(window.history)) for window in task.windows])[:, None]
    counted = ~np.isnan(truths) & (levels > 0)
    means, truths = (x / np.where(levels > 0, levels, 1) for x in (forecast.mean_array(), truths))
    return float(means[counted].sum() / truths[counted].sum())


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def run(
    folder: Path | None,
    models: Sequence[str] = OURS,
    peers: Sequence[str] = PEERS,
    with_chronos: bool = False,
    cache: Path | None = None,
) -> str:
    sections, everything, covered = [], [], {}
    recorded = _recorded(folder)
    peers = list(dict.fromkeys([NAIVE, *peers, *((ALONE, CROSS) if with_chronos else ())]))
    for suite, tasks in suites(folder).items():
        rows, biases = {}, {}
        for task in tasks:
            for model in models:
                forecast = forecast_task(task, model)
                rows[task.name, model] = score(task, forecast.quantile_array())
                covered[f"{suite}, {model}", task.name] = coverage(task, forecast)
                biases[task.name, model] = mean_over_truth(task, forecast)
            for peer in peers:
                if peer in RECORDED and (task.name, peer) in recorded.index:
                    rows[task.name, peer] = recorded.loc[task.name, peer].to_dict()
                elif is_run(peer, task):
                    rows[task.name, peer] = score(task, peer_deciles(peer, task, cache))
        scores = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["task", "model"])
        everything.append(scores)
        table = relative_crps(scores, [*models, *peers])
        sections.append(f"### {suite}: CRPS over SeasonalNaive's\n\n{markdown(table)}")
        if biases:
            table = pd.Series(biases).unstack(sort=False)
            table.loc["**geometric mean**"] = table.apply(geometric_mean)
            sections.append(f"### {suite}: the means' sum over the truths'\n\n{markdown(table)}")
    if models:
        shares = pd.DataFrame.from_dict(covered, orient="index").groupby(level=0, sort=False).mean()
        sections.append(f"### Share of truths inside each interval\n\n{markdown(shares)}")
    if folder is not None and (folder / "published.csv").exists() and models:
        table = beside_published(pd.concat(everything), models[0], folder / "published.csv")
        sections.append(f"### Published scores, over {REFERENCE}'s\n\n{markdown(table)}")
    if len(recorded):
        sections.append(_agreement(pd.concat(everything), recorded))
    sections.append(f"On normal truths, CRPS from deciles is {decile_excess():.1%} above the CRPS.")
    return "\n\n".join(sections)


def relative_crps(scores: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """A row a task. Each family of peers also gets its best member there, chosen in hindsight."""
    tasks = scores.index.unique("task")
    crps, covered = (scores[name].unstack().reindex(tasks) for name in ("crps", "cover80"))
    table = crps[[name for name in columns if name in crps and name != NAIVE]]
    table = table.div(crps[NAIVE], axis=0)
    for title, family in BEST_PEERS.items():
        if len(members := table.columns.intersection(family)) > 1:
            table[title] = table[members].min(axis=1)
    whole = table.dropna(axis=1)  # a mean over fewer tasks would not compare
    table.loc["**geometric mean**"] = whole.apply(geometric_mean)
    table.loc["**80% intervals cover**"] = covered.mean().reindex(whole.columns)
    return table


def decile_excess() -> float:
    """By how much the loss over the deciles exceeds the true CRPS of a calibrated normal."""
    truths, levels = ndtri((np.arange(100_000) + 0.5) / 100_000), np.array(DECILES)
    return float(quantile_crps(truths, ndtri(levels), levels).mean() * np.sqrt(np.pi) - 1)


def beside_published(scores: pd.DataFrame, model: str, path: Path) -> pd.DataFrame:
    """Each task's published score, its CRPS or else its WQL, for us and for those who have all."""
    published = pd.read_csv(path, index_col=["task", "model"])
    table = published["crps"].fillna(published["wql"]).unstack().dropna(axis=1)
    has_crps = published["crps"].notna().groupby("task").any()
    ours = [scores.loc[(task, model), "crps" if has_crps[task] else "wql"] for task in table.index]
    table.insert(0, model, ours)
    table = table.div(table.pop(REFERENCE), axis=0)
    table.loc["**geometric mean**"] = table.apply(geometric_mean)
    return table


def _recorded(folder: Path | None) -> pd.DataFrame:
    if folder is None or not (folder / "peers.csv").exists():
        return pd.DataFrame()
    return pd.read_csv(folder / "peers.csv", index_col=["task", "model"]).sort_index()


def _agreement(scores: pd.DataFrame, recorded: pd.DataFrame) -> str:
    """Check our scoring against scores of the same peers that were measured elsewhere."""
    expected = recorded[recorded.index.isin([NAIVE, "AutoETS"], level="model")]
    gaps = (scores / expected - 1).abs().dropna()
    worst = gaps.stack().idxmax()
    verdict = (
        f"The {len(gaps)} task and peer pairs in peers.csv agree within "
        f"{gaps.max().max():.2%} on all four scores (furthest: {', '.join(worst)})."
    )
    if gaps.max().max() > AGREEMENT:
        apart = gaps[gaps.max(axis=1) > AGREEMENT]
        raise SystemExit(f"These differ from peers.csv by over {AGREEMENT:.0%}:\n{apart}")
    return verdict
