"""An Excel sheet, .xlsx or .xls, as rows of text.

pandas reads an error, and a formula that was never calculated, as an empty cell. That would turn a
broken sheet into missing values, so the cells are read here.
"""

import io
import struct
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from priorcast.cli.files.cells import TOTAL, is_value, listed, plain
from priorcast.errors import InputError

XLS = b"\xd0\xcf\x11\xe0"
ROWS_SAMPLED = 200
Rows = list[list[str]]
Sheets = dict[str, Callable[[], Iterable[Iterable[Any]]]]  # how to read each one's cells, by name


def workbook_rows(content: bytes, name: str, sheet: str | None) -> Rows:
    """Those of `sheet` or, by default, of the one sheet that holds data."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which play no part
            is_xls = content.startswith(XLS)
            sheets = _xls_sheets(content) if is_xls else _xlsx_sheets(content, values=True)
            chosen = _chosen(sheets, name, sheet)
            cells = [list(row) for row in sheets[chosen]()]
            if not is_xls and any(cell is ... for row in cells for cell in row):
                _refuse_uncalculated(cells, _xlsx_sheets(content, values=False)[chosen](), name)
            return _as_text(cells)
    except InputError:
        raise
    except (BadZipFile, zlib.error, LookupError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"{name} is not a readable .xlsx or .xls workbook: {error}.") from error


def _chosen(sheets: Sheets, name: str, sheet: str | None) -> str:
    def holds_data(sheet: str) -> bool:
        rows = _as_text(islice(sheets[sheet](), ROWS_SAMPLED))
        return sum(sum(map(is_value, row)) > 1 for row in rows) > 1

    names = list(sheets)
    if sheet is not None and sheet not in names:
        raise InputError(f"{name} has no sheet {sheet!r}; it has {listed(names)}.")
    found = [sheet] if sheet else list(filter(holds_data, names)) or names[:1]
    if len(found) != 1:
        raise InputError(f"{name} has the sheets {listed(names)}. Choose one with --sheet.")
    return found[0]


def _as_text(cells: Iterable[Iterable[Any]]) -> Rows:
    def text(cell: Any) -> str:
        if isinstance(cell, float) and cell.is_integer():
            return str(int(cell))
        return "" if cell is None or cell is ... else plain(str(cell))

    return [[text(cell) for cell in row] for row in cells]


def _xlsx_sheets(content: bytes, values: bool) -> Sheets:
    """With `values`, a cell that is stored without one is `...`: it may be a formula's."""
    import openpyxl
    from openpyxl.cell.read_only import EMPTY_CELL

    def value(cell: Any) -> Any:
        is_unstored = cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n"
        return ... if values and is_unstored else cell.value

    def reader(sheet: Any) -> Callable[[], Iterable[Iterable[Any]]]:
        sheet.reset_dimensions()  # some programs state them wrongly
        return lambda: (map(value, row) for row in sheet.rows)

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values)
    return {sheet.title: reader(sheet) for sheet in book.worksheets}


def _refuse_uncalculated(
    cells: list[list[Any]], formulas: Iterable[Iterable[Any]], name: str
) -> None:
    from openpyxl.utils import get_column_letter

    for line, (row, written) in enumerate(zip(cells, formulas, strict=True), 1):
        if any(isinstance(cell, str) and TOTAL.fullmatch(cell) for cell in row):
            continue
        for k, (cell, formula) in enumerate(zip(row, written, strict=True), 1):
            if cell is ... and formula is not None:
                raise InputError(
                    f"{name}, line {line}: cell {get_column_letter(k)}{line} holds a formula with "
                    "no stored value. Open the file in a spreadsheet, and save it again."
                )


def _xls_sheets(content: bytes) -> Sheets:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def reader(sheet: Any) -> Callable[[], Iterator[Iterable[Any]]]:
        return lambda: (map(value, row) for row in sheet.get_rows())

    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError) as error:
        raise ValueError(f"it is damaged, or has a password ({error})") from error
    return {sheet.name: reader(sheet) for sheet in book.sheets()}
