import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from priorcast import InputError

CLEAN = "date,store,sales\n2024-01-13,Köln,1234.5\n2024-01-14,Köln,-2\n"
CLEAN += "2024-01-13,007,3\n2024-01-14,007,\n"
ROWS = [
    ("Köln", "2024-01-13", 1234.5),
    ("Köln", "2024-01-14", -2),
    ("007", "2024-01-13", 3),
    ("007", "2024-01-14", None),
]
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": CLEAN.replace("1234.5", '"1,234.5"').replace("007", '"007"'),
    "title": "Sales, by store\n\n" + CLEAN,
    "group names": "Where,,What\n" + CLEAN,
    "units": CLEAN.replace("sales\n", "sales\n,,EUR\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": "," + CLEAN.replace("\n", ",,\n,"),
    "short row": CLEAN.replace("007,\n", "007\n"),
    "capitals": CLEAN.replace("date,store,sales", "DATE,Store, Sales"),
    "repeated header": CLEAN.replace("-2\n", "-2\ndate,store,sales\n"),
    "day first": CLEAN.replace("2024-01-13", "13.01.2024").replace("2024-01-14", "14.1.2024"),
    "dates without marks": CLEAN.replace("2024-01-", "202401"),
    "separate accents": CLEAN.replace("ö", "o\u0308", 1),
    "pandas index": "".join(f"{k or ''},{line}\n" for k, line in enumerate(CLEAN.splitlines())),
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


CELLS = [["store", "date", "sales"], *([a, datetime.fromisoformat(b), c] for a, b, c in ROWS)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("way", SAVED)
def test_csv_as_people_save_it_reads_like_a_clean_file(read, way):
    assert read(SAVED[way]) == ROWS


@pytest.mark.parametrize(
    "content", [CLEAN + "Total,,1235.5\n", CLEAN + "\nSource: tills\n", "Made,2024-02-01\n" + CLEAN]
)
def test_totals_and_notes_are_skipped_with_a_warning(read, content):
    with pytest.warns(UserWarning, match=r"line \d: skipped '(Total|Source|Made)"):
        assert read(content) == ROWS


def test_a_series_called_total_is_kept(read):
    assert read("id,t,y\nTotal,1,5\nTotal,2,6\n") == [("Total", "1", 5), ("Total", "2", 6)]


def test_a_file_with_no_header_loses_no_row(read):
    assert read("2024-01-13,5\n2024-01-14,6\n") == [
        (None, "2024-01-13", 5),
        (None, "2024-01-14", 6),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excels_unicode_text_needs_no_option(read, encoding):
    assert read(("\ufeff" + CLEAN.replace(",", "\t")).encode(encoding)) == ROWS


def test_excels_own_csv_needs_no_option(read):
    with pytest.warns(UserWarning, match="read as cp1252"):
        assert read(CLEAN.encode("cp1252")) == ROWS


def test_another_encoding_can_be_named(read):
    assert read(CLEAN.replace("Köln", "Омск").encode("cp1251"), "cp1251")[0][0] == "Омск"
    with pytest.raises(InputError, match="is not text in ascii"):
        read(CLEAN, "ascii")


def zipped(content, names=("sales.csv", "__MACOSX/._sales.csv")):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, zipped, partial(pa.compress, codec="zstd")],
    ids=["gzip", "bzip2", "xz", "zip", "zstd"],
)
def test_a_compressed_file_is_unpacked_up_to_a_limit(read, pack, monkeypatch):
    content = bytes(pack(CLEAN.encode()))
    assert read(content) == ROWS
    with pytest.raises(InputError, match="not a readable"):
        read(content[:-20])
    monkeypatch.setattr("priorcast.cli.files.archives.MOST_BYTES", 50)
    with pytest.raises(InputError, match="limit of 50 bytes"):
        read(content)


def test_an_archive_of_several_files_lists_them(read):
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        read(zipped(CLEAN, ["a.csv", "b.csv"]))


def test_the_old_excel_format_is_read(read):
    """Its sheets hold `CELLS`, and the same with #DIV/0! for -2."""
    content = (Path(__file__).parent / "sales.xls").read_bytes()
    assert read(content, sheet="Data") == ROWS
    with pytest.raises(InputError, match="line 3: '#DIV/0!' in column 'sales'"):
        read(content, sheet="Broken")
    with pytest.raises(InputError, match="not a readable"):
        read(content[:700])


@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize(
    ("cell", "message"),
    [("#DIV/0!", "spreadsheet's error"), ("#REF!", "spreadsheet's error"), ("=C2+1", "no stored")],
)
def test_a_broken_cell_is_never_a_missing_value(read, column, cell, message):
    rows = [list(row) for row in CELLS]
    rows[2][column] = cell
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read(workbook(Data=rows))


def test_a_total_need_not_be_calculated(read):
    with pytest.warns(UserWarning, match="skipped 'Total"):
        assert read(workbook(Data=[*CELLS, ["Total", None, "=SUM(C2:C5)"]])) == ROWS


def test_excel_is_read_from_the_sheet_that_holds_data(read):
    assert read(workbook(Notes=[["About"]], Data=[["Sales"], [], *CELLS])) == ROWS


def test_several_sheets_of_data_ask_for_one(read):
    content = workbook(Old=CELLS[:3], New=CELLS)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        read(content)
    assert read(content, sheet="New") == ROWS


@pytest.mark.parametrize("index", [[], ["date"], ["store", "date"]])
def test_parquet_keeps_its_types_and_its_index(read, index):
    frame = pd.DataFrame(CELLS[1:], columns=CELLS[0])
    assert read((frame.set_index(index) if index else frame).to_parquet()) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("date,sales\n", "no rows"),
        ("date\n2024-01-01\n", "a column of times and one of values"),
        ("date,y,y\n2024-01-01,1,2\n", "two columns named 'y'"),
        ("date,sales\n2024-01-01,1,234\n", "line 2: '234' is in a column with no header"),
        (CLEAN + "2024-01-15,007,1,5\n", "line 6: '5' is in a column with no header"),
        (CLEAN + '2024-01-15,"007,1\n', "not a regular table"),
        (CLEAN + ",007,4\n", "line 6: no time in column 'date'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not CSV, Excel or Parquet"),
        (b"PAR1 cut short", "damaged Parquet"),
        (workbook(Data=CELLS)[:900], "not a readable .xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "binary",
)
def test_a_broken_file_is_explained(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
