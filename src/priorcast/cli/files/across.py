"""Tables with their periods across the top, turned to a row for each value."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from priorcast.cli.files import roles
from priorcast.cli.files.cells import is_part_of_year, listed
from priorcast.cli.files.numbers import holds_numbers, is_blank, is_text
from priorcast.cli.files.reading import TEXT, Source
from priorcast.cli.files.sheet import FEWEST_ACROSS, periods_in
from priorcast.frames.time_parts import YEAR, part_named

FLAGS = r"(^:|\d) [bcdefnprsuz]{1,3}$"  # Eurostat's, such as p for provisional


def stacked(source: Source, named: list[str]) -> tuple[Source, list[str]] | None:
    """The long table and the columns of its time, unless the times run down the side.

    `named` are the columns that the user gave a role.
    """
    cells, names = source.cells, list(source.cells.columns)
    periods, time = periods_in(names), [str(roles.USUAL.time)]
    others = [name for name in names if name not in periods]
    if periods and (down := [n for n in others if _divides_years(cells[n])]):
        time = ["year", down[0]]
    elif not periods and (down := [n for n in names if _are_years(cells[n])]):
        periods = {name: name for name in names if is_part_of_year(name)}
        time = [down[0], "month"]
    elif any(roles.holds_dates(cells[name]) for name in others[:1]):
        return None  # the columns are series with names such as 2001
    if len(periods) < (FEWEST_ACROSS if time[-1] == "month" else 1):
        return None
    # Totals and changes follow the periods, and labels come before them.
    before = names[: names.index(next(iter(periods)))]
    labels = [name for name in names if name in before or name in named]
    values = {name: _without_flags(cells[name]) for name in periods}
    rows = _rows_with_values(source, list(values.values()), before)

    own = time[0] if time[0] not in names else time[-1]
    table = _repeated_labels(cells[labels], before)[rows]
    table = table.iloc[np.tile(np.arange(len(table)), len(periods))].copy()
    table[own] = pd.array(list(periods.values()), TEXT).repeat(rows.sum())
    table[roles.USUAL.target] = pd.concat([one[rows] for one in values.values()]).array
    return replace(source, cells=table.sort_index(kind="stable")), time


def _divides_years(column: pd.Series) -> bool:
    if part_named(column.name) in ("month", "quarter", "week"):
        return not roles.holds_dates(column)
    return is_text(column) and all(map(is_part_of_year, column.head(12)))


def _are_years(column: pd.Series) -> bool:
    return bool(column.astype(TEXT).str.fullmatch(YEAR).all())


def _without_flags(column: pd.Series) -> pd.Series:
    return column.str.replace(FLAGS, r"\1", regex=True) if is_text(column) else column


def _rows_with_values(source: Source, values: list[pd.Series], labels: list[str]) -> np.ndarray:
    """The others are headings, or countries that never reported."""
    blank = [is_blank(column) if is_text(column) else column.isna() for column in values]
    empty = np.all(blank, axis=0)
    if empty.any() and not empty.all():
        names = listed(list(source.cells.loc[empty, labels[0]])) if labels else ""
        warnings.warn(f"{source.name}: skipped the rows with no value. {names}", stacklevel=1)
        return np.asarray(~empty)
    return np.ones(len(empty), bool)


def _repeated_labels(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Tables for print, and merged cells, give a label only where it changes."""
    table = table.copy()
    for name in names[:-1]:
        if is_text(table[name]) and not holds_numbers(table[name]):
            table[name] = table[name].mask(table[name] == "").ffill().fillna("")
    return table
