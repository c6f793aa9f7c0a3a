import numpy as np
import pandas as pd
import pytest
from darts import TimeSeries
from darts.dataprocessing import Pipeline
from darts.dataprocessing.transformers import BoxCox, Scaler
from darts.metrics import mae
from darts.utils.ts_utils import SeriesType, series2seq
from numpy.testing import assert_allclose

import priorcast_darts
from priorcast import InputError
from priorcast.data import cuts
from priorcast_darts import PriorcastModel

SCHEDULE = {"forecast_horizon": 4, "stride": 9, "last_points_only": False}


def flattened(forecasts):
    return [one for own in series2seq(forecasts, SeriesType.SEQ_SEQ) for one in own]


def assert_batches_equal_loop(model, **arguments):
    arguments = SCHEDULE | arguments
    batched = model.historical_forecasts(**arguments)
    looped = model.historical_forecasts(**arguments, enable_optimization=False)
    for found, expected in zip(flattened(batched), flattened(looped), strict=True):
        assert found.time_index.equals(expected.time_index)
        assert (found.freq, found.time_dim) == (expected.freq, expected.time_dim)
        assert found.components.equals(expected.components)
        assert_allclose(found.all_values(), expected.all_values(), rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"retrain": False, "overlap_end": True},
        {"last_points_only": True, "start": 0.5},
        {"start": pd.Timestamp("2018-02-01"), "num_samples": 5, "random_state": 3},
        {"start": -12, "start_format": "position", "predict_likelihood_parameters": True},
        {"start": "end"},
        {"train_length": 20},
        {"apply_globally": True, "retrain": 2},
        {"data_transformers": {"series": Scaler()}},
    ],
    ids=lambda options: ",".join(options),
)
def test_batches_equal_darts_own_loop(inputs, sales, options):
    other = inputs(seed=1, length=45, start="2016-01-01")["series"]
    listed = [sales, other.stack(other + 5), sales + 1]
    assert_batches_equal_loop(PriorcastModel().fit(listed), series=listed, **options)


def test_batches_equal_the_loop_on_every_backend_with_integer_time(backend, walks):
    series = TimeSeries.from_times_and_values(pd.RangeIndex(10, 130, 3), walks[:40, :2])
    assert_batches_equal_loop(PriorcastModel(backend), series=series)


@pytest.mark.parametrize(
    "encoders",
    [
        None,
        {"cyclic": {"future": ["month"]}, "datetime_attribute": {"past": ["year"]}},
        {"position": {"future": ["relative"]}, "transformer": Scaler()},
    ],
)
@pytest.mark.parametrize("retrain", [True, False])
def test_batches_equal_the_loop_with_covariates(covariate_backend, inputs, encoders, retrain):
    given = inputs()
    given["past_covariates"] = given["past_covariates"][20:50]
    model = PriorcastModel(covariate_backend, add_encoders=encoders).fit(**given)
    assert_batches_equal_loop(model, **given, retrain=retrain)


def test_batched_samples_equal_the_loops_with_covariates(covariate_backend, inputs):
    model = PriorcastModel(covariate_backend, random_state=0)
    assert_batches_equal_loop(model, **inputs(), num_samples=5, start=21)


def test_batches_equal_the_loop_with_a_scaler_that_is_already_fitted(sales):
    transformers = {"series": Scaler().fit(sales[:30])}
    model = PriorcastModel().fit(sales)
    assert_batches_equal_loop(model, series=sales, retrain=False, data_transformers=transformers)


@pytest.mark.parametrize("retrain", [True, False])
def test_origins_before_a_series_first_value_are_nan_and_the_others_unchanged(sales, retrain):
    values = sales.values()
    values[:20] = np.nan
    late, model = sales.with_values(values), PriorcastModel().fit(sales)
    assert_batches_equal_loop(model, series=[late, sales.stack(late)], start=10, retrain=retrain)
    points = model.historical_forecasts(late, retrain=retrain)
    assert np.isnan(points.values()[:18]).all()
    assert_allclose(
        points.values()[20:], model.historical_forecasts(sales[20:]).values(), rtol=1e-3
    )
    assert np.isfinite(model.backtest(late, retrain=retrain))


@pytest.mark.parametrize("power", [-1.0, 1.0])
def test_samples_past_the_end_of_boxcox_come_back_as_numbers(power):
    values = np.random.default_rng(0).lognormal(0, 1, 40) + 0.01
    series, options = TimeSeries.from_values(values), {"num_samples": 500, "random_state": 0}
    theirs, ours = BoxCox(lmbda=power).fit(series), priorcast_darts.BoxCox(lmbda=power).fit(series)
    drawn = PriorcastModel().fit(theirs.transform(series)).predict(6, **options)
    broken, whole = (one.inverse_transform(drawn).all_values() for one in (theirs, ours))
    assert np.isnan(broken).any() and np.isfinite(whole).all()
    assert_allclose(whole[~np.isnan(broken)], broken[~np.isnan(broken)])
    steps = {"series": Pipeline([BoxCox(lmbda=power)])}
    past = PriorcastModel().historical_forecasts(
        series, start=35, data_transformers=steps, **options
    )
    assert np.isfinite(past.all_values()).all()


def test_covariates_that_were_fitted_may_not_be_forgotten(sales):
    model = PriorcastModel().fit([sales], past_covariates=[sales])
    with pytest.raises(InputError, match="fitted with past_covariates"):
        model.historical_forecasts(sales, retrain=False)


@pytest.mark.parametrize("method", ["historical_forecasts", "backtest", "residuals"])
def test_all_series_and_origins_take_one_call(recorder, sales, method):
    getattr(PriorcastModel(recorder), method)([sales, sales[:50]], start=40)
    assert [len(panel) for panel in recorder.panels] == [20 + 10]


def test_small_batches_give_the_same_backtest(recorder, sales, monkeypatch):
    model = PriorcastModel(recorder)
    arguments = {"series": sales.stack(sales * 2), "metric": mae, "reduction": None, **SCHEDULE}
    whole = model.backtest(**arguments)
    monkeypatch.setattr(cuts, "VALUES_A_BATCH", 500)
    assert_allclose(model.backtest(**arguments), whole, rtol=1e-3)
    assert len(recorder.panels) > 3


def test_train_length_is_a_moving_window(recorder, sales):
    PriorcastModel(recorder).fit(sales).historical_forecasts(sales, train_length=50)
    assert list(recorder.panels[0].lengths) == [50] * 10


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize("num_samples", [1, 5])
def test_wrecking_all_after_an_origin_leaves_its_forecast(
    backend, shop, inputs, batched, num_samples
):
    def forecasts(data):
        given = inputs(data) if backend != "series" else {"series": inputs(data)["series"]}
        options = {"enable_optimization": batched, "num_samples": num_samples, "random_state": 0}
        found = PriorcastModel(backend).historical_forecasts(
            **given, **SCHEDULE, **options, start=45
        )
        return [one.all_values() for one in found]

    wrecked = shop()
    wrecked.iloc[45:, [0, 2]] *= -1000
    wrecked.iloc[49:, 1] *= -1000  # the price is known ahead, but only over the horizon
    (first, second), (wrecked_first, wrecked_second) = forecasts(shop()), forecasts(wrecked)
    assert_allclose(wrecked_first, first, rtol=1e-5)
    assert not np.allclose(wrecked_second, second, rtol=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"val_length": 5},
        {"sample_weight": "linear"},
        {"fit_kwargs": {"epochs": 3}},
        {"predict_kwargs": {"batch_size": 8}},
    ],
)
def test_options_for_training_are_refused(sales, options):
    with pytest.raises(InputError, match=f"no use for {next(iter(options))}"):
        PriorcastModel().backtest(sales, **options)
