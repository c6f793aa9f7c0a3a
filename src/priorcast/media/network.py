"""The network: attention across channels, then one joint posterior over all their curves.

Each channel's log efficiency has a mixture of normals, and a Gaussian copula ties the channels.
Given its efficiency, the other parts of a channel's curve follow one by one, as cells of a grid.
Shapes: W worlds, C channels, K components, D the width.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.media.curves import PARTS
from priorcast.media.features import (
    ANCHORS,
    FEATURES,
    PAIRED_BASELINES,
    PAIRS,
    USUAL_LOG_EFFICIENCY,
    Features,
)
from priorcast.weights import Architecture

COMPONENTS = 5
FACTORS = 2  # that raise efficiencies together, as confounding does; as many make them compete
TIES = len(PAIRED_BASELINES) + 2 * FACTORS


@dataclass(frozen=True)
class MediaSize:
    width: int
    layers: int
    heads: int
    shape_width: int


class Marginals(NamedTuple):
    """Mixtures of normals over the log efficiency: each (..., K)."""

    log_weights: Tensor
    means: Tensor
    spreads: Tensor

    def _scores(self, values: Tensor) -> Tensor:
        return (values[..., None] - self.means) / self.spreads

    def log_density(self, values: Tensor) -> Tensor:
        """Up to a constant."""
        return (self.log_weights - self._scores(values) ** 2 / 2 - self.spreads.log()).logsumexp(-1)

    def cdf(self, values: Tensor) -> Tensor:
        return (self.log_weights.exp() * (1 + (self._scores(values) / 2**0.5).erf()) / 2).sum(-1)


class Answer(NamedTuple):
    marginals: Marginals
    correlation: Tensor  # (W, C, C) of the copula
    shape_context: Tensor  # (W, C, 2, shape_width)


class MediaNetwork(nn.Module):
    def __init__(self, size: MediaSize) -> None:
        super().__init__()
        self.size = size
        self.embed = nn.Linear(FEATURES, size.width)
        self.layers = nn.ModuleList(_Layer(size) for _ in range(size.layers))
        self.norm = nn.LayerNorm(size.width)
        self.mixture_output = nn.Linear(size.width, COMPONENTS * (3 + ANCHORS))
        self.copula_output = nn.Linear(size.width, TIES)
        self.shape_context = nn.Linear(size.width, 2 * size.shape_width)
        self.given_efficiency = nn.Linear(1, size.shape_width)
        self.given_cell = nn.ParameterList(
            torch.zeros(part.size, size.shape_width) for part in PARTS[:-1]
        )
        self.cell_outputs = nn.ModuleList(nn.Linear(size.shape_width, part.size) for part in PARTS)

    def forward(self, features: Features, present: Tensor) -> Answer:
        """Padding, where `present` (W, C) is False, has pairs only with itself."""
        hidden = self.embed(features.rows)
        for layer in self.layers:
            hidden = layer(hidden, features.pairs, present)
        hidden = self.norm(hidden)
        return Answer(
            self._marginals(hidden, features.anchors),
            self._correlation(self.copula_output(hidden) * present[..., None], features.pairs),
            self.shape_context(hidden).unflatten(-1, (2, -1)),
        )

    def _marginals(self, hidden: Tensor, anchors: Tensor) -> Marginals:
        """Each component corrects its own blend of the exact estimates."""
        output = self.mixture_output(hidden).unflatten(-1, (COMPONENTS, -1))
        centres, log_spreads = (output[..., 3:].softmax(-1) @ anchors).unbind(-1)
        spreads = (log_spreads + output[..., 2] / 2).clamp(-5, 1).exp() + 0.01
        return Marginals(output[..., 0].log_softmax(-1), centres + output[..., 1] / 2, spreads)

    def _correlation(self, ties: Tensor, pairs: Tensor) -> Tensor:
        """The exact correlations, each as strong as the network says, with factors of its own."""
        gates, together, apart = torch.split(ties, [len(PAIRED_BASELINES), FACTORS, FACTORS], -1)
        identity = torch.eye(ties.shape[1], device=ties.device)
        exact = pairs[..., : len(PAIRED_BASELINES)].movedim(-1, 1)
        exact, gates = torch.linalg.inv_ex(exact + 0.01 * identity)[0], gates.mT.abs()
        precision = (gates[..., None] * exact * gates[..., None, :]).sum(1) + apart @ apart.mT / 4
        covariance = torch.linalg.inv_ex(identity + precision)[0] + together @ together.mT / 16
        spreads = covariance.diagonal(0, 1, 2).sqrt()
        correlation: Tensor = covariance / spreads[:, None] / spreads[..., None]
        return 0.995 * correlation + 0.005 * identity

    def shape_state(self, context: Tensor, efficiency: Tensor, score: Tensor) -> Tensor:
        """What the first part is read from, given the log efficiency and its normal score."""
        given: Tensor = self.given_efficiency(efficiency[..., None] - USUAL_LOG_EFFICIENCY)
        return torch.addcmul(given + context[..., 0, :], context[..., 1, :], score[..., None] / 2)

    def cell_logits(self, part: int, state: Tensor) -> Tensor:
        logits: Tensor = self.cell_outputs[part](state.relu())
        return logits

    def with_cell(self, part: int, state: Tensor, cells: Tensor) -> Tensor:
        """The state for the next part."""
        if part == len(self.given_cell):
            return state
        return state + functional.embedding(cells, self.given_cell[part])


class _Layer(nn.Module):
    """Attention that leans on the pairs, and what correlated estimates pass to each other."""

    def __init__(self, size: MediaSize) -> None:
        super().__init__()
        self.heads = size.heads
        self.norms = nn.ModuleList(nn.LayerNorm(size.width) for _ in range(2))
        self.project = nn.Linear(size.width, 3 * size.width)
        self.lean = nn.Linear(2 * PAIRS, size.heads, bias=False)
        self.merge = nn.Linear(2 * size.width, size.width)
        self.expand = nn.Linear(size.width, 3 * size.width)
        self.contract = nn.Linear(3 * size.width, size.width)

    def forward(self, hidden: Tensor, pairs: Tensor, present: Tensor) -> Tensor:
        normed = self.norms[0](hidden)
        projected = self.project(normed).unflatten(-1, (3, self.heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        leaning = 3 * self.lean(torch.cat([pairs, pairs.abs()], -1)).movedim(-1, 1)
        logits = queries @ keys.mT / queries.shape[-1] ** 0.5 + leaning
        weights = logits.masked_fill(~present[:, None, None], -torch.inf).softmax(-1)
        attended = (weights @ values).transpose(1, 2).flatten(2)
        passed = pairs[..., 1] @ normed - normed
        hidden = hidden + self.merge(torch.cat([attended, passed], -1))
        widened = functional.gelu(self.expand(self.norms[1](hidden)))
        result: Tensor = hidden + self.contract(widened)
        return result


ARCHITECTURE = Architecture("media", MediaNetwork, MediaSize, 1, {})
