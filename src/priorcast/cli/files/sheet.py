"""Finding the table in a grid of text, among titles, empty rows, totals and notes."""

import warnings
from collections.abc import Hashable, Iterable
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from priorcast.cli.files.cells import NUMBER, TOTAL, as_period, is_part_of_year, is_value
from priorcast.errors import InputError
from priorcast.frames.dates import is_date

ROWS_SEARCHED = 100
ROWS_THAT_START_A_BODY = 4
FEWEST_ACROSS = 3  # periods
ERROR = r"#[¡¿]?[A-ZÉÜ][A-ZÉÜ/0_]+[!?]|#{3,}"  # in any language; #N/A is a missing value


def table_in(grid: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows below the header, under its names."""
    blank = _equal_cells(grid, [""] * grid.shape[1])
    columns = {k: grid[k] for k in grid.columns[~blank.all(axis=0)]}
    grid = _without(pd.DataFrame(columns, grid.index, copy=False), blank)
    if len(grid) == 0:
        raise InputError(f"{name} is empty.")
    rows = grid.head(ROWS_SEARCHED).to_numpy().tolist()
    across = _header_across(rows)
    header, above, first = across or _header(rows)
    for line, row in grid.iloc[:above].iterrows():
        if any(map(is_value, row)):
            _skipped(name, line, row)
    body = grid.iloc[first:]
    body = _without(body, _equal_cells(body, header))  # as in files joined end to end
    time = None if across or not rows[first:] else _time_column(rows[first:])
    if time is not None and len(body) > 1 and not header[time] and not body.iloc[0, time]:
        _skipped(name, body.index[0], body.iloc[0])  # the header goes on, as with units
        body = body.iloc[1:]
    body = _without_notes(body, time, name)
    if len(body) == 0:
        raise InputError(f"{name} has no rows below its header.")
    cells = {}
    for k, title in enumerate(header):
        column = body.iloc[:, k]
        used = (column != "").to_numpy(bool)
        if not title and (not used.any() or (k == 0 and _counts_rows(column, header))):
            continue
        labels = not any(map(as_period, header[:k])) if across else not any(header[:k])
        if not title and not labels:
            line = column.index[used.argmax()]
            raise InputError(
                f"{name}, line {line}: {column[line]!r} is in a column with no header. "
                "Name the column or, if a value holds the separator, put it in quotes."
            )
        if title in cells:
            raise InputError(f"{name} has two columns named {title!r}.")
        _refuse_errors(column, title, name)
        cells[" ".join(title.split()) or f"column {k + 1}"] = column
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
    valued = [any(map(is_value, row)) for row in rows]
    if not any(valued):
        return rows[0], 0, 1
    runs = (k for k in range(len(rows)) if all(valued[k : k + ROWS_THAT_START_A_BODY]))
    start = next(runs, valued.index(True))
    # A header names every column, except perhaps the first; a title or a row of units does not.
    # Nor need it name the years and months at the left.
    left = (
        2
        if np.mean([is_part_of_year(row[1]) for row in rows[start:] if row[1:]] or [False]) > 0.5
        else 1
    )
    width = np.median([_filled(row[left:]) for row in rows[start:]])
    full = [k for k, row in enumerate(rows) if _filled(row[left:]) >= max(width, left - 1)]
    if wordy := [k for k in full if k < start and not valued[k]]:
        k = rows.index(max((rows[k] for k in reversed(wordy)), key=lambda row: len({*row} - {""})))
        return rows[k], k, valued.index(True, k)
    k = next(k for k in full if k >= start)
    if k + 1 < len(rows) and not is_value(rows[k][0]) and is_value(rows[k + 1][0]):
        return rows[k], k, k + 1  # such as store numbers, after the word for the time
    if start > 0 and _filled(rows[start - 1]) > 1:
        return rows[start - 1], start - 1, start
    return [f"column {k + 1}" for k in range(len(rows[0]))], start, start


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def periods_in(header: list[str]) -> dict[str, str]:
    """The period that each column is named for, if several are."""
    periods = {name: period for name in header if (period := as_period(name))}
    numbers = np.diff([int(period) for period in periods.values() if period.isdigit()])
    # Values can look like years too, but do not rise or fall steadily.
    steady = len(numbers) < 1 or (
        abs(np.sign(numbers).sum()) == len(numbers)
        and np.median(abs(numbers)) in (1, 2, 3, 5, 7, 10)
    )
    enough = len(periods) >= FEWEST_ACROSS or (numbers.tolist() == [1] and header[0] not in periods)
    return periods if enough and steady else {}


def _header_across(rows: list[list[str]]) -> tuple[list[str], int, int] | None:
    """A header of periods: in one row, or of years above their months or quarters."""
    for k, (row, below) in enumerate(pairwise(rows)):
        years = list(accumulate(row, _latest))
        if any(map(as_period, row)) and sum(map(is_part_of_year, below)) >= FEWEST_ACROSS:
            return list(map(_joined, years, row, below)), k, k + 2
        places = [row.index(name) for name in periods_in(row)]
        if places and not any(is_date(below[place]) for place in places):
            named = (
                k > 0 and _filled(rows[k - 1]) > len(row) / 2 and len({*rows[k - 1]}) == len(row)
            )
            return None if named and not any(map(is_value, rows[k - 1])) else (row, k, k + 1)
        if sum(map(is_value, row)) >= FEWEST_ACROSS:
            break
    return None


def _latest(before: str, cell: str) -> str:
    return cell or before


def _joined(year: str, above: str, below: str) -> str:
    if not (is_part_of_year(below) and as_period(year)):
        return " ".join((year if as_period(year) and below else above, below)).strip()
    digit = "".join(filter(str.isdigit, below))
    return f"{as_period(year)} {f'Q{digit}' if digit else below}"


def _time_column(rows: list[list[str]]) -> int | None:
    """The first in which nearly all of these rows have a date or a year."""
    shares = (np.mean([bool(as_period(row[k])) for row in rows]) for k in range(len(rows[0])))
    return next((k for k, share in enumerate(shares) if share > 0.5), None)


def _is_note(row: list[str], time: int | None) -> bool:
    """Whether a row above or below the data has words in place of a time, or of any number."""
    cells = [cell for cell in row if cell]
    if time is not None and row[time]:
        return not any(map(str.isdigit, row[time])) or (
            not is_value(row[time]) and not any(map(NUMBER.fullmatch, cells))
        )
    few = len(cells) == 1 < len(row) or len(cells) <= min(2, len(row) / 2)
    return few and not any(map(is_value, cells))


def _without_notes(body: pd.DataFrame, time: int | None, name: str) -> pd.DataFrame:
    """Without the notes and totals at either end."""
    start, end = 0, len(body)
    while time is not None and start < end - 1 and _is_note(list(body.iloc[start]), time):
        _skipped(name, body.index[start], body.iloc[start])
        start += 1
    while end > start + 1:
        row = list(body.iloc[end - 1])
        first = next(filter(None, row))
        repeats = (body.iloc[end - 2] == first).any()  # a series may be called Total
        is_total = TOTAL.fullmatch(first) and not repeats and not any(map(is_date, row))
        if not is_total and not _is_note(row, time):
            break
        end -= 1
        _skipped(name, body.index[end], row)
    return body.iloc[start:end]


def _refuse_errors(column: pd.Series, title: str, name: str) -> None:
    marked = column[column.str.startswith("#").to_numpy(bool)]
    if len(broken := marked[marked.str.fullmatch(ERROR).to_numpy(bool)]):
        raise InputError(
            f"{name}, line {broken.index[0]}: {broken.iloc[0]!r} in column {title!r} is not a "
            "number or a name, but a spreadsheet's error. Correct it or leave it empty."
        )


def _skipped(name: str, line: Hashable, cells: Iterable[str]) -> None:
    text = " ".join(" ".join(cells).split())[:60]
    warnings.warn(f"{name}, line {line}: skipped {text!r}, which is not data.", stacklevel=1)


def _counts_rows(column: pd.Series, header: list[str]) -> bool:
    """Whether this is the index that pandas and R write before the named columns."""
    is_count = len(header) > 2 and column.str.fullmatch(r"\d+").all() and column.is_unique
    return bool(is_count and not all(map(as_period, column.head(ROWS_SEARCHED))))
