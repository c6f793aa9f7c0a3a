"""The count head. It corrects the exact statistics, so with zero weights it gives their answer.

Shapes: B series, L leads. Amounts are in units of a series' mean size.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.distributions.hurdle import Hurdle
from priorcast.series import layout

WIDTH = 96
SHORT_HISTORY = 10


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
        # The covariates' index is shrunk already. Shown to the network, it would be shrunk again.
        index = ahead[..., layout.COVARIATE_INDEX]
        ahead = ahead.clone()
        ahead[..., layout.COVARIATE_INDEX] = 0
        hidden = self.read_step(torch.cat([functional.gelu(steps), ahead], -1))
        hidden = hidden + self.read_summary(torch.cat([counts, summary], -1))[:, None]
        outputs = self.output(functional.gelu(hidden + self.feed(hidden))).float()
        free, gates, loadings, forgetting = outputs.split(self.splits, -1)
        candidates = ahead[..., None, : layout.COUNT_CANDIDATES]
        moves = free[..., :2] + 0.5 * (gates.unflatten(-1, (2, -1)) * candidates).sum(-1)
        grain, excess, shape = counts[:, None, :3].expand(-1, ahead.shape[1], -1).unbind(-1)

        move = moves[..., 0]
        if not self.training:  # or training would undo these limits
            # On a short history the prior's rare take-offs would set the mean.
            seen = (1.5 * (counts[:, None, layout.LOG_LENGTH] + 3)).exp()
            move = move - move.relu() / (1 + (seen / SHORT_HISTORY).square())
            move = move / (1 + index.square())  # where covariates tell much, the exact mean stands
        log_mean = ahead[..., layout.COUNT_CANDIDATES] + move.clamp(-10, 4)
        corrected = log_mean, excess + 3 * moves[..., 1], shape + free[..., 2], 2 * free[..., 3]
        return Hurdle.of(grain, *corrected), loadings, forgetting
