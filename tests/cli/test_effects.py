import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shop(tmp_path):
    rng = np.random.default_rng(0)
    weeks = pd.DataFrame({"Week": pd.date_range("2023-01-01", periods=84, freq="W")})
    weeks["Price"] = rng.choice([2.5, 3.0, 3.5], 84)
    weeks[:80].assign(Sales=rng.poisson(4000 / weeks["Price"][:80] ** 2)).to_csv(
        tmp_path / "sales.csv", index=False
    )
    for name, price in (("plan", 3.0), ("do", 2.7)):
        weeks[80:].assign(Price=price).to_csv(tmp_path / f"{name}.csv", index=False)
    return "intervene", "sales.csv", "--h", 4, "--plan", "plan.csv", "--confounding", "none"


@pytest.fixture
def stores(tmp_path):
    rng = np.random.default_rng(0)
    values = (100 + 5 * rng.normal(size=(60, 1)).cumsum(0)) * rng.normal(1, 0.01, (60, 3))
    values[-8:, 0] *= 1.2
    months = pd.date_range("2020-01-01", periods=60, freq="MS", name="month").strftime("%d.%m.%Y")
    frame = pd.DataFrame(values, months, [11, 12, 13]).melt(var_name="store", ignore_index=False)
    frame.to_csv(tmp_path / "stores.csv")
    return "impact", "stores.csv", "--treated", "11", "--id-col", "store", "--date-order", "dmy"


def test_three_ways_to_state_a_change_agree(run_cli, shop, tmp_path):
    by_file = run_cli(*shop, "--do", "do.csv", "--summary", "--plot", "cut.png").table
    assert by_file["relative-median"][0] == pytest.approx(0.9**-2 - 1, abs=0.04)
    assert (tmp_path / "cut.png").stat().st_size > 10_000
    for change in (("--set", "price=2.7"), ("--scale", "Price=0.9")):
        assert run_cli(*shop, *change, "--total").table["mean"][0] == pytest.approx(
            by_file["mean"][0]
        )
    slopes = run_cli(*shop, "--do", "do.csv", "--sign", "price=-1", "--elasticities").table
    assert slopes["mean"][0] == pytest.approx(-2, abs=0.3)


def test_a_launch_is_summarised_checked_and_foreseen(run_cli, stores):
    summary = run_cli(*stores, "--start", "01.05.2024", "--summary").table
    assert summary["relative-median"][0] == pytest.approx(0.2, abs=0.03)
    assert len(run_cli(*stores, "--start", "2024-05-01").table) == 8
    assert len(run_cli(*stores, "--start", "2024", "--placebo").table) == 8
    assert set(run_cli(*stores, "--start", "2024", "--controls").table["control"]) == {12, 13}
    assert 0 < run_cli(*stores, "--detectable", 8).table["relative"][0] < 0.1


def test_mistakes_get_one_line(run_cli, shop, stores):
    assert "--do, --set or --scale" in run_cli(*shop).error
    assert "no column 'cost'" in run_cli(*shop, "--set", "cost=1").error
    assert "needs a number" in run_cli(*shop, "--set", "price=low").error
    assert "also uses it" in run_cli(*shop, "--do", "do.csv", "-o", "do.csv").error
    assert "outside the data" in run_cli(*stores, "--start", "2031").error
    assert "--plot needs" in run_cli(*stores, "--detectable", 3, "--plot", "a.png").error
