"""Means, chosen quantiles, bias and orders."""

import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, backtest, forecast


@pytest.fixture(scope="module")
def sales():
    rates = np.repeat([0.3, 5.0], 60)
    ids, times = np.repeat(["slow", "fast"], 60), np.tile(np.arange(60), 2)
    return pd.DataFrame(
        {"unique_id": ids, "ds": times, "y": np.random.default_rng(0).poisson(rates)}
    )


class Poisson:
    def __init__(self, factor=1.0):
        self.factor, self.name = factor, f"times {factor}"

    def forecast_paths(self, window, draws, rng):
        return rng.poisson(5 * self.factor, (draws, window.h))


def test_the_mean_and_any_quantiles_are_those_of_the_forecast(sales):
    levels = [0.97, 0.5, 0.85]
    rows = backtest(sales, 5, 1, models="series", quantiles=levels).forecasts
    then = forecast(sales[sales["ds"] < 55], 5, model="series")
    assert list(rows)[5:] == ["mean", "0.97", "0.5", "0.85"]
    np.testing.assert_allclose(rows["mean"], then.mean_array().ravel(), rtol=1e-5)
    np.testing.assert_array_equal(rows.iloc[:, 6:], then.quantile_array(levels).reshape(-1, 3))


def test_a_bias_of_80_percent_shows_in_the_scores_and_the_stock():
    data = pd.DataFrame({"ds": range(1300), "y": np.random.default_rng(0).poisson(5, 1300)})
    models = [Poisson(), Poisson(1.8)]
    result = backtest(data, 4, 300, models=models, service_level=[0.5, 0.9], draws=200)
    assert result.scores()["bias"].tolist() == pytest.approx([0, 0.8], abs=0.05)
    assert result.scores()["rmse"].tolist() == pytest.approx([5**0.5, 21**0.5], rel=0.05)
    orders = result.orders()
    assert orders["quantile"].tolist() == [0.5, 0.9] * 2
    assert orders["service_level"].tolist() == pytest.approx([0.55, 0.92, 1, 1], abs=0.06)
    assert orders["stock"][3] > 3 * orders["stock"][1]


def test_orders_cover_each_series_own_lead_time():
    class Counting:
        def forecast_paths(self, window, draws, rng):
            return np.resize([1.0, 2, 3, 4], (window.h, draws)).T

    values = [1, 2, 5, np.nan, 4, 1, 2, 1, 9, 9]
    data = pd.DataFrame({"unique_id": [*"aaaaabbbbb"], "ds": [*range(5)] * 2, "y": values})
    options = {"service_level": 0.7, "lead_time": {"a": 3, "b": 1}, "draws": 4}
    result = backtest(data, 3, 1, models=Counting(), **options)
    assert result.orders("series")["order"].tolist() == [6, 3]  # against demands of 9 and 1
    expected = {"service_level": 0.5, "fill_rate": 0.7, "order": 4.5, "stock": 1, "shortage": 1.5}
    expected["order_loss"] = 0.7 * 1.5 + 0.3 * 1
    assert result.orders().iloc[0, 2:].to_dict() == pytest.approx(expected)


def test_no_order_is_negative():
    data = pd.DataFrame({"ds": range(9), "y": [0, 5, 0, 4, 0, 6, 0, 0, 0]})
    orders = backtest(data, 2, 1, models="seasonal_naive", service_level=0.1).orders().iloc[0]
    assert (orders["order"], orders["shortage"], orders["service_level"]) == (0, 0, 1)


def test_a_group_orders_for_the_longest_lead_time_of_its_members(sales):
    leads = {"slow": 1, "fast": 3}
    orders = backtest(sales, 5, 1, models=Poisson(), groups=[], lead_time=leads).orders("level")
    total = orders.iloc[0]
    demand = sales.loc[sales["ds"].between(55, 57), "y"].sum()
    assert total["order"] - total["stock"] + total["shortage"] == demand


def test_utilsforecast_scores_the_wide_frame_as_we_do(sales):
    losses = pytest.importorskip("utilsforecast.losses")
    from utilsforecast.evaluation import evaluate

    result = backtest(sales, 5, 2, models=["series", "seasonal_naive"])
    theirs = evaluate(result.to_nixtla([80]), [losses.rmse, losses.coverage], level=[80])
    ours = result.scores(["series", "origin"]).query("model == 'series'")
    for metric, name in {"rmse": "rmse", "coverage_level80": "coverage"}.items():
        both = theirs[theirs["metric"] == metric].merge(ours, on=["unique_id", "cutoff"])
        assert len(both) == 4
        np.testing.assert_allclose(both["series"], both[name])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"service_level": 95}, "service_level must lie strictly between 0 and 1"),
        ({"quantiles": []}, "quantiles is empty"),
        ({"lead_time": "y"}, "no column with one value a series"),
        ({"lead_time": 6}, "horizon of 5"),
        ({"lead_time": {"slow": 2}}, "no value for series 'fast'"),
    ],
)
def test_impossible_plans_name_their_cause(sales, options, cause):
    with pytest.raises(InputError, match=cause):
        backtest(sales, 5, 1, models="seasonal_naive", **options)
