"""Checking `groups`, and the columns that series are grouped by."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Level, Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.failures import refuse

Groups = Sequence[Hashable | Sequence[Hashable]] | None  # as users give them


def checked_level(by: Any, argument: str) -> Level:
    names = by if isinstance(by, list | tuple) else [by]
    if not all(isinstance(name, Hashable) for name in names):
        raise InputError(f"{argument} must name columns; got {by!r}.")
    return tuple(dict.fromkeys(names))


def checked_groups(groups: Any) -> tuple[Level, ...] | None:
    """The levels of a `groups` argument, after the total. A lone name is a level too."""
    if groups is None:
        return None
    if not isinstance(groups, list | tuple | str):
        raise InputError(
            "groups must be a list of levels, each a list of columns, such as "
            f"[['state'], ['state', 'store']]; got {groups!r}."
        )
    levels: dict[frozenset[Hashable], Level] = {frozenset(): ()}
    for given in [groups] if isinstance(groups, str) else groups:
        level = checked_level(given, "Each level of groups")
        levels.setdefault(frozenset(level), level)
    return tuple(levels.values())


def columns_of(levels: tuple[Level, ...] | None) -> list[Hashable]:
    return list(dict.fromkeys(name for level in levels or () for name in level))


def read_label(column: pd.Series, ids: pd.Index, codes: np.ndarray) -> pd.Index:
    """Each series' one value in `column`. Refuses a series with a gap or a second value."""
    firsts = np.zeros(len(ids), int)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    try:
        # Most columns are numbers that change, which need not be hashed to see it.
        plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
        values, distinct = (column.to_numpy(), []) if plain else column.factorize()
    except TypeError as error:
        raise InputError(
            f"Column {column.name!r} must hold text, numbers or categories."
        ) from error
    blanks = [k for k, value in enumerate(distinct) if isinstance(value, str) and not value.strip()]
    missing = pd.isna(values) if plain else np.isin(values, [-1, *blanks])

    def explain(row: int) -> str:
        series, first = quoted(ids[codes[row]]), firsts[codes[row]]
        if missing[row]:
            return f"Series {series} has a gap in column {column.name!r}, which groups the series."
        return (
            f"Column {column.name!r} changes within series {series}, from "
            f"{quoted(column.iloc[first])} to {quoted(column.iloc[row])}, so it cannot group it."
        )

    refuse(missing | (values != values[firsts][codes]), ids, codes, explain)
    return pd.Index(np.asarray(column.iloc[firsts], object).tolist(), tupleize_cols=False)


def labelled(panel: Panel, level: Level) -> Panel:
    """The panel with a label for each column of `level`, or the reason that it has none."""
    labels = {panel.columns.id: panel.ids} | dict(panel.labels)
    for name in level:
        if name in panel.unfit_labels:
            raise InputError(panel.unfit_labels[name])
        if name not in labels:
            raise InputError(f"Cannot group by {name!r}. The columns that can are {list(labels)}.")
    return replace(panel, labels=labels)


def refuse_ragged(panel: Panel, hierarchy: Hierarchy) -> None:
    """A sum needs the same steps ahead of each of its series."""
    ticks, others = panel.ticks(np.arange(3)), hierarchy.first_members[hierarchy.codes[0]]

    def explain(i: int) -> str:
        ours, theirs = map(quoted, panel.grid.to_times(ticks[[i, others[i]], 1]))
        return (
            f"Series {quoted(panel.ids[i])} is forecast from {ours} and series "
            f"{quoted(panel.ids[others[i]])} from {theirs}, so their steps cannot be added. Put "
            "them on one grid with one last row (its value may be missing), or pass groups."
        )

    refuse((ticks != ticks[others]).any(1), panel.ids, None, explain)


def related(panel: Panel, groups: tuple[Level, ...]) -> Panel:
    """The panel with `groups`. Related series share a grid, and run on to the last end."""
    tops, grid = Hierarchy.of(panel, groups[:1]).codes[0], panel.grid
    ticks = panel.ticks(np.arange(2))
    # The series with the commonest end sets the grid, so that the strays are the ones named.
    votes = pd.Series(tops).groupby([tops, ticks[:, 0]]).transform("size")
    usual = votes.groupby(tops).idxmax().to_numpy()[tops]
    anchors = panel.anchors[usual, None]
    steps = grid.steps_between(anchors, ticks)

    def explain(i: int) -> str:
        ours, theirs = map(quoted, grid.to_times(ticks[[i, usual[i]], 0]))
        return (
            f"Series {quoted(panel.ids[i])}, which ends at {ours}, is on another grid of frequency "
            f"{grid.name} than series {quoted(panel.ids[usual[i]])}, which ends at {theirs}. "
            "Related series must share one."
        )

    refuse((grid.advance(anchors, steps) != ticks).any(1), panel.ids, None, explain)
    ends = pd.Series(steps[:, 0])
    missing = (ends.groupby(tops).transform("max") - ends).to_numpy()
    return replace(panel.padded(missing), groups=groups)
