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


@dataclass(frozen=True)
class TabularSize:
    width: int = 96
    layers: int = 2
    cell_width: int = 16
    rounds: int = 2
    heads: ClassVar[int] = HEADS


class Fit(NamedTuple):
    posterior: Posterior
    tokens: Tensor  # (B, 1 + F, W): the target's, then each column's
    context: Tensor  # (B, N, C)
    detours: Tensor  # (B,) zero, with the derivative of the earlier rounds' losses


class Answer(NamedTuple):
    exact: Predictive
    bars: Bars
    loudness: Tensor  # (B, Q)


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
        self.loudness_output = _silent(cell, 1)
        self.to_context = ToContext(cell, RESIDUAL_VALUES)
        self.head = BarHead(QUERY_SUMMARY + self.to_context.size + cell + width, width)

    def fit(self, batch: Batch) -> Fit:
        """The posterior, from the context rows alone."""
        start = settings = starting_settings(batch)
        quiet = distrust = torch.zeros_like(batch.context.time)
        detours = quiet.new_zeros(len(quiet))
        present = functional.pad(batch.present, (1, 0), value=True)
        for step in range(self.size.rounds):
            with torch.enable_grad():
                trial = Settings(*(part.detach().requires_grad_() for part in settings))
                posterior = Posterior(batch, trial, quiet, distrust)
                slopes = Settings(*torch.autograd.grad(posterior.loss().sum(), trial))
            for part, slope in zip(settings, slopes, strict=True):
                detours = detours + ((part - part.detach()) * slope).flatten(1).sum(1)
            with torch.no_grad():
                settings = trial.scaled(posterior.scale.log())
                distrust = posterior.outlier_variance()
                table, columns, targets = summarise(posterior, settings, start, slopes)
                rounds = torch.eye(self.size.rounds, device=table.device)[step]
            whole = self.read_table(torch.cat([table, rounds.expand(len(table), -1)], -1))[:, None]
            values = batch.context.cells.mT[..., None].clamp(-5, 5)
            cells = (self.read_cell(values) + self.read_target(targets)[:, None]).relu()
            tokens = self.down_columns(self.read_column(columns) + whole, cells)
            tokens = torch.cat([whole, tokens], 1)
            for layer in self.across_columns:
                tokens = layer(tokens, present)
            tokens = self.norm(tokens)
            settings = Settings(
                _bounded(settings.shared + 2 * self.shared_output(tokens[:, 0])),
                _bounded(settings.columns + 2 * self.column_output(tokens[:, 1:])),
            )
        context, loudness = self._read_rows(tokens, batch.context, batch)
        return Fit(Posterior(batch, settings, loudness, distrust), tokens, context, detours)

    def answer(self, fit: Fit, queries: Rows) -> Answer:
        posterior = fit.posterior
        rows, loudness = self._read_rows(fit.tokens, queries, posterior.batch)
        exact = posterior.predict(queries, loudness)
        with torch.no_grad():
            residuals = residual_values(posterior)
            summary = query_summary(posterior, queries, exact, loudness, residuals)
        recalled = self.to_context(rows, fit.context, -posterior.batch.context.time, residuals)
        whole = fit.tokens[:, :1].expand(-1, rows.shape[1], -1)
        inputs = torch.cat([summary, 2 * recalled, rows, whole], -1)
        bars = self.head(inputs, exact.mean.detach(), exact.variance.detach().sqrt())
        return Answer(exact, bars, loudness)

    def _read_rows(self, tokens: Tensor, rows: Rows, batch: Batch) -> tuple[Tensor, Tensor]:
        read = self.along_rows(tokens[:, 1:], rows.cells, rows.doubt, batch.present)
        return read, 2 * self.loudness_output(read)[..., 0].tanh()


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
