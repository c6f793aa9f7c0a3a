"""For each backend: how to draw a batch from its prior, and the loss of its network on one."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor

from priorcast.training.config import TrainingConfig

TRAINING, HELD_OUT = 0, 1  # separate random streams


class Objective(NamedTuple):
    draw: Callable[[Generator, str, TrainingConfig], Any]
    merge: Callable[[Sequence[Any]], list[Any]]  # into the fewest batches, for a GPU
    losses: Callable[[Any, Any], tuple[Tensor, dict[str, Tensor]]]  # the total, and those to print


def objective_of(backend: str) -> Objective:
    return Objective(*import_module(f"priorcast.training.{backend}").OBJECTIVE)


def draw_batch(config: TrainingConfig, stream: int, draw: int, batch: int) -> Any:
    """One batch, which depends on nothing but the seed and its place in the run."""
    rng = np.random.default_rng([config.seed, stream, draw, batch])
    # Each batch of a step draws from its own slice of the mix, so every step sees all of it.
    shares = np.cumsum(list(config.frequencies.values()))
    place = (batch + rng.random()) / config.batches_per_step * shares[-1]
    freq = list(config.frequencies)[np.searchsorted(shares, place)]
    return objective_of(config.backend).draw(rng, freq, config)
