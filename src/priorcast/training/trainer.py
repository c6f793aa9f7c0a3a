"""The training loop."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module
from tqdm import tqdm

from priorcast.backends import architecture_of
from priorcast.errors import InputError
from priorcast.runtime import compiled
from priorcast.runtime.devices import usable_device
from priorcast.runtime.parallel import in_parallel
from priorcast.training.checkpoint import (
    CHECKPOINT_NAME,
    Progress,
    restore_checkpoint,
    save_checkpoint,
)
from priorcast.training.config import TrainingConfig
from priorcast.training.gradients import on_cores, on_gpu
from priorcast.training.muon import Muon
from priorcast.training.objectives import HELD_OUT, draw_batch, objective_of

WARM_UP = 0.01  # shares of the run
COOL_DOWN = 0.6
SAVE_EVERY_SECONDS = 30
REPORTS = 10
HELD_OUT_STEPS, HELD_OUT_BATCHES = 8, 64  # whichever is fewer

Spread = Callable[[Any, Any], Iterator[Any]]  # `map`, or `in_parallel`


def train(
    config: TrainingConfig,
    folder: str | Path,
    minutes: float | None = None,
    device: str | torch.device = "cpu",
    start: str | Path | None = None,
) -> Path:
    """Train into `folder`, resuming the run that is there, and return the weights' path.

    The run ends after `config.steps` or, if sooner, `minutes` of training in all. The learning
    rate cools down towards whichever comes first. A new run begins from the weights at `start`.
    """
    if minutes is not None and not minutes > 0:
        raise InputError(f"minutes must be above 0; got {minutes}.")
    compiled.expect(math.inf)
    device, architecture = usable_device(device), architecture_of(config.backend)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        network = architecture.network(config.network).to(device, torch.float32)
    if start is not None:
        _take_over(network, architecture.load(Path(start)), str(start))
    optimisers = _optimisers(network, config)
    checkpoint = Path(folder) / CHECKPOINT_NAME
    weights = Path(folder) / "weights.safetensors"
    if weights.exists() and not checkpoint.exists():
        raise InputError(f"{weights} exists, with no checkpoint to resume. Use another folder.")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    progress = Progress()
    if checkpoint.exists():
        progress = restore_checkpoint(checkpoint, config, network, optimisers)
        tqdm.write(f"Resuming from step {progress.step}.", sys.stderr)

    def share_done() -> float:
        return max(progress.step / config.steps, progress.seconds / 60 / (minutes or np.inf))

    def save() -> None:
        save_checkpoint(checkpoint, config, network, optimisers, progress)
        architecture.save(weights, network, {"config": config.as_dict(), **asdict(progress)})

    spread: Spread = in_parallel if device.type == "cpu" else map
    gradients = (on_cores if device.type == "cpu" else on_gpu)(network, config, progress.step)
    held_out = _draw_held_out(config)
    _report(network, config.backend, held_out, progress, spread)
    saved_at = progress.seconds
    shape = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=100, initial=int(100 * share_done()), bar_format=shape, disable=None) as bar:
        while (done := share_done()) < 1:
            started = time.monotonic()
            rate = min(1.0, (done + 1 / config.steps) / WARM_UP, (1 - done) / COOL_DOWN)
            progress.episodes += next(gradients)
            _descend(optimisers, rate, spread)
            progress.step += 1
            progress.seconds += time.monotonic() - started
            bar.update(min(int(100 * share_done()), 100) - bar.n)
            if progress.seconds - saved_at > SAVE_EVERY_SECONDS:
                save()
                saved_at = progress.seconds
            if int(REPORTS * share_done()) > int(REPORTS * done):
                _report(network, config.backend, held_out, progress, spread)
    save()
    return weights


def _take_over(network: Any, trained: Any, source: str) -> None:
    if trained.size != network.size:
        raise InputError(f"{source} has another size. Give it in [network]: {asdict(trained.size)}")
    # Layers that were migrated in are all zero, from which they could not learn.
    learnt = {name: tensor for name, tensor in trained.state_dict().items() if tensor.any()}
    network.load_state_dict(learnt, strict=False)


def _optimisers(network: Module, config: TrainingConfig) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices; AdamW for biases, norms, places and outputs."""
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in network.named_parameters():
        is_output = "head.per_" in name or "output" in name
        is_hidden = name.endswith("weight") and min(*parameter.shape, 9) > 8 and not is_output
        is_hidden = is_hidden and parameter.ndim == 2
        (hidden if is_hidden else others).append(parameter)
    rate = config.learning_rate
    optimisers: list[torch.optim.Optimizer] = [
        Muon(hidden, rate, config.weight_decay),
        torch.optim.AdamW(others, rate / 4, betas=(0.9, 0.98), weight_decay=0.0),
    ]
    return optimisers


def _descend(optimisers: Sequence[torch.optim.Optimizer], rate: float, spread: Spread) -> None:
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate * optimiser.defaults["lr"]
    list(spread(lambda optimiser: optimiser.step(), optimisers))


def _draw_held_out(config: TrainingConfig) -> list[Any]:
    steps = min(HELD_OUT_STEPS, math.ceil(HELD_OUT_BATCHES / config.batches_per_step))
    places = product(range(steps), range(config.batches_per_step))
    return list(in_parallel(lambda place: draw_batch(config, HELD_OUT, *place), places))


def _report(
    network: Module, backend: str, held_out: list[Any], progress: Progress, spread: Spread
) -> None:
    @torch.no_grad()
    def losses(batch: Any) -> dict[str, float]:
        _, report = objective_of(backend).losses(network, batch)
        return {name: float(value) for name, value in report.items()}

    reports = list(spread(losses, held_out))
    scores = "  ".join(f"{name} {np.mean([r[name] for r in reports]):+.4f}" for name in reports[0])
    tqdm.write(
        f"step {progress.step:>6}  {progress.episodes:>10,} episodes  "
        f"{progress.seconds / 60:5.1f} min  held-out {scores}",
        sys.stderr,
    )
