"""The family of Gaussian processes that the network chooses from.

A process is a sum of PARTS terms `size * exp(-rate * |time apart| - sum(relevance * apart^2))`,
plus a linear model on each column and its hinges, plus one whose coefficients drift, plus noise.
All settings are logarithms.

Shapes: B tables, F columns, M and N rows.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from priorcast.tabular.table import Batch, Role, Rows

# The parts start as: brief, lasting, daily or weekly shape that changes, steady calendar shape,
# smooth effect of the covariates, covariates that act through the calendar.
PARTS = 6
SIZES, RATES = slice(0, PARTS), slice(PARTS, 2 * PARTS)
NOISE, LEVEL, DRIFT_RATE = range(2 * PARTS, 2 * PARTS + 3)
RELEVANCES = slice(0, PARTS)
LINEAR, HINGED, DRIFTING, IMPUTED = range(PARTS, PARTS + 4)
SHARED_SETTINGS, COLUMN_SETTINGS = 2 * PARTS + 3, PARTS + 4

OFF = 2e-3
SHARED_START = (
    *(0.08, 0.12, 0.04, 0.12, 0.06, 0.02),
    *(1 / 3, 1 / 100, 1 / 100, 1 / 2000, 1 / 1000, 1 / 1000),
    *(0.04, 1.0, 1 / 200),
)
COLUMN_START = {
    Role.COVARIATE: (OFF, OFF, OFF, OFF, 0.1, 0.05, 0.1, 0.02, 0.01, 0.05),
    Role.INDEX: (OFF, 0.05, OFF, OFF, OFF, OFF, 0.05, 0.01, OFF, OFF),
    Role.SHORT_CYCLE: (OFF, OFF, 1.5, 1.5, OFF, 0.4, 0.02, OFF, 0.01, OFF),
    Role.LONG_CYCLE: (OFF, OFF, 0.02, 0.1, OFF, 0.02, 0.02, OFF, OFF, OFF),
    Role.DAY_TYPE: (OFF, OFF, 0.05, 0.1, OFF, 0.05, 0.02, OFF, OFF, OFF),
}
LEAST_LOG, MOST_LOG = -13.0, 5.5
HINGE = 0.6


class Settings(NamedTuple):
    shared: Tensor  # (B, SHARED_SETTINGS)
    columns: Tensor  # (B, F, COLUMN_SETTINGS)

    def detach(self) -> "Settings":
        return Settings(self.shared.detach(), self.columns.detach())

    def scaled(self, log_factor: Tensor) -> "Settings":
        """The same process with its variance multiplied, by one factor (B,) a table."""
        shared, columns = (
            self.shared.new_zeros(SHARED_SETTINGS),
            self.columns.new_zeros(COLUMN_SETTINGS),
        )
        shared[SIZES] = shared[NOISE] = shared[LEVEL] = columns[LINEAR:] = 1
        return Settings(
            self.shared + log_factor[:, None] * shared,
            self.columns + log_factor[:, None, None] * columns,
        )


def starting_settings(batch: Batch) -> Settings:
    """Fixed settings, which depend only on the columns' roles."""
    tensor = batch.ties.new_tensor
    columns = tensor([COLUMN_START[role] for role in Role]).log()[batch.roles]
    is_covariate = batch.present & (batch.roles == Role.COVARIATE)
    # Covariates share a budget, so that many of them do not drown the rest.
    crowding = (is_covariate.sum(-1, keepdim=True).to(columns) / 2).clamp(min=1).log()
    columns = columns - (is_covariate * crowding)[..., None]
    shared = tensor(SHARED_START).log().repeat(len(batch.roles), 1)
    shared[:, NOISE] += ~batch.timed * math.log(4)
    return Settings(shared, columns)


class Process:
    """A process with given settings, and the covariances that it implies."""

    def __init__(self, settings: Settings, batch: Batch) -> None:
        self.shared = settings.shared.clamp(LEAST_LOG, MOST_LOG)
        columns = batch.ties @ settings.columns.clamp(LEAST_LOG, MOST_LOG)
        self.columns = columns.exp() * batch.present[..., None]
        self.rates = self.shared[:, RATES].exp()

    def noise(self, rows: Rows, log_scale: Tensor) -> Tensor:
        """Each row's own variance (B, M), with a floor that keeps single precision safe."""
        floor = 3e-5 * self.shared[:, SIZES].exp().sum(-1, keepdim=True)
        floor = floor + 1e-5 * self._basis(rows).square().sum(-1)
        # An unknown value adds its column's straight effect, and whatever more the network sets.
        effects = self.columns[..., LINEAR] + self.columns[..., IMPUTED]
        unknown = (rows.fill_variance * effects[:, None]).sum(-1)
        return (self.shared[:, NOISE, None] + 2 * log_scale).exp() + unknown + floor

    def covariance(
        self, left: Rows, right: Rows, left_log_scale: Tensor, right_log_scale: Tensor
    ) -> Tensor:
        """(B, M, N), without the noise. `log_scale` is the log size of a row's brief part."""
        apart = (left.time[:, :, None] - right.time[:, None]).abs()
        (near, near_offsets), (far, far_offsets) = (
            self._coordinates(left, left_log_scale),
            self._coordinates(right, right_log_scale),
        )
        ones = torch.ones_like
        # -|a - b|^2 as one product: 2ab - a^2 - b^2.
        near = torch.cat([2 * near, near_offsets, ones(near_offsets)], -1)
        far = torch.cat([far, ones(far_offsets), far_offsets], -1)
        total = self._basis(left) @ self._basis(right).mT
        total = total + _Parts.apply(near, far, self.rates, apart)  # type: ignore[no-untyped-call]
        fading = (-self.shared[:, DRIFT_RATE].exp()[:, None, None] * apart).exp()
        drifting = (left.inputs * self.columns[:, None, :, DRIFTING]) @ right.inputs.mT
        result: Tensor = total + drifting * fading
        return result

    def variance(self, rows: Rows, log_scale: Tensor) -> Tensor:
        """The diagonal (B, M) of `covariance`."""
        sizes = self.shared[:, SIZES].exp()
        parts = sizes[:, :1] * (2 * log_scale).exp() + sizes[:, 1:].sum(-1, keepdim=True)
        drifting = (rows.inputs.square() * self.columns[:, None, :, DRIFTING]).sum(-1)
        return parts + drifting + self._basis(rows).square().sum(-1)

    def _coordinates(self, rows: Rows, log_scale: Tensor) -> tuple[Tensor, Tensor]:
        relevance = (self.columns[..., RELEVANCES] + 1e-12).sqrt().mT  # (B, PARTS, F)
        coordinates = rows.inputs[:, None] * relevance[:, :, None]  # (B, PARTS, M, F)
        offsets = self.shared[:, SIZES, None] / 2 - coordinates.square().sum(-1)
        offsets = torch.cat([offsets[:, :1] + log_scale[:, None], offsets[:, 1:]], 1)
        return coordinates, offsets[..., None]

    def _basis(self, rows: Rows) -> Tensor:
        inputs = rows.inputs
        sizes = (self.columns[:, None, :, LINEAR : HINGED + 1] + 1e-12).sqrt()
        hinges = [(side * inputs - HINGE).relu() * sizes[..., 1] for side in (1, -1)]
        level = (self.shared[:, LEVEL] / 2).exp()[:, None, None].expand(-1, inputs.shape[1], 1)
        return torch.cat([inputs * sizes[..., 0], *hinges, level], -1)


class _Parts(torch.autograd.Function):
    """The sum over parts of `exp(near @ far.T - rate * apart)`.

    Written out, one part at a time, because it is most of the cost of a table.
    """

    @staticmethod
    def forward(ctx, near, far, rates, apart):  # type: ignore[no-untyped-def]
        parts, total = [], torch.zeros_like(apart)
        for k in range(PARTS):
            part = (apart * -rates[:, k, None, None]).baddbmm_(near[:, k], far[:, k].mT)
            total += part.clamp_(min=-40).exp_()
            parts.append(part)
        ctx.save_for_backward(near, far, apart, *parts)
        return total

    @staticmethod
    def backward(ctx, gradient):  # type: ignore[no-untyped-def]
        near, far, apart, *parts = ctx.saved_tensors
        to_near, to_far, to_rates = [], [], []
        weighted = torch.empty_like(apart)
        for k, part in enumerate(parts):
            torch.mul(gradient, part, out=weighted)
            to_near.append(weighted @ far[:, k])
            to_far.append((near[:, k].mT @ weighted).mT)
            to_rates.append(-weighted.mul_(apart).sum((1, 2)))
        return torch.stack(to_near, 1), torch.stack(to_far, 1), torch.stack(to_rates, 1), None
