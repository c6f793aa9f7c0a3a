"""The small network that weighs a series' own forecast against its shares of its groups.

Shapes: B series, h steps, C candidates, F features.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from priorcast.related.candidates import ERROR_RATIO, FEATURES, Candidates
from priorcast.weights import Architecture


@dataclass(frozen=True)
class RelatedSize:
    width: int


class RelatedNetwork(nn.Module):
    """Reads each candidate's evidence beside the mean of all of theirs."""

    def __init__(self, size: RelatedSize) -> None:
        super().__init__()
        self.size = size
        self.embed = nn.Linear(FEATURES, size.width)
        self.own = nn.Linear(size.width, size.width)
        self.others = nn.Linear(size.width, size.width, bias=False)
        self.output = nn.Linear(size.width, 2)

    def forward(self, features: Tensor, ratios: Tensor, usable: Tensor) -> tuple[Tensor, Tensor]:
        """Factors (B, h) on the mean and on the spread of each series' own forecast."""
        mask = usable[:, None, :, None]
        hidden = self.embed(features).relu() * mask
        pooled = hidden.sum(2, keepdim=True) / mask.sum(2, keepdim=True).clamp(min=1)
        logits, widths = self.output((self.own(hidden) + self.others(pooled)).relu()).unbind(-1)
        # It corrects the plain rule: trust a candidate, and narrow the spread, as its errors say.
        errors = features[..., ERROR_RATIO].clamp(-2.5, 2.5)
        logits, widths = logits - 3 * errors, widths + 0.7 * errors.clamp(max=0)
        # The series' own forecast has the logit 0, and is left as it is where it gets all weight.
        logits = (logits - 3).masked_fill(~usable[:, None], -torch.inf)
        weights = nn.functional.pad(logits, (0, 1)).softmax(-1)[..., :-1]
        means = 1 + (weights * (ratios - 1)).sum(-1)
        return means, means * (weights * widths).sum(-1).clamp(-4, 1).exp()


ARCHITECTURE = Architecture("related", RelatedNetwork, RelatedSize, 1, {})


def borrowed(network: RelatedNetwork, candidates: Candidates) -> tuple[np.ndarray, ...]:
    """The series' positions, their new means (B, h), and the factors (B, h) on their spreads."""
    series, alone, gains, ratios, usable, features = candidates
    with torch.inference_mode():
        means, scales = network(*map(torch.from_numpy, (features, ratios, usable)))
    return series, alone * means.numpy(), gains * scales.numpy()
