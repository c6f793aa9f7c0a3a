"""The gradient of one step. Cores take a batch each; a GPU takes them merged."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch.utils.data import DataLoader, Dataset

from priorcast.runtime.parallel import cores, in_parallel
from priorcast.training.config import TrainingConfig
from priorcast.training.objectives import TRAINING, draw_batch, objective_of

REPEAT_AFTER = 100  # fresh draws between two passes over one


def draw_of(step: int, passes: int) -> int:
    """Which draw a step trains on. A GPU learns faster than cores draw, so draws are reused."""
    newest, earlier_passes = divmod(step, passes)
    return max(newest - earlier_passes * REPEAT_AFTER, newest // (1 + earlier_passes))


def on_cores(network: Module, config: TrainingConfig, first: int) -> Iterator[int]:
    """Set the gradients of each step from `first` on, and yield its number of episodes."""
    parameters, kept = list(network.parameters()), (config.passes - 1) * REPEAT_AFTER
    draws: dict[tuple[int, int], Any] = {}

    def gradients(place: tuple[int, int]) -> tuple[Sequence[Tensor | None], int]:
        if place not in draws:
            draws[place] = draw_batch(config, TRAINING, *place)
        batch = draws[place]
        total, _ = objective_of(config.backend).losses(network, batch)
        found = torch.autograd.grad(total, parameters, allow_unused=True)
        # Each batch is capped alone, so that one wild batch cannot drown the others.
        size = torch.nn.utils.get_total_norm([part for part in found if part is not None])
        shrink = 1 / (size.clamp(min=1.0) * config.batches_per_step)
        capped = [None if part is None else (part * shrink).nan_to_num_() for part in found]
        return capped, len(batch.targets)

    for step in range(first, config.steps):
        places = product([draw_of(step, config.passes)], range(config.batches_per_step))
        found, episodes = zip(*in_parallel(gradients, places), strict=True)
        for parameter, parts in zip(parameters, zip(*found, strict=True), strict=True):
            used = [part for part in parts if part is not None]
            parameter.grad = sum(used[1:], used[0]) if used else None
        for batch in range(config.batches_per_step):
            draws.pop((step // config.passes - kept - 1, batch), None)
        yield sum(episodes)


def on_gpu(network: Module, config: TrainingConfig, first: int) -> Iterator[int]:
    """Like `on_cores`, while worker processes draw the batches."""
    device, kept = next(network.parameters()).device, (config.passes - 1) * REPEAT_AFTER
    numbers = range(max(0, first // config.passes - kept), config.steps)
    loader = DataLoader(
        _Draws(config),
        batch_size=None,
        sampler=numbers,
        num_workers=max(1, cores() - 1),
        collate_fn=list,
        pin_memory=device.type == "cuda",
    )
    fresh = zip(numbers, loader, strict=True)
    draws: dict[int, list[Any]] = {}
    for step in range(first, config.steps):
        wanted = draw_of(step, config.passes)
        while wanted not in draws:
            number, batches = next(fresh)
            draws[number] = [_moved(batch, device) for batch in batches]
            draws.pop(number - kept - 1, None)
        network.zero_grad()
        for batch in draws[wanted]:
            total, _ = objective_of(config.backend).losses(network, batch)
            torch.autograd.backward(total / len(draws[wanted]))
        if not torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            network.zero_grad()
        yield sum(len(batch.targets) for batch in draws[wanted])


class _Draws(Dataset[list[Any]]):
    def __init__(self, config: TrainingConfig) -> None:
        self.config = config

    def __getitem__(self, number: int) -> list[Any]:
        places = range(self.config.batches_per_step)
        batches = [draw_batch(self.config, TRAINING, number, place) for place in places]
        return objective_of(self.config.backend).merge(batches)


def _moved(part: Any, device: torch.device) -> Any:
    if isinstance(part, tuple):
        return type(part)(*(_moved(inner, device) for inner in part))
    return part.to(device, non_blocking=True) if isinstance(part, Tensor) else part
