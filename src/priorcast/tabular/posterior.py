"""The exact posterior of a process, given a table's context rows.

The matrix is inverted without autograd. Each quantity is then written so that its value is exact
and its first derivative is too, which costs far less than differentiating the factorisation.

Shapes: B tables, F columns, N context rows, Q queries.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from priorcast.tabular.kernel import Process, Settings
from priorcast.tabular.table import Batch, Rows
from priorcast.tabular.warp import WARPS

PRIOR_ROWS = 2.0  # how much the settings' own scale counts against the context's
IDENTITY_BONUS = 3.0  # nats that another warp must gain
OUTLIER = 3.5  # leave-one-out score past which a row is trusted less


class Predictive(NamedTuple):
    mean: Tensor  # (B, Q)
    variance: Tensor  # (B, Q)
    cross: Tensor  # (B, N, Q) prior covariance with the context
    weights: Tensor  # (B, N, Q) of the context's targets in each mean


class Posterior:
    """The overall variance and the warp are set by the evidence; `settings` give the rest."""

    def __init__(
        self, batch: Batch, settings: Settings, log_scale: Tensor, distrust: Tensor
    ) -> None:
        """`log_scale` (B, N) scales each row's passing variation; `distrust` adds to its noise."""
        self.batch, self.settings, self.log_scale = batch, settings, log_scale
        self.process = Process(settings, batch)
        context = batch.context
        self.signal = self.process.covariance(context, context, log_scale, log_scale)
        self.noise = self.process.noise(context, log_scale) + distrust
        self.distrust = distrust
        self.rows = rows = self.noise.shape[1]
        with torch.no_grad():
            factor = _factorise(self.signal, self.noise)
            self.precision = _inverse(factor)
            solved = self.precision @ batch.targets
            misfits = (batch.targets * solved).sum(1).clamp(
                min=0
            ) + 0.1 * PRIOR_ROWS  # above 0 even for a constant
            evidence = batch.log_slopes - rows / 2 * misfits.log()
            evidence[:, 0] += IDENTITY_BONUS + 0.004 * rows
            self.warp = evidence.argmax(-1)
            self.chosen = torch.nn.functional.one_hot(self.warp, WARPS).to(solved)
            self.target = (batch.targets @ self.chosen[..., None])[..., 0]
            self.solved = (solved @ self.chosen[..., None])[..., 0]
            self.misfit = (misfits * self.chosen).sum(-1)
            self.log_determinant = 2 * factor.diagonal(dim1=1, dim2=2).log().sum(-1)
        # Zero in value; its derivative carries the change in the matrix.
        change = self._times(self.solved[..., None])[..., 0]
        self.change = change - change.detach()
        misfit = self.misfit - (self.solved * self.change).sum(-1)
        self.scale = (misfit + 0.9 * PRIOR_ROWS) / (rows + PRIOR_ROWS)

    def loss(self) -> Tensor:
        """Minus the log evidence of each table, up to a constant."""
        trace = (self.precision * self.signal).sum((1, 2))
        trace = trace + (self.precision.diagonal(dim1=1, dim2=2) * self.noise).sum(-1)
        log_determinant = self.log_determinant + trace - trace.detach()
        return 0.5 * (log_determinant + (self.rows + PRIOR_ROWS) * self.scale.log())

    def left_out(self) -> tuple[Tensor, Tensor]:
        """Each context row's error (B, N) when predicted from the others, and its spread."""
        sharpness = self.precision.diagonal(dim1=1, dim2=2)
        variance = torch.maximum(1 / sharpness - self.distrust, 1e-3 / sharpness)
        return self.solved / sharpness, (variance * self.scale.detach()[:, None]).sqrt()

    def outlier_variance(self) -> Tensor:
        """The further noise that would bring each outlying row back to `OUTLIER`."""
        errors, spreads = self.left_out()
        return ((errors / OUTLIER).square() - spreads.square()).relu()

    def predict(self, queries: Rows, log_scale: Tensor) -> Predictive:
        cross = self.process.covariance(self.batch.context, queries, self.log_scale, log_scale)
        weights = self.precision @ cross.detach()
        # One round of refinement recovers what single precision loses in the inverse.
        reproduced = self._times(weights)
        correction = self.precision @ (cross - reproduced).detach()
        mean = (cross - cross.detach()).mT @ self.solved[..., None]
        mean = mean + (weights + correction).mT @ (self.target - self.change)[..., None]
        explained = (weights * (2 * cross - reproduced)).sum(1)
        unexplained = (self.process.variance(queries, log_scale) - explained).relu()
        variance = (unexplained + self.process.noise(queries, log_scale)) * self.scale[:, None]
        return Predictive(mean[..., 0], variance, cross, weights + correction)

    def covariance(
        self, first: tuple[Rows, Tensor, Predictive], second: tuple[Rows, Tensor, Predictive]
    ) -> Tensor:
        """Between two sets of queries, each with its log_scale and answer, without the noise."""
        (rows, log_scale, answer), (other_rows, other_log_scale, other) = first, second
        prior = self.process.covariance(rows, other_rows, log_scale, other_log_scale)
        # In this symmetric form, errors in the weights cancel to first order.
        explained = answer.cross.mT @ other.weights
        explained = explained + answer.weights.mT @ (other.cross - self._times(other.weights))
        return (prior - explained) * self.scale[:, None, None]

    def _times(self, vectors: Tensor) -> Tensor:
        return self.signal @ vectors + self.noise[..., None] * vectors


def _factorise(signal: Tensor, noise: Tensor) -> Tensor:
    matrix = signal.clone()
    diagonal = matrix.diagonal(dim1=1, dim2=2)
    diagonal += noise
    factor, failed = torch.linalg.cholesky_ex(matrix)
    for jitter in (1e-4, 1e-3, 1e-2, 1e-1, 1.0):
        if not failed.any():
            break
        diagonal *= 1 + jitter * (failed > 0)[:, None]
        factor, failed = torch.linalg.cholesky_ex(matrix)
    result: Tensor = factor
    return result


def _inverse(factor: Tensor) -> Tensor:
    return torch.cholesky_inverse(factor).mT.contiguous()
