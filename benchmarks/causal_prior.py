"""The causal network on fresh tables from its prior, beside its twin that learnt what is seen."""

import numpy as np
import pandas as pd

from benchmarks.tables import markdown
from priorcast.causal.mixture import Mixture
from priorcast.causal.network import ARCHITECTURE
from priorcast.causal.tables.posterior import Posterior
from priorcast.prior.causal_tables import GRAPHS
from priorcast.training.causal.episode import QUERIES, draw_table
from priorcast.weights import Weights

TABLES = 200
UNSTATED = "observed, but not stated"
STREAM = 2  # neither the trainer's nor that of its held-out draws


def run(tables: int = TABLES) -> str:
    return markdown(scores(tables))


def scores(tables: int, kinds: tuple[str, ...] = (*GRAPHS, UNSTATED)) -> pd.DataFrame:
    """Where no confounder is hidden the user says so, except in the last row."""
    rows = {}
    for kind in kinds:
        own = pd.DataFrame([_one_table(kind, number) for number in range(tables)])
        rows[kind] = own.mean()
        rows[kind]["its standard error"] = own["log score over the twin's"].sem()
    return pd.DataFrame(rows).T.rename_axis("graph")


def _one_table(kind: str, number: int) -> dict[str, float]:
    graph, network = kind.split(",")[0], Weights(ARCHITECTURE, None, "cpu").network
    drawn = draw_table(np.random.default_rng([0, STREAM, list(GRAPHS).index(graph), number]), graph)
    units = drawn.units._replace(may_be_confounded=drawn.table.confounded or kind == UNSTATED)
    posterior, columns, do = Posterior(units, network), drawn.table.columns, drawn.do[-QUERIES:]
    ours, twin = (
        posterior.outcomes(columns[-QUERIES:], do, head) for head in (None, network.observed)
    )
    pair = drawn.start[0], drawn.end[0]
    # A wild miss would decide the mean of its graph, so each table's gain is capped.
    gain = (ours.log_density(drawn.outcomes) - twin.log_density(drawn.outcomes)).mean()
    return {
        "outcome: 80% covers": _covers(ours, drawn.outcomes),
        "the twin's": _covers(twin, drawn.outcomes),
        "unit's effect": _covers(
            posterior.effects(columns[-QUERIES:], *pair), drawn.effects[-QUERIES:]
        ),
        "average effect": _covers(
            posterior.average(units.columns, *pair), drawn.effects[:-QUERIES].mean()
        ),
        "log score over the twin's": float(np.clip(gain, -2, 2)),
    }


def _covers(answer: Mixture, truth: np.ndarray) -> float:
    low, high = answer.quantiles(np.array([0.1, 0.9])).T
    return float(((low <= truth) & (truth <= high)).mean())
