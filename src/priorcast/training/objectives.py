"""For each backend: its network, and the loss of one batch drawn from its prior."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from priorcast.series.network import SeriesNetwork
from priorcast.tabular.network import TabularNetwork
from priorcast.training.config import TrainingConfig
from priorcast.training.series_episode import draw_episodes
from priorcast.training.series_loss import episode_losses
from priorcast.training.tabular_episode import draw_tables
from priorcast.training.tabular_loss import table_losses


class BatchLoss(NamedTuple):
    total: Tensor
    report: dict[str, float]
    episodes: int


def _series_loss(
    network: SeriesNetwork, config: TrainingConfig, rng: Generator, freq: str
) -> BatchLoss:
    episodes = draw_episodes(rng, freq, config.tokens_per_batch, config.prior)
    jitter = torch.from_numpy(rng.random(episodes.leads.shape, np.float32))
    return BatchLoss(*episode_losses(network(episodes.features), episodes, jitter), len(jitter))


def _tabular_loss(
    network: TabularNetwork, config: TrainingConfig, rng: Generator, freq: str
) -> BatchLoss:
    tables, truths = draw_tables(rng, freq, config.tokens_per_batch, config.prior, config.tables)
    return BatchLoss(*table_losses(network, tables, truths), len(tables))


BATCH_LOSSES: dict[str, Callable[[Any, TrainingConfig, Generator, str], BatchLoss]] = {
    "series": _series_loss,
    "tabular": _tabular_loss,
}
