"""darts' static covariates and hierarchy, as the core's groups."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from darts import TimeSeries
from scipy import sparse

from priorcast.data.panel import Level, Panel
from priorcast.errors import InputError
from priorcast.frames.groups import checked_groups, columns_of, read_label, related
from priorcast_darts.panels import Target

HIERARCHY = "hierarchy"
OWNER = "position in the list"  # the top level where each series is a hierarchy of its own
OUTSIDE = ""  # the label of a component that has no ancestor on a level


def with_darts_groups(
    panel: Panel, targets: Sequence[Target], groups: Any
) -> tuple[Panel, sparse.csr_array | None]:
    """The panel with its groups, and the `sums` of `predict_with_totals`."""
    if groups is None:
        return panel, None
    if groups == HIERARCHY:
        return _from_hierarchies(panel, targets)
    levels = checked_groups(groups) or ()
    labels = {
        name: read_label(_static(targets, name), panel.ids, np.arange(len(panel)))
        for name in columns_of(levels)
    }
    panel = replace(panel, labels=labels)
    # The steps that this adds are never seen: each series is cut at origins of its own.
    return related(panel, levels), None


def _static(targets: Sequence[Target], name: Hashable) -> pd.Series:
    """A value for each component. One row of static covariates holds for all of a series'."""
    values = []
    for position, series, *_ in targets:
        table = series.static_covariates
        if table is None or name not in table.columns:
            raise InputError(
                f"groups names {name!r}, which is no static covariate of the series at position "
                f"{position}."
            )
        values += table[name].tolist() * (series.n_components // len(table))
    return pd.Series(values, name=name)


def _from_hierarchies(panel: Panel, targets: Sequence[Target]) -> tuple[Panel, sparse.csr_array]:
    tables, sums = [], []
    for position, series, *_ in targets:
        if not series.has_hierarchy:
            raise InputError(
                f"groups='hierarchy', but the series at position {position} has no hierarchy."
            )
        members = _members(series)
        tables.append(_levels(series, members).assign(**{OWNER: position}))
        rows = np.repeat(np.arange(len(members)), [len(own) for own in members])
        places, shape = (rows, np.concatenate(members)), (len(members),) * 2
        sums.append(sparse.csr_array((np.ones(len(rows)), places), shape))
    table = pd.concat(tables).fillna(OUTSIDE)
    levels: list[Level] = [(OWNER, name) for name in table.columns.drop(OWNER)]
    labels = {name: pd.Index(column) for name, column in table.items()}
    panel = replace(panel, labels=labels, groups=((OWNER,), *levels))
    return panel, sparse.csr_array(sparse.block_diag(sums))


def _members(series: TimeSeries) -> list[np.ndarray]:
    """For each component, the positions of the bottom ones that it adds up."""
    names, parents = series.components.tolist(), series.hierarchy
    members: dict[str, set[int]] = {name: set() for name in names}
    for position in series.components.get_indexer(series.bottom_level_components).tolist():
        above = [names[position]]
        while above:
            name = above.pop()
            members[name].add(position)
            above += parents.get(name, [])
    return [np.array(sorted(members[name])) for name in names]


def _levels(series: TimeSeries, members: list[np.ndarray]) -> pd.DataFrame:
    """darts names no levels, so each sum, the largest first, joins the first level with room."""
    ends = {*series.bottom_level_components, series.top_level_component}
    columns: list[np.ndarray] = []
    for k in np.argsort([-len(own) for own in members], kind="stable"):
        if series.components[k] in ends:
            continue
        if (free := next((c for c in columns if (c[members[k]] == OUTSIDE).all()), None)) is None:
            columns.append(free := np.full(len(members), OUTSIDE, object))
        free[members[k]] = series.components[k]
    named = {f"level {k}": column for k, column in enumerate(columns)}
    return pd.DataFrame(named, range(len(members)))
