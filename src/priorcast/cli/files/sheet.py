"""Finding the table in a grid of text, among titles, empty rows, totals and notes."""

import re
import warnings
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from priorcast.errors import InputError
from priorcast.frames.dates import DATE_LIKE

DATE = re.compile(DATE_LIKE, re.IGNORECASE)
VALUE = re.compile(rf"{DATE_LIKE}|[^\w]*\d[\d\W]*(?:e[+-]?\d+)?", re.IGNORECASE)
TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt)\b:?", re.IGNORECASE)
ROWS_SEARCHED = 100
ROWS_THAT_START_A_BODY = 4


def table_in(grid: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows below the header, under its names."""
    blank = _equal_cells(grid, [""] * grid.shape[1])
    columns = {k: grid[k] for k in grid.columns[~blank.all(axis=0)]}
    grid = _without(pd.DataFrame(columns, grid.index, copy=False), blank)
    if len(grid) == 0:
        raise InputError(f"{name} is empty.")
    header, above, first = _header(grid.head(ROWS_SEARCHED).to_numpy().tolist())
    for line, row in grid.iloc[:above].iterrows():
        if any(map(VALUE.fullmatch, row)):
            _skipped(name, line, row)
    body = _without_footer(grid.iloc[first:], name)
    body = _without(body, _equal_cells(body, header))  # as in files joined end to end
    if len(body) == 0:
        raise InputError(f"{name} has no rows below its header.")
    cells = {}
    for k, title in enumerate(header):
        column = body.iloc[:, k]
        used = (column != "").to_numpy(bool)
        if not title and (not used.any() or (k == 0 and _counts_rows(column, header))):
            continue
        if not title and k > 0:
            line = column.index[used.argmax()]
            raise InputError(
                f"{name}, line {line}: {column[line]!r} is in a column with no header. "
                "Name the column or, if a value holds the separator, put it in quotes."
            )
        if title in cells:
            raise InputError(f"{name} has two columns named {title!r}.")
        cells[" ".join(title.split()) or "column 1"] = column
    return pd.DataFrame(cells, copy=False)


def _equal_cells(grid: pd.DataFrame, row: list[str]) -> np.ndarray:
    equal = np.empty(grid.shape, bool)
    for k, text in enumerate(row):
        equal[:, k] = (grid.iloc[:, k] == text).to_numpy(bool)
    return equal


def _without(grid: pd.DataFrame, cells: np.ndarray) -> pd.DataFrame:
    """Drop the rows in which all `cells` are true, copying nothing if there are none."""
    rows = cells.all(axis=1)
    return grid[~rows] if rows.any() else grid


def _header(rows: list[list[str]]) -> tuple[list[str], int, int]:
    """The column names, how many rows lie above them, and the position of the first row of data."""
    valued = [any(map(VALUE.fullmatch, row)) for row in rows]
    if not any(valued):
        return rows[0], 0, 1
    runs = (k for k in range(len(rows)) if all(valued[k : k + ROWS_THAT_START_A_BODY]))
    start = next(runs, valued.index(True))
    # A header names every column, except perhaps the first; a title or a row of units does not.
    width = np.median([_filled(row[1:]) for row in rows[start:]])
    full = [k for k, row in enumerate(rows) if _filled(row[1:]) >= width]
    if wordy := [k for k in full if k < start and not valued[k]]:
        k = rows.index(max((rows[k] for k in reversed(wordy)), key=_filled))
        return rows[k], k, valued.index(True, k)
    k = next(k for k in full if k >= start)
    if k + 1 < len(rows) and _names_are_values(rows[k], rows[k + 1]):
        return rows[k], k, k + 1
    if start > 0 and _filled(rows[start - 1]) > 1:
        return rows[start - 1], start - 1, start
    return [f"column {k + 1}" for k in range(len(rows[0]))], start, start


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _names_are_values(row: list[str], below: list[str]) -> bool:
    """Whether `row` is a header of store numbers after a word, or of dates across the top."""
    over_times = not VALUE.fullmatch(row[0]) and VALUE.fullmatch(below[0])
    return bool(over_times) or (len(row) > 3 and all(map(DATE.fullmatch, row[1:])))


def _without_footer(body: pd.DataFrame, name: str) -> pd.DataFrame:
    end = len(body)
    while end > 1:
        cells = [cell for cell in body.iloc[end - 1] if cell]
        dated = any(map(DATE.fullmatch, cells))
        repeats = (body.iloc[end - 2] == cells[0]).any()  # a series may be called Total
        is_note = len(cells) == 1 < body.shape[1] and not VALUE.fullmatch(cells[0])
        if dated or repeats or not (is_note or TOTAL.fullmatch(cells[0])):
            break
        end -= 1
        _skipped(name, body.index[end], cells)
    return body.iloc[:end]


def _skipped(name: str, line: Hashable, cells: Iterable[str]) -> None:
    text = " ".join(" ".join(cells).split())[:60]
    warnings.warn(f"{name}, line {line}: skipped {text!r}, which is not data.", stacklevel=1)


def _counts_rows(column: pd.Series, header: list[str]) -> bool:
    """Whether this is the index that pandas and R write before the named columns."""
    return len(header) > 2 and bool(column.str.fullmatch(r"\d+").all()) and column.is_unique
