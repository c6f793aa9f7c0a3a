"""A regression problem, and batches of them scaled from their context rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from priorcast.features.covariate_columns import standardised, tamed
from priorcast.tabular.warp import Warps, candidate_warps


class Role(IntEnum):
    """What a column is. It sets the column's starting point in the kernel."""

    COVARIATE = 0
    INDEX = 1
    SHORT_CYCLE = 2
    LONG_CYCLE = 3
    DAY_TYPE = 4


@dataclass(frozen=True)
class Table:
    """N context rows with a target, then Q query rows without one, in F columns."""

    names: list[str]
    inputs: np.ndarray  # (N + Q, F); NaN only in covariates
    target: np.ndarray  # (N,)
    roles: np.ndarray  # (F,)
    groups: np.ndarray  # (F,) a sine and its cosine share one
    fill_variance: (
        np.ndarray
    )  # (N + Q, F) the share of a column's variance left in a filled-in value
    floor: float = -np.inf

    @classmethod
    def plain(cls, context: np.ndarray, target: np.ndarray, queries: np.ndarray) -> "Table":
        """An ordinary table: covariates and no time."""
        inputs, count = np.concatenate([context, queries]), context.shape[1]
        names, roles = [f"x{k}" for k in range(count)], np.full(count, Role.COVARIATE)
        floor = 0.0 if target.min() >= 0 else -np.inf
        return cls(names, inputs, target, roles, np.arange(count), np.zeros(inputs.shape), floor)


class Rows(NamedTuple):
    """Some rows of a batch of B tables."""

    inputs: Tensor  # (B, rows, F)
    fill_variance: Tensor  # (B, rows, F)
    time: Tensor  # (B, rows) in steps; 0 in a table without time

    def at(self, rows: slice | Tensor) -> "Rows":
        return Rows(*(part[:, rows] for part in self))


@dataclass(frozen=True)
class Batch:
    context: Rows
    queries: Rows
    targets: Tensor  # (B, N, warps) the target under each candidate warp
    log_slopes: Tensor  # (B, warps) the log Jacobian of each
    warps: list[Warps]
    roles: Tensor  # (B, F)
    present: Tensor  # (B, F) false for padding and for columns that never vary in the context
    ties: Tensor  # (B, F, F) averages over each group of columns
    timed: Tensor  # (B,)


def batch_of(
    tables: Sequence[Table], device: torch.device, dtype: torch.dtype = torch.float32
) -> Batch:
    """Tables with equal numbers of rows, padded to one number of columns."""
    size, rows = len(tables[0].target), len(tables[0].inputs)
    width = max(1, *(len(table.roles) for table in tables))
    inputs, fill_variance = np.zeros((2, len(tables), rows, width))
    time = np.zeros((len(tables), rows))
    roles, groups = np.zeros((2, len(tables), width), np.int64)
    present, timed = np.zeros((len(tables), width), bool), np.zeros(len(tables), bool)
    warps = [candidate_warps(table.target, table.floor) for table in tables]
    for i, table in enumerate(tables):
        count = len(table.roles)
        inputs[i, :, :count], present[i, :count] = _scaled(table)
        fill_variance[i, :, :count] = (
            np.where(np.isnan(table.inputs), 1, table.fill_variance) * present[i, :count]
        )
        roles[i, :count], groups[i, :count] = table.roles, 1 + table.groups
        for column in np.flatnonzero(table.roles == Role.INDEX):
            time[i], timed[i] = table.inputs[:, column] - table.inputs[:size, column].max(), True
    together = groups[:, :, None] == groups[:, None]
    warped = [warp.of_context(table.target) for warp, table in zip(warps, tables, strict=True)]
    targets, log_slopes = (np.stack(part) for part in zip(*warped, strict=True))

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device, dtype if array.dtype.kind == "f" else None)

    everything = Rows(tensor(inputs), tensor(fill_variance), tensor(time))
    return Batch(
        context=everything.at(slice(size)),
        queries=everything.at(slice(size, None)),
        targets=tensor(targets),
        log_slopes=tensor(log_slopes),
        warps=warps,
        roles=tensor(roles),
        present=tensor(present),
        ties=tensor(together / together.sum(-1, keepdims=True)),
        timed=tensor(timed),
    )


def _scaled(table: Table) -> tuple[np.ndarray, np.ndarray]:
    scaled, varies = standardised(table.inputs, len(table.target))
    scaled = np.nan_to_num(scaled)
    cycle = (table.roles == Role.SHORT_CYCLE) | (table.roles == Role.LONG_CYCLE)
    scaled = np.where(table.roles == Role.INDEX, scaled, tamed(scaled))
    return np.where(cycle, np.sqrt(2) * table.inputs, scaled), varies | cycle
