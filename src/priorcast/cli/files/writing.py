"""Writing result tables and figures, whole or not at all."""

import io
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from priorcast.errors import InputError
from priorcast.runtime.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLE_FORMATS = (".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx")
FIGURE_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
EXCEL_ROWS = 1_048_575  # below the header
FORMULA = re.compile(r"(?![+-]?[\d.]+$)[=+\-@\t\r]")


def check_formats(table: str | None, figure: str | None = None) -> None:
    """Refuse unknown endings before the work starts. A table with no ending is CSV."""
    if table is not None and _ending(table) not in ("", *TABLE_FORMATS):
        raise InputError(f"Cannot write {table}: end its name in {', '.join(TABLE_FORMATS)}.")
    if figure is not None and _ending(figure) not in FIGURE_FORMATS:
        raise InputError(f"Cannot draw {figure}: end its name in {', '.join(FIGURE_FORMATS)}.")


def write_table(frame: pd.DataFrame, name: str | None) -> None:
    """Write in the format that `name` ends in; None or "-" is CSV on standard output."""
    if name is None or name == "-":
        try:
            _without_formulas(frame).to_csv(sys.stdout, index=False, lineterminator="\n")
            sys.stdout.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, "Standard output") from error
        return
    with replacing(Path(name)) as path:
        if _ending(name) in (".parquet", ".pq"):
            path.write_bytes(frame.to_parquet(index=False))  # on failure, pyarrow deletes a path
        elif _ending(name) == ".xlsx":
            _write_workbook(frame, path)
        else:
            separator = "\t" if _ending(name) == ".tsv" else ","
            _without_formulas(frame).to_csv(path, index=False, sep=separator)


def write_figure(figure: "Figure", name: str) -> None:
    with replacing(Path(name)) as path:
        figure.savefig(path, format=_ending(name)[1:], dpi=150)


def _ending(name: str) -> str:
    return Path(name).suffix.lower()


def _without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def quoted(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    frame = frame.copy(deep=False)
    for name in frame.columns:
        if frame[name].dtype.kind == "O" and any(quoted(v) is not v for v in frame[name].unique()):
            frame[name] = frame[name].map(quoted)
    return frame.set_axis(frame.columns.map(quoted), axis=1)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError

    if len(frame) > EXCEL_ROWS:
        raise InputError(f"{len(frame):,} rows do not fit an Excel sheet. Write .csv or .parquet.")
    # Excel has no time zones, and without its offset an autumn hour would appear twice.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("datetimetz").columns, str))
    content = io.BytesIO()  # an archive that fails half-written complains again when it is freed
    with pd.ExcelWriter(content, engine="openpyxl") as workbook:
        try:
            frame.to_excel(workbook, index=False)
        except IllegalCharacterError as error:
            raise InputError("Excel cannot hold control characters. Write .parquet.") from error
        for row in workbook.book.active.iter_rows():
            for cell in row:
                if cell.data_type in ("f", "e"):  # openpyxl took text for a formula or an error
                    cell.data_type = "s"
    path.write_bytes(content.getvalue())
