from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from priorcast import InputError
from priorcast.cli.files.writing import EXCEL_ROWS, write_table

IDS = ["=1+1", "@SUM(A1)", "-a", "+a", "#N/A", "007", "-5"]


@pytest.fixture
def table():
    return pd.DataFrame({"=id": IDS, "mean": -1.5})


@pytest.mark.parametrize("dtype", [object, "category", "string[pyarrow]"])
def test_csv_text_is_never_a_formula_and_numbers_are_untouched(table, tmp_path, dtype):
    write_table(table.astype({"=id": dtype}), str(tmp_path / "out.csv"))
    header, *lines = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "'=id,mean"
    assert lines == [f"'{name},-1.5" for name in IDS[:4]] + [f"{name},-1.5" for name in IDS[4:]]


def test_excel_text_stays_text_letter_for_letter(table, tmp_path):
    write_table(table, str(tmp_path / "out.xlsx"))
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(x, "s") for x in ["=id", *IDS]]


def test_excel_keeps_the_offset_of_zoned_times(tmp_path):
    times = pd.date_range("2024-10-27 00:00Z", periods=2, freq="h").tz_convert("Europe/Berlin")
    write_table(pd.DataFrame({"ds": times}), str(tmp_path / "out.xlsx"))
    assert list(pd.read_excel(tmp_path / "out.xlsx")["ds"]) == list(times.astype(str))


def test_parquet_is_exact(table, tmp_path):
    write_table(table, str(tmp_path / "out.parquet"))
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), table)


@pytest.mark.parametrize("column", [range(EXCEL_ROWS + 1), ["bell\a"]], ids=["rows", "control"])
def test_what_excel_cannot_hold_is_refused_and_the_earlier_file_kept(tmp_path, column):
    (path := tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(InputError, match="parquet"):
        write_table(pd.DataFrame({"x": column}), str(path))
    assert path.read_text() == "earlier"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_failed_write_names_the_file(run_cli, tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    run = run_cli("forecast", "-", "--h", 1, "-o", name, stdin=b"t,y\n1,5\n2,6\n")
    assert run.error.startswith(f"priorcast: error: {name}: ")
    assert (tmp_path / name).is_symlink()
