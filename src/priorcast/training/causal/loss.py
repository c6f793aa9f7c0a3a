"""What the causal network minimises: the log loss of each head."""

import math

import torch
from torch import Tensor

from priorcast.causal.network import CausalNetwork, Head
from priorcast.training.causal.episode import Episodes, Lesson

WILDEST = 12.0  # past this loss, an answer that the statistics missed by far weighs ever less
AVERAGE_WEIGHT = 0.5


def causal_losses(network: CausalNetwork, batch: Episodes) -> tuple[Tensor, dict[str, Tensor]]:
    both = Lesson(*map(torch.cat, zip(batch.effect, batch.average, strict=True)))
    effects, units = _log_losses(network.effect, both), len(batch.effect.targets)
    report = {
        "outcome": _log_losses(network.outcome, batch.outcome).mean(),
        "twin": _log_losses(network.observed, batch.observed).mean(),
        "effect": effects[:units].mean(),
        "average": effects[units:].mean(),
        "lever": _log_losses(network.lever, batch.lever).mean(),
    }
    total = torch.stack(list(report.values())).sum() - (1 - AVERAGE_WEIGHT) * report["average"]
    return total, report


def _log_losses(head: Head, lesson: Lesson) -> Tensor:
    features, pulls, targets = (part.to(head.embed.weight.device) for part in lesson)
    log_weights, means, scales = head(features, pulls)
    parts = log_weights - ((targets[:, None] - means) / scales).square() / 2 - scales.log()
    losses: Tensor = math.log(2 * math.pi) / 2 - parts.logsumexp(-1)
    return losses.clamp(max=WILDEST) + (losses - WILDEST).relu().log1p()
