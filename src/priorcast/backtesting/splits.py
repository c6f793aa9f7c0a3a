"""Splitting a table of scores by series, origin, level or step."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.experiment import Experiment
from priorcast.errors import InputError

By = Hashable | Iterable[Hashable]


def listed(by: By) -> list[Any]:
    return list(by) if isinstance(by, list | tuple) else [by]


def split_keys(experiment: Experiment, by: By, by_step: bool) -> dict[Hashable, pd.Index]:
    """The keys that `by` names, with an entry for each window or for each of their steps."""
    panel, repeats = experiment.panel, experiment.h if by_step else 1
    groups: dict[Hashable, pd.Index] = {}
    for name in listed(by):
        if name in ("series", panel.columns.id):
            groups[panel.columns.id] = panel.ids[experiment.origins.series.repeat(repeats)]
        elif name in ("origin", "cutoff"):
            cutoffs = experiment.origins.cutoffs(panel)
            groups["cutoff"] = panel.grid.to_times(cutoffs).repeat(repeats)
        elif name == "level":
            levels = experiment.levels()
            groups["level"] = pd.CategoricalIndex(levels, pd.unique(levels)).repeat(repeats)
        elif name == "step" and by_step:
            groups["step"] = pd.Index(np.tile(experiment.leads, len(experiment.origins)))
        elif name != "model":
            allowed = "'series', 'origin' or 'step'" if by_step else "'series' or 'origin'"
            allowed += "" if panel.groups is None else ", or by 'level'"
            raise InputError(f"These scores can be split by {allowed}; got by={name!r}.")
    return groups


def reduced(
    experiment: Experiment, values: dict[str, np.ndarray], how: str, by: By
) -> pd.DataFrame:
    """Arrays (W, h) or (W,) reduced to a row a group, indexed by the keys that `by` names."""
    groups = split_keys(experiment, by, by_step=next(iter(values.values())).ndim == 2)
    table = pd.DataFrame({name: array.ravel() for name, array in values.items()})
    if not groups:
        return table.agg(how).to_frame().T
    split = table.groupby(list(groups.values()), observed=True)
    return split.agg(how).rename_axis(list(groups))


def stacked(tables: dict[Any, pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """One table, with the tables' keys as its first columns."""
    table = pd.concat(tables, names=names)
    keys = [name for name in table.index.names if name is not None]
    return table.reset_index(keys).reset_index(drop=True)
