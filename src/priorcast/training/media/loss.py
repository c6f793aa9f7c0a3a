"""What the network minimises: the negative log posterior of the true curves, a channel."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from priorcast.media.features import Features
from priorcast.media.network import MediaNetwork
from priorcast.training.media.episode import Episode

CELL_WEIGHTS = (0.3, 0.4, 0.15, 0.15, 0.15)  # of each part, beside the efficiency
EDGE_80 = 1.2816  # standard deviations


def world_losses(network: MediaNetwork, episode: Episode) -> tuple[Tensor, dict[str, Tensor]]:
    device = network.embed.weight.device
    features = Features(*(part.to(device) for part in episode.features))
    present, targets, cells = (part.to(device) for part in episode[1:])
    marginals, correlation, context = network(features, present)

    def mean(values: Tensor) -> Tensor:
        return torch.sum(values * present) / torch.sum(present)

    efficiency = mean(-marginals.log_density(targets))
    # The copula takes the marginals as they are, so that it cannot bend them to suit itself.
    shares = marginals.cdf(targets).detach().clamp(2e-4, 1 - 2e-4)
    scores = 2**0.5 * (2 * shares - 1).erfinv() * present
    lower = torch.linalg.cholesky_ex(correlation)[0]
    white = torch.linalg.solve_triangular(lower, scores[..., None], upper=False)[..., 0]
    copula = mean((white**2 - scores**2) / 2 + lower.diagonal(0, 1, 2).log())

    state, parts = network.shape_state(context, targets, scores), []
    for part, truth in enumerate(cells.unbind(-1)):
        logits = network.cell_logits(part, state).flatten(0, 1)
        parts.append(mean(cross_entropy(logits, truth.flatten(), reduction="none").view_as(truth)))
        state = network.with_cell(part, state, truth)
    shapes = sum(weight * part for weight, part in zip(CELL_WEIGHTS, parts, strict=True))
    total = efficiency + copula + shapes
    report = {"efficiency": efficiency, "copula": copula, "carry-over": parts[0]}
    report |= {"saturation": parts[1], "cover80": mean(scores.abs() < EDGE_80)}
    return total, {"loss": total, **report}
