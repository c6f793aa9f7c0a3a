"""The training loop."""

import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module
from tqdm import tqdm

from priorcast.devices import usable_device
from priorcast.errors import InputError
from priorcast.parallel import in_parallel
from priorcast.training.checkpoint import Progress, restore_checkpoint, save_checkpoint
from priorcast.training.config import TrainingConfig
from priorcast.training.muon import Muon
from priorcast.training.objectives import BATCH_LOSSES, BatchLoss
from priorcast.weights import NETWORKS, save_network

WARM_UP = 0.01  # shares of the run
COOL_DOWN = 0.6
SAVE_EVERY_SECONDS = 30
REPORTS = 10
HELD_OUT_STEPS = 8
TRAINING, HELD_OUT = 0, 1  # separate random streams


def train(
    config: TrainingConfig,
    folder: str | Path,
    minutes: float | None = None,
    device: str | torch.device = "cpu",
) -> Path:
    """Train into `folder`, resuming the run that is there, and return the weights' path.

    The run ends after `config.steps` or, if sooner, `minutes` of training in all. The learning
    rate cools down towards whichever comes first.
    """
    if minutes is not None and not minutes > 0:
        raise InputError(f"minutes must be above 0; got {minutes}.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        network = NETWORKS[config.backend][0](config.network).to(usable_device(device))
    optimisers = _optimisers(network, config)
    checkpoint = Path(folder) / "checkpoint.safetensors"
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
        save_network(
            weights, config.backend, network, {"config": config.as_dict(), **asdict(progress)}
        )

    _report(network, config, progress)
    saved_at = progress.seconds
    shape = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=100, initial=int(100 * share_done()), bar_format=shape, disable=None) as bar:
        while (done := share_done()) < 1:
            started = time.monotonic()
            rate = min(1.0, (done + 1 / config.steps) / WARM_UP, (1 - done) / COOL_DOWN)
            progress.episodes += _step(network, optimisers, config, progress.step, rate)
            progress.step += 1
            progress.seconds += time.monotonic() - started
            bar.update(min(int(100 * share_done()), 100) - bar.n)
            if progress.seconds - saved_at > SAVE_EVERY_SECONDS:
                save()
                saved_at = progress.seconds
            if int(REPORTS * share_done()) > int(REPORTS * done):
                _report(network, config, progress)
    save()
    return weights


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


def _step(
    network: Module,
    optimisers: Sequence[torch.optim.Optimizer],
    config: TrainingConfig,
    step: int,
    rate: float,
) -> int:
    parameters = list(network.parameters())

    def gradients(batch: int) -> tuple[Sequence[Tensor], int]:
        total, _, episodes = _batch_loss(network, config, TRAINING, step, batch)
        found = torch.autograd.grad(total, parameters)
        # Each batch is capped alone, so that one wild batch cannot drown the others.
        shrink = 1 / torch.nn.utils.get_total_norm(found).clamp(min=1.0)
        return [(gradient * shrink).nan_to_num() for gradient in found], episodes

    found, episodes = zip(*in_parallel(gradients, range(config.batches_per_step)), strict=True)
    for parameter, parts in zip(parameters, zip(*found, strict=True), strict=True):
        parameter.grad = sum(parts[1:], parts[0]) / len(parts)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate * optimiser.defaults["lr"]
    list(in_parallel(lambda optimiser: optimiser.step(), optimisers))
    return int(sum(episodes))


def _batch_loss(
    network: Module, config: TrainingConfig, stream: int, step: int, batch: int
) -> BatchLoss:
    """The loss of one batch, which depends on nothing but the seed and its place in the run."""
    rng = np.random.default_rng([config.seed, stream, step, batch])
    # Each batch of a step draws from its own slice of the mix, so every step sees all of it.
    shares = np.cumsum(list(config.frequencies.values()))
    place = (batch + rng.random()) / config.batches_per_step * shares[-1]
    freq = list(config.frequencies)[np.searchsorted(shares, place)]
    return BATCH_LOSSES[config.backend](network, config, rng, freq)


def _report(network: Module, config: TrainingConfig, progress: Progress) -> None:
    @torch.no_grad()
    def held_out(place: tuple[int, int]) -> dict[str, float]:
        return _batch_loss(network, config, HELD_OUT, *place).report

    places = product(range(HELD_OUT_STEPS), range(config.batches_per_step))
    reports = list(in_parallel(held_out, places))
    scores = "  ".join(f"{name} {np.mean([r[name] for r in reports]):+.4f}" for name in reports[0])
    tqdm.write(
        f"step {progress.step:>6}  {progress.episodes:>10,} episodes  "
        f"{progress.seconds / 60:5.1f} min  held-out {scores}",
        sys.stderr,
    )
