"""Time as a table: one row a step, with a running index, cycles, day types and covariates.

Training and inference both come through here.
"""

from typing import NamedTuple

import numpy as np

from priorcast.features.covariate_columns import Design
from priorcast.tabular.table import Role, Table

CONTEXT_ROWS = 600
DENSE_SHARE = 0.1  # of the rows are the latest steps; the rest thin out over older ones
THINNING = 2.5  # the stride keeps growing, so it cannot stay in step with a cycle


class Column(NamedTuple):
    name: str
    role: Role
    values: np.ndarray
    fill_variance: np.ndarray | float = 0.0


def build_table(design: Design, rows: int) -> tuple[Table, np.ndarray]:
    """At most `rows` observed steps, then the last `h` as queries; and the step of each row."""
    timeline, fitted, covariates, _ = design
    context, history, total = timeline.context, timeline.context.history, len(timeline.values)
    columns = [Column("index", Role.INDEX, np.arange(total, dtype=float))]
    groups = [0]
    for rank, period in enumerate(sorted(p for p in fitted.seasons.periods if p > 0)):
        angles = 2 * np.pi * fitted.clock[:total] / period
        role = Role.LONG_CYCLE if rank else Role.SHORT_CYCLE
        columns.append(Column(f"sin_{period:g}", role, np.sin(angles)))
        columns.append(Column(f"cos_{period:g}", role, np.cos(angles)))
        groups += [len(groups)] * 2
    if timeline.weekdays is not None:
        columns.append(Column("weekend", Role.DAY_TYPE, 1.0 * (timeline.weekdays >= 5)))
        columns.append(Column("sunday", Role.DAY_TYPE, 1.0 * (timeline.weekdays == 6)))
    columns += [
        Column(one.name, Role.COVARIATE, one.values, one.fill_variance) for one in covariates
    ]
    groups += range(len(groups), len(columns))

    kept = _kept_steps(np.flatnonzero(~np.isnan(history)), rows)
    steps = np.concatenate([kept, np.arange(total - timeline.h, total)])
    table = Table(
        names=[column.name for column in columns],
        inputs=np.stack([column.values[steps] for column in columns], -1),
        target=history[kept],
        roles=np.array([column.role for column in columns]),
        groups=np.array(groups),
        fill_variance=np.stack(
            [np.broadcast_to(column.fill_variance, total)[steps] for column in columns], -1
        ),
        floor=context.floor,
    )
    return table, steps


def _kept_steps(observed: np.ndarray, rows: int) -> np.ndarray:
    """Neighbouring steps say much the same, so older ones are thinned to reach further back."""
    if len(observed) <= rows:
        return observed
    ranks, dense = np.arange(rows), int(DENSE_SHARE * rows)
    depths = (ranks - dense).clip(0) / (rows - 1 - dense)
    ages = ranks + ((len(observed) - rows) * depths**THINNING).astype(int)
    return np.asarray(observed[len(observed) - 1 - ages[::-1]])
