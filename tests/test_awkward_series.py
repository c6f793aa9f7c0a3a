"""Series that other libraries trip on, forecast from Python and from a file."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorcast

LEVELS = [0.001, 0.1, 0.5, 0.9, 0.999]
pytestmark = pytest.mark.filterwarnings("ignore::priorcast.UnusedCovariatesWarning")


@pytest.fixture(params=["python", "command line"])
def quantiles(request, run_cli):
    """A forecast's quantiles at LEVELS, as an array (levels, h)."""

    def through_python(frame, h, future=None, **options):
        return priorcast.forecast(frame, h, future, **options).quantile_array(LEVELS)[0].T

    def through_a_file(frame, h, future=None, **options):
        frame.to_csv("history.csv", index=False)
        arguments = ["forecast", "history.csv", "--h", h, "--quantiles", *LEVELS]
        if frame["ds"].dt.tz is not None:
            arguments += ["--timezone", frame["ds"].dt.tz]
        if future is not None:
            future.to_csv("future.csv", index=False)
            arguments += ["--future", "future.csv"]
        for name, value in options.items():
            arguments += [f"--{name.replace('_', '-')}", *np.atleast_1d(value)]
        return run_cli(*arguments).table.iloc[:, 2:].to_numpy().T

    return through_python if request.param == "python" else through_a_file


def noise(size):
    return np.random.default_rng(0).normal(size=size)


def spikes(period, size):
    return 20 + 10.0 * (np.arange(size) % period == 3)


def test_the_daily_shape_follows_the_local_clock(quantiles, series_frame):
    hours = pd.date_range("2024-10-06", "2024-10-28 23:00", freq="h", tz="Europe/Berlin")
    load = 20 + 10.0 * (hours.hour == 8) + 0.1 * noise(len(hours))
    for h in (60, 24):  # the clocks change within the horizon, then just before it
        median = quantiles(series_frame(load[:-h], hours[:-h]), h)[2]
        assert median[-24:].argmax() == 8


def test_missing_days_are_not_zero_and_keep_the_phase(quantiles, series_frame):
    frame = series_frame(spikes(7, 140) + 0.1 * noise(140)).drop([20, 21, 22, 90, 131, 136])
    assert_allclose(quantiles(frame, 7)[2], spikes(7, 7), atol=2)


def test_missing_latest_values_widen_the_forecast(quantiles, series_frame):
    walk = 100 + noise(120).cumsum()
    fresh = quantiles(series_frame(walk), 1)
    stale = quantiles(series_frame([*walk, *[np.nan] * 30]), 1)
    assert stale[3] - stale[1] > 2 * (fresh[3] - fresh[1])


@pytest.mark.parametrize("points", [1, 2, 3, 5])
def test_very_few_points_give_finite_wide_intervals(quantiles, series_frame, points):
    result = quantiles(series_frame([10.0, 12.0, 9.0, 13.0, 10.5][:points]), 3, freq="D")
    assert np.isfinite(result).all()
    assert (result[3] - result[1] > 1).all()


@pytest.mark.parametrize("constant", [0.0, -3.25, 1e15])
def test_a_constant_stays_that_constant(quantiles, series_frame, constant):
    assert_allclose(quantiles(series_frame([constant] * 30), 3), constant, rtol=1e-14)


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e11)])
def test_units_and_a_high_level_lose_no_precision(quantiles, series_frame, scale, shift):
    values = 1e5 + spikes(7, 70) + noise(70)
    moved = quantiles(series_frame(scale * values + shift), 7)
    assert_allclose(
        ((moved - shift) / scale)[1:4], quantiles(series_frame(values), 7)[1:4], atol=0.05
    )


def test_counts_are_not_negative_unless_bounds_allow_it(quantiles, series_frame):
    frame = series_frame(np.random.default_rng(0).poisson(0.8, 100))
    assert quantiles(frame, 5).min() == 0
    bounded = quantiles(frame, 5, bounds=(-50, 1))
    assert bounded.min() < 0
    assert bounded.max() == 1


def test_paths_of_counts_are_whole_numbers(series_frame):
    frame = series_frame(np.random.default_rng(0).poisson(0.3, 100))
    assert (
        {0, 1} <= set(np.unique(priorcast.forecast(frame, 9).paths(200, seed=0))) <= set(range(999))
    )


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("period", [10, 169])
def test_a_cycle_off_the_calendar_is_continued(quantiles, series_frame, period, told):
    cycle = 20 + 5 * np.sin(2 * np.pi * np.arange(13 * period) / period)
    frame = series_frame(cycle[:-period] + 0.2 * noise(12 * period))
    median = quantiles(frame, period, **({"season_length": period} if told else {}))[2]
    assert np.abs(median - cycle[-period:]).mean() < 1


@pytest.mark.parametrize(
    ("past", "ahead"),
    [
        ([True, False, False, False], [False, True]),
        (["tv", "web", "none", "none"], ["radio", "tv"]),
        ([1.5, None, 2.5, 3.5], [None, 2.0]),
        ([None] * 4, [1.0, 2.0]),
        ([1.0] * 4, [1.0, 1000.0]),
    ],
    ids=["boolean", "new level", "missing", "all missing", "constant until now"],
)
def test_any_covariate_gives_a_sane_forecast(quantiles, series_frame, past, ahead):
    frame = series_frame(50 + noise(80), x=past * 20)
    future = pd.DataFrame({"ds": pd.date_range("2024-03-21", periods=2), "x": ahead})
    result = quantiles(frame, 2, future)
    assert np.isfinite(result).all()
    assert_allclose(result[2], 50, atol=3)


@pytest.mark.parametrize("levels", [[False, True], ["none", "tv"]])
def test_a_boolean_or_text_covariate_is_used(quantiles, series_frame, levels):
    promoted = (np.random.default_rng(1).random(150) < 0.3).astype(int)
    frame = series_frame(50 + 20 * promoted + noise(150), promo=np.array(levels)[promoted])
    future = pd.DataFrame({"ds": pd.date_range("2024-05-30", periods=2), "promo": levels})
    assert_allclose(quantiles(frame, 2, future)[2], [50, 70], atol=4)


def test_extreme_quantiles_come_from_tails(quantiles, series_frame):
    result = quantiles(series_frame(50 + noise(300)), 1).ravel()
    assert 40 < result[0] < 47.6
    assert 52.4 < result[-1] < 60


def test_a_horizon_far_past_the_history_widens(quantiles, series_frame):
    result = quantiles(series_frame(noise(40).cumsum()), 2000)
    widths = result[3] - result[1]
    assert np.isfinite(result).all()
    assert widths[0] < widths[50] < widths[-1] < 1000 * widths[0]


def test_a_million_points_are_forecast_from_the_latest(series_frame):
    frame = series_frame(noise(1_000_000), pd.date_range("2020", periods=1_000_000, freq="min"))
    whole, latest = (
        priorcast.forecast(part, 5).quantile_array() for part in (frame, frame[-300_000:])
    )
    assert_allclose(whole, latest, atol=1e-4)
