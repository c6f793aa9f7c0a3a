import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import priorcast


@pytest.fixture(params=["polars", "arrow"])
def native(request):
    """Turn a Polars frame into the kind under test."""
    return (lambda frame: frame) if request.param == "polars" else pl.DataFrame.to_arrow


@pytest.fixture
def frame():
    days = pd.date_range("2024-01-01", periods=30).date
    values = np.random.default_rng(0).gamma(9, size=60).tolist()
    return pl.DataFrame(
        {"unique_id": [2] * 30 + [1] * 30, "ds": [*days] * 2, "y": [None, *values[1:]]}
    )


def test_every_result_of_a_forecast_is_of_the_kind_that_went_in(frame, native):
    forecast = priorcast.forecast(native(frame), 3)
    results = [forecast.to_frame(), forecast.quantiles(), forecast.simulate(2), forecast.peak()]
    results += [
        forecast.total("week"),
        forecast.crossing(9),
        priorcast.time_table(native(frame), 3),
    ]
    assert {type(result) for result in results} == {type(native(frame))}
    in_pandas = priorcast.forecast(frame.to_pandas(), 3).to_frame()
    assert_allclose(np.asarray(results[0]["median"]), in_pandas["median"])


def test_every_result_of_a_backtest_is_of_the_kind_that_went_in(frame, native, tmp_path):
    models = ["series", "seasonal_naive"]
    backtest = priorcast.backtest(native(frame), 3, 2, models=models, draws=20)
    results = [backtest.forecasts, backtest.scores("series"), backtest.joint_scores()]
    results += [backtest.skill(), backtest.pit(), backtest.calibration(), backtest.skipped]
    assert {type(result) for result in results} == {type(native(frame))}
    assert pl.DataFrame(backtest.forecasts).schema["cutoff"] == pl.Date
    assert backtest.plot_steps().axes


@pytest.mark.parametrize("ids", [pl.UInt8, pl.String, pl.Categorical])
@pytest.mark.parametrize("times", [pl.Date, pl.Datetime("ms"), pl.Datetime("us", "Asia/Tokyo")])
def test_ids_and_times_keep_their_types(frame, native, ids, times):
    frame = frame.cast({"unique_id": pl.String}).cast({"unique_id": ids, "ds": times})
    result = pl.DataFrame(priorcast.forecast(native(frame), 1).to_frame())
    assert result.schema["unique_id"] == ids
    assert result.schema["ds"] == times
    assert result["ds"].dt.day().to_list() == [31, 31]


def test_a_polars_enum_stays_one(frame):
    ids = pl.Enum(["3", "2", "1"])
    frame = frame.cast({"unique_id": pl.String}).cast({"unique_id": ids})
    assert priorcast.forecast(frame, 1).to_frame().schema["unique_id"] == ids


def test_future_may_be_of_another_kind(frame):
    frame = frame.with_columns(price=1.0)
    future = pa.table({"unique_id": [1, 2], "ds": ["2024-01-31"] * 2, "price": [5.0, 6.0]})
    assert list(priorcast.forecast(frame, 1, future).panel.future.ravel()) == [5, 6]


def test_a_lazy_frame_is_to_be_collected(frame):
    with pytest.raises(priorcast.InputError, match="Collect it first"):
        priorcast.forecast(frame.lazy(), 1)


def test_the_forecast_under_each_scenario_is_of_the_kind_that_went_in(frame, native):
    plan = pl.DataFrame({"unique_id": [1, 2], "ds": ["2024-01-31"] * 2})
    plans = priorcast.Scenarios([plan.with_columns(price=price) for price in (1.0, 2.0)])
    forecast = priorcast.forecast(native(frame.with_columns(price=1.0)), 1, plans)
    kinds = [type(one.to_frame()) for one in (forecast, *forecast.scenarios)]
    assert kinds == [type(native(frame))] * 3
