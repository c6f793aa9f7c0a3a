"""`DoPFN` beside EconML on IHDP and ACIC 2016."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import causal_peers
from benchmarks.tables import markdown
from priorcast.causal.tables.estimator import DoPFN
from priorcast.prior.causal_draws import draw_causal_table

PEERS = {
    "EconML causal forest": causal_peers.causal_forest,
    "EconML X-learner": causal_peers.x_learner,
}


def run(folder: Path, cache: Path | None = None) -> str:
    parts = []
    for name in ("ihdp", "acic"):
        frame = pd.read_parquet(folder / f"{name}.parquet")
        scores = pd.concat([contest(one, cache) for _, one in frame.groupby("replication")])
        parts += [markdown(scores.groupby(level=0, sort=False).mean().rename_axis(name))]
    return "\n\n".join([*parts, _large_table()])


def _large_table() -> str:
    table = draw_causal_table(20_000, 100, "varying")
    X, started = table.filter(regex="^x"), time.process_time()
    DoPFN().fit(X, table["t"], table["y"]).effect_interval(X)
    seconds = time.process_time() - started
    return f"20,000 rows and 100 columns, with every row's interval: {seconds:.1f} s"


def contest(frame: pd.DataFrame, cache: Path | None = None) -> pd.DataFrame:
    """Scores on every tenth row, fitted on the others."""
    X, scored = frame.filter(regex="^x"), np.arange(len(frame)) % 10 == 0
    t, y, truth = frame["t"][~scored], frame["y"][~scored], (frame["mu1"] - frame["mu0"])[scored]
    started = time.process_time()
    model = DoPFN(confounding="none").fit(X[~scored], t, y)
    ours = {"effect": model.effect(X[scored]), "interval": model.effect_interval(X[scored])}
    answers = {"DoPFN": ours | {"seconds": time.process_time() - started}}
    numbers = pd.get_dummies(X).to_numpy(float)
    given = numbers[~scored], t.to_numpy(int), y.to_numpy(float), numbers[scored]
    answers |= {
        name: causal_peers.answer(cache, "econml", peer, *given) for name, peer in PEERS.items()
    }
    rows = {
        name: {
            "PEHE": np.sqrt(np.square(one["effect"] - truth).mean()),
            "80% covers": truth.between(*one["interval"]).mean() if "interval" in one else np.nan,
            "seconds": float(one["seconds"]),
        }
        for name, one in answers.items()
        if one is not None
    }
    return pd.DataFrame(rows).T
