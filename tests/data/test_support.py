"""Forecasts keep to the values that a series can take, and to no narrower range."""

import numpy as np
import pytest
from numpy.random import default_rng


@pytest.mark.parametrize(("rate", "refund"), [(0.4, -2), (3, -1), (60, -15)])
def test_a_refund_leaves_sales_whole_and_positive(forecast_last, rate, refund):
    y = default_rng(0).poisson(rate, (10, 127))
    y[:, 100] = refund
    forecast = forecast_last(y, 7)
    paths = forecast.paths(200, 0)
    assert (paths < 0).mean() < 0.01
    assert (paths == paths.round()).all()
    assert forecast.mean_array().mean() == pytest.approx(rate, rel=0.2)


def test_whole_degrees_that_have_just_passed_zero_go_on_falling(medians):
    assert (
        medians(np.rint(np.linspace(30, -8, 72) + default_rng(0).normal(0, 0.4, 72)), 12)[-1] < -2
    )


@pytest.mark.parametrize("model", ["auto", "tabular"])
@pytest.mark.parametrize("rate", [0.1, 2, 300])
def test_a_running_total_never_falls_and_keeps_its_pace(forecast_last, model, rate):
    y = default_rng(0).poisson(rate, (8, 170)).cumsum(1)
    forecast = forecast_last(y, 20, model=model)
    paths, last = forecast.paths(2000, 0), y[:, -21, None]
    assert np.diff(paths, prepend=np.repeat(last[:, None], 2000, 1)).min() >= 0
    assert (forecast.mean_array() - last)[:, -1].mean() == pytest.approx(20 * rate, rel=0.3)
    assert np.abs(paths.mean(1) - forecast.mean_array()).max() < 0.1 * paths[..., -1].std(1).max()
    below = (paths <= forecast.quantile_array([0.9]).swapaxes(1, 2)).mean(1)
    assert below.min() > 0.87


@pytest.mark.parametrize("start", [0, 5000])
def test_a_short_running_total_with_even_steps_never_falls(forecast_last, start):
    y = start + default_rng(1).poisson(30, 72).cumsum()
    assert np.diff(forecast_last(y, 12, "MS").paths(500, 0)).min() >= 0


def test_a_percentage_that_levels_off_stays_under_a_hundred(forecast_last):
    y = 100 / (1 + np.exp(-np.linspace(-3, 5, 80)))
    assert forecast_last(y, 20).paths(300, 0).max() <= 100


def test_a_running_total_counts_the_steps_that_were_not_read(forecast_last):
    y = default_rng(0).poisson(2, 130).cumsum().astype(float)
    expected, y[-11:] = y[-12] + 22, np.nan
    assert forecast_last(y, 1).mean_array().item() == pytest.approx(expected, abs=5)


def test_an_economy_that_has_grown_every_year_may_still_fall(forecast_last):
    y = 100 * (1.002 + default_rng(0).exponential(0.04, 46)).cumprod()
    assert np.diff(forecast_last(y, 6, "YS").paths(500, 0)).min() < 0


def test_open_bounds_let_a_rising_series_fall(forecast_last):
    y = default_rng(0).poisson(0.3, 200).cumsum()
    assert np.diff(forecast_last(y, 20, bounds=(None, None)).paths(200, 0)).min() < 0


@pytest.mark.parametrize("top", [1, 100])
def test_a_share_stays_under_its_top(forecast_last, top):
    odds = np.exp(3 + default_rng(0).normal(0, 1.2, (5, 120)))
    assert forecast_last(top * odds / (1 + odds), 20).paths(500, 0).max() <= top


def test_a_share_that_has_risen_to_one_stops_there(medians):
    assert 0.9 < medians(np.r_[np.linspace(0.2, 1, 60), np.ones(12)], 12).max() <= 1


def test_sales_that_near_a_hundred_pass_it(medians):
    y = np.linspace(40, 110, 72) + default_rng(0).normal(0, 0.3, 72)
    assert medians(y, 12, "MS")[-1] > 105
