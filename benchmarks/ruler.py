"""The amortisation gap: the network's log score against the exact one, on the ruler's own prior.

The ruler is told the noise and that the function is linear. The network is told neither.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.stats import norm

from benchmarks.tables import markdown
from priorcast.data.cycles import NO_CALENDAR, seasonal_features
from priorcast.features.context import Context, Timeline
from priorcast.features.covariate_columns import design_of
from priorcast.ruler import linear_posterior
from priorcast.runtime.parallel import in_parallel
from priorcast.tabular.network import ARCHITECTURE
from priorcast.tabular.table import Table, batch_of
from priorcast.tabular.time_table import build_table
from priorcast.weights import shipped_network

SIZES = (10, 20, 50, 100, 200, 400)
NOISE, QUERIES, HORIZON, PERIOD = 0.5, 64, 12, 12.0
CPU = torch.device("cpu")

# From a generator and a context size: the exact model's features, and a maker of the table.
Problem = Callable[[np.random.Generator, int], tuple[np.ndarray, Callable[[np.ndarray], Table]]]


def _ordinary(features: np.ndarray, size: int) -> tuple[np.ndarray, Callable[[np.ndarray], Table]]:
    return features, lambda y: Table.plain(features[:size, 1:], y, features[size:, 1:])


def _line(rng: np.random.Generator, size: int):
    x = rng.uniform(-2, 2, size + QUERIES)
    return _ordinary(np.stack([np.ones_like(x), x], -1), size)


def _seasonal_rows(rng: np.random.Generator, size: int):
    return _ordinary(seasonal_features(rng.uniform(0, 48, size + QUERIES), [PERIOD], 24), size)


def _seasonal_forecast(rng: np.random.Generator, size: int):
    def table(y: np.ndarray) -> Table:
        context = Context(y, np.zeros(1), NO_CALENDAR.step_seconds, (PERIOD,), False, -np.inf)
        timeline = Timeline(context, 0, HORIZON, None, (), np.zeros((size + HORIZON, 0)))
        return build_table(design_of(timeline), size)[0]

    return seasonal_features(np.arange(size + HORIZON), [PERIOD], 24), table


PROBLEMS: dict[str, Problem] = {
    "line": _line,
    "seasonal, random times": _seasonal_rows,
    "seasonal, next 12 steps": _seasonal_forecast,
}


def run(episodes: int = 200) -> str:
    rows = {}
    for size in SIZES:
        rows[size] = {}
        for name, problem in PROBLEMS.items():
            gaps = np.array(list(in_parallel(partial(_gap, problem, size), range(episodes))))
            rows[size][name] = f"{gaps.mean():.3f} ± {gaps.std() / episodes**0.5:.3f}"
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("context rows")
    return f"### Nats lost to the exact posterior, ± one standard error\n\n{markdown(table)}"


@torch.no_grad()
def _gap(problem: Problem, size: int, seed: int) -> float:
    rng = np.random.default_rng([seed, size])
    features, make_table = problem(rng, size)
    y = features @ rng.normal(size=features.shape[1]) + NOISE * rng.normal(size=len(features))
    mean, spread, _ = linear_posterior(features[:size], y[:size], NOISE, 1.0).predict(
        features[size:]
    )
    truth = y[size:]

    batch, network = batch_of([make_table(y[:size])], CPU), shipped_network(ARCHITECTURE, CPU)
    fit = network.fit(batch)
    warp = batch.warps[0].pick(int(fit.posterior.warp))
    warped = torch.from_numpy(warp.forward(truth)).float()
    log_slope = np.log((warp.forward(truth + 1e-5) - warp.forward(truth - 1e-5)) / 2e-5)
    ours = network.answer(fit, batch.queries).bars.log_density(warped[None])[0].numpy() + log_slope
    return float(np.mean(norm.logpdf(truth, mean, spread) - ours))
