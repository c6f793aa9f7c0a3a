"""The series network: a short tower for brief histories, and a deep one for the rest.

Shapes: B series, C context tokens, P horizon patches, L = P * HORIZON_PATCH leads, W the width.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.series import layout
from priorcast.series.features import Inputs, shown_steps
from priorcast.series.heads import AnalogueHead, HeadOutput, QuantileHead
from priorcast.weights import Architecture


@dataclass(frozen=True)
class NetworkSize:
    width: int
    layers: int
    heads: int
    hidden: int
    head_width: int
    coefficients: int
    # With no deep layers, the short tower forecasts every series and reads no covariates.
    deep_layers: int = 0
    deep_width: int = 128
    deep_heads: int = 4
    deep_hidden: int = 352
    deep_head_width: int = 80


class Tower(nn.Module):
    """Patches of the horizon read patches of the context, and never each other.

    So a step's forecast does not depend on the horizon asked for, and the cost is linear in it.
    """

    def __init__(self, size: NetworkSize, deep: bool) -> None:
        super().__init__()
        width, layers, heads, hidden = (
            (size.deep_width, size.deep_layers, size.deep_heads, size.deep_hidden)
            if deep
            else (size.width, size.layers, size.heads, size.hidden)
        )
        patch = layout.CONTEXT_PATCH
        summary = layout.SUMMARY_SIZE + deep * layout.EFFECT_FACTS
        recent = layout.RECENT_CHANNELS + deep * layout.DEEP_RECENT_CHANNELS
        ahead = layout.AHEAD_CHANNELS + deep * layout.DEEP_AHEAD_CHANNELS
        self.read_summary = nn.Sequential(
            nn.Linear(summary, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.read_recent = nn.Linear(patch * recent, width)
        self.read_distant = nn.Linear(patch * layout.DISTANT_CHANNELS, width)
        self.read_ahead = nn.Linear(layout.HORIZON_PATCH * ahead, width)
        self.recent_places = nn.Parameter(0.3 * torch.randn(shown_steps(deep) // patch, width))
        self.distant_places = nn.Parameter(0.3 * torch.randn(layout.DISTANT_BINS // patch, width))
        self.read_origin = nn.Linear(patch * recent, width)
        self.blocks = nn.ModuleList(Block(width, heads, hidden) for _ in range(layers))
        self.head = (
            AnalogueHead(width, size.deep_head_width, size.coefficients)
            if deep
            else QuantileHead(width, size.head_width, size.coefficients)
        )

    def forward(self, inputs: Inputs) -> HeadOutput:
        device = self.recent_places.device
        inputs = Inputs(*(torch.as_tensor(part, device=device) for part in inputs))
        ahead, jumps = torch.split(inputs.ahead, [layout.AHEAD_CHANNELS, layout.JUMPS], -1)
        ahead = torch.cat([ahead, inputs.deep_ahead], -1)
        recent = _patches(torch.cat([inputs.recent, inputs.deep_recent], -1), layout.CONTEXT_PATCH)
        distant = _patches(inputs.distant, layout.CONTEXT_PATCH)
        queries = self.read_ahead(_patches(ahead, layout.HORIZON_PATCH))  # (B, P, W)
        tokens = torch.cat(
            [
                self.read_recent(recent) + self.recent_places[: recent.shape[1]],
                self.read_distant(distant) + self.distant_places[: distant.shape[1]],
                queries + self.read_origin(recent[:, :1]),
            ],
            dim=1,
        )  # (B, C + P, W)
        tokens += self.read_summary(torch.cat([inputs.summary, inputs.deep_summary], -1))[:, None]

        ages = torch.arange(recent.shape[1], device=device) * layout.CONTEXT_PATCH
        ages = functional.pad(ages, (0, distant.shape[1]), value=layout.RECENT_STEPS)
        padding = (ages < inputs.lengths[:, None]).float().log()[:, None, None]
        for depth, block in enumerate(self.blocks, start=1):
            tokens = block(tokens, padding, horizon_only=depth == len(self.blocks))
        output: HeadOutput = self.head(tokens, ahead, jumps, inputs)
        return output


class SeriesNetwork(Tower):
    """The short tower, which hands deep inputs on to the deep one."""

    def __init__(self, size: NetworkSize) -> None:
        super().__init__(size, deep=False)
        self.size = size
        if size.deep_layers:
            self.deep = Tower(size, deep=True)

    def forward(self, inputs: Inputs) -> HeadOutput:
        return self.deep.forward(inputs) if inputs.deep else super().forward(inputs)


RENAMED = {"read_kin": "read_analogues", "kin_places": "analogue_places"}
ARCHITECTURE = Architecture(
    "series", SeriesNetwork, NetworkSize, 3, RENAMED, added={"head.counts.": 3}
)


class Block(nn.Module):
    """Attention to the context, then a feed-forward layer."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width, bias=False)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.merge = nn.Linear(width, width, bias=False)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden, bias=False)
        self.contract = nn.Linear(hidden, width, bias=False)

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


def _patches(steps: Tensor, patch: int) -> Tensor:
    batch, length, channels = steps.shape
    return steps.reshape(batch, length // patch, patch * channels)
