import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_array_equal

import priorcast
from priorcast import InputError
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel

DAYS = pd.date_range("2024-01-01", periods=300)
SALES = {
    "very slow": lambda rng: rng.poisson(0.04, 300),
    "slow": lambda rng: rng.poisson(0.25, 300),
    "most days": lambda rng: rng.poisson(2, 300),
    "takings": lambda rng: 9.99 * rng.poisson(1, 300),
    "lumpy": lambda rng: rng.lognormal(4, 0.7, 300) * (rng.random(300) < 0.5),
    "rare orders of one size": lambda rng: rng.normal(50, 5, 300) * (rng.random(300) < 0.2),
}
READINGS = {
    "a sensor": lambda rng: (20 + rng.normal(0, 0.3, 300).cumsum(), rng.random(300) < 0.3),
    "large counts": lambda rng: (rng.poisson(100, 300), rng.random(300) < 0.6),
    "sales with their zeros": lambda rng: (rng.poisson(1, 300), rng.random(300) < 0.7),
    "one outage": lambda rng: (1 + rng.poisson(1, 300), np.abs(np.arange(300) - 150) > 50),
    "closed on sundays": lambda rng: (1 + rng.poisson(1, 300), DAYS.day_of_week < 6),
}


@pytest.mark.parametrize("kind", SALES)
def test_sales_without_their_zeros_need_absent(series_frame, kind):
    values = SALES[kind](default_rng(1))
    frame = series_frame(values)[values > 0]
    with pytest.raises(InputError, match=r"'a' has no row for .*absent='zero'.*absent='missing'"):
        to_panel(frame, Columns())
    meant = np.trim_zeros(values)
    assert_array_equal(to_panel(frame, Columns(), absent="zero").values, meant)
    missing = to_panel(frame, Columns(), absent="missing").values
    assert_array_equal(np.isnan(missing), meant == 0)


@pytest.mark.parametrize("kind", READINGS)
def test_other_gaps_are_missing_without_a_question(series_frame, kind):
    values, kept = READINGS[kind](default_rng(1))
    panel = to_panel(series_frame(values)[kept], Columns())
    assert np.count_nonzero(~np.isnan(panel.values)) == kept.sum()


def test_a_handful_of_sales_is_enough_to_ask(series_frame):
    with pytest.raises(InputError, match="absent='zero'"):
        to_panel(series_frame([1, 1, 2, 1], DAYS[[3, 40, 49, 101]]), Columns())


def test_zeros_run_to_the_last_time_of_all_and_keep_the_last_price(series_frame):
    early = series_frame([1, np.nan, 2], DAYS[[0, 1, 3]], price=[5, 6, 7])
    frame = pd.concat([early, series_frame([3], DAYS[[5]], "b", price=[9])])
    panel = to_panel(frame, Columns(), absent="zero")
    assert_array_equal(panel.values, [1, np.nan, 0, 2, 0, 0, 3])
    assert_array_equal(panel.past[:, 0], [5, 6, 6, 7, 7, 7, 9])


def test_closed_days_stay_closed_among_zeros(series_frame):
    values = default_rng(0).poisson(1, 300) * (DAYS.day_of_week < 6)
    panel = to_panel(series_frame(values)[values > 0], Columns(), absent="zero")
    assert set(panel.times(0, np.flatnonzero(np.isnan(panel.values[::-1])) * -1).day_of_week) == {6}


def test_a_mistyped_year_does_not_add_zeros_to_every_series(series_frame):
    frame = pd.concat([series_frame(range(1, 30)), series_frame(range(1, 30), name="b")])
    frame.iloc[-1, 1] = pd.Timestamp("2042-01-29")
    with pytest.raises(InputError, match="'b' jumps"):
        to_panel(frame, Columns(), absent="zero")


def test_a_backtest_scores_the_zeros(series_frame):
    values = SALES["slow"](default_rng(1))
    frame = series_frame(values)[values > 0]
    result = priorcast.backtest(frame, 20, n_windows=1, models=["seasonal_naive"], absent="zero")
    assert_array_equal(result.forecasts["y"], np.trim_zeros(values)[-20:])


def test_the_command_takes_absent(series_frame, run_cli):
    values = SALES["slow"](default_rng(1))
    content = series_frame(values)[values > 0].to_csv(index=False).encode()
    assert "--absent" in run_cli("forecast", "-", "--h", 28, stdin=content).error
    table = run_cli("forecast", "-", "--h", 28, "--absent", "zero", stdin=content).table
    assert table["mean"].sum() == pytest.approx(7, rel=0.35)


def test_absent_is_checked(series_frame):
    with pytest.raises(InputError, match="absent must be 'zero' or 'missing'"):
        priorcast.forecast(series_frame([1, 2]), 1, absent=0)
