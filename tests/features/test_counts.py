"""Counts and intermittent demand have a real atom at zero, and one distribution behind all."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import priorcast

BACKENDS = pytest.mark.parametrize("model", ["auto", "tabular"])


def lumps(rng, shape, chance=0.15, size=20):
    return (rng.random(shape) < chance) * np.ceil(rng.gamma(2, size / 2, shape))


@BACKENDS
@pytest.mark.parametrize(
    ("rate", "steps", "freq"), [(0.04, 180, "D"), (0.25, 24, "MS"), (2, 6, "W"), (0.1, 300, "h")]
)
def test_slow_movers_add_up_to_what_they_sell(forecast_last, model, rate, steps, freq):
    y = default_rng(1).poisson(rate, (150 if model == "auto" else 30, steps + 8))
    means = forecast_last(y, 8, freq, model=model).mean_array()
    assert means.mean() == pytest.approx(y[:, :-8].mean(), rel=0.25)


@pytest.mark.parametrize("price", [1, 2.49])
def test_lumpy_demand_has_its_chance_of_nothing_and_its_mean(forecast_last, price):
    y = price * lumps(default_rng(0), (60, 160))
    forecast = forecast_last(y, 10, "W")
    paths = forecast.paths(300, 0)
    assert (paths == 0).mean() == pytest.approx(0.85, abs=0.04)
    assert forecast.mean_array().mean() == pytest.approx(y.mean(), rel=0.2)
    assert (paths == paths.round()).all() == (price == 1)


@pytest.mark.parametrize("chance", [0.3, 0.9])
def test_a_yes_or_no_stays_one(forecast_last, chance):
    forecast = forecast_last(default_rng(0).random((20, 214)) < chance, 14)
    assert set(np.unique(forecast.paths(200, 0))) == {0, 1}
    assert forecast.mean_array().mean() == pytest.approx(chance, abs=0.05)


@pytest.mark.parametrize("rate", [0.05, 0.8, 4, 40])
def test_means_quantiles_and_paths_are_one_distribution(forecast_last, rate):
    forecast = forecast_last(default_rng(0).poisson(rate, (3, 104)), 4)
    paths, levels = forecast.paths(40_000, 0), np.array([0.2, 0.5, 0.9, 0.99])
    assert paths.mean(1) == pytest.approx(forecast.mean_array(), rel=0.02, abs=0.006)
    quantiles = forecast.quantile_array(levels)[:, None]
    assert (quantiles == quantiles.round()).all()
    assert ((paths[..., None] <= quantiles).mean(1) > levels - 0.01).all()
    assert ((paths[..., None] < quantiles).mean(1) < levels + 0.01).all()


@pytest.mark.parametrize("draw", [lambda rng, shape: rng.poisson(0.2, shape), lumps])
def test_an_order_at_a_service_level_mostly_suffices(forecast_last, draw):
    y = draw(default_rng(2), (300, 148))
    orders = forecast_last(y, 28).total(levels=[0.9])["0.9"]
    assert 0.87 < (y[:, -28:].sum(1) <= orders).mean() < 0.985


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_few_equal_counts_are_the_median_but_no_certainty(forecast_last, count):
    median, high = forecast_last(np.full(9, count), 1, "W").quantile_array([0.5, 0.995])[0, 0]
    assert median == count < high


def test_sparse_counts_follow_the_time_of_day(forecast_last):
    rate = np.tile(np.where(np.arange(24) < 7, 0, 0.6), 29)
    means = forecast_last(default_rng(0).poisson(rate, (10, len(rate))), 24, "h").mean_array()
    assert means[:, :6].mean() < 0.08
    assert means[:, 8:].mean() == pytest.approx(0.6, rel=0.15)


@BACKENDS
def test_a_promotion_lifts_a_slow_mover(forecast_last, model):
    on = np.r_[default_rng(0).random(300) < 0.2, False, True]
    y = default_rng(1).poisson(0.3 + 2.7 * on, (6, 302))
    means = forecast_last(y, 2, known={"promo": on}, model=model).mean_array().mean(0)
    assert means == pytest.approx([0.3, 3], rel=0.3)


def test_scenarios_of_counts_have_whole_quantiles(series_frame):
    on = default_rng(1).random(200) < 0.2
    history = series_frame(default_rng(0).poisson(0.2 + 4 * on), promo=on)
    plan = pd.DataFrame({"ds": pd.date_range("2024-07-19", periods=1)})
    either = priorcast.Scenarios([plan.assign(promo=False), plan.assign(promo=True)])
    low, high = priorcast.forecast(history, 1, either).quantile_array([0.3, 0.9])[0, 0]
    assert low == 0
    assert high in (5, 6, 7)
