"""A planner's month on the command line: totals, an explanation, a saved forecast and its score."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import priorcast

DAYS = pd.date_range("2024-01-01", periods=63)
NAMES = {"id_col": "store", "time_col": "date", "target_col": "sales"}


@pytest.fixture
def sales(run_cli):
    """Nine weeks of two stores. sales.csv holds the first eight."""
    frame = pd.DataFrame({"date": np.tile(DAYS, 2), "store": np.repeat([11, 12], 63)})
    frame["sales"] = np.random.default_rng(0).poisson(40 + 30 * (frame["date"].dt.day_of_week == 5))
    frame[frame["date"] < DAYS[56]].to_csv("sales.csv", index=False)
    return frame


@pytest.fixture
def forecast(sales):
    return priorcast.forecast(sales[sales["date"] < DAYS[56]], 7, **NAMES)


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ([], lambda fc: fc.to_frame()),
        (["--total"], lambda fc: fc.total()),
        (["--total", "month", "--quantiles", 0.9], lambda fc: fc.total("month", [0.9])),
        (["--lead-time", 3, "--seed", 5], lambda fc: fc.total(lead_time=3, seed=5)),
        (["--explain"], lambda fc: fc.explain()),
        (["--drivers"], lambda fc: fc.drivers()),
        (["--paths", 3], lambda fc: fc.simulate(3, 0)),
    ],
)
def test_a_new_and_a_saved_forecast_answer_as_the_library_does(run_cli, forecast, options, answer):
    made = run_cli("forecast", "sales.csv", "--h", 7, "--save", "kept", *options)
    assert made.out == answer(forecast).to_csv(index=False, lineterminator="\n")
    assert run_cli("show", "kept", *options) == made


def test_a_column_gives_each_series_its_lead_time(run_cli, sales):
    sales.assign(wait=sales["store"] - 9).to_csv("sales.csv", index=False)
    options = "forecast", "sales.csv", "--h", 7, "--target-col", "sales", "--lead-time"
    assert run_cli(*options, "Wait").table["steps"].tolist() == [2, 3]
    assert "one value for each series" in run_cli(*options, "soon").error


def test_a_saved_forecast_remembers_its_groups(run_cli, sales):
    sales.assign(town="x").to_csv("sales.csv", index=False)
    options = "--sums", "--explain"
    made = run_cli(
        "forecast", "sales.csv", "--h", 2, "--groups", "town", "--save", "kept", *options
    )
    assert [*made.table["level"].unique()] == ["total", "town", "series"]
    assert run_cli("show", "kept", *options) == made


def test_actuals_are_scored_however_the_file_is_laid_out(run_cli, sales, forecast):
    forecast.save("kept")
    sales.loc[60, "sales"] = 400
    expected = forecast.score(sales, 0.001)
    assert expected.index[expected["anomaly"]].tolist() == [4]
    sales.assign(price=1.5).rename(columns=str.upper).to_csv("long.csv", index=False, sep=";")
    sales.pivot(index="date", columns="store", values="sales").to_csv("wide.csv")
    for file in (["long.csv"], ["wide.csv", "--wide"]):
        run = run_cli("score", "kept", *file, "--false-alarms", 0.001)
        assert run.out == expected.to_csv(index=False, lineterminator="\n"), run.err


def test_the_plots_are_written(run_cli, sales, forecast):
    forecast.save("kept")
    sales.to_csv("all.csv", index=False)
    run_cli("score", "kept", "all.csv", "--plot", "check.svg", "--draw", "mean", "events")
    run_cli("show", "kept", "--explain", "--plot", "why.svg")
    assert "actual" in Path("check.svg").read_text() and "mean" in Path("check.svg").read_text()
    assert "season_weekly" in Path("why.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "nothing"], "no forecast file"),
        (["show", "sales.csv"], "not a safetensors file"),
        (["show", "kept", "-o", "kept"], "also uses it"),
        (["show", "kept", "--explain", "--total"], "not allowed with"),
        (["score", "kept", "sales.csv"], "no value at the forecast's steps"),
        (["forecast", "sales.csv", "--h", 1, "--save", "sales.csv"], "also uses it"),
    ],
)
def test_a_mistake_is_named(run_cli, forecast, arguments, message):
    forecast.save("kept")
    assert message in run_cli(*arguments).error
