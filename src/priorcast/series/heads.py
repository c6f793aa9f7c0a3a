"""From the horizon's tokens to each lead's quantiles and loadings.

Shapes: B series, P horizon patches, L = P * HORIZON_PATCH leads, W the width, K knots,
R shared coefficients.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.distributions.hurdle import Hurdle
from priorcast.distributions.marginals import KNOT_SCORES
from priorcast.series import layout
from priorcast.series.count_head import CountHead
from priorcast.series.features import Inputs

ANALOGUE_WIDTH = 32
ANALOGUE_HEADS = 4


class HeadOutput(NamedTuple):
    knots: Tensor  # (B, L, K) quantiles, as offsets from the base in units of its error
    loadings: Tensor  # (B, L, R), each row shorter than 1
    forgetting: Tensor  # (B, L) minus the log correlation of a step's own noise with the last's
    hurdle: Hurdle | None = None  # of the series marked `counted`, in place of their knots


class QuantileHead(nn.Module):
    """For each lead: gates on the candidates, the quantiles around them, and the loadings."""

    CHANNELS = layout.AHEAD_CHANNELS
    CANDIDATES = layout.CANDIDATES + layout.JUMPS

    def __init__(self, width: int, step_width: int, coefficients: int) -> None:
        super().__init__()
        self.splits = [1, self.CANDIDATES, 1, len(KNOT_SCORES) - 1, coefficients, 1]
        self.norm = nn.LayerNorm(width)
        self.spread_patch = nn.Linear(width, layout.HORIZON_PATCH * step_width)
        self.read_step = nn.Linear(self.CHANNELS, step_width)
        self.per_step = nn.Linear(step_width, sum(self.splits))
        self.per_patch = nn.Linear(width, sum(self.splits))
        # Training starts from a normal distribution around the base.
        for output in (self.per_step, self.per_patch):
            nn.init.normal_(output.weight, std=0.003)
            nn.init.zeros_(output.bias)
        self.counts = CountHead(step_width, coefficients)

    def forward(self, tokens: Tensor, ahead: Tensor, jumps: Tensor, inputs: Inputs) -> HeadOutput:
        tokens = self.norm(tokens)  # (B, P, W)
        steps = self.spread_patch(tokens).reshape(*ahead.shape[:2], -1) + self.read_step(ahead)
        steps, more_candidates = self.consult(steps, ahead, inputs.analogues)
        outputs = self.per_step(functional.gelu(steps)).unflatten(1, (-1, layout.HORIZON_PATCH))
        outputs = (outputs.float() + self.per_patch(tokens)[:, :, None]).flatten(1, 2)
        free, gates, log_scale, log_gaps, loadings, forgetting = outputs.split(self.splits, -1)

        candidates = torch.cat([ahead[..., : layout.CANDIDATES], jumps, *more_candidates], -1)
        median = free + 0.25 * (gates * candidates).sum(-1, keepdim=True)
        normal_gaps = knot_scores(outputs.device).diff()
        gaps = 1.4 * normal_gaps * (log_scale + log_gaps).clamp(-12, 8).exp()
        knots = functional.pad(gaps.cumsum(-1), (1, 0))
        middle = len(KNOT_SCORES) // 2
        knots = median + (knots - knots[..., middle : middle + 1])
        hurdle = None
        if len(rows := inputs.counted.nonzero()[:, 0]):
            read = steps, inputs.count_ahead, inputs.count_summary, inputs.summary
            hurdle, more_loadings, more_forgetting = self.counts(*(part[rows] for part in read))
            loadings = loadings.index_add(0, rows, more_loadings)
            forgetting = forgetting.index_add(0, rows, more_forgetting)
        loadings = loadings * torch.rsqrt(1 + loadings.square().sum(-1, keepdim=True))
        return HeadOutput(knots, loadings, forgetting[..., 0].clamp(-8, 3).exp(), hurdle)

    def consult(
        self, steps: Tensor, ahead: Tensor, analogues: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """Each step's state after a look at its analogues, and the candidates that they add."""
        return steps, []


class AnalogueHead(QuantileHead):
    """The deep tower's head: each lead also attends to the past steps that resemble it."""

    CHANNELS = QuantileHead.CHANNELS + layout.DEEP_AHEAD_CHANNELS
    CANDIDATES = (
        QuantileHead.CANDIDATES
        + layout.EFFECT_CANDIDATES
        + ANALOGUE_HEADS * layout.ANALOGUE_CANDIDATES
    )

    def __init__(self, width: int, step_width: int, coefficients: int) -> None:
        super().__init__(width, step_width, coefficients)
        self.read_analogues = nn.Linear(layout.ANALOGUE_CHANNELS, ANALOGUE_WIDTH, bias=False)
        self.analogue_places = nn.Parameter(0.3 * torch.randn(layout.ANALOGUES, ANALOGUE_WIDTH))
        self.ask = nn.Linear(step_width, ANALOGUE_WIDTH, bias=False)
        self.heed = nn.Linear(ANALOGUE_WIDTH, ANALOGUE_HEADS, bias=False)
        self.read_heard = nn.Linear(
            ANALOGUE_HEADS * (ANALOGUE_WIDTH + layout.ANALOGUE_CANDIDATES), step_width
        )
        self.feed = nn.Sequential(
            nn.GELU(),
            nn.Linear(step_width, 2 * step_width),
            nn.GELU(),
            nn.Linear(2 * step_width, step_width),
        )

    def consult(
        self, steps: Tensor, ahead: Tensor, analogues: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        hidden = self.read_analogues(analogues)  # (B, L, ANALOGUES, ANALOGUE_WIDTH)
        hidden += self.analogue_places
        hidden += self.ask(functional.gelu(steps))[:, :, None]
        hidden = hidden.relu_()
        present = analogues[..., layout.ANALOGUE_CANDIDATES, None]
        weights = (2 * self.heed(hidden) + 60 * (present - 1)).mT.softmax(
            -1
        )  # (B, L, heads, ANALOGUES)
        heard, candidates = weights @ hidden, weights @ analogues[..., : layout.ANALOGUE_CANDIDATES]
        steps = steps + self.read_heard(torch.cat([heard, candidates], -1).flatten(2))
        effects = ahead[..., layout.AHEAD_CHANNELS :][..., : layout.EFFECT_CANDIDATES]
        return steps + self.feed(steps), [_unsquashed(effects), candidates.flatten(2)]


def _unsquashed(values: Tensor) -> Tensor:
    """The inverse of `channels.squash`, so that a gate scales even a large effect in proportion."""
    bend = values.square() / 18
    return (values * (bend + (bend.square() + 1).sqrt()).sqrt()).clamp(-100, 100)


@cache
def knot_scores(device: torch.device) -> Tensor:
    """Kept on each device, since a copy to a GPU would wait for all its queued work."""
    with torch.inference_mode(False):
        return torch.tensor(KNOT_SCORES, dtype=torch.float32, device=device)
