"""Panels of related series, cut into windows, and the score of a whole hierarchy."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from priorcast.distributions.scores import quantile_crps

LEVELS = np.arange(1, 20) / 20
SHORT_STEPS = 8


@dataclass(frozen=True)
class PanelWindow:
    """One panel at one cutoff. Its nodes are the total, each level's groups, then the series."""

    name: str
    freq: str
    season_length: int
    groups: list[list[str]]
    history: pd.DataFrame  # id, time, target and the columns of the groups
    truth: pd.DataFrame  # series by steps

    @property
    def h(self) -> int:
        return self.truth.shape[1]

    @cached_property
    def labels(self) -> pd.DataFrame:
        return self.history.drop(columns=["ds", "y"]).groupby("unique_id").first()

    @cached_property
    def wide(self) -> pd.DataFrame:
        return self.history.pivot(index="unique_id", columns="ds", values="y")

    def by_level(self, values: np.ndarray) -> list[np.ndarray]:
        """`values` (series, steps) summed to each level, with the groups in sorted order."""
        table = pd.DataFrame(values, self.labels.index)
        keys = [[np.zeros(len(table))], *([self.labels[c] for c in by] for by in self.groups)]
        return [*(table.groupby(key).sum(min_count=1).to_numpy() for key in keys), values]

    def scores(self, quantiles: list[np.ndarray]) -> dict[str, float]:
        """Scaled CRPS and the cover of the 80% interval, from each level's (nodes, h, LEVELS)."""
        pairs = list(zip(self.by_level(self.truth.to_numpy()), quantiles, strict=True))
        return {
            "crps": float(np.mean([scaled_crps(*pair) for pair in pairs])),
            "cover": float(np.mean([covered(*pair) for pair in pairs])),
        }

    def sampled(self, most: int) -> "PanelWindow":
        """Every k-th series, so that at most `most` are left."""
        truth = self.truth[:: -(-len(self.truth) // most)]
        kept = self.history["unique_id"].isin(truth.index)
        return replace(self, history=self.history[kept], truth=truth)

    def cut_short(self) -> tuple["PanelWindow", np.ndarray]:
        """With three series in ten cut to their last steps, and which those are."""
        short = np.random.default_rng(0).random(len(self.truth)) < 0.3
        early = self.history["ds"] < self.wide.columns[-SHORT_STEPS]
        lost = early & self.history["unique_id"].isin(self.truth.index[short])
        return replace(self, history=self.history[~lost]), short


def scaled_crps(truth: np.ndarray, quantiles: np.ndarray) -> float:
    return float(quantile_crps(truth, quantiles, LEVELS).sum() / np.abs(truth).sum())


def covered(truth: np.ndarray, quantiles: np.ndarray) -> float:
    return float(((quantiles[..., 1] <= truth) & (truth <= quantiles[..., -2])).mean())


def panel_windows(folder: Path) -> dict[str, list[PanelWindow]]:
    """Each panel's windows, the last one first."""
    panels: dict[str, list[PanelWindow]] = {}
    for spec in json.loads((folder / "tasks.json").read_text()):
        labels = list(dict.fromkeys(name for level in spec["groups"] for name in level))
        frame = pd.read_parquet(folder / spec["file"])[["unique_id", "ds", "y", *labels]]
        wide = frame.pivot(index="unique_id", columns="ds", values="y")
        for k in range(spec["n_windows"]):
            first = wide.shape[1] - k * spec["step"] - spec["horizon"]
            history = frame[frame["ds"] < wide.columns[first]]
            truth = wide.iloc[:, first : first + spec["horizon"]]
            truth = truth[truth.index.isin(history["unique_id"])]
            about = (spec[key] for key in ("name", "freq", "season_length", "groups"))
            panels.setdefault(spec["name"], []).append(PanelWindow(*about, history, truth))
    return panels
