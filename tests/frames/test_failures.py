import pickle

import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import InputError

CAUSES = {
    "empty": "no observed value",
    "infinite": "is infinite",
    "infinite too": "is infinite",
    "mistyped": "jumps",
    "twice": "two rows",
}


@pytest.fixture
def frame(series_frame):
    """Two good series, and one for each of CAUSES."""
    values, days = np.arange(20) % 7 + 0.5, pd.date_range("2024-01-01", periods=20)
    parts = [
        series_frame(values, days, "good"),
        series_frame(2 * values, days, "sound"),
        series_frame(values * np.nan, days, "empty"),
        series_frame([np.inf, *values[1:]], days, "infinite"),
        series_frame([*values[1:], -np.inf], days, "infinite too"),
        series_frame(values, [*days[1:], pd.Timestamp("2204-01-01")], "mistyped"),
        series_frame(values, [*days[1:], days[4]], "twice"),
    ]
    return pd.concat(parts, ignore_index=True)


def test_by_default_a_bad_series_fails_the_call_and_the_rest_are_counted(frame):
    with pytest.raises(InputError, match=r"'infinite'.*1 more series") as error:
        priorcast.forecast(frame[frame["unique_id"] < "m"], 2)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


def test_skip_forecasts_the_others_as_if_alone_and_lists_the_failures(frame):
    forecast = priorcast.forecast(frame, 2, on_error="skip")
    pd.testing.assert_frame_equal(forecast.to_frame(), priorcast.forecast(frame[:40], 2).to_frame())
    assert set(forecast.failures) == set(CAUSES)
    for name, message in forecast.failures.items():
        assert repr(name) in message
        assert CAUSES[name] in message


def test_skip_covers_a_series_that_future_lacks(frame):
    future = pd.DataFrame({"unique_id": ["good"], "ds": ["2024-01-21"], "price": [1.0]})
    forecast = priorcast.forecast(frame[:40].assign(price=1.0), 1, future, on_error="skip")
    assert list(forecast.ids) == ["good"]
    assert forecast.failures == {"sound": "future lacks series 'sound'."}


def test_a_backtest_skips_the_same_series(frame):
    backtest = priorcast.backtest(frame, 2, 1, on_error="skip")
    assert set(backtest.forecasts["unique_id"]) == {"good", "sound"}
    assert set(backtest.failures) == set(CAUSES)


def test_skip_still_fails_if_nothing_is_left(frame):
    with pytest.raises(InputError, match="Every series failed"):
        priorcast.forecast(frame[40:], 2, on_error="skip")


@pytest.mark.filterwarnings("default::UserWarning")
def test_the_command_line_lists_each_skipped_series(frame, run_cli):
    frame.to_csv("all.csv", index=False)
    run = run_cli("forecast", "all.csv", "--h", 1, "--on-error", "skip")
    assert list(run.table["unique_id"]) == ["good", "sound"]
    assert sum("Skipped a series" in line for line in run.err.splitlines()) == len(CAUSES)
