"""Covariates that are rare, mistyped or new."""

import numpy as np
import pytest
from numpy.random import default_rng


def sales(mean, series=4):
    return default_rng(0).poisson(mean, (series, len(mean)))


@pytest.mark.parametrize("model", ["auto", "tabular"])
@pytest.mark.parametrize(
    ("freq", "steps", "run", "lift"),
    [("MS", 40, 1, 1.6), ("W", 60, 2, 3), ("D", 3500, 7, 0.2), ("h", 5000, 5, 8), ("D", 90, 1, 0)],
)
def test_an_event_seen_once_keeps_its_effect(medians, model, freq, steps, run, lift):
    flag = np.zeros(steps + run + 1)
    flag[20 : 20 + run] = flag[-run:] = 1
    mean = 400 * np.where(flag, lift, 1)
    found = medians(sales(mean, 2), run + 1, freq, known={"event": flag}, model=model)
    assert found == pytest.approx(mean[-run - 1 :], rel=0.15, abs=10)


def test_an_event_seen_once_is_less_sure_than_an_ordinary_step(forecast_last):
    rng, flag = default_rng(0), np.isin(np.arange(102), [50, 101])
    y = 100 + flag * rng.normal(60, 6, (150, 102)) + rng.normal(0, 5, (150, 102))
    low, high = np.moveaxis(
        forecast_last(y, 2, "W", known={"promo": flag}).quantile_array([0.1, 0.9]), 2, 0
    )
    assert 0.7 < ((low <= y[:, -2:]) & (y[:, -2:] <= high))[:, 1].mean() < 0.95
    assert (high - low)[:, 1].mean() > 1.4 * (high - low)[:, 0].mean()


def test_a_rare_flag_with_no_effect_changes_little(medians):
    flag = np.isin(np.arange(102), [50, 101])
    assert medians(sales(np.full(102, 100), 30), 2, known={"promo": flag}) == pytest.approx(
        100, abs=4
    )


def test_a_rare_promotion_and_its_price_cut_are_not_counted_twice(medians):
    flag, price = np.isin(np.arange(152), [40, 90, 151]), default_rng(1).uniform(2.4, 3.3, 152)
    price[flag] = 2.4
    mean = 300 * (price / 3) ** -2 * (1 + flag)
    assert medians(sales(mean), 2, "W", known={"promo": flag, "price": price}) == pytest.approx(
        mean[-2:], rel=0.12
    )


@pytest.mark.parametrize("share", [0.03, 0.3, 0.7])
@pytest.mark.parametrize(
    ("past", "plan"),
    [
        (("x", None), ("X ", "")),
        ((1.0, np.nan), (1.0, np.nan)),
        ((True, None), (True, None)),
        (("Ja", "nein"), ("ja", "NEIN")),
    ],
)
def test_marks_and_blanks_mean_yes_and_no(medians, past, plan, share):
    flag = np.r_[default_rng(3).random(120) < share, False, True]
    marks = np.array([(past if t < 120 else plan)[not x] for t, x in enumerate(flag)], object)
    assert medians(sales(100 + 100 * flag), 2, "W", known={"promo": marks}) == pytest.approx(
        [100, 200], rel=0.12
    )


def test_named_events_among_blanks_each_have_their_effect(medians):
    names = np.full(403, None)
    names[[30, 200, 401]], names[[90, 310, 402]] = "Fair", "Strike"
    mean = np.select([names == "Fair", names == "Strike"], [250, 20], 100)
    assert medians(sales(mean), 3, known={"event": names}) == pytest.approx([100, 250, 20], rel=0.2)


@pytest.mark.parametrize("typo", [29.9, 0.03, -999, 1e9])
def test_one_typo_does_not_hide_a_column(medians, typo):
    price = np.r_[default_rng(1).uniform(2.4, 3.3, 80), 2.4, 3.3]
    mean = 200 * (price / 3) ** -3
    price[50] = typo
    assert medians(sales(mean), 2, "W", known={"price": price}) == pytest.approx(
        mean[-2:], rel=0.15
    )


@pytest.mark.parametrize("model", ["auto", "tabular"])
@pytest.mark.parametrize("slope", [8, -3])
@pytest.mark.parametrize("far", [28, 45, 70])
def test_beyond_its_range_an_effect_goes_on_or_the_interval_opens(forecast_last, model, slope, far):
    heat = np.r_[default_rng(1).uniform(10, 20, 150), far]
    mean = 300 + slope * heat
    y = mean + default_rng(0).normal(0, 4, (3, 151))
    low, high = (
        forecast_last(y, 1, known={"heat": heat}, model=model)
        .quantile_array([0.05, 0.95])
        .mean(0)[0]
    )
    assert low < mean[-1] < high
