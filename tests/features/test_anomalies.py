"""Typos and past shocks are not learnt from, and real jumps and steady growth are."""

import numpy as np
import pytest
from numpy.random import default_rng

from priorcast.features.anomalies import without_typos


@pytest.mark.parametrize("model", ["auto", "tabular"])
@pytest.mark.parametrize(
    ("places", "factor"),
    [([-1], 10), ([-1], 1000), ([-3], 100), ([5, 31, 88], 10), ([9, 40], 0.01), ([-1], 0.01)],
)
def test_typos_leave_the_mean_alone(forecast_last, model, places, factor):
    y = default_rng(0).normal(100, 8, (6, 120))
    y[:, places] *= factor
    means = forecast_last(np.pad(y, ((0, 0), (0, 6))), 6, "W", model=model).mean_array()
    assert means.mean() == pytest.approx(100, rel=0.08)


def test_a_typo_leaves_a_slow_mover_slow(forecast_last):
    y = default_rng(0).poisson(0.5, (10, 160))
    y[:, 120] = 1000
    assert forecast_last(y, 10).mean_array().mean() == pytest.approx(0.5, rel=0.25)


def test_a_jump_that_has_lasted_is_no_typo():
    y = default_rng(0).normal(100, 5, 150) * np.where(np.arange(150) < 148, 1, 10)
    assert np.isfinite(without_typos(y, np.zeros(0))).all()
    assert np.isnan(without_typos(y[:-1], np.zeros(0))[-1])


def test_a_spike_that_keeps_a_rhythm_is_no_typo(medians):
    y = default_rng(0).normal(100, 5, 410) * np.where(np.arange(410) % 50 == 5, 10, 1)
    assert medians(y, 10)[5] > 600


@pytest.mark.parametrize(
    ("freq", "year", "years", "start", "months", "depth"),
    [
        ("MS", 12, 6, 4.2, 3, 0.0),
        ("MS", 12, 8, 4.2, 14, 0.3),
        ("QS", 4, 9, 7.25, 6, 0.4),
        ("W", 52.18, 5, 3.2, 3, 0.2),
        ("D", 365.25, 4, 2.2, 2, 0.1),
    ],
)
def test_a_lockdown_neither_returns_nor_lowers_later_years(
    medians, freq, year, years, start, months, depth
):
    time = np.arange(round(year * (years + 1))) / year
    mean = 100 * (1 + 0.25 * np.sin(2 * np.pi * time))
    closed = np.where((time >= start) & (time < start + months / 12), depth, 1)
    y = mean * closed * default_rng(0).lognormal(0, 0.04, (6, len(time)))
    assert medians(y, round(year), freq) == pytest.approx(mean[-round(year) :], rel=0.09)


def test_a_fall_that_has_not_ended_is_believed(medians):
    y = default_rng(0).normal(100, 4, 84) * np.where(np.arange(84) < 66, 1, 0.4)
    assert medians(y, 6, "MS")[0] < 60


@pytest.mark.parametrize(
    ("freq", "steps", "h", "rate", "noise"),
    [
        ("MS", 120, 48, 0.03, 0.004),  # it never falls, as a running total
        ("YS", 25, 8, 0.2, 0.01),
        ("MS", 48, 24, 0.05, 0.02),
        ("W", 104, 52, 0.015, 0.02),
        ("D", 60, 30, 0.05, 0.03),
    ],
)
def test_steady_compound_growth_stays_inside_the_interval(
    forecast_last, freq, steps, h, rate, noise
):
    mean = 50 * np.exp(rate * np.arange(steps + h))
    y = mean * default_rng(0).lognormal(0, noise, (8, steps + h))
    low, high = forecast_last(y, h, freq).quantile_array([0.05, 0.95])[:, -1].T
    assert np.mean((low < mean[-1]) & (mean[-1] < high)) > 0.8


def test_a_wild_series_has_no_far_tail_that_carries_its_mean(forecast_last):
    y = default_rng(0).lognormal(4, 1, (100, 42))
    assert forecast_last(y, 12, "MS").mean_array().mean() == pytest.approx(y.mean(), rel=0.25)
