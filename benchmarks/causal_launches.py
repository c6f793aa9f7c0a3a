"""`impact` beside CausalImpact, on lifts added to real series."""

import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import causal_peers
from benchmarks.panels import panel_windows
from benchmarks.tables import markdown
from priorcast.causal.launches.impact import impact
from priorcast.distributions.scores import quantile_crps

CASES = 40  # a panel
LIFTS = (0.0, 0.05)
DECILES = np.arange(1, 10) / 10
PEER_CONTROLS, PEER_STEPS = 10, 400
# The peer's controls are those closest in levels or in changes; its level moves little or much.
SETTINGS = list(product((False, True), (0.01, 0.1)))
OURS, FEW, GIBBS, TENSORFLOW = (
    "impact",
    "impact, 10 controls",
    "bsts-causalimpact",
    "tfcausalimpact",
)


class Launch(NamedTuple):
    values: pd.DataFrame  # times by series, the treated one first and with its lift
    h: int
    season: int
    effect: float

    def closest(self, in_changes: bool) -> pd.DataFrame:
        """The treated series with the controls that the peer gets."""
        before = self.values[-PEER_STEPS : -self.h].to_numpy()
        before = np.diff(before, axis=0) if in_changes else before
        before = (before - before.mean(0)) / (before.std(0) + 1e-12)
        order = np.argsort(-(before[:, 0] @ before[:, 1:]), kind="stable")[:PEER_CONTROLS]
        return self.values.iloc[:, [0, *(order + 1)]]


def launches(folder: Path, cases: int) -> Iterator[tuple[str, int, Launch]]:
    """Series that are mostly above zero, ending at a random step of the panel's last quarter."""
    for name, (last, *_) in panel_windows(folder).items():
        whole = pd.concat([last.wide, last.truth], axis=1).T.rename_axis("ds")
        h = max(last.h, 7) if last.freq == "D" else last.h
        for number in range(cases):
            rng = np.random.default_rng([16, number])
            values = (
                whole[: len(whole) - rng.integers(len(whole) // 4)].dropna(axis=1).astype(float)
            )
            treated = rng.choice(values.columns[(values[:-h] > 0).mean() > 0.5])
            values = values[[treated, *values.columns.drop(treated)]].copy()
            lift = LIFTS[number % len(LIFTS)] * values.iloc[-h:, 0]
            values.iloc[-h:, 0] += lift
            yield name, number, Launch(values, h, last.season_length, lift.sum())


def run(panels: Path, cache: Path | None = None, cases: int = CASES) -> str:
    table = pd.DataFrame(
        {"panel": name, "case": number, "method": method, **scores}
        for name, number, launch in launches(panels, cases)
        for method, scores in contest(launch, cache, number == 0).items()
    )
    # The peer gets each panel's best settings, chosen in hindsight.
    means = table.groupby(["panel", "method"], sort=False)["crps"].mean()
    is_setting = means.index.get_level_values("method").str.startswith(GIBBS)
    best = means[is_setting].groupby("panel").idxmin().tolist()
    chosen = pd.MultiIndex.from_frame(table[["panel", "method"]]).isin(best)
    table = table.assign(method=table["method"].mask(chosen, GIBBS))
    table = table[table["method"].isin([OURS, FEW, GIBBS, TENSORFLOW])]
    by_panel = table[table["method"].isin([OURS, GIBBS])].pivot_table(
        ["crps", "covers"], "panel", "method", sort=False
    )
    parts = [by_panel.set_axis([": ".join(pair) for pair in by_panel.columns], axis=1)]
    parts += [_overall(table[table["method"] != TENSORFLOW], "all cases")]
    slow = table[table["method"] == TENSORFLOW][["panel", "case"]]
    if len(slow):
        parts += [_overall(table.merge(slow), f"the first case of {len(slow)} panels")]
    return "\n\n".join(map(markdown, parts))


def contest(launch: Launch, cache: Path | None, slow_too: bool) -> dict[str, dict[str, float]]:
    answers = {OURS: _ours(launch.values, launch.h), FEW: _ours(launch.closest(True), launch.h)}
    asked = {
        f"{GIBBS} {one}": ("causal_impact", causal_peers.gibbs_impact, *one) for one in SETTINGS
    }
    if slow_too:
        asked[TENSORFLOW] = "causalimpact", causal_peers.tensorflow_impact, *SETTINGS[-1]
    for method, (library, peer, in_changes, spread) in asked.items():
        given = launch.closest(in_changes)[-PEER_STEPS:].to_numpy(), launch.h, launch.season, spread
        if found := causal_peers.answer(cache, library, peer, *given):
            answers[method] = (
                causal_peers.normal_quantiles(found["total"], DECILES),
                found["seconds"],
            )
    size = launch.h * launch.values.iloc[: -launch.h, 0].mean()
    return {
        method: {
            "crps": float(quantile_crps(np.array(launch.effect), deciles, DECILES)) / size,
            "covers": float(deciles[0] <= launch.effect <= deciles[-1]),
            "seconds": float(seconds),
        }
        for method, (deciles, seconds) in answers.items()
    }


def _ours(values: pd.DataFrame, h: int) -> tuple[np.ndarray, float]:
    frame = values.melt(value_name="y", ignore_index=False).reset_index()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        started = time.process_time()
        total = impact(frame, values.index[-h], [values.columns[0]]).total(levels=DECILES)
    return total.iloc[0, 2:].to_numpy(float), time.process_time() - started


def _overall(table: pd.DataFrame, title: str) -> pd.DataFrame:
    """CRPS is the geometric mean over the panels."""
    each = table.groupby("method", sort=False)
    crps = np.log(table.groupby(["method", "panel"])["crps"].mean()).groupby("method").mean()
    columns = {"CRPS": np.exp(crps), "median CRPS": each["crps"].median()}
    columns |= {"80% covers": each["covers"].mean(), "median seconds": each["seconds"].median()}
    return pd.DataFrame(columns).rename_axis(title)
