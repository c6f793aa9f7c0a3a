from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from priorcast import Threshold, backtest
from priorcast.backends import architecture_of
from priorcast.runtime.tensor_files import read_tensors, write_tensors


@pytest.fixture
def sales(run_cli):
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=50)
    data = pd.DataFrame({"unique_id": np.repeat([*"abcd"], 50), "ds": np.tile(days, 4)})
    data["y"] = rng.poisson(20, 200).astype(float)
    data.to_csv("sales.csv", index=False)
    return data


@pytest.fixture
def run(run_cli):
    return lambda words: run_cli("backtest", *words.split())


def test_it_prints_the_scores_that_python_gives(sales, run):
    pd.testing.assert_frame_equal(
        run("sales.csv --h 4").table, backtest(sales, 4).scores(), check_dtype=False
    )


def test_options_reach_the_backtest(sales, run):
    table = run(
        "sales.csv --h 4 --models series --baseline seasonal_naive --n-windows 2 --step-size 3 "
        "--gap 1 --max-history 30 --threshold 80 --running --below --draws 40 --seed 2 --by series",
    ).table
    options = {"gap": 1, "max_history": 30, "draws": 40, "seed": 2}
    threshold = Threshold(80, below=True, running=True)
    result = backtest(sales, 4, 2, 3, ["series", "seasonal_naive"], threshold=threshold, **options)
    keys = ["model", "paths", "unique_id"]
    assert table.set_index(keys)["brier"].to_dict() == pytest.approx(
        result.joint_scores("series").set_index(keys)["brier"].to_dict()
    )
    np.testing.assert_allclose(
        pd.to_numeric(table["skill"]).dropna().unique(), result.skill(by="series")["skill"]
    )


def test_it_writes_scores_forecasts_skipped_windows_and_a_report(sales, run, tmp_path):
    sales[:-46].to_csv("sales.csv", index=False)
    words = "sales.csv --h 4 --n-windows 1 -o s.csv --forecasts f.parquet --skipped k.csv"
    assert "1 of 4 windows are left out" in run(f"{words} --report r.html").err
    assert pd.read_csv("s.csv")["model"].tolist() == ["auto", "seasonal_naive"]
    assert len(pd.read_parquet("f.parquet")) == 2 * 3 * 4
    assert pd.read_csv("k.csv")["unique_id"].tolist() == ["d"]
    assert "seasonal_naive" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_cutoffs_are_read_as_the_files_times_are(sales, run):
    words = "--h 2 --model seasonal_naive --by origin --cutoffs"
    table = run(f"sales.csv {words} 02/01/2024 --date-order mdy").table
    assert table["cutoff"].tolist() == ["2024-02-01"]
    sales.assign(ds=np.tile(range(50), 4)).to_csv("steps.csv", index=False)
    assert run(f"steps.csv {words} 30 40").table["cutoff"].tolist() == [30, 40]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--cutoffs 2031-01-01", "outside the data"),
        ("--known price", "'price'"),
        ("--n-windows 40", "first origin lies before the data"),
        ("--model arima", "'arima'"),
        ("--running", "need --threshold"),
        ("--joint --by step", "cannot be split --by step"),
        ("--report sales.csv", "also uses it"),
        ("--report report.pdf", "end its name in .html"),
    ],
)
def test_an_impossible_request_is_one_line_that_names_its_cause(sales, run, words, cause):
    assert cause in run(f"sales.csv --h 4 {words}").error


TINY_TABULAR = Path(__file__).parents[1] / "stored" / "format_1" / "tabular.safetensors"


@pytest.mark.parametrize("models", [["series"], ["series", "seasonal_naive"], ["seasonal_naive"]])
def test_weights_that_no_chosen_model_uses_are_refused(sales, run_cli, models):
    run = run_cli("backtest", "sales.csv", "--h", 4, "--models", *models, "--weights", TINY_TABULAR)
    assert "holds tabular weights" in run.error


def test_weights_change_only_the_models_that_use_them(sales, run_cli):
    command = ["backtest", "sales.csv", "--h", 4, "--models", "series", "tabular"]
    own, shipped = run_cli(*command, "--weights", TINY_TABULAR).table, run_cli(*command).table
    assert (own["crps"] == shipped["crps"]).tolist() == [True, False]


@pytest.mark.parametrize("backend", ["series", "tabular"])
def test_weights_from_a_later_release_ask_for_an_upgrade(sales, run, backend):
    form, shipped = architecture_of(backend).format, architecture_of(backend).shipped
    *_, tensors, details = read_tensors(shipped, form)
    write_tensors(Path("later"), form._replace(version=form.version + 1), tensors, details)
    assert "Upgrade priorcast" in run("sales.csv --h 4 --weights later").error


def test_a_planner_gets_quantiles_orders_and_skill_against_a_point_model(sales, run):
    pytest.importorskip("statsforecast")
    table = run(
        "sales.csv --h 4 --n-windows 2 --models seasonal_naive --baseline CrostonSBA --draws 40 "
        "--quantiles 0.85 --forecasts f.csv --service-level 0.6 0.9 --lead-time 3 --orders o.csv"
    ).table
    options = {"service_level": [0.6, 0.9], "lead_time": 3, "draws": 40}
    result = backtest(sales, 4, 2, models="seasonal_naive", **options)
    pd.testing.assert_frame_equal(pd.read_csv("o.csv"), result.orders(), check_dtype=False)
    assert list(pd.read_csv("f.csv"))[-2:] == ["mean", "0.85"]
    assert float(table["skill"][0]) == pytest.approx(1 - table["rmse"][0] / table["rmse"][1])


def test_a_column_gives_each_series_its_lead_time(sales, run):
    steps = {"a": 1, "b": 2, "c": 3, "d": 4}
    sales.assign(Lead=sales["unique_id"].map(steps)).to_csv("sales.csv", index=False)
    run("sales.csv --h 4 --models seasonal_naive --draws 40 --lead-time lead --orders o.csv")
    expected = backtest(sales, 4, models="seasonal_naive", lead_time=steps, draws=40).orders()
    pd.testing.assert_frame_equal(pd.read_csv("o.csv"), expected, check_dtype=False)
