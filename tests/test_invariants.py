"""Properties that hold for any data, tried on seeded random panels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorcast

H = 9
LEVELS = [0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999]


@pytest.fixture(params=["15min", "h", "D", "B", "W", "MS", "QE", "YS"])
def frame(request):
    """Ragged series with trends, cycles, heavy tails, missing rows and missing values."""
    rng = np.random.default_rng(list(request.param.encode()))
    grid, parts = pd.date_range("1900-01-01", periods=320, freq=request.param), []
    for name in range(6):
        steps = np.arange(rng.integers(20), rng.integers(30, 160) + 160 * (name % 2 == 0))
        cycle = rng.exponential() * np.sin(2 * np.pi * steps / rng.choice([4, 7, 12, 24]))
        values = cycle + rng.standard_t(3, len(steps)) + rng.normal(0, 0.5, len(steps)).cumsum()
        values[rng.random(len(steps)) < 0.1] = np.nan
        part = pd.DataFrame({"unique_id": name, "ds": grid[steps], "y": values})
        parts.append(part[rng.random(len(steps)) > 0.05])
    frame = pd.concat(parts, ignore_index=True)
    # Each series crosses zero, so that no floor is implied.
    return frame.assign(y=frame["y"] - frame.groupby("unique_id")["y"].transform("mean"))


def quantiles(frame):
    return priorcast.forecast(frame, H).quantile_array(LEVELS)


def test_quantiles_never_cross_and_nothing_is_nan(frame):
    for values in (frame["y"], np.exp(frame["y"]), frame["y"].clip(lower=0).round()):
        forecast = priorcast.forecast(frame.assign(y=values), H)
        assert (np.diff(forecast.quantile_array(LEVELS)) >= 0).all()
        assert np.isfinite(forecast.to_frame().iloc[:, 2:]).all(axis=None)
        assert np.isfinite(forecast.paths(20, seed=0)).all()


@pytest.mark.parametrize("scale", [1e-9, 3e12])
def test_scaling_the_data_scales_the_forecast(frame, scale):
    for values in (frame["y"], np.exp(frame["y"] / 5)):
        scaled = quantiles(frame.assign(y=scale * values)) / scale
        assert_allclose(scaled, quantiles(frame.assign(y=values)), rtol=1e-3, atol=1e-3)


def test_shifting_data_with_no_floor_shifts_the_forecast(frame):
    assert_allclose(quantiles(frame.assign(y=frame["y"] - 1e6)) + 1e6, quantiles(frame), atol=1e-2)


def test_the_order_of_rows_changes_nothing(frame):
    assert (quantiles(frame.sample(frac=1, random_state=0)) == quantiles(frame)).all()


def test_a_series_has_the_same_forecast_and_paths_alone(frame):
    together, alone = (priorcast.forecast(f, H) for f in (frame, frame[frame["unique_id"] == 4]))
    assert list(alone.to_frame()["ds"]) == list(together.to_frame()["ds"][4 * H : 5 * H])
    assert_allclose(alone.quantile_array()[0], together.quantile_array()[4], atol=1e-3)
    assert_allclose(alone.paths(20, seed=1)[0], together.paths(20, seed=1)[4], atol=1e-2)
