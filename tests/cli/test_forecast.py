from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorcast
from priorcast.backends import architecture_of

NAMES = {"id_col": "store", "time_col": "date", "target_col": "sales"}
EXAMPLE = Path(__file__).parents[2] / "examples" / "co2.csv"


@pytest.fixture
def sales(tmp_path):
    """Two stores over three years, also saved as sales.csv."""
    months = pd.date_range("2021-01-01", periods=36, freq="MS")
    values = np.random.default_rng(0).gamma(50, 2, 72).round(2)
    frame = pd.DataFrame(
        {"date": [*months] * 2, "store": ["007"] * 36 + ["NA"] * 36, "sales": values}
    )
    frame.to_csv(tmp_path / "sales.csv", index=False)
    return frame


def assert_same_numbers(table, frame):
    assert list(table.columns[2:]) == list(frame.columns[2:])
    assert_allclose(table.iloc[:, 2:], frame.iloc[:, 2:], rtol=1e-5)


def test_a_plain_csv_needs_only_a_horizon(run_cli, sales):
    run = run_cli("forecast", "sales.csv", "--h", 2)
    assert [line.split(",")[0] for line in run.out.splitlines()] == [
        "store",
        "007",
        "007",
        "NA",
        "NA",
    ]
    assert list(run.table["date"]) == ["2024-01-01", "2024-02-01"] * 2
    assert_same_numbers(run.table, priorcast.forecast(sales, 2, **NAMES).to_frame())
    assert run.err == ""


def test_every_kind_of_file_gives_the_same_forecast(run_cli, sales):
    sales.to_parquet("sales.parquet")
    sales.to_excel("sales.xlsx", index=False)
    sales.pivot(index="date", columns="store", values="sales").to_csv("wide.csv")
    sales.to_csv("german.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    clean = run_cli("forecast", "sales.csv", "--h", 2).out.partition("\n")[2]
    for way in (
        "sales.parquet",
        "sales.xlsx",
        "wide.csv --wide",
        "german.csv --date-order dmy",
        "-",
    ):
        run = run_cli("forecast", *way.split(), "--h", 2, stdin=Path("sales.csv").read_bytes())
        assert run.out.partition("\n")[2] == clean, way


@pytest.mark.parametrize(
    ("name", "load"),
    [("f.csv", pd.read_csv), ("f.PARQUET", pd.read_parquet), ("f.xlsx", pd.read_excel)],
)
def test_output_goes_to_the_format_it_is_named_for(run_cli, sales, name, load):
    assert run_cli("forecast", "sales.csv", "--h", 2, "-o", name) == (0, "", "")
    assert_same_numbers(load(name), run_cli("forecast", "sales.csv", "--h", 2).table)


@pytest.mark.parametrize(
    ("options", "keywords", "result"),
    [
        ("--level 50", {}, lambda fc: fc.to_frame([50])),
        ("--quantiles 0.001 0.999", {}, lambda fc: fc.quantiles([0.001, 0.999])),
        ("--paths 3 --seed 5", {}, lambda fc: fc.simulate(3, seed=5)),
        ("--bounds none 101", {"bounds": (None, 101)}, lambda fc: fc.to_frame()),
        ("--season-length 5", {"season_length": 5}, lambda fc: fc.to_frame()),
        ("--model series --device cpu", {"model": "series"}, lambda fc: fc.to_frame()),
    ],
)
def test_options_mean_what_they_do_in_python(run_cli, sales, options, keywords, result):
    table = run_cli("forecast", "sales.csv", "--h", 4, *options.split()).table
    assert_same_numbers(table, result(priorcast.forecast(sales, 4, **NAMES, **keywords)))


@pytest.mark.parametrize(("backend", "other"), [("series", "tabular"), ("tabular", "series")])
def test_weights_go_to_the_backend_they_were_trained_for(run_cli, sales, backend, other):
    architecture = architecture_of(backend)
    network = architecture.load(architecture.shipped)
    network.load_state_dict({k: 0.9 * v for k, v in network.state_dict().items()}, assign=True)
    architecture.save(Path("own.safetensors"), network, {})
    command = ["forecast", "sales.csv", "--h", 2, "--model"]
    own = run_cli(*command, backend, "--weights", "own.safetensors").table
    assert not own.equals(run_cli(*command, backend).table)
    assert (
        f"holds {backend} weights" in run_cli(*command, other, "--weights", "own.safetensors").error
    )


def test_future_takes_its_names_ids_and_date_order_from_the_history(run_cli):
    days = pd.date_range("2024-01-01", periods=33)
    price = np.random.default_rng(0).uniform(1, 2, 33).round(2)
    frame = pd.DataFrame({"date": days, "store": 7, "sales": 50 - 9 * price, "price": price})
    history, future = frame[:31], frame[31:].drop(columns="sales")
    history.to_csv("history.csv", index=False, date_format="%d/%m/%Y")
    future.rename(columns=str.upper).to_csv("future.csv", index=False, date_format="%d/%m/%Y")
    table = run_cli("forecast", "history.csv", "--h", 2, "--future", "future.csv").table
    assert_same_numbers(table, priorcast.forecast(history, 2, future, **NAMES).to_frame())
    short = run_cli("forecast", "history.csv", "--h", 3, "--future", "future.csv")
    assert "future lacks 2024-02-03 for series 7" in short.error


@pytest.mark.filterwarnings("default::UserWarning", "ignore::DeprecationWarning")
def test_a_warning_is_one_line_beside_the_result(run_cli, sales):
    run = run_cli("forecast", "sales.csv", "--h", 1, "--model", "series", "--holidays", "DE")
    (line,) = run.err.splitlines()
    assert line.startswith("priorcast: warning: ")
    assert "public_holiday" in line
    assert len(run.table) == 2


def test_local_hours_continue_across_a_clock_change(run_cli):
    hours = pd.date_range("2024-03-29", periods=52, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"time": hours[:49].tz_localize(None), "load": np.arange(49.0)})
    frame.to_csv("load.csv", index=False)
    table = run_cli("forecast", "load.csv", "--h", 3, "--timezone", "Europe/Berlin").table
    assert list(table["time"]) == list(hours[49:].astype(str))


def test_the_example_is_forecast_and_drawn(run_cli):
    table = run_cli("forecast", EXAMPLE, "--h", 12, "--plot", "co2.png").table
    assert table["date"][0] == "2002-01-01"
    assert table["median"].between(365, 380).all()
    assert Path("co2.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "Cannot read absent.csv"),
        ("sales.csv -o ./sales.csv", "also uses it"),
        ("sales.csv -o absent/out.csv", "no folder absent"),
        ("sales.csv -o out.doc", "end its name in .csv"),
        ("sales.csv -o out.csv --plot out.gif", "end its name in .png"),
        ("sales.csv -o out.csv --level 0.8", "percent"),
        ("sales.csv -o out.csv --freq QS", "off the grid"),
        ("sales.csv -o out.csv --weights absent.safetensors", "absent.safetensors"),
        ("sales.csv -o out.csv --device abacus", "abacus"),
        ("- --future -", "not both"),
    ],
)
def test_a_failed_run_says_why_and_changes_no_file(run_cli, sales, tmp_path, arguments, message):
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run_cli("forecast", *arguments.split(), "--h", 1).error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
