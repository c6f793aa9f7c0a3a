"""Related series: the total's interval, whole hierarchies, and series with a short history."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import priorcast
from benchmarks import panel_peers as peers
from benchmarks.panels import LEVELS, PanelWindow, covered, panel_windows, scaled_crps
from benchmarks.tables import markdown

# The best scaled CRPS in print for the last window, from models trained on each set.
PUBLISHED = {
    "labour": 0.0335,
    "traffic": 0.0334,
    "tourism_small": 0.0763,
    "tourism_large": 0.1228,
    "wiki2": 0.1629,
}
CUT_SHORT = ("pbs", "tourism_large")
Panels = dict[str, list[PanelWindow]]


def run(folder: Path, cache: Path | None) -> str:
    """The peers run only with a `cache` for their answers."""
    panels, model = panel_windows(folder), priorcast.Auto()
    tables = [hierarchies(panels, model), short_histories(panels, model, cache)]
    if cache is not None:
        tables.append(against_peers(panels, model, cache))
    return "\n\n".join(markdown(table, 4) for table in tables)


def forecast(window: PanelWindow, model: Any, grouped: bool) -> priorcast.Forecast:
    frame = window.history if grouped else window.history[["unique_id", "ds", "y"]]
    groups = window.groups if grouped else None
    return priorcast.forecast(frame, window.h, None, model, window.freq, groups=groups)


def with_groups(window: PanelWindow, model: Any) -> list[np.ndarray]:
    fc = forecast(window, model, True)
    sums = [fc.aggregate(by) for by in (None, *window.groups)]
    return [one.quantile_array(LEVELS) for one in (*sums, fc)]


def sums_alone(window: PanelWindow, model: Any) -> list[np.ndarray]:
    """Each level above the series, forecast from its own history."""
    levels = window.by_level(window.wide.to_numpy())[:-1]
    wide = pd.DataFrame(np.concatenate(levels), columns=window.wide.columns)
    frame = wide.rename_axis("unique_id").stack().dropna().rename("y").reset_index()
    quantiles = priorcast.forecast(frame, window.h, None, model, window.freq).quantile_array(LEVELS)
    return np.split(quantiles, np.cumsum([len(level) for level in levels])[:-1])


def hierarchies(panels: Panels, model: Any) -> pd.DataFrame:
    rows = {}
    for name, windows in panels.items():
        scores = pd.DataFrame([_hierarchy_scores(window, model) for window in windows])
        rows[name] = scores.mean().to_dict()
        rows[name] |= {"last window": scores["groups"][0], "published": PUBLISHED.get(name, np.nan)}
    table = pd.DataFrame(rows).T.rename_axis("scaled CRPS")
    ratios = ["reconciled / alone", "groups / alone"]
    table[ratios] = table[["reconciled", "groups"]].div(table["alone"], axis=0).to_numpy()
    table.loc["mean"] = table.filter(like="covers").mean().to_dict() | _geometric(table[ratios])
    return table.drop(columns="reconciled")


def against_peers(panels: Panels, model: Any, cache: Path) -> pd.DataFrame:
    """MinT gets, for each panel, the weights that turned out best."""
    rows = {}
    for name, windows in panels.items():
        scores = []
        for window in (one.sampled(peers.MOST_SERIES) for one in windows[: peers.WINDOWS]):
            answers = peers.kept(cache, peers.mint, window)[0] | {
                "groups": with_groups(window, model),
                "Chronos-2": peers.kept(cache, peers.chronos_levels, window)[0],
            }
            scores.append({key: window.scores(answer)["crps"] for key, answer in answers.items()})
        means = pd.DataFrame(scores).mean(skipna=False)
        best = means.reindex(peers.WEIGHTS).min()
        rows[name] = {"groups": means["groups"], "Chronos-2": means["Chronos-2"], "MinT": best}
    table = pd.DataFrame(rows).T.rename_axis("sample")
    for peer in ("Chronos-2", "MinT"):
        table[f"groups / {peer}"] = table["groups"] / table[peer]
    table.loc["mean"] = _geometric(table.filter(like="/"))
    return table


def short_histories(panels: Panels, model: Any, cache: Path | None) -> pd.DataFrame:
    """The scaled CRPS of the series that were cut short."""
    rows = {}
    for name in (name for name in CUT_SHORT if name in panels):
        scores = []
        for whole in panels[name][: peers.WINDOWS]:
            window, short = whole.cut_short()
            answers = {
                "alone": forecast(window, model, False).quantile_array(LEVELS),
                "groups": forecast(window, model, True).quantile_array(LEVELS),
                "whole history": forecast(whole, model, False).quantile_array(LEVELS),
            }
            if cache is not None:
                answers["Chronos-2"] = peers.kept(cache, peers.chronos_series, window)[0]
            truth = window.truth.to_numpy()[short]
            scores.append({key: scaled_crps(truth, one[short]) for key, one in answers.items()})
            scores[-1]["80% covers"] = covered(truth, answers["groups"][short])
        rows[name] = pd.DataFrame(scores).mean()
    table = pd.DataFrame(rows).T.rename_axis("cut short")
    if "Chronos-2" in table:
        table["groups / Chronos-2"] = table["groups"] / table["Chronos-2"]
    return table


def _hierarchy_scores(window: PanelWindow, model: Any) -> dict[str, float]:
    plain, total = forecast(window, model, False), window.truth.to_numpy().sum(0)[None]
    grouped = window.scores(with_groups(window, model))
    unlearned = window.scores(with_groups(window, priorcast.Related(model, learn=False)))
    return {
        "default total covers": covered(total, plain.aggregate().quantile_array(LEVELS)),
        "alone": window.scores([*sums_alone(window, model), plain.quantile_array(LEVELS)])["crps"],
        "reconciled": unlearned["crps"],
        "groups": grouped["crps"],
        "groups covers": grouped["cover"],
    }


def _geometric(ratios: pd.DataFrame) -> dict[str, float]:
    return np.exp(np.log(ratios).mean()).to_dict()
