"""From a CSV, Excel or Parquet file to a `Source`: its cells, under their header."""

import csv
import io
import sys
import warnings
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa

from priorcast.cli.files.archives import ZIP, unpacked
from priorcast.cli.files.cells import listed, plain
from priorcast.cli.files.sheet import table_in
from priorcast.cli.files.workbooks import XLS, workbook_rows
from priorcast.errors import InputError

TEXT = "string[pyarrow]"
SEPARATORS = "\t;|,"  # the comma loses ties, as it is also a decimal mark
LINES_SAMPLED, BYTES_SAMPLED = 200, 2_000_000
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


def read_source(file: str, encoding: str | None = None, sheet: str | None = None) -> Source:
    """Read a file, or standard input for "-". Its first bytes tell the format, not its name."""
    name = "Standard input" if file == "-" else file
    try:
        content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    if not (content := unpacked(content, name)):
        raise InputError(f"{name} is empty.")
    if content.startswith(b"PAR1"):
        return Source(name, _parquet_cells(content, name))
    if content.startswith((ZIP, XLS)):
        columns = zip_longest(*workbook_rows(content, name, sheet), fillvalue="")
        grid = pd.DataFrame(dict(enumerate(columns)), dtype=TEXT)
        return Source(name, table_in(_trimmed(grid), name))
    content = plain(_decoded(content, name, encoding)).encode()
    grid, separator = _csv_grid(content, name)
    del content
    return Source(name, table_in(grid, name), point_is_decimal=separator == ",")


def _decoded(content: bytes, name: str, encoding: str | None) -> str:
    """By default as its byte-order mark says, or as UTF-8, or else as Excel's Western CSV."""
    from bs4 import UnicodeDammit

    if encoding is not None:
        try:
            return content.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{name} is not text in {encoding}: {error}.") from error
    read = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    if read.unicode_markup is None or "\0" in read.unicode_markup:
        raise InputError(
            f"{name} is not CSV, Excel or Parquet: it holds NUL characters. If it is "
            "UTF-16 with no byte-order mark, pass --encoding utf-16-le."
        )
    if not (read.original_encoding or "utf").startswith("utf"):
        message = f"{name}: read as {read.original_encoding}. If names look wrong, pass --encoding."
        warnings.warn(message, stacklevel=1)
    return read.unicode_markup


def _parquet_cells(content: bytes, name: str) -> pd.DataFrame:
    try:
        cells = pd.read_parquet(io.BytesIO(content))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from error
    if any(cells.index.names) or cells.index.dtype.kind not in "iu":
        cells = cells.reset_index(allow_duplicates=True)  # set_index(drop=False) leaves a twin
    cells = cells.rename(columns=str).set_axis(pd.RangeIndex(1, len(cells) + 1))
    return cells.loc[:, ~cells.columns.duplicated()]


def _trimmed(grid: pd.DataFrame) -> pd.DataFrame:
    """With no spaces around a cell, and indexed by line number."""
    trimmed = pd.DataFrame({k: grid[k].fillna("").str.strip() for k in grid.columns}, grid.index)
    return trimmed.set_axis(grid.index + 1)


def _csv_grid(content: bytes, name: str) -> tuple[pd.DataFrame, str]:
    head = io.StringIO(content[:BYTES_SAMPLED].decode(errors="ignore"), newline=None)
    lines = list(islice(head, LINES_SAMPLED))
    try:
        widths = {
            separator: [len(row) for row in csv.reader(lines, delimiter=separator)]
            for separator in SEPARATORS
        }
        separator = max(SEPARATORS, key=lambda mark: _rows_alike(widths[mark]))
        chunks = pd.read_csv(
            io.BytesIO(content),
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
