import numpy as np
import pandas as pd
import pytest
from darts import TimeSeries
from numpy.testing import assert_allclose, assert_array_equal

import priorcast
from priorcast import InputError
from priorcast_darts import PriorcastModel

LEVELS = [0.001, 0.1, 0.5, 0.9]


def quantiles(model, n, **arguments):
    return model.predict(n, predict_likelihood_parameters=True, **arguments)


def test_quantiles_equal_the_cores_and_one_sample_is_the_median(backend, shop, sales):
    core = priorcast.forecast(shop()[["y"]], 12, model=backend).quantiles(LEVELS)
    model = PriorcastModel(backend, LEVELS).fit(sales)
    found = quantiles(model, 12)
    assert list(found.components) == ["y_q0.001", "y_q0.100", "y_q0.500", "y_q0.900"]
    assert list(found.time_index) == list(core["ds"])
    assert_allclose(found.values(), core.iloc[:, 2:])
    assert_allclose(model.predict(12).values()[:, 0], core["0.5"])


def test_quantiles_with_covariates_and_options_equal_the_cores(covariate_backend, shop, inputs):
    data, given = shop(), inputs()
    options = {"holidays": "DE", "season_length": 6, "bounds": (95, None)}
    past = data[["y", "visits", "price"]][:48]
    core = priorcast.forecast(past, 6, data[["price"]][48:], covariate_backend, **options)
    model = PriorcastModel(covariate_backend, LEVELS, **options)
    model.fit(**given | {"series": given["series"][:48]})
    assert_allclose(quantiles(model, 6).values(), core.quantile_array(LEVELS)[0])


def test_covariates_are_aligned_by_time_and_past_ones_stop_at_the_origin(recorder, shop, inputs):
    data, given = shop(), inputs()
    model = PriorcastModel(recorder)
    model.fit(given["series"][10:40], given["past_covariates"][15:], given["future_covariates"])
    model.predict(4)
    (panel,) = recorder.panels
    assert [c[:2] for c in panel.covariates] == [("visits", False), ("price", True)]
    assert_array_equal(panel.past[:, 0], [np.nan] * 5 + list(data["visits"][15:40]))
    assert_array_equal(panel.past[:, 1], data["price"][10:40])
    assert_array_equal(panel.future[0].T, [[np.nan] * 4, data["price"][40:44]])


def test_encoders_cover_the_whole_history_and_the_horizon(recorder, sales):
    encoders = {"datetime_attribute": {"past": ["year"], "future": ["month"]}}
    PriorcastModel(recorder, add_encoders=encoders).fit(sales).predict(3)
    (panel,) = recorder.panels
    assert_array_equal(panel.past.T, [sales.time_index.year, sales.time_index.month - 1])
    assert_array_equal(panel.future[0].T, [[np.nan] * 3, [0, 1, 2]])


def test_a_mixed_list_equals_its_series_one_by_one(sales, walks):
    listed = [
        sales,
        TimeSeries.from_times_and_values(pd.RangeIndex(10, 910, 3), walks[:, :2]),
        sales[:30].stack(sales[:30] * 2),
        TimeSeries.from_times_and_values(
            pd.date_range("2020-01-03", periods=300, freq="B"), walks[:, 2]
        ),
        sales[:1],
    ]
    model = PriorcastModel().fit(listed)
    for series, found in zip(listed, model.predict(5, listed), strict=True):
        assert (found.start_time(), found.freq) == (series.end_time() + series.freq, series.freq)
        for name in series.components:
            assert_allclose(found[name].values(), model.predict(5, series[name]).values(), 1e-4)


@pytest.mark.parametrize(
    "freq", ["15min", "B", "2W-WED", "ME", "BQE", "SMS", "YS", pd.DateOffset(months=1)], ids=str
)
def test_the_forecast_continues_the_index(freq, walks):
    times = pd.date_range("2001-03-15", periods=30, freq=freq)
    series = TimeSeries.from_times_and_values(times, walks[:30, 0])
    model = PriorcastModel().fit(series[:26], future_covariates=series[3:])
    assert model.predict(4).time_index.equals(times[26:])


def test_labels_and_precision_come_back(walks):
    series = TimeSeries.from_values(
        walks[:, :3].astype(np.float32),
        columns=["all", "north", "south"],
        static_covariates=pd.DataFrame({"size": [3.0, 1.0, 2.0]}),
        hierarchy={"north": ["all"], "south": ["all"]},
        metadata={"unit": "kg"},
    )
    found = PriorcastModel().fit(series).predict(4, num_samples=3)
    assert (found.shape, found.dtype) == ((4, 3, 3), np.float32)
    assert found.components.equals(series.components)
    assert found.static_covariates.equals(series.static_covariates)
    assert (found.hierarchy, found.metadata) == (series.hierarchy, series.metadata)


def test_samples_of_a_random_walk_are_paths(backend, walks, assert_walk_correlation):
    model = PriorcastModel(backend).fit(TimeSeries.from_values(walks))
    samples = model.predict(8, num_samples=1000, random_state=0).all_values()
    assert_walk_correlation(samples.transpose(1, 2, 0))


def test_series_of_one_name_draw_independently(walks):
    listed = [TimeSeries.from_values(walk) for walk in walks.T[:2]]
    first, second = (
        PriorcastModel().fit(listed).predict(1, listed, None, None, 2000, random_state=0)
    )
    assert abs(np.corrcoef(first.all_values().ravel(), second.all_values().ravel())[0, 1]) < 0.1


def test_the_seed_decides_the_samples(sales):
    def draw(own=None, given=None):
        model = PriorcastModel(random_state=own).fit(sales)
        return model.predict(3, num_samples=4, random_state=given)

    assert draw(given=1) == draw(own=1) == draw(own=2, given=1)
    assert draw(given=1) != draw(given=2)
    assert draw() != draw()


def test_a_constructors_seed_gives_new_draws_at_each_call_and_the_same_run_again(sales, tmp_path):
    def run():
        PriorcastModel(random_state=np.random.RandomState(1)).fit(sales).save(tmp_path / "m.pkl")
        model = PriorcastModel.load(tmp_path / "m.pkl")
        given = model.predict(3, num_samples=4, random_state=np.random.RandomState(1))
        return [given, *(model.predict(3, num_samples=4) for _ in range(2))]

    given, first, second = run()
    assert given == first != second and run()[2] == second


def test_means_of_slow_sales_add_up_where_medians_do_not():
    sold = np.random.default_rng(0).poisson(0.3, 200).astype(float)
    series = TimeSeries.from_values(sold)
    median, mean = (PriorcastModel(point=p).fit(series).predict(10) for p in ("median", "mean"))
    assert median.values().sum() == 0
    assert mean.values().mean() == pytest.approx(sold.mean(), rel=0.3)


def test_context_length_limits_what_is_read(sales):
    limited = PriorcastModel(context_length=20).fit(sales).predict(3)
    assert limited == PriorcastModel().fit(sales[-20:]).predict(3)


def test_a_second_fit_forgets_the_first(recorder, inputs, sales):
    PriorcastModel(recorder).fit(**inputs()).fit(sales).predict(2)
    assert recorder.panels[0].covariates == ()


def test_the_series_backend_declares_and_refuses_covariates(sales):
    model = PriorcastModel("series")
    assert not (model.supports_past_covariates or model.supports_future_covariates)
    with pytest.raises(InputError, match="cannot use past_covariates"):
        model.fit(sales, past_covariates=sales)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "arima"}, "model must be"),
        ({"quantiles": [0.5, 1.0]}, "quantiles must"),
        ({"quantiles": [0.0005]}, "three decimals"),
        ({"context_length": 0}, "context_length must"),
        ({"model": "series", "add_encoders": {"cyclic": {"past": ["month"]}}}, "cannot use"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        PriorcastModel(**options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda s: {"future_covariates": s}, "must cover 2019-12-01 to 2020-03-01"),
        (lambda s: {"past_covariates": s[:-1]}, "must cover 2019-12-01"),
        (lambda s: {"past_covariates": s[::2]}, "time grid"),
        (lambda s: {"past_covariates": TimeSeries.from_values(s.values())}, "same kind of index"),
        (lambda s: {"series": [s, s], "past_covariates": [s]}, "2 series but 1 past_covariates"),
        (lambda s: {"series": [s, s], "past_covariates": [s, s.stack(s)]}, "same number"),
        (lambda s: {"series": [s, s * np.nan]}, "'1:y' has no observed value"),
        (lambda s: {"series": s * np.inf}, "'y' is infinite at 2015-01-01"),
        (lambda s: {"series": s.concatenate(s, axis=2)}, "has 2 samples"),
        (lambda s: {"series": []}, "not empty"),
        (lambda s: {"num_samples": 0}, "num_samples must"),
    ],
)
def test_bad_data_is_refused(sales, arguments, message):
    with pytest.raises(InputError, match=message):
        PriorcastModel().fit(sales).predict(3, **arguments(sales))
