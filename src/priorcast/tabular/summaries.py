"""Exact statistics of a solved process: what the network reads besides the inputs."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from priorcast.tabular import kernel
from priorcast.tabular.kernel import Settings
from priorcast.tabular.posterior import Posterior, Predictive
from priorcast.tabular.table import Role, Rows
from priorcast.tabular.warp import WARPS

TABLE_SUMMARY = 3 * kernel.SHARED_SETTINGS + WARPS + 12
COLUMN_SUMMARY = 3 * kernel.COLUMN_SETTINGS + len(Role) + 15
RESIDUAL_VALUES = 5
QUERY_SUMMARY = 12 + 2 * RESIDUAL_VALUES


def residual_values(posterior: Posterior) -> Tensor:
    """(B, N, RESIDUAL_VALUES): views of each context row's leave-one-out score."""
    errors, spreads = posterior.left_out()
    scores = (errors / spreads).asinh()
    size = scores.abs()
    views = [scores, 2 * size - 1.3, (size + 0.05).log() + 0.7, scores * size, (size - 1.3).relu()]
    return torch.stack(views, -1)


def summarise(
    posterior: Posterior, settings: Settings, start: Settings, slopes: Settings
) -> tuple[Tensor, Tensor, Tensor]:
    """Statistics of the table (B, ...), of each column (B, F, ...) and of each row (B, N, 4).

    `slopes` is the derivative of the posterior's loss by each setting.
    """
    batch, rows, target = posterior.batch, posterior.rows, posterior.target
    residuals, (_, spreads) = residual_values(posterior), posterior.left_out()
    inputs, ages = batch.context.inputs, -batch.context.time
    is_covariate = batch.present & (batch.roles == Role.COVARIATE)
    facts = [
        torch.full_like(posterior.scale, math.log(rows) - 4.5),
        batch.timed.float(),
        is_covariate.sum(-1).to(target).log1p() - 1,
        (ages.amax(-1) + 1).log() / 2 - 2,
        posterior.scale.log(),
        spreads.log().mean(-1) + 1,
        _correlation(target[..., None], residuals[..., 1])[:, 0] * 4,
    ]
    table = [
        *_views(settings.shared, start.shared, slopes.shared, rows),
        posterior.chosen,
        torch.stack(facts, -1),
        3 * residuals.mean(1),
    ]

    # A column's generalised least-squares estimate and its t-statistic, given all the rest.
    hinges = [(side * inputs - kernel.HINGE).relu() for side in (1, -1)]
    statistics = []
    for basis, setting in zip(
        [inputs, *hinges], [kernel.LINEAR] + [kernel.HINGED] * 2, strict=True
    ):
        sharpness = (basis * (posterior.precision @ basis)).sum(1).clamp(min=1e-6)
        pull = (basis * posterior.solved[..., None]).sum(1)
        free = (1 - posterior.process.columns[..., setting] * sharpness).clamp(min=1e-3)
        squared = batch.ties @ (pull.square() / (sharpness * free))[..., None]
        strength = (squared[..., 0] / posterior.scale[:, None]).sqrt()
        statistics += [strength.asinh() - 1, (free / sharpness).log() / 4 + 1]
    statistics += [
        (statistics[0] > 0.8).float(),
        _correlation(inputs, target).abs() * 2,
        (_correlation(inputs, residuals[..., 1]) * rows**0.5).asinh(),
        (_correlation(inputs.abs(), residuals[..., 1]) * rows**0.5).asinh(),
        inputs.pow(3).mean(1).asinh(),
        (inputs.pow(4).mean(1) + 0.1).log() - 1,
        # 0 for a column with two values, whose hinges add nothing.
        (inputs.pow(4).mean(1) / inputs.square().mean(1).clamp(min=1e-3) ** 2 - 1).clamp(0, 2),
        batch.context.fill_variance.mean(1) * 3,
        _correlation(inputs, ages).abs() * 2,
    ]
    columns = [
        *_views(batch.ties @ settings.columns, start.columns, slopes.columns, rows),
        functional.one_hot(batch.roles, len(Role)),
        torch.stack(statistics, -1),
    ]
    targets = [target.clamp(-4, 4), residuals[..., 0], residuals[..., 1], (ages + 4).log() / 2 - 2]
    return torch.cat(table, -1), torch.cat(columns, -1), torch.stack(targets, -1)


def query_summary(
    posterior: Posterior, queries: Rows, exact: Predictive, log_scale: Tensor, residuals: Tensor
) -> Tensor:
    """(B, Q, QUERY_SUMMARY): each query's answer, and how the rows that it leans on were fitted."""
    target, spread = posterior.target, exact.variance.sqrt()
    leaning = exact.weights.abs()
    leaning = leaning / (leaning.sum(1, keepdim=True) + 1e-9)
    # Rows whose fitted value is near the query's, since noise often grows with the level.
    fitted = target - posterior.left_out()[0]
    alike = (-4 * (fitted[:, :, None] - exact.mean[:, None]).square()).softmax(1)
    lowest, highest = target.amin(1, keepdim=True), target.amax(1, keepdim=True)
    noise = posterior.process.noise(queries, log_scale) * posterior.scale[:, None]
    ages = -posterior.batch.context.time
    latest = ((-ages / 4).softmax(1) * target).sum(1, keepdim=True)
    facts = [
        exact.mean.asinh(),
        spread.log() + 1,
        (noise / exact.variance).log() / 2 + 0.5,
        (spread / posterior.left_out()[1].mean(1, keepdim=True)).log(),
        ((exact.mean - lowest) / spread).asinh() - 1,
        ((highest - exact.mean) / spread).asinh() - 1,
        ((latest - exact.mean) / spread).asinh(),
        3 * (target == lowest).float().mean(1, keepdim=True).expand_as(spread),
        queries.time.clamp(0, 1024).log1p() - 2,
        queries.fill_variance.sum(-1).clamp(max=2),
        exact.weights.square().sum(1).add(1e-3).log() / 2 + 1,
        log_scale,
    ]
    views = [2 * weights.mT @ residuals for weights in (leaning, alike)]
    return torch.cat([torch.stack(facts, -1), *views], -1)


def _views(settings: Tensor, start: Tensor, slopes: Tensor, rows: int) -> list[Tensor]:
    return [(settings - start) / 2, (2 * slopes).asinh() / 1.5, (30 * slopes / rows).asinh()]


def _correlation(columns: Tensor, values: Tensor) -> Tensor:
    columns, values = columns - columns.mean(1, keepdim=True), values - values.mean(1, keepdim=True)
    size: Tensor = columns.norm(dim=1) * values.norm(dim=1, keepdim=True) + 1e-4
    return (columns * values[..., None]).sum(1) / size
