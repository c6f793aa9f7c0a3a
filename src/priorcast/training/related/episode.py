"""Episodes: a panel from the prior, forecast series by series with the shipped series network."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.random import Generator
from pandas.tseries.frequencies import to_offset

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Columns, Panel
from priorcast.data.sums import like_for_like
from priorcast.data.timegrid import TimeGrid
from priorcast.distributions.samplers import CopulaSampler, Steps
from priorcast.features.timelines import timeline_batches
from priorcast.prior.covariates import log_uniform
from priorcast.prior.panels import simulate_panel
from priorcast.prior.settings import PriorSettings, pace_of
from priorcast.related.candidates import ERROR_RATIO, Outlook, candidate_batches
from priorcast.series.network import ARCHITECTURE
from priorcast.series.steps import fill_steps
from priorcast.training.config import TrainingConfig
from priorcast.weights import shipped_network

LEVELS = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98])
GROUPINGS = [
    ((),),
    ((), ("a",)),
    ((), ("a",), ("a", "b")),
    ((), ("a",), ("b",), ("a", "b")),
]
SHORTEST, LONGEST, LONGEST_HORIZON = 14, 400, 24
SEASONS_SEEN_CHANCE = 0.6
STEPS_KEPT = 5  # of a horizon


class Episode(NamedTuple):
    """B series at h steps. Values are in units of each series' usual error."""

    features: Any  # (B, h, candidates, features)
    ratios: Any  # (B, h, candidates)
    usable: Any  # (B, candidates)
    means: Any  # (B, h) of each series' own forecast
    quantiles: Any  # (B, h, LEVELS) likewise
    targets: Any  # (B, h)


def draw_panel(rng: Generator, freq: str, config: TrainingConfig) -> Episode:
    """One panel of up to `tokens_per_batch` series."""
    while True:
        panel, truths = _draw_history(rng, freq, config.tokens_per_batch, config.prior)
        h, hierarchy = truths.shape[1], Hierarchy.of(panel, GROUPINGS[rng.integers(len(GROUPINGS))])
        sums = like_for_like(panel, hierarchy.matrix, hierarchy.ids)
        alone = _forecast(panel, h)
        ours, theirs = Outlook.of(panel, alone), Outlook.of(sums, _forecast(sums, h))
        if built := [build() for build in candidate_batches(ours, theirs, hierarchy)]:
            break
    series, means, _, ratios, usable, features = map(np.concatenate, zip(*built, strict=True))
    # Where a group promises much, errors are small, and must still count. And one wild truth
    # must not rule a batch.
    promise = np.where(usable, features[..., ERROR_RATIO].mean(1), 0).min(1).clip(-2.5, 0)
    misses = np.abs(truths[series] - means).mean(1)
    units = np.maximum(ours.spreads[series].mean(1) * np.exp(0.6 * promise), misses / 6)
    steps = rng.permutation(h)[:STEPS_KEPT]
    values = means, alone.quantiles(LEVELS)[series], truths[series]
    scaled = ((part[:, steps].T / units).T.astype(np.float32) for part in values)
    return Episode(*map(torch.from_numpy, (features[:, steps], ratios[:, steps], usable, *scaled)))


def _draw_history(
    rng: Generator, freq: str, most: int, prior: PriorSettings
) -> tuple[Panel, np.ndarray]:
    cadence, tempo = pace_of(freq)
    longest = np.clip(tempo.longest, 2 * SHORTEST, LONGEST)
    history = round(log_uniform(rng, np.clip(tempo.shortest, SHORTEST, longest / 3), longest))
    if rng.random() < SEASONS_SEEN_CHANCE:  # a group has often lived through several cycles
        history = min(
            max(history, round(rng.uniform(3, 9) * min(cadence.periods, default=1))), LONGEST
        )
    h = int(rng.integers(4, min(LONGEST_HORIZON, history // 2) + 1))
    count = round(log_uniform(rng, max(most / 8, 2), most + 2))
    values, labels = simulate_panel(rng, count, history, h, cadence, tempo, prior)
    seen = ~np.isnan(values[:, :history])
    grid = TimeGrid(to_offset(freq), np.dtype("datetime64[us]"))
    start = grid.to_ticks(pd.date_range("1990-01-01", periods=1, freq=freq))
    panel = Panel(
        ids=pd.RangeIndex(count),
        values=values[:, :history][seen],
        offsets=np.append(0, seen.sum(1).cumsum()),
        grid=grid,
        anchors=start.repeat(count),
        origins=np.full(count, history - 1),
        covariates=(),
        past=np.empty((seen.sum(), 0)),
        future=np.empty((count, h, 0)),
        columns=Columns(),
        bounds=None,
        periods=None,
        labels={"a": pd.Index(labels[0]), "b": pd.Index(labels[1])},
    )
    return panel, values[:, history:]


def _forecast(panel: Panel, h: int) -> CopulaSampler:
    network = shipped_network(ARCHITECTURE, torch.device("cpu"))
    steps = Steps.blank(len(panel), h, network.size.coefficients + 1)
    for batch, timelines in timeline_batches(panel, h, None):
        fill_steps(network, steps.take(batch), timelines, {})
    return CopulaSampler(steps, *panel.support())
