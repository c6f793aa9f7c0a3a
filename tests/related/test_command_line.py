import numpy as np
import pandas as pd
import pytest

from priorcast import forecast


@pytest.fixture
def frame(shops, run_cli):
    shops(months=30).rename(columns={"y": "sold"}).drop(columns="unique_id").to_csv(
        "a.csv", index=False
    )
    return shops(months=30)


IDS = ["a.csv", "--h", 2, "--id-col", "store", "--id-col", "product"]


def test_sums_are_written_above_the_series_and_add_up(frame, run_cli):
    table = run_cli(
        "forecast", *IDS, "--groups", "state", "State,store", "--paths", 5, "--sums"
    ).table
    assert table["level"].unique().tolist() == ["total", "state", "state/store", "series"]
    totals = table.groupby(["ds", "sample_id", "level"])["sold"].sum().unstack()
    assert (totals.nunique(axis=1) == 1).all() and "CA/2" in table["store/product"].tolist()


def test_sums_need_no_groups(frame, run_cli):
    table = run_cli("forecast", *IDS, "--sums", "state").table.query("level == 'state'")
    expected = forecast(frame, 2).aggregate("state").mean_array().ravel()
    np.testing.assert_allclose(table["mean"], expected, rtol=1e-3)


def test_a_launch_comes_from_the_future_file(frame, run_cli):
    pd.DataFrame({"store": [9], "product": "a", "ds": "2021-08-01"}).to_csv("b.csv", index=False)
    table = run_cli("forecast", *IDS, "--future", "b.csv", "--groups", "product").table
    assert table["store/product"].iloc[-1] == "9/a"
    assert table["mean"].iloc[-2] == 0 < table["mean"].iloc[-1]


def test_a_backtest_scores_each_level(frame, run_cli):
    words = "backtest", *IDS, "--n-windows", 2, "--groups", "state", "--baseline", "seasonal_naive"
    table = run_cli(*words, "--by", "level").table
    assert table["level"].tolist() == ["total", "state", "series"] * 2
    assert "sum_crps" in run_cli(*words, "--joint", "--draws", 20).table
    assert "'city'" in run_cli(*words, "--groups", "city").error


def test_weights_that_the_command_trained_are_used(frame, run_cli, tmp_path):
    (tmp_path / "tiny.toml").write_text("batches_per_step = 1\ntokens_per_batch = 4\n")
    words = "--backend", "related", "--config", "tiny.toml", "--steps", 2, "-o", "run"
    assert run_cli("train", *words).status == 0
    own = "--weights", "run/weights.safetensors"
    means = [run_cli("forecast", *IDS, *more, "--groups").table["mean"] for more in ((), own)]
    assert 0 < np.abs(means[1] / means[0] - 1).max() < 0.5
    assert "need --groups" in run_cli("forecast", *IDS, *own).error
