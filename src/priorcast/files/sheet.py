"""Finding the table in a grid of text, among titles, empty rows, totals and notes."""

import re
import warnings

import numpy as np
import pandas as pd

from priorcast.dates import DATE_LIKE
from priorcast.errors import InputError

VALUE = re.compile(rf"{DATE_LIKE}|[^\w]*\d[\d\W]*(?:e[+-]?\d+)?", re.IGNORECASE)
TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt)\b:?", re.IGNORECASE)
ROWS_SEARCHED = 100
ROWS_THAT_START_A_BODY = 4


def table_in(grid: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows below the header, under its names, indexed by line number."""
    grid = pd.DataFrame({k: grid[k].fillna("").str.strip() for k in grid.columns})
    grid.index += 1
    filled = (grid != "").to_numpy(bool)
    grid = grid.loc[filled.any(axis=1), filled.any(axis=0)]
    if len(grid) == 0:
        raise InputError(f"{name} is empty.")
    header, first = _header(grid.head(ROWS_SEARCHED).to_numpy().tolist(), name)
    body = _without_footer(grid.iloc[first:], name)
    body = body[~(body == header).all(axis=1)]  # files joined end to end repeat their header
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
    return pd.DataFrame(cells)


def _header(rows: list[list[str]], name: str) -> tuple[list[str], int]:
    """The column names, and the position of the first row of data."""
    valued = [any(map(VALUE.fullmatch, row)) for row in rows]
    starts = (k for k in range(len(rows)) if all(valued[k : k + ROWS_THAT_START_A_BODY]))
    start = next(starts, valued.index(True) if any(valued) else 1)
    if start >= len(rows):
        raise InputError(f"{name} has no rows below its header.")
    # A header names every column, except perhaps the first; a title does not.
    width = np.median([sum(map(bool, row[1:])) for row in rows[start:]])
    for k in range(start):
        if (
            sum(map(bool, rows[k][1:])) >= width
            and any(rows[k][1:])
            and _leads_data(rows, valued, k)
        ):
            return rows[k], k + 1
    if len(rows[0]) == 1 and start > 0:
        return rows[start - 1], start
    # Names may be values themselves, as store numbers are; then one of them heads unlike cells.
    for k in range(start, min(start + ROWS_THAT_START_A_BODY, len(rows) - 1)):
        pairs = zip(rows[k], rows[k + 1], strict=True)
        unlike = any(VALUE.fullmatch(below) and not VALUE.fullmatch(cell) for cell, below in pairs)
        dated = sum(bool(re.fullmatch(DATE_LIKE, cell, re.IGNORECASE)) for cell in rows[k])
        if sum(map(bool, rows[k][1:])) >= width:
            if (unlike and not VALUE.fullmatch(rows[k][0])) or dated > max(2, len(rows[k]) / 2):
                return rows[k], k + 1
            break
    if start > 0 and sum(map(bool, rows[start - 1])) > 1:
        return rows[start - 1], start
    return [f"column {k + 1}" for k in range(len(rows[0]))], start


def _leads_data(rows: list[list[str]], valued: list[bool], k: int) -> bool:
    """Whether row `k` is all words, and no other full row of words follows before the data."""
    later = zip(rows[k + 1 : k + ROWS_THAT_START_A_BODY + 1], valued[k + 1 :], strict=False)
    wordy = [row for row, has_value in later if not has_value and row != rows[k]]
    return not valued[k] and all(sum(map(bool, row)) < sum(map(bool, rows[k])) for row in wordy)


def _without_footer(body: pd.DataFrame, name: str) -> pd.DataFrame:
    end = len(body)
    while end > 1:
        cells = [cell for cell in body.iloc[end - 1] if cell]
        dated = any(re.fullmatch(DATE_LIKE, cell, re.IGNORECASE) for cell in cells)
        repeats = (body.iloc[end - 2] == cells[0]).any()  # a series may be called Total
        is_note = len(cells) == 1 < body.shape[1] and not VALUE.fullmatch(cells[0])
        if dated or repeats or not (is_note or TOTAL.fullmatch(cells[0])):
            break
        end -= 1
        warnings.warn(f"{name}, line {body.index[end]}: skipped {cells[0]!r}.", stacklevel=1)
    return body.iloc[:end]


def _counts_rows(column: pd.Series, header: list[str]) -> bool:
    """Whether this is the index that pandas and R write before the named columns."""
    return len(header) > 2 and bool(column.str.fullmatch(r"\d+").all()) and column.is_unique
