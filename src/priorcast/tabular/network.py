"""The tabular network: it reads a table, sets up a process, and corrects the exact answer.

Starting from fixed settings, each round solves the process exactly and shows the network what is
left unexplained and which way the evidence points. The network answers with better settings.

Shapes: B tables, F columns, N context rows, Q queries, W the width, C the width of a cell.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from priorcast.tabular import kernel
from priorcast.tabular.attention import HEADS, AcrossColumns, AlongRows, DownColumns, ToContext
from priorcast.tabular.bar_head import BarHead, Bars
from priorcast.tabular.kernel import Settings, starting_settings
from priorcast.tabular.posterior import Posterior, Predictive
from priorcast.tabular.summaries import (
    COLUMN_SUMMARY,
    QUERY_SUMMARY,
    RESIDUAL_VALUES,
    TABLE_SUMMARY,
    query_summary,
    residual_values,
    summarise,
)
from priorcast.tabular.table import Batch, Rows
from priorcast.weights import Architecture


@dataclass(frozen=True)
class TabularSize:
    width: int = 96
    layers: int = 2
    cell_width: int = 16
    rounds: int = 2
    heads: ClassVar[int] = HEADS


class Conditioned(NamedTuple):
    posterior: Posterior
    tokens: Tensor  # (B, 1 + F, W): the target's, then each column's
    context: Tensor  # (B, N, C)
    detours: Tensor  # (B,) zero, with the derivative of the earlier rounds' losses


class Answer(NamedTuple):
    exact: Predictive
    bars: Bars
    log_scale: Tensor  # (B, Q)


class TabularNetwork(nn.Module):
    def __init__(self, size: TabularSize) -> None:
        super().__init__()
        self.size = size
        width, cell = size.width, size.cell_width
        self.read_table = _two_layers(TABLE_SUMMARY + size.rounds, width)
        self.read_column = _two_layers(COLUMN_SUMMARY, width)
        self.read_target = nn.Linear(4, cell)
        self.read_cell = nn.Linear(1, cell, bias=False)
        self.down_columns = DownColumns(width, cell)
        self.across_columns = nn.ModuleList(AcrossColumns(width) for _ in range(size.layers))
        self.norm = nn.LayerNorm(width)
        self.shared_output = _silent(width, kernel.SHARED_SETTINGS)
        self.column_output = _silent(width, kernel.COLUMN_SETTINGS)
        self.along_rows = AlongRows(width, cell)
        self.log_scale_output = _silent(cell, 1)
        self.to_context = ToContext(cell, RESIDUAL_VALUES)
        self.head = BarHead(QUERY_SUMMARY + self.to_context.size + cell + width, width)

    def fit(self, batch: Batch) -> Conditioned:
        """The posterior, from the context rows alone."""
        start = settings = starting_settings(batch)
        quiet = distrust = torch.zeros_like(batch.context.time)
        detours = quiet.new_zeros(len(quiet))
        present = functional.pad(batch.present, (1, 0), value=True)
        for step in range(self.size.rounds):
            with torch.enable_grad():
                candidate = Settings(*(part.detach().requires_grad_() for part in settings))
                posterior = Posterior(batch, candidate, quiet, distrust)
                slopes = Settings(*torch.autograd.grad(posterior.loss().sum(), candidate))
            for part, slope in zip(settings, slopes, strict=True):
                detours = detours + ((part - part.detach()) * slope).flatten(1).sum(1)
            with torch.no_grad():
                settings = candidate.scaled(posterior.scale.log())
                distrust = posterior.outlier_variance()
                table, columns, targets = summarise(posterior, settings, start, slopes)
                rounds = torch.eye(self.size.rounds).to(table)[step]
            whole = self.read_table(torch.cat([table, rounds.expand(len(table), -1)], -1))[:, None]
            values = batch.context.inputs.mT[..., None].clamp(-5, 5)
            inputs = (self.read_cell(values) + self.read_target(targets)[:, None]).relu()
            tokens = self.down_columns(self.read_column(columns) + whole, inputs)
            tokens = torch.cat([whole, tokens], 1)
            for layer in self.across_columns:
                tokens = layer(tokens, present)
            tokens = self.norm(tokens)
            settings = Settings(
                _bounded(settings.shared + 2 * self.shared_output(tokens[:, 0])),
                _bounded(settings.columns + 2 * self.column_output(tokens[:, 1:])),
            )
        context, log_scale = self._read_rows(tokens, batch.context, batch)
        return Conditioned(
            Posterior(batch, settings, log_scale, distrust), tokens, context, detours
        )

    def answer(self, fit: Conditioned, queries: Rows) -> Answer:
        posterior = fit.posterior
        rows, log_scale = self._read_rows(fit.tokens, queries, posterior.batch)
        exact = posterior.predict(queries, log_scale)
        with torch.no_grad():
            residuals = residual_values(posterior)
            summary = query_summary(posterior, queries, exact, log_scale, residuals)
        recalled = self.to_context(rows, fit.context, -posterior.batch.context.time, residuals)
        whole = fit.tokens[:, :1].expand(-1, rows.shape[1], -1)
        inputs = torch.cat([summary, 2 * recalled, rows, whole], -1)
        bars = self.head(inputs, exact.mean.detach(), exact.variance.detach().sqrt())
        return Answer(exact, bars, log_scale)

    def _read_rows(self, tokens: Tensor, rows: Rows, batch: Batch) -> tuple[Tensor, Tensor]:
        read = self.along_rows(tokens[:, 1:], rows.inputs, rows.fill_variance, batch.present)
        return read, 2 * self.log_scale_output(read)[..., 0].tanh()


ARCHITECTURE = Architecture("tabular", TabularNetwork, TabularSize, 2, {"loudness": "log_scale"})


def _two_layers(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * width), nn.GELU(), nn.Linear(2 * width, width))


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts at zero, so that training starts from the fixed settings."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _bounded(settings: Tensor) -> Tensor:
    """Softly, so that a setting at its bound can still be pulled back."""
    low, high = kernel.LEAST_LOG, kernel.MOST_LOG
    return low + functional.softplus(settings - low) - functional.softplus(settings - high)
