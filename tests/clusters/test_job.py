"""What is the same on every engine, tested on Dask because it answers soonest."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import InputError
from priorcast.clusters import parts

pytestmark = pytest.mark.filterwarnings("ignore::priorcast.SkippedWindowsWarning")


@pytest.fixture
def dask(dask_cluster):
    return dask_cluster


@pytest.fixture
def history(sales):
    return sales.drop(columns="price")


@pytest.fixture
def small_parts(monkeypatch):
    """So that most series are alone in their part."""
    monkeypatch.setattr(parts, "ROWS_A_PART", 12)


def test_every_question_has_the_local_answer_even_from_series_alone(dask, history, small_parts):
    local, spread = (priorcast.forecast(df, 3) for df in (history, dask.spread(history, 5)))
    assert repr(spread) == f"Cluster{local!r}"
    for ask in (
        lambda fc: fc.to_frame([50]),
        lambda fc: fc.total("running"),
        lambda fc: fc.peak(),
        lambda fc: fc.crossing(35.0),
    ):
        dask.assert_equal(ask(spread), ask(local))
    dask.assert_equal(spread.total("year"), local.total("year").astype({"period": str}))


def test_unseeded_paths_stay_the_same_when_their_frame_is_computed_again(dask, history):
    spread = priorcast.forecast(dask.spread(history, 2), 3)
    paths = spread.simulate(2)
    pd.testing.assert_frame_equal(paths.compute(), paths.compute())
    assert paths["y"].sum().compute() != spread.simulate(2)["y"].sum().compute()


def test_scenarios_holidays_and_own_names_and_types_carry_over(dask, sales, plan):
    names = {"unique_id": "shop id", "ds": "month", "y": "sold"}
    sales, plan = (frame.rename(columns=names) for frame in (sales, plan))
    sales = sales.assign(shelf=np.where(sales["price"] > 2, "top", "low"))
    sales = sales.astype({"shop id": "category", "shelf": "category", "month": str})
    options = {"id_col": "shop id", "time_col": "month", "target_col": "sold", "holidays": "DE"}
    future = priorcast.Scenarios([plan, plan.assign(price=3.0)], [1, 3])
    local = priorcast.forecast(sales, 3, future, **options)
    spread = priorcast.forecast(dask.spread(sales, 4), 3, future, **options)
    dask.assert_equal(spread.simulate(4, seed=1), local.simulate(4, seed=1))


def test_a_frame_too_large_to_collect_gets_its_frequency_from_a_sample(dask, monkeypatch):
    monkeypatch.setattr(parts, "ROWS_FOR_FREQUENCY", 1)
    rows = pd.MultiIndex.from_product([range(6), range(0, 60, 5)], names=["unique_id", "ds"])
    df = rows.to_frame(index=False).assign(y=np.arange(72.0) % 7).sample(frac=1, random_state=0)
    spread = priorcast.forecast(dask.spread(df, 7), 2)
    dask.assert_equal(spread.to_frame(), priorcast.forecast(df, 2).to_frame())


@pytest.mark.parametrize("origins", [{}, {"cutoffs": ["2021-06-01", "2024-03-01"]}])
def test_every_score_pools_to_the_local_one(dask, history, small_parts, origins):
    counts = history.assign(y=history["y"].round() // 8)  # whose PIT is drawn at random
    options = {"h": 4, "models": "seasonal_naive", "joint": True, "draws": 20, **origins}
    local, spread = (priorcast.backtest(df, **options) for df in (counts, dask.spread(counts, 2)))
    for ask in (
        lambda bt: bt.scores(),
        lambda bt: bt.scores(["series", "step"], level=60),
        lambda bt: bt.joint_scores(),
        lambda bt: bt.calibration("step"),
        lambda bt: bt.pit(),
        lambda bt: bt.skipped,
    ):
        dask.assert_equal(ask(spread), ask(local))


def test_orders_and_fallbacks_are_the_local_ones(dask, history, small_parts):
    options = {"h": 4, "n_windows": 1, "models": "AutoETS", "season_length": 1, "draws": 20}
    options |= {"service_level": [0.5, 0.9], "lead_time": 2}
    with pytest.warns(UserWarning) as caught:
        local, spread = (
            priorcast.backtest(df, **options) for df in (history, dask.spread(history, 2))
        )
    said = [str(one.message) for one in caught if "AutoETS failed" in str(one.message)]
    assert len(said) == 2 and said[0] == said[1]
    for ask in (lambda bt: bt.orders(), lambda bt: bt.fallbacks, lambda bt: bt.to_nixtla()):
        dask.assert_equal(ask(spread), ask(local))


def test_bad_series_fail_the_call_or_are_listed_as_they_are_locally(dask, sales, plan, small_parts):
    sales = sales.assign(y=sales["y"].mask(sales["unique_id"] == "s3", np.inf))
    plan = plan[plan["unique_id"] != "s5"]
    with pytest.raises(InputError, match="Series 's3': the value inf in column 'y'"):
        priorcast.forecast(dask.spread(sales, 2), 3, plan)
    local = priorcast.forecast(sales, 3, plan, on_error="skip")
    spread = priorcast.forecast(dask.spread(sales, 2), 3, plan, on_error="skip")
    assert spread.failures == local.failures
    assert set(spread.failures) == {"s3", "s5"}
    dask.assert_equal(spread.to_frame(), local.to_frame())


def test_a_coarser_series_is_refused_even_alone_in_its_part(dask, history, small_parts):
    yearly = pd.date_range("2015-01-01", periods=8, freq="YS")
    df = pd.concat([history, pd.DataFrame({"unique_id": "slow", "ds": yearly, "y": 1.0})])
    spread = priorcast.forecast(dask.spread(df, 2), 3, on_error="skip")
    assert "has a row every 12 steps" in spread.failures["slow"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda df: df.drop(columns="unique_id"), "no column 'unique_id'"),
        (lambda df: df.assign(ds=df["ds"].dt.strftime("%d/%m/%Y")), "dates as text must be like"),
        (lambda df: df[df["y"] > 1e9], "no rows"),
        (lambda df: df["y"], "must be a Dask or Spark DataFrame"),
    ],
)
def test_unusable_frames_are_refused_with_the_cause(dask, history, change, cause):
    with pytest.raises(InputError, match=cause):
        priorcast.forecast(change(dask.spread(history, 2)), 3)


def test_what_needs_one_process_says_so_and_bad_arguments_fail_at_once(dask, history):
    df = dask.spread(history, 1)
    forecast, backtest = priorcast.forecast(df, 3), priorcast.backtest(df, 3, 1)
    for ask in (lambda: forecast.ids, forecast.paths, forecast.plot, backtest.skill):
        with pytest.raises(InputError, match="not on a cluster"):
            ask()
    with pytest.raises(InputError, match="between 0 and 1"):
        forecast.quantiles([2])
    with pytest.raises(InputError, match="issued is not supported"):
        priorcast.backtest(df, 3, issued=history)
    with pytest.raises(InputError, match="No window can be scored"):
        priorcast.backtest(df, 3, min_history=100)


def test_the_guides_example_runs(dask, sales, tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs/clusters.md").read_text()
    example = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)[1]
    names = {"sales": dask.spread(sales.drop(columns="price"), 2)}
    exec(example, names)
    assert names["scores"]["model"].tolist() == ["auto", "seasonal_naive"]


def test_killing_a_worker_in_the_middle_of_a_run_loses_nothing(dask, history, tmp_path):
    own_workers = set(dask.handle.run(os.getpid).values())
    killed = tmp_path / "killed"

    class Fatal(priorcast.SeriesPFN):
        def predict(self, panel, h, advance=None):
            if "s0" in panel.ids and os.getpid() in own_workers and not killed.exists():
                killed.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
                time.sleep(60)
            return super().predict(panel, h, advance)

    spread = priorcast.forecast(dask.spread(history, 4), 3, model=Fatal())
    local = priorcast.forecast(history, 3, model="series")
    dask.assert_equal(spread.simulate(5, seed=0), local.simulate(5, seed=0))
    assert int(killed.read_text()) in own_workers - set(dask.handle.run(os.getpid).values())


def test_absent_rows_and_closed_days_are_read_as_they_are_locally(dask, small_parts):
    days, rng = pd.date_range("2024-01-01", periods=90), np.random.default_rng(0)
    rows = pd.DataFrame({"unique_id": np.arange(6).repeat(90), "ds": np.tile(days, 6)})
    rows["y"] = rng.poisson(0.3 + rows["unique_id"]) * (rows["ds"].dt.day_of_week < 6)
    # Some end weeks early, so no part can tell the last day by itself.
    rows = rows[(rows["y"] > 0) & (rows["ds"] <= days[89 - 4 * rows["unique_id"]])]
    with pytest.raises(priorcast.InputError, match="absent='zero'"):
        priorcast.forecast(dask.spread(rows, 2), 7)
    local, spread = (
        priorcast.forecast(df, 7, absent="zero") for df in (rows, dask.spread(rows, 2))
    )
    dask.assert_equal(spread.to_frame(), local.to_frame())
    assert local.to_frame()["ds"].nunique() == 7


def test_ids_that_differ_only_in_case_meet_in_one_part(dask, history, small_parts):
    late = (history["unique_id"] == "s0") & (history["ds"] > "2024")
    with pytest.raises(priorcast.InputError, match="letter case"):
        priorcast.forecast(
            dask.spread(history.assign(unique_id=history["unique_id"].mask(late, "S0")), 2), 1
        )
