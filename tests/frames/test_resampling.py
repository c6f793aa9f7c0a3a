from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.random import default_rng

from priorcast import InputError, resample

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


def till(start="2024-01-01", end="2024-04-01", events=6000, closed=(6,)):
    """A shop that opens from 8 to 18, with a fast item and a slow one."""
    rng, days = default_rng(0), pd.date_range(start, pd.Timestamp(end).ceil("D"))
    days = days[~days.day_of_week.isin(closed)]
    times = rng.choice(days, events) + rng.integers(8 * 3600, 18 * 3600, events).astype("m8[s]")
    items = rng.choice(["milk", "salt"], events, p=[0.995, 0.005])
    log = pd.DataFrame({"unique_id": items, "ds": times, "y": rng.integers(1, 4, events)})
    return log[log["ds"] < end]


def events(*rows, columns=("ds", "y")):
    return pd.DataFrame(rows, columns=list(columns)).astype({"ds": "datetime64[ns]"})


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("freq", ["6h", "D", "B", "W", "W-WED", "2W", "MS", "ME", "QE"])
def test_periods_are_those_of_pandas(freq, zone):
    log = till().drop(columns="unique_id")
    log["ds"] = log["ds"].dt.tz_localize(zone)
    found = resample(log, freq).set_index("ds")["y"]
    meant = log.resample(freq, on="ds")["y"].sum()
    assert len(found) >= max(len(meant) - 2, 1)
    assert found.to_dict() == meant[found.index[0] : found.index[-1]].to_dict()


def test_every_series_gets_its_zeros_and_the_same_end():
    log = till()
    days = resample(log, "D").groupby("unique_id")
    assert set(days["ds"].max()) == {pd.Timestamp("2024-03-30")}
    assert days["y"].sum().to_dict() == log.groupby("unique_id")["y"].sum().to_dict()
    assert (days["ds"].diff().dropna() == pd.Timedelta("1D")).all()


@pytest.mark.parametrize(
    ("log", "freq", "first", "last"),
    [
        (till(end="2024-03-28"), "W", "2024-01-07", "2024-03-24"),
        (till(end="2024-03-30 13:00"), "W", "2024-01-07", "2024-03-24"),
        (till(end="2024-03-28 13:00"), "D", "2024-01-01", "2024-03-27"),
        (till(end="2024-03-31", closed=()), "W", "2024-01-07", "2024-03-24"),
        (till(end="2024-03-20", events=30), "MS", "2024-01-01", "2024-02-01"),
        (till(start="2024-01-04"), "W", "2024-01-14", "2024-03-31"),
    ],
)
def test_a_period_that_is_covered_in_part_is_left_out(log, freq, first, last):
    with pytest.warns(UserWarning, match="Left out 2024-0"):
        times = resample(log, freq)["ds"]
    assert [times.min(), times.max()] == [pd.Timestamp(first), pd.Timestamp(last)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("freq", "last"), [("W", "2024-03-31"), ("MS", "2024-03-01")])
def test_a_period_that_ends_while_the_shop_is_closed_is_whole(freq, last):
    assert resample(till(), freq)["ds"].max() == pd.Timestamp(last)


@pytest.mark.parametrize(("count", "periods"), [(12, 4), (11, 3)])
def test_regular_rows_cover_the_time_up_to_the_next(count, periods):
    months = pd.DataFrame({"ds": pd.date_range("2023", periods=count, freq="MS"), "y": 1})
    assert list(resample(months, "QS")["y"]) == [3] * periods


def test_end_says_how_far_the_log_is_complete():
    log = events(("2024-01-02", 1), ("2024-01-10", 2))
    assert list(resample(log, "W", end="2024-01-21")["y"]) == [1, 2, 0]
    assert list(resample(log, "W", end="2024-01-14 12:00")["y"]) == [1]


@pytest.mark.parametrize(
    ("how", "meant"), [("count", [2, 0, 1]), ("mean", [2, np.nan, 5]), ("last", [3, np.nan, 5])]
)
def test_only_sums_and_counts_are_zero_where_nothing_happened(how, meant):
    log = events(("2024-01-01 10:00", 3), ("2024-01-01 09:00", 1), ("2024-01-03 10:00", 5))
    np.testing.assert_array_equal(resample(log, "D", how)["y"], meant)


def test_prices_are_averaged_groups_kept_and_receipts_dropped():
    log = events(
        ("2024-01-01 09:00", 3, 2.0, 7, "tv", "r1", 6.0),
        ("2024-01-01 10:00", 1, 4.0, 7, "tv", "r2", 4.0),
        ("2024-01-03 10:00", 2, 5.0, 7, "web", "r3", 10.0),
        columns=["ds", "y", "price", "store", "promo", "receipt", "takings"],
    )
    days = resample(log, "D", {"takings": "sum"}).drop(columns="ds")
    assert days.to_dict("list") == {
        "y": [4, 0, 2],
        "price": [2.5, 2.5, 5],
        "store": [7, 7, 7],
        "promo": ["tv", "tv", "web"],
        "takings": [10, 0, 10],
    }


def test_several_id_columns_stay_as_groups_and_polars_stays_polars():
    log = pl.DataFrame({"store": [1, 2], "item": "x", "day": "2024-01-01", "time": "10:00"})
    days = resample(log, "D", "count", id_col=["store", "item"], time_col=["day", "time"])
    assert days.drop("ds").rows() == [("1/x", 1, 1, "x"), ("2/x", 1, 2, "x")]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"ds": pd.Timestamp("2042-01-05")}, {}, "jumps from 2024-03-30.* to 2042-01-05"),
        ({"unique_id": "Milk "}, {}, "letter case or spaces"),
        ({"y": np.inf}, {}, "infinite"),
        ({}, {"how": "total"}, "how must be one of"),
        ({}, {"freq": "YS"}, "no whole period"),
        ({}, {"freq": "ms"}, "past the limit"),
        ({}, {"end": "soon"}, "end must be"),
    ],
)
def test_a_bad_log_is_explained(change, options, message):
    log = till(events=300, closed=()).astype({"y": float})
    log = log[log["ds"] < "2024-03-31"].copy()
    for name, value in change.items():
        log.loc[log.index[0], name] = value
    with pytest.raises(InputError, match=message):
        resample(log, **{"freq": "W"} | options)


@pytest.mark.parametrize("unit", ["s", "min", "D"])
@pytest.mark.parametrize("columns", [["ds", "y"], ["unique_id", "ds", "y"]])
def test_a_log_that_was_not_resampled_is_told_so(run_cli, unit, columns):
    log = till(events=400)[columns]
    content = log.assign(ds=log["ds"].dt.floor(unit)).to_csv(index=False).encode()
    assert "--resample" in run_cli("forecast", "-", "--h", 2, stdin=content).error


def test_the_command_forecasts_a_till_log(run_cli):
    log = till().rename(columns={"unique_id": "Product", "ds": "Time", "y": "Qty"})
    log = log.assign(Receipt=[f"R{k}" for k in log.index], Price=1.5, Aisle="food")
    content = log.to_csv(index=False).encode()
    assert "--resample" in run_cli("forecast", "-", "--h", 1, stdin=content).error
    table = run_cli("forecast", "-", "--h", 1, "--resample", "W", stdin=content).table
    assert list(table["Time"]) == ["2024-04-07"] * 2
    assert table["mean"][0] == pytest.approx(log["Qty"].sum() / 13, rel=0.1)


def test_the_guides_log_gives_the_weeks_it_says(run_guide, tmp_path):
    page = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    (tmp_path / "part.md").write_text(page.partition("## Values")[0], "utf-8")
    weeks = run_guide(tmp_path / "part.md")["weeks"]
    assert list(weeks["y"]) == [4, 2, 1, 0]
    assert list(weeks["price"]) == pytest.approx([1.05, 1.2, 0.5, 0.5])
