"""sktime's hierarchical index, as the core's groups."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from priorcast.data.panel import Panel
from priorcast.errors import InputError
from priorcast.frames.groups import checked_groups, columns_of, related
from priorcast_sktime.layout import Layout

INDEX = "index"
TOTAL = "__total"  # sktime's name for the sum over an index level
VARIABLE = "variable of y"  # the top level: variables have their own units, and are never added


def with_index_groups(
    panel: Panel, layout: Layout, groups: Any
) -> tuple[Panel, sparse.csr_array | None]:
    """The panel with its groups, and the `sums` of `predict_with_totals`."""
    if groups is None:
        return panel, None
    keys = pd.DataFrame(index=[0])
    if layout.instances is not None:
        names = [k if name is None else name for k, name in enumerate(layout.instances.names)]
        keys = layout.instances.to_frame(False, names)
    if groups == INDEX:
        groups = [list(keys.columns[:k]) for k in range(1, keys.shape[1])]
    levels, width = checked_groups(groups) or (), len(layout.variables)
    if unknown := [name for name in columns_of(levels) if name not in keys.columns]:
        raise InputError(
            f"groups names {unknown[0]!r}, but the index levels of y are {list(keys.columns)}."
        )
    labels = {name: pd.Index(keys[name].astype(str)).repeat(width) for name in columns_of(levels)}
    labels[VARIABLE] = pd.Index(np.tile(np.arange(width), len(keys)))
    panel = related(replace(panel, labels=labels), tuple((VARIABLE, *level) for level in levels))
    summed = keys.astype(object) == TOTAL
    if not summed.any(axis=None):
        return panel, None
    return panel, sparse.csr_array(sparse.kron(_sums(keys, summed), sparse.eye_array(width), "csr"))


def _sums(keys: pd.DataFrame, summed: pd.DataFrame) -> sparse.csr_array:
    """For each instance, the lowest ones that agree with it wherever it is no total."""
    keys = keys.set_axis(range(keys.shape[1]), axis=1).assign(every=0).reset_index(names="row")
    lowest, pairs = keys[~summed.any(axis=1)], []
    for pattern in np.unique(summed, axis=0):
        own, on = keys[(summed == pattern).all(axis=1)], ["every", *np.flatnonzero(~pattern)]
        pairs.append(own.merge(lowest, on=on)[["row_x", "row_y"]].to_numpy())
    rows, columns = np.concatenate(pairs).T
    if len(empty := np.setdiff1d(keys["row"], rows)):
        key = tuple(keys.iloc[empty[0], 1:-1])
        raise InputError(f"The instance {key} of y is a total, but y has nothing under it.")
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(keys),) * 2)
