"""The two attentions that read a table: down each column, and along each row.

Neither knows the order of rows or columns. Queries read the context and never each other.

Shapes: B tables, F columns, N context rows, Q queries, M rows of either kind, W the width of a
column's token, C the width of a cell, H heads.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 4


class DownColumns(nn.Module):
    """Each column's token attends to that column's context inputs."""

    def __init__(self, width: int, cell_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, HEADS * cell_width)
        self.merge = nn.Linear(HEADS * cell_width, width)

    def forward(self, tokens: Tensor, inputs: Tensor) -> Tensor:
        """(B, F, W) from tokens (B, F, W) and inputs (B, F, N, C)."""
        query = self.query(tokens).unflatten(-1, (HEADS, -1)) / inputs.shape[-1] ** 0.5
        read = (query @ inputs.mT).softmax(-1) @ inputs
        result: Tensor = tokens + self.merge(read.flatten(-2))
        return result


class AcrossColumns(nn.Module):
    """The columns' tokens, and the target's, attend to each other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.merge = nn.Linear(width, width, bias=False)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        projected = self.project(self.attention_norm(tokens)).unflatten(-1, (3, HEADS, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        read = functional.scaled_dot_product_attention(query, key, value, present[:, None, None])
        tokens = tokens + self.merge(read.transpose(1, 2).flatten(2))
        result: Tensor = tokens + self.feed(tokens)
        return result


class AlongRows(nn.Module):
    """Each row's target slot attends to the other inputs of its own row."""

    def __init__(self, width: int, cell_width: int) -> None:
        super().__init__()
        self.column = nn.Linear(width, 3 * cell_width)
        self.key = nn.Linear(cell_width, 1)

    def forward(
        self, tokens: Tensor, values: Tensor, fill_variance: Tensor, present: Tensor
    ) -> Tensor:
        """(B, M, C) from tokens (B, F, W), and each cell's value and fill_variance (B, M, F)."""
        offset, gain, unsure = self.column(tokens)[:, None].chunk(3, -1)
        inputs = (
            offset + gain * values[..., None].clamp(-5, 5) + unsure * fill_variance[..., None]
        ).relu()
        logits = self.key(inputs)[..., 0].masked_fill(~present[:, None], -1e4)
        # An empty slot lets a row attend to none of its inputs.
        weights = functional.pad(logits, (0, 1)).softmax(-1)[..., :-1]
        result: Tensor = (weights[..., None] * inputs).sum(2)
        return result


class ToContext(nn.Module):
    """Each query attends to the context rows, nearer ones in time more if it likes."""

    def __init__(self, cell_width: int, value_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(cell_width, HEADS * cell_width // 2)
        self.key = nn.Linear(cell_width, HEADS * cell_width // 2)
        self.recency = nn.Parameter(torch.tensor([2.0, 1.0, 0.5, 0.0]))
        self.size = HEADS * value_width

    def forward(self, queries: Tensor, context: Tensor, ages: Tensor, values: Tensor) -> Tensor:
        """(B, Q, H * V) from rows (B, Q, C) and (B, N, C), ages (B, N) and values (B, N, V)."""
        query, key = (
            rows.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for rows in (self.query(queries), self.key(context))
        )
        bias = -self.recency[:, None, None] * (ages + 4).log()[:, None, None]
        weights = (query @ key.mT / key.shape[-1] ** 0.5 + bias).softmax(-1)
        result: Tensor = (weights @ values[:, None]).transpose(1, 2).flatten(2)
        return result
