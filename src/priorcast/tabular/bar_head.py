"""The bar head: a density over the posterior's standardised error.

The axis is cut into bars, each with its own mass spread evenly, and the two outer bars are
exponential tails. The axis itself shifts and stretches, so few bars serve any spread.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.distributions.marginals import KNOT_LEVELS

BARS = 42  # the tails included
TAIL_SCALE = 2.5
# From -7.5 to 7.5, finest at the centre.
_EDGES = 1.6 * torch.linspace(-2.25, 2.25, BARS - 1, dtype=torch.float32).sinh()
_START_DEGREES = 7.0


def student_loss(errors: Tensor, log_spread: Tensor) -> Tensor:
    """Minus the log density of a Student-t, up to a constant. Outliers pull on it only gently."""
    squared = (errors * (-log_spread).exp()).square()
    return log_spread + (_START_DEGREES + 1) / 2 * (squared / (0.8 * _START_DEGREES)).log1p()


class Bars(NamedTuple):
    centre: Tensor  # (...)
    log_spread: Tensor  # (...)
    log_masses: Tensor  # (..., BARS)

    def log_density(self, values: Tensor) -> Tensor:
        edges = _EDGES.to(values.device)
        scores = (values - self.centre) * (-self.log_spread).exp()
        bar = torch.bucketize(scores, edges)
        widths = functional.pad(edges.diff(), (1, 1), value=TAIL_SCALE)
        beyond = (scores.abs() - edges[-1]).relu() / TAIL_SCALE
        log_mass = self.log_masses.gather(-1, bar[..., None])[..., 0]
        return log_mass - widths.log()[bar] - beyond - self.log_spread

    def knots(self) -> Tensor:
        """The quantiles (..., knots) at `KNOT_LEVELS`."""
        masses = self.log_masses.double().exp()
        edges, below = _EDGES.to(masses), masses.cumsum(-1)
        levels = masses.new_tensor(KNOT_LEVELS).expand(*masses.shape[:-1], -1).contiguous()
        bar = torch.searchsorted(below, levels).clamp(max=BARS - 1)
        left = ((below.gather(-1, bar) - levels) / masses.gather(-1, bar)).clamp(1e-9, 1 - 1e-9)
        upper, lower = edges[bar.clamp(max=BARS - 2)], edges[(bar - 1).clamp(min=0)]
        scores = upper - left * (upper - lower)
        scores = scores + TAIL_SCALE * (
            (bar == 0) * (1 - left).log() - (bar == BARS - 1) * left.log()
        )
        return self.centre[..., None] + self.log_spread.exp()[..., None] * scores


class BarHead(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width), nn.GELU()
        )
        self.output = nn.Linear(width, 2 + BARS)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, inputs: Tensor, mean: Tensor, spread: Tensor) -> Bars:
        """Starts as a Student-t around the posterior's `mean` and `spread`."""
        shift, stretch, logits = self.output(self.hidden(inputs)).split([1, 1, BARS], -1)
        edges = _EDGES.to(inputs.device)
        middles = torch.cat([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
        widths = functional.pad(edges.diff(), (1, 1), value=1.0)
        start = widths.log() - student_loss(middles, torch.zeros_like(middles))
        return Bars(
            mean + spread * shift[..., 0],
            spread.log() + stretch[..., 0].clamp(-4, 4),
            (start + logits).log_softmax(-1),
        )
