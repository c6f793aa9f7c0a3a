"""Scoring a forecast against what happened."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import kstest
from utilsforecast.evaluation import evaluate
from utilsforecast.losses import coverage, mae

import priorcast
from priorcast import InputError

DAYS = pd.date_range("2024-01-01", periods=70)


def shops(count=2, draw=lambda rng, size: rng.normal(50, 2, size)):
    frame = pd.DataFrame({"unique_id": np.arange(count).repeat(70), "ds": np.tile(DAYS, count)})
    return frame.assign(y=draw(np.random.default_rng(0), len(frame)))


@pytest.fixture(scope="module")
def forecast():
    return priorcast.forecast(shops().query("ds < '2024-03-01'"), 7)


def test_the_rows_within_the_horizon_are_scored_and_a_wild_one_is_flagged(forecast):
    actuals = shops(3).drop(index=62)
    actuals.loc[[61, 63], "y"] = [90, np.nan]
    scores = forecast.score(actuals.sample(frac=1, random_state=0))
    assert list(scores) == ["unique_id", "ds", "y", "median", "error", "pit", "anomaly"]
    expected = forecast.to_frame().merge(actuals.dropna())
    pd.testing.assert_frame_equal(scores.iloc[:, :4], expected[list(scores)[:4]])
    np.testing.assert_allclose(scores["error"], expected["y"] - expected["median"])
    assert scores.index[scores["anomaly"]].tolist() == [1]


def test_the_pit_of_a_quantile_is_its_level(forecast):
    actuals = forecast.quantiles([0.83]).rename(columns={"0.83": "y"})
    np.testing.assert_allclose(forecast.score(actuals)["pit"], 0.83)


@pytest.mark.parametrize("mean", [None, 0.3, 4, 40])
def test_draws_of_the_forecast_itself_have_a_uniform_pit_and_the_stated_rate_of_flags(mean):
    data = shops(60) if mean is None else shops(60, lambda rng, size: rng.poisson(mean, size))
    forecast = priorcast.forecast(data, 100)
    drawn = forecast.paths(1, seed=0, joint=False).ravel()
    scores = forecast.score(forecast.to_frame().assign(y=drawn), false_alarms=0.05)
    assert kstest(scores["pit"], "uniform").statistic < 0.025
    assert scores["anomaly"].mean() == pytest.approx(0.05, rel=0.3)
    assert mean != 0.3 or not scores.query("y == 0")["anomaly"].any()


def test_a_constant_that_stays_is_no_anomaly_and_one_that_moves_is():
    forecast = priorcast.forecast(pd.DataFrame({"ds": range(40), "y": 0.3}), 2)
    actuals = pd.DataFrame({"ds": [40, 41], "y": [0.1 + 0.2, 0.31]})
    assert forecast.score(actuals)["anomaly"].tolist() == [False, True]


def test_a_sum_is_scored_on_its_own_actuals_or_on_those_of_all_its_series(forecast):
    total, actuals = forecast.aggregate(), shops().drop(index=60)
    summed = actuals.groupby("ds", as_index=False)["y"].sum().drop(index=60)
    scores = total.score(actuals)
    assert len(scores) == 6
    pd.testing.assert_frame_equal(scores, total.score(summed.assign(unique_id="total")))
    pd.testing.assert_frame_equal(scores, total.score(summed))


def test_where_no_row_meant_no_sale_it_does_in_the_actuals_too():
    sales = pd.DataFrame({"ds": DAYS[[0, 9, 20, 22, 40, 49, 53]], "y": 1})
    forecast = priorcast.forecast(sales[:-1], 7, freq="D", absent="zero")
    assert forecast.score(sales[-1:])["y"].tolist() == [0, 0, 0, 1]


def test_a_closed_day_is_not_scored_unless_something_sold():
    data = shops(1)[DAYS.day_of_week < 6]
    forecast = priorcast.forecast(data, 8)
    sundays = pd.DataFrame({"unique_id": 0, "ds": ["2024-03-10", "2024-03-17"], "y": [0, 40]})
    assert forecast.score(sundays)[["y", "anomaly"]].to_numpy().tolist() == [[40, True]]


def test_actuals_of_another_library_with_ids_and_dates_as_text_score_alike(forecast):
    text = pl.from_pandas(shops().astype({"unique_id": str, "ds": str}))
    pd.testing.assert_frame_equal(forecast.score(text), forecast.score(shops()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame[:60], "no value at the forecast's steps, 2024-03-01 to 2024-03-07"),
        (lambda frame: frame.assign(unique_id="z"), "None of the ids.*'z'"),
        (lambda frame: frame.drop(columns="unique_id"), "no column 'unique_id'"),
        (lambda frame: frame.drop(columns="y"), "no column 'y'"),
        (lambda frame: pd.concat([frame, frame[61:62]]), "two rows for 2024-03-02 in actuals"),
        (lambda frame: frame.assign(y="many"), "not a number"),
        (lambda frame: frame.assign(ds=pd.date_range("2024-03", periods=140, freq="h")), "between"),
    ],
)
def test_bad_actuals_are_named(forecast, change, message):
    with pytest.raises(InputError, match=message):
        forecast.score(change(shops()))


def test_one_days_value_does_not_pass_for_its_months():
    months = pd.DataFrame({"ds": pd.date_range(end="2023-12", periods=24, freq="MS"), "y": 1500.0})
    with pytest.raises(InputError, match="between two steps"):
        priorcast.forecast(months, 1).score(shops(1).drop(columns="unique_id"))


@pytest.mark.parametrize("rate", [0, 5, "1%", np.nan])
def test_a_rate_that_is_no_share_is_refused(forecast, rate):
    with pytest.raises(InputError, match="false_alarms"):
        forecast.score(shops(), rate)


def test_the_plot_shows_actuals_anomalies_the_mean_and_named_events():
    days = pd.date_range("2021-01-01", "2024-12-31")
    values = np.random.default_rng(0).normal(100, 2, len(days))
    data = pd.DataFrame({"ds": days, "y": values - 50 * (days.strftime("%m%d") == "1225")})
    data.loc[len(days) - 1, "y"] = 150
    forecast = priorcast.forecast(data[:-10], 10, holidays="DE")
    (ax,) = forecast.plot(actuals=data, mean=True, events=True).axes
    lines = {line.get_label(): line for line in ax.lines}
    np.testing.assert_array_equal(lines["actual"].get_ydata(), data["y"][-10:])
    np.testing.assert_array_equal(lines["mean"].get_ydata(), forecast.mean_array()[0])
    assert lines["anomaly"].get_ydata().tolist() == [150]
    assert [*lines["Christmas Day"].get_xdata()] == [np.datetime64("2024-12-25")]


def test_utilsforecast_evaluates_and_plots_the_nixtla_layout(forecast):
    from utilsforecast.plotting import plot_series

    frame, ours = forecast.to_nixtla([80], "pfn", "median"), forecast.score(shops())
    assert list(frame) == ["unique_id", "ds", "pfn", "pfn-lo-80", "pfn-hi-80"]
    table = evaluate(frame.merge(shops()), [mae, coverage], level=[80], agg_fn="mean")
    assert table["pfn"].tolist() == pytest.approx(
        [ours["error"].abs().mean(), ours["pit"].between(0.1, 0.9).mean()]
    )
    chart = plot_series(shops(), forecast.to_nixtla(), level=[80, 95])
    assert len(chart.axes[0].collections) == 2
    with pytest.raises(InputError, match="point must be"):
        forecast.to_nixtla(point="mode")
