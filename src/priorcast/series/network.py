"""The series network.

Shapes: B series, C context tokens, P horizon patches, L = P * HORIZON_PATCH leads,
W the width, K knots, R shared coefficients.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.marginals import KNOT_SCORES
from priorcast.series import layout
from priorcast.series.features import Features


@dataclass(frozen=True)
class NetworkSize:
    width: int = 160
    layers: int = 4
    heads: int = 4
    hidden: int = 480
    head_width: int = 64
    coefficients: int = 6


class Prediction(NamedTuple):
    knots: Tensor  # (B, L, K) quantiles, as offsets from the anchor in units of its error
    loadings: Tensor  # (B, L, R), each row shorter than 1
    forgetting: Tensor  # (B, L) minus the log correlation of a step's own noise with the last's


class SeriesNetwork(nn.Module):
    """Patches of the horizon read patches of the context, and never each other.

    So a step's forecast does not depend on the horizon asked for, and the cost is linear in it.
    """

    def __init__(self, size: NetworkSize) -> None:
        super().__init__()
        self.size = size
        width, patch = size.width, layout.CONTEXT_PATCH
        self.read_summary = nn.Sequential(
            nn.Linear(layout.SUMMARY_SIZE, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.read_recent = nn.Linear(patch * layout.RECENT_CHANNELS, width)
        self.read_distant = nn.Linear(patch * layout.DISTANT_CHANNELS, width)
        self.read_ahead = nn.Linear(layout.HORIZON_PATCH * layout.AHEAD_CHANNELS, width)
        self.recent_places = nn.Parameter(0.3 * torch.randn(layout.RECENT_STEPS // patch, width))
        self.distant_places = nn.Parameter(0.3 * torch.randn(layout.DISTANT_BINS // patch, width))
        self.read_origin = nn.Linear(patch * layout.RECENT_CHANNELS, width)
        self.blocks = nn.ModuleList(Block(size) for _ in range(size.layers))
        self.head = QuantileHead(size)

    def forward(self, features: Features) -> Prediction:
        device = self.recent_places.device
        recent, distant, summary, ahead, lengths = (
            torch.from_numpy(array).to(device)
            for array in (
                features.recent,
                features.distant,
                features.summary,
                features.ahead,
                features.lengths,
            )
        )
        ahead, jumps = torch.split(ahead, [layout.AHEAD_CHANNELS, layout.JUMPS], -1)
        recent = _patches(recent, layout.CONTEXT_PATCH)
        distant = _patches(distant, layout.CONTEXT_PATCH)
        queries = self.read_ahead(_patches(ahead, layout.HORIZON_PATCH))  # (B, P, W)
        tokens = torch.cat(
            [
                self.read_recent(recent) + self.recent_places[: recent.shape[1]],
                self.read_distant(distant) + self.distant_places[: distant.shape[1]],
                queries + self.read_origin(recent[:, :1]),
            ],
            dim=1,
        )  # (B, C + P, W)
        tokens = tokens + self.read_summary(summary)[:, None]

        ages = torch.arange(recent.shape[1] + distant.shape[1], device=device)
        ages = (ages * layout.CONTEXT_PATCH).clamp(max=layout.RECENT_STEPS)
        padding = torch.where(ages < lengths[:, None], 0.0, -torch.inf)[:, None, None]
        for depth, block in enumerate(self.blocks, start=1):
            tokens = block(tokens, padding, horizon_only=depth == len(self.blocks))
        prediction: Prediction = self.head(tokens, ahead, jumps)
        return prediction


class Block(nn.Module):
    """Attention to the context, then a feed-forward layer."""

    def __init__(self, size: NetworkSize) -> None:
        super().__init__()
        self.heads = size.heads
        self.attention_norm = nn.LayerNorm(size.width)
        self.query = nn.Linear(size.width, size.width, bias=False)
        self.key_value = nn.Linear(size.width, 2 * size.width, bias=False)
        self.merge = nn.Linear(size.width, size.width, bias=False)
        self.feed_norm = nn.LayerNorm(size.width)
        self.expand = nn.Linear(size.width, size.hidden, bias=False)
        self.contract = nn.Linear(size.hidden, size.width, bias=False)

    def forward(self, tokens: Tensor, padding: Tensor, horizon_only: bool) -> Tensor:
        context = padding.shape[-1]
        normed = self.attention_norm(tokens)
        key_value = self.key_value(normed[:, :context].contiguous())
        key, value = key_value.unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if horizon_only:
            tokens, normed = tokens[:, context:], normed[:, context:].contiguous()
        query = self.query(normed).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        read = functional.scaled_dot_product_attention(query, key, value, padding)
        tokens = tokens + self.merge(read.transpose(1, 2).flatten(2))
        result: Tensor = tokens + self.contract(self.expand(self.feed_norm(tokens)).relu_())
        return result


class QuantileHead(nn.Module):
    """For each lead: gates on the experts, the quantiles around them, and the loadings."""

    def __init__(self, size: NetworkSize) -> None:
        super().__init__()
        rivals = layout.EXPERTS + layout.JUMPS
        self.splits = [1, rivals, 1, len(KNOT_SCORES) - 1, size.coefficients, 1]
        self.norm = nn.LayerNorm(size.width)
        self.spread_patch = nn.Linear(size.width, layout.HORIZON_PATCH * size.head_width)
        self.read_step = nn.Linear(layout.AHEAD_CHANNELS, size.head_width)
        self.per_step = nn.Linear(size.head_width, sum(self.splits))
        self.per_patch = nn.Linear(size.width, sum(self.splits))
        # Training starts from a normal distribution around the anchor.
        for output in (self.per_step, self.per_patch):
            nn.init.normal_(output.weight, std=0.003)
            nn.init.zeros_(output.bias)

    def forward(self, tokens: Tensor, ahead: Tensor, jumps: Tensor) -> Prediction:
        tokens = self.norm(tokens)  # (B, P, W)
        steps = self.spread_patch(tokens).reshape(*ahead.shape[:2], -1) + self.read_step(ahead)
        outputs = self.per_step(functional.gelu(steps)).unflatten(1, (-1, layout.HORIZON_PATCH))
        outputs = (outputs + self.per_patch(tokens)[:, :, None]).flatten(1, 2)
        free, gates, log_scale, log_gaps, loadings, forgetting = outputs.split(self.splits, -1)

        rivals = torch.cat([ahead[..., : layout.EXPERTS], jumps], -1)
        median = free + 0.25 * (gates * rivals).sum(-1, keepdim=True)
        normal_gaps = outputs.new_tensor(KNOT_SCORES).diff()
        gaps = 1.4 * normal_gaps * (log_scale + log_gaps).clamp(-12, 8).exp()
        knots = functional.pad(gaps.cumsum(-1), (1, 0))
        middle = len(KNOT_SCORES) // 2
        knots = median + (knots - knots[..., middle : middle + 1])
        loadings = loadings * torch.rsqrt(1 + loadings.square().sum(-1, keepdim=True))
        return Prediction(knots, loadings, forgetting[..., 0].clamp(-8, 3).exp())


def _patches(steps: Tensor, patch: int) -> Tensor:
    batch, length, channels = steps.shape
    return steps.reshape(batch, length // patch, patch * channels)
