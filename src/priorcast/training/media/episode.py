"""Episodes: marketing worlds as the network reads them, with the truth about their channels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import pad

from priorcast.media.features import Features, features_of
from priorcast.media.history import MOST_CHANNELS
from priorcast.prior.covariates import log_uniform
from priorcast.prior.marketing.worlds import draw_world
from priorcast.training.config import TrainingConfig
from priorcast.training.media.targets import nearest_cells

BLIND_CHANCE = 0.025  # of a world that shows nothing, from which the network learns its prior
BATCHES_KEPT = 3000  # for the later passes: drawing one costs more than learning from it


class Episode(NamedTuple):
    """W worlds of up to C channels."""

    features: Features
    present: Any  # (W, C)
    targets: Any  # (W, C) log efficiencies
    cells: Any  # (W, C, parts)


def draw_channels(rng: Generator) -> int:
    kind = rng.random()
    if kind < 0.03:
        return int(rng.integers(13, MOST_CHANNELS + 1))
    return int(log_uniform(rng, 1, 21) if kind < 0.45 else rng.integers(3, 9))


def draw_worlds(rng: Generator, freq: str, config: TrainingConfig) -> Episode:
    """Worlds with one number of channels, and about `tokens_per_batch` channels in all."""
    return _episode(int(rng.integers(2**63)), config.tokens_per_batch)


@lru_cache(maxsize=BATCHES_KEPT)
def _episode(seed: int, tokens: int) -> Episode:
    rng = np.random.default_rng(seed)
    channels, found = draw_channels(rng), []
    for _ in range(max(1, round(tokens / (channels + 2)))):
        world = draw_world(rng, channels)
        features = features_of(world.history)
        features = features.blind() if rng.random() < BLIND_CHANCE else features
        targets = np.log(world.roas * world.history.spend_ratio).astype(np.float32)
        found.append((*features, np.ones(channels, bool), targets, nearest_cells(world)))
    parts = [torch.from_numpy(np.stack(part)) for part in zip(*found, strict=True)]
    return Episode(Features(*parts[:3]), *parts[3:])


def merge_worlds(batches: Sequence[Episode]) -> list[Episode]:
    """One batch, padded with channels that are tied to no other."""
    _episode.cache_clear()  # the GPU keeps its own
    most = max(batch.present.shape[1] for batch in batches)

    def padded(batch: Episode) -> list[torch.Tensor]:
        (rows, anchors, pairs), *others = batch
        extra = most - rows.shape[1]
        pairs = pad(pairs, (0, 0, 0, extra))
        parts = [
            pad(x, (0, 0) * (x.ndim - 2) + (0, extra)) for x in (rows, anchors, pairs, *others)
        ]
        parts[2].diagonal(0, 1, 2)[..., most - extra :] = 1
        return parts

    parts = [torch.cat(part) for part in zip(*map(padded, batches), strict=True)]
    return [Episode(Features(*parts[:3]), *parts[3:])]
