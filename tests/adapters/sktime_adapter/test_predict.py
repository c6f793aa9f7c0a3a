import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sktime.forecasting.base import ForecastingHorizon

import priorcast
from priorcast import InputError, UnusedCovariatesWarning
from priorcast_sktime import PriorcastForecaster

LEVELS = [0.001, 0.1, 0.5, 0.9]
STEPS = [1, 2, 3, 4]


def test_quantiles_points_and_paths_equal_the_cores(backend, shops):
    core = priorcast.forecast(shops[["y"]], 4, model=backend)
    expected = core.quantiles(LEVELS).set_index(["unique_id", "ds"])
    model = PriorcastForecaster(backend, n_samples=7, random_state=5).fit(shops[["y"]], fh=STEPS)
    found = model.predict_quantiles(alpha=LEVELS)
    assert found.index.equals(expected.index)
    assert_allclose(found, expected)
    assert_allclose(model.predict(), expected[["0.5"]])
    assert_allclose(model.predict_interval(coverage=0.8), expected[["0.1", "0.9"]])
    paths = model.predict_proba(marginal=False).spl.to_numpy().reshape(7, 3, 4)
    assert_allclose(paths.swapaxes(0, 1), core.paths(7, seed=5))
    means = PriorcastForecaster(backend, point="mean").fit(shops[["y"]]).predict(STEPS)
    assert_allclose(means["y"], core.mean_array().ravel())


def test_quantiles_with_covariates_and_options_equal_the_cores(covariate_backend, shops):
    seen = shops.index.get_level_values("ds") < "2019-06"
    past, future = shops[seen], shops[~seen][["price"]]
    options = {"holidays": "DE", "season_length": 6, "bounds": (95, None)}
    core = priorcast.forecast(past, 4, future, covariate_backend, **options)
    model = PriorcastForecaster(covariate_backend, past_only=["visits"], **options)
    model.fit(past[["y"]], past[["price", "visits"]])
    found = model.predict_quantiles(STEPS, future, LEVELS)
    assert_allclose(found, core.quantiles(LEVELS).iloc[:, 2:])


def test_a_multivariate_hierarchy_takes_one_call_and_equals_each_series_alone(recorder, chain):
    found = PriorcastForecaster(recorder).fit(chain).predict_quantiles(STEPS, alpha=LEVELS)
    assert [len(panel) for panel in recorder.panels] == [4 * 3]
    alone = PriorcastForecaster("series").fit(chain.loc["south", "1"]["price"])
    expected = alone.predict_quantiles(STEPS, alpha=LEVELS)
    assert_allclose(found.loc["south", "1"]["price"], expected, atol=1e-3)


@pytest.mark.parametrize("kind", ["series", "panel", "panel with no frequency"])
def test_gapped_and_absolute_horizons_pick_their_steps(shop, shops, kind):
    y = shop()[["y"]] if kind == "series" else shops[["y"]]
    if kind == "panel with no frequency":
        y = y.reset_index().set_index(["unique_id", "ds"])
    model, times = PriorcastForecaster().fit(y), pd.DatetimeIndex(["2020-02-01", "2020-05-01"])
    every = model.predict([1, 2, 3, 4, 5])
    expected = every[every.index.isin(times, level="ds")]
    assert model.predict([2, 5]).equals(expected)
    assert model.predict(ForecastingHorizon(times, is_relative=False)).equals(expected)


def test_a_series_that_ends_early_is_missing_up_to_the_cutoff(recorder, shops):
    ragged = shops[["y"]].iloc[:-3]
    found = PriorcastForecaster(recorder).fit(ragged).predict([1])
    assert set(found.index.get_level_values("ds")) == {pd.Timestamp("2020-01-01")}
    assert_array_equal(recorder.panels[0].history(2), [*ragged.loc["c", "y"], *[np.nan] * 3])


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2021-03-01", periods=30, freq="D", tz="Europe/Berlin"),
        pd.date_range("2021-03-27", periods=30, freq="h", tz="Europe/Berlin"),
        pd.bdate_range("2021-03-01", periods=30, freq="C", holidays=["2021-04-07"]),
        pd.period_range("2001Q1", periods=30, freq="Q"),
        pd.RangeIndex(5, 155, 5),
    ],
    ids=["local days", "local hours", "custom days", "periods", "integers"],
)
def test_the_forecast_continues_the_index(times, walks):
    found = PriorcastForecaster().fit(pd.Series(walks[:26, 0], times[:26])).predict(STEPS)
    assert list(found.index) == list(times[26:])


def test_only_known_columns_are_read_ahead_and_skipped_steps_are_missing(recorder, shop):
    data = shop().assign(sky=["sun", "rain"] * 30)
    X = data[["price", "visits", "sky"]]
    model = PriorcastForecaster(recorder, past_only="visits").fit(data["y"][:50], X[:50])
    model.predict([1, 3], X.iloc[[50, 52]])
    (panel,) = recorder.panels
    assert_array_equal(panel.past[:, :2], X.iloc[:50, :2])
    price = data["price"].to_numpy()
    assert_array_equal(
        panel.future[0], [[price[50], np.nan, 0], [np.nan] * 3, [price[52], np.nan, 0]]
    )


def test_in_sample_points_are_forecasts_from_the_step_before(shop):
    y = shop()["y"]
    found = PriorcastForecaster().fit(y).predict([-59, -10, 0, 1])
    expected = [PriorcastForecaster().fit(y[:n]).predict([1]).iloc[0] for n in (49, 59, 60)]
    assert list(found.index[:3]) == list(y.index[[0, 49, 59]])
    assert_allclose(found, [np.nan, *expected], rtol=1e-4)


@pytest.mark.parametrize("update_params", [True, False])
def test_update_equals_a_fit_on_all_the_data(covariate_backend, shop, update_params):
    y, X = shop()["y"], shop()[["price"]]
    model = PriorcastForecaster(covariate_backend)
    expected = model.clone().fit(y[:56], X[:56]).predict(STEPS, X[56:])
    stale = y[:40].where(y.index[:40] < y.index[38], 0.0)  # its last two values get corrected
    model.fit(stale, X[:40]).update(y[38:56], X[38:56], update_params)
    assert model.predict(STEPS, X[56:]).equals(expected)


def test_moving_the_cutoff_back_hides_what_follows_it(shop):
    y = shop()["y"]
    found = PriorcastForecaster().fit(y).update(y[30:40]).predict(STEPS)
    assert found.equals(PriorcastForecaster().fit(y[:40]).predict(STEPS))


def test_joint_samples_of_a_random_walk_are_paths(backend, walks, assert_walk_correlation):
    model = PriorcastForecaster(backend).fit(pd.DataFrame(walks), fh=range(1, 9))
    samples = model.predict_proba(marginal=False).sample(4000).to_numpy().reshape(4000, 8, -1)
    assert_walk_correlation(samples.transpose(2, 0, 1))


def test_the_marginal_distribution_has_the_quantiles_and_ties_nothing(walks):
    model = PriorcastForecaster().fit(pd.DataFrame(walks[:, :2]), fh=[5, 6])
    distribution = model.predict_proba()
    expected = model.predict_quantiles(alpha=[0.1, 0.9])
    assert_allclose(distribution.quantile([0.1, 0.9]), expected, atol=0.05)
    assert_allclose(distribution.var(), model.predict_var())
    samples = distribution.sample(4000).to_numpy().reshape(4000, 4)
    assert_allclose(np.corrcoef(samples.T), np.eye(4), atol=0.2)


def test_the_covariance_is_that_of_the_paths(walks):
    y = pd.DataFrame({"walk": walks[:, 0], "flat": 3.0})
    model = PriorcastForecaster(n_samples=20_000).fit(y, fh=[1, 2, 6])
    covariance = model.predict_var(cov=True)
    paths = model.predict_proba(marginal=False).spl["walk"].unstack()
    assert_allclose(covariance["walk"], paths.cov(), rtol=0.1)
    assert_allclose(np.diag(covariance["walk"]), model.predict_var()["walk"])
    assert_array_equal(covariance["flat"], np.zeros((3, 3)))


def test_the_series_backend_says_that_it_ignores_x(shop):
    model = PriorcastForecaster("series")
    assert not model.get_tag("capability:exogenous")
    with pytest.warns(UnusedCovariatesWarning):
        model.fit(shop()["y"], shop()[["price"]])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda m, y, X: m.set_params(model="arima").fit(y), "model must be"),
        (lambda m, y, X: m.set_params(point="mode").fit(y), "point must be"),
        (lambda m, y, X: m.set_params(past_only=["rain"]).fit(y, X), "past_only names 'rain'"),
        (lambda m, y, X: m.fit(y, X[:50]).predict(1), "X has no row for 2019-03-01"),
        (lambda m, y, X: m.fit(y).predict(1, X), "'price', which was not passed to fit"),
        (lambda m, y, X: m.fit(y, X).predict(1, X[["price"]]), "lacks the column 'visits'"),
        (lambda m, y, X: m.fit(y).update(y.rename("z")), "but had"),
        (lambda m, y, X: m.fit(y * np.nan).predict(1), "'y' has no observed value"),
        (lambda m, y, X: m.fit(y * np.inf).predict(1), "is infinite"),
        (lambda m, y, X: m.fit(y).predict(pd.DatetimeIndex(["2019-05-20"])), "off the grid"),
    ],
)
def test_bad_input_is_refused(shop, use, message):
    with pytest.raises(InputError, match=message):
        use(PriorcastForecaster(), shop()["y"][:50], shop()[["price", "visits"]])
