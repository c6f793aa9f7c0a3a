import numpy as np
import pandas as pd
import pytest

from benchmarks import demand

SPEC = {"name": "t", "file": "t.parquet", "freq": "D", "season_length": 1}


@pytest.fixture
def task(tmp_path):
    days = pd.date_range("2024-01-01", periods=24)
    early = pd.DataFrame({"unique_id": "early", "ds": days, "y": np.tile([0.0, 2.0], 12)})
    late = pd.DataFrame({"unique_id": "late", "ds": days[18:], "y": 3.0})
    pd.concat([early, late]).to_parquet(tmp_path / "t.parquet")
    return demand.panel_task(tmp_path, SPEC | {"horizon": 4, "n_windows": 2, "step": 4})


def test_a_series_that_starts_after_a_cutoff_is_left_out_of_that_window(task):
    assert [len(window.history) for window in task.windows] == [20, 2, 16]


def test_an_order_one_short_costs_nineteen_times_one_too_many(task):
    sold = task.truths().sum(1)
    assert demand.order_loss(task, sold - 1) == pytest.approx(
        19 * demand.order_loss(task, sold + 1)
    )


def test_the_rule_orders_the_mean_and_a_safety_stock(task):
    assert demand.spreadsheet_orders(task).tolist() == [10, 12, 10]
