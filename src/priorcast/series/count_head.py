"""The count head: a chance of zero, and otherwise a size from a Burr distribution.

The Burr is a Weibull with an uncertain scale. It runs from always the same size to lumps with a
heavy tail, and its quantiles are in closed form. Whole things are 1 + its whole part. The head
corrects the exact statistics, so with zero weights it gives their answer.

Shapes: B series, L leads, K knots. Amounts are in units of a series' mean size.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.series import layout

WIDTH = 96
LEAST_TAIL_INDEX = 3.5  # so that no far tail can carry the mean


class Hurdle(NamedTuple):
    """Each field is (B, L)."""

    zero: Tensor  # its chance
    log_scale: Tensor
    shape: Tensor
    tail: Tensor
    grain: Tensor

    def log_survival(self, amounts: Tensor) -> Tensor:
        """The log chance that a size is above `amounts`."""
        over = (amounts - self.grain / 2).clamp(min=1e-9)
        power = self.shape * (over.log() - self.log_scale) - self.tail.log()
        return -self.tail * functional.softplus(power) * (over > 1e-6)

    def sizes(self, levels: Tensor) -> Tensor:
        """The quantiles (B, L, levels) of the size, before rounding."""
        _, log_scale, shape, tail, grain = (part[..., None] for part in self)
        power = (tail * (-(-levels).log1p() / tail).expm1()).log()
        return grain / 2 + (log_scale + power / shape).exp()


class CountHead(nn.Module):
    def __init__(self, step_width: int, coefficients: int) -> None:
        super().__init__()
        self.splits = [4, 2 * layout.COUNT_CANDIDATES, coefficients, 1]
        self.read_step = nn.Linear(step_width + layout.COUNT_AHEAD_CHANNELS, WIDTH)
        self.read_summary = nn.Linear(layout.COUNT_SUMMARY_SIZE + layout.SUMMARY_SIZE, WIDTH)
        self.feed = nn.Sequential(
            nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
        )
        self.output = nn.Linear(WIDTH, sum(self.splits))
        nn.init.normal_(self.output.weight, std=0.003)
        nn.init.zeros_(self.output.bias)

    def forward(
        self, steps: Tensor, ahead: Tensor, counts: Tensor, summary: Tensor
    ) -> tuple[Hurdle, Tensor, Tensor]:
        """Also the corrections to the tower's loadings and to its log rate of forgetting."""
        hidden = self.read_step(torch.cat([functional.gelu(steps), ahead], -1))
        hidden = hidden + self.read_summary(torch.cat([counts, summary], -1))[:, None]
        outputs = self.output(functional.gelu(hidden + self.feed(hidden))).float()
        free, gates, loadings, forgetting = outputs.split(self.splits, -1)
        candidates = ahead[..., None, : layout.COUNT_CANDIDATES]
        moves = free[..., :2] + 0.5 * (gates.unflatten(-1, (2, -1)) * candidates).sum(-1)
        grain, excess, shape = counts[:, None, :3].expand(-1, ahead.shape[1], -1).unbind(-1)

        # The mean is set directly. The mean size must exceed both it and the least size, and
        # `excess` is the product of the two margins.
        mean = (ahead[..., layout.COUNT_CANDIDATES] + moves[..., 0].clamp(-10, 4)).exp()
        excess = (excess + 3 * moves[..., 1]).clamp(-18, 10).exp()
        gap = (mean - grain).abs()
        margin = 2 * excess / (gap + (gap.square() + 4 * excess).sqrt())
        over_mean, over_least = margin + (grain - mean).relu(), margin + (mean - grain).relu()
        # The mean of the exponential whose whole part has that mean.
        least = grain.clamp(min=1e-3 * over_least)
        burr_mean = least / (least / over_least).log1p()

        shape = (shape + free[..., 2]).clamp(-1, 4).exp()
        tail = LEAST_TAIL_INDEX / shape + (2 + 2 * free[..., 3]).clamp(-4, 5).exp()
        log_unit_mean = (1 + 1 / shape).lgamma() + (tail - 1 / shape).lgamma() - tail.lgamma()
        log_scale = burr_mean.log() - log_unit_mean - tail.log() / shape
        zero = (over_mean / (over_mean + mean)).clamp(1e-6, 1 - 1e-6)
        return Hurdle(zero, log_scale, shape, tail, grain), loadings, forgetting
