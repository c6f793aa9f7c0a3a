"""From a CSV, Excel or Parquet file to a `Source`: its cells, under their header."""

import csv
import io
import sys
import unicodedata
import warnings
import zlib
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from priorcast.cli.files.sheet import VALUE, table_in
from priorcast.errors import InputError

TEXT = "string[pyarrow]"
SEPARATORS = "\t;|,"  # the comma loses ties, as it is also a decimal mark
LINES_SAMPLED = 200
ROWS_AT_ONCE = 100_000  # as Python strings, which take many times the room of Arrow's


@dataclass(frozen=True)
class Source:
    """A file's cells. From CSV and Excel they are all text, and the index is the line number."""

    name: str
    cells: pd.DataFrame
    point_is_decimal: bool = True  # False where 1.234 may well mean 1234

    def matching(self, name: Hashable) -> list[str]:
        """The column called `name` or, failing that, those that differ from it only in case."""
        if name in self.cells.columns:
            return [str(name)]
        return [own for own in self.cells.columns if folded(own) == folded(name)]

    def find(self, name: Hashable, option: str) -> str:
        if len(found := self.matching(name)) != 1:
            raise InputError(
                f"{self.name} has no column {name!r} ({option}); "
                f"it has {listed(list(self.cells.columns))}."
            )
        return found[0]


def folded(name: Hashable) -> str:
    return "_".join(str(name).casefold().replace("-", " ").split())


def listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")


def read_source(file: str, encoding: str = "utf-8", sheet: str | None = None) -> Source:
    """Read a file, or standard input for "-". Its first bytes tell the format, not its name."""
    name = "Standard input" if file == "-" else file
    try:
        content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    if content.startswith(b"PAR1"):
        return Source(name, _parquet_cells(content, name))
    if content.startswith(b"PK\x03\x04"):
        return Source(name, table_in(_excel_grid(content, name, sheet), name))
    try:
        text = content.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} is not Parquet, .xlsx or text in {encoding}. Name its encoding with "
            "--encoding: Excel saves CSV as cp1252 and Unicode text as utf-16."
        ) from error
    grid, separator = _csv_grid(_plain(text), name)
    return Source(name, table_in(grid, name), point_is_decimal=separator == ",")


def _parquet_cells(content: bytes, name: str) -> pd.DataFrame:
    try:
        cells = pd.read_parquet(io.BytesIO(content))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from error
    if any(cells.index.names) or cells.index.dtype.kind not in "iu":
        cells = cells.reset_index(allow_duplicates=True)  # set_index(drop=False) leaves a twin
    cells = cells.rename(columns=str).set_axis(pd.RangeIndex(1, len(cells) + 1))
    return cells.loc[:, ~cells.columns.duplicated()]


def _excel_grid(content: bytes, name: str, sheet: str | None) -> pd.DataFrame:
    def grid(sheet: str, rows: int | None = None) -> pd.DataFrame:
        cells = workbook.parse(sheet, header=None, dtype=object, na_filter=False, nrows=rows)
        return cells.map(lambda cell: "" if pd.isna(cell) else _plain(str(cell))).astype(TEXT)

    def holds_data(sheet: str) -> bool:
        rows = grid(sheet, LINES_SAMPLED).to_numpy().tolist()
        return sum(sum(bool(VALUE.fullmatch(cell)) for cell in row) > 1 for row in rows) > 1

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which play no part
            workbook = pd.ExcelFile(io.BytesIO(content), engine="openpyxl")
            sheets = workbook.sheet_names
            found = [sheet] if sheet else list(filter(holds_data, sheets)) or sheets[:1]
            if len(found) == 1 and found[0] in sheets:
                return _trimmed(grid(found[0]))
    except (BadZipFile, zlib.error, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"{name} is not a readable .xlsx workbook: {error}.") from error
    raise InputError(f"{name} has the sheets {listed(sheets)}. Choose one with --sheet.")


def _trimmed(grid: pd.DataFrame) -> pd.DataFrame:
    """With no spaces around a cell, and indexed by line number."""
    trimmed = pd.DataFrame({k: grid[k].fillna("").str.strip() for k in grid.columns}, grid.index)
    return trimmed.set_axis(grid.index + 1)


def _plain(text: str) -> str:
    """Text that looks the same is the same, however its accents and spaces are stored."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").lstrip("\ufeff")


def _csv_grid(text: str, name: str) -> tuple[pd.DataFrame, str]:
    lines = list(islice(io.StringIO(text[:2_000_000], newline=None), LINES_SAMPLED))
    try:
        widths = {
            separator: [len(row) for row in csv.reader(lines, delimiter=separator)]
            for separator in SEPARATORS
        }
        separator = max(SEPARATORS, key=lambda mark: _rows_alike(widths[mark]))
        chunks = pd.read_csv(
            io.BytesIO(text.encode()),
            chunksize=ROWS_AT_ONCE,
            sep=separator,
            names=range(max(widths[separator], default=0) + 1),
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
        grid = pd.concat(map(_trimmed, chunks))
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip()
        raise InputError(f"{name} is not a regular table: {cause}.") from error
    return grid, separator if max(widths[separator], default=0) > 1 else ","


def _rows_alike(widths: list[int]) -> int:
    return max(Counter(width for width in widths if width > 1).values(), default=0)
