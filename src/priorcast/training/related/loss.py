"""What the network minimises: the pinball loss of the quantiles that it has moved."""

import torch
from torch import Tensor

from priorcast.related.network import RelatedNetwork
from priorcast.training.related.episode import LEVELS, Episode


def panel_losses(network: RelatedNetwork, episode: Episode) -> tuple[Tensor, dict[str, Tensor]]:
    device = network.embed.weight.device
    features, ratios, usable, means, alone, targets = (part.to(device) for part in episode)
    factors, scales = network(features, ratios, usable)
    moved = (factors * means)[..., None] + scales[..., None] * (alone - means[..., None])
    levels = torch.from_numpy(LEVELS).to(moved)

    def pinball(quantiles: Tensor) -> Tensor:
        misses = targets[..., None] - quantiles.clamp(min=0)
        return 2 * torch.maximum(levels * misses, (levels - 1) * misses).mean()

    loss = pinball(moved)
    return loss, {"loss": loss, "alone": pinball(alone)}
