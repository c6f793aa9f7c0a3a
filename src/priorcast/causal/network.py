"""The causal network: it reads exact statistics, and says what they leave open about an effect.

Shapes: Q questions, K components.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from priorcast.causal.levers.pooling import LEVER_FEATURES
from priorcast.causal.mixture import Mixture
from priorcast.causal.question import PULLS, Questions
from priorcast.causal.tables.evidence import EFFECT_FEATURES, OUTCOME_FEATURES
from priorcast.weights import Architecture

STRONGEST_PULL = 4.0  # spreads
# The least scale of a component, in spreads. An effect of exactly zero would drive it to nothing.
SHARPEST_OUTCOME, SHARPEST_EFFECT = 0.005, 0.05


@dataclass(frozen=True)
class CausalSize:
    width: int = 96
    layers: int = 2
    components: int = 6


class Head(nn.Module):
    """From a question's features to a mixture of normals."""

    def __init__(self, features: int, size: CausalSize, sharpest: float) -> None:
        super().__init__()
        width, self.sharpest = size.width, sharpest
        self.embed = nn.Linear(features + 2 * PULLS, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, 2 * width),
                nn.GELU(),
                nn.Linear(2 * width, width),
            )
            for _ in range(size.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, size.components * (3 + PULLS))
        nn.init.zeros_(self.output.weight)
        nn.init.normal_(self.output.bias, std=0.2)

    def forward(self, features: Tensor, pulls: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Log weights, means and scales (Q, K), in spreads around the question's centre."""
        hidden = self.embed(features)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        outputs = self.output(self.norm(hidden)).unflatten(-1, (-1, 3 + PULLS))
        logits, shifts, log_scales = outputs[..., :3].unbind(-1)
        # A pull is bounded, so that an answer stays within a few spreads however many rows come.
        bounded = STRONGEST_PULL * (pulls / STRONGEST_PULL).tanh()
        means = shifts + (outputs[..., 3:] * bounded[:, None]).sum(-1) / 2
        # The last component lies at no effect, and fades as the evidence leaves that behind.
        nothing = pulls[:, :1]
        means = torch.cat([means[:, :-1], nothing], -1)
        logits = torch.cat([logits[:, :-1], logits[:, -1:] - nothing.square() / 8], -1)
        return logits.log_softmax(-1), means, self.sharpest + log_scales.clamp(max=4).exp()

    def answer(self, questions: Questions) -> Mixture:
        like = self.embed.weight
        with torch.inference_mode():
            given = (torch.tensor(part).to(like) for part in (questions.features, questions.pulls))
            log_weights, means, scales = (part.cpu().double().numpy() for part in self(*given))
        log_weights = log_weights - np.logaddexp.reduce(log_weights, -1, keepdims=True)
        return Mixture(log_weights, means, scales).moved(questions.spread, questions.centre)


class CausalNetwork(nn.Module):
    def __init__(self, size: CausalSize) -> None:
        super().__init__()
        self.size = size
        self.outcome = Head(OUTCOME_FEATURES, size, SHARPEST_OUTCOME)  # of a unit, under do
        # The twin of `outcome`, which learns from the same tables what is seen at a treatment.
        self.observed = Head(OUTCOME_FEATURES, size, SHARPEST_OUTCOME)
        self.effect = Head(EFFECT_FEATURES, size, SHARPEST_EFFECT)  # on a unit, or on average
        self.lever = Head(LEVER_FEATURES, size, SHARPEST_EFFECT)  # each part of a `Response`


ARCHITECTURE = Architecture("causal", CausalNetwork, CausalSize, 1, {})
