import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from statsforecast import StatsForecast
from statsforecast.models import Naive
from statsforecast.utils import ConformalIntervals

import priorcast
from priorcast_statsforecast import Priorcast

BANDS = ["lo-95", "lo-80", "hi-80", "hi-95"]
COLUMNS = ["Priorcast", *(f"Priorcast-{band}" for band in BANDS)]


@pytest.fixture
def shops(shop):
    """Two shops on integer time, which is all that StatsForecast lets a model see."""
    frames = [shop(k).assign(unique_id=k, ds=range(60))[8 * k :] for k in (0, 1)]
    return pd.concat(frames, ignore_index=True)[["unique_id", "ds", "y", "price"]]


@pytest.fixture
def split(shops):
    return shops[shops["ds"] < 56], shops[shops["ds"] >= 56].drop(columns="y")


@pytest.mark.filterwarnings("ignore::priorcast.UnusedCovariatesWarning")
def test_forecast_and_predict_are_the_cores(split, backend):
    history, plan = split
    runner = StatsForecast([Priorcast(12, backend), Naive()], freq=1)
    result = runner.forecast(4, history, plan, level=[95, 80])
    core = priorcast.forecast(history, 4, plan, backend, season_length=12).to_frame()
    assert list(result)[2:7] == COLUMNS
    assert_allclose(result[COLUMNS], core[["mean", *BANDS]], rtol=1e-4)
    pd.testing.assert_frame_equal(runner.fit(history).predict(4, plan, level=[80, 95]), result)


@pytest.mark.parametrize("refit", [True, False])
def test_cross_validation_is_the_cores_backtest(shops, refit):
    runner = StatsForecast([Priorcast(12, alias="auto")], freq=1)
    result = runner.cross_validation(4, shops, 2, 3, level=[80], refit=refit)
    core = priorcast.backtest(shops, 4, 2, 3, known="price", season_length=12).to_nixtla([80])
    pd.testing.assert_frame_equal(result, core, check_dtype=False, rtol=1e-4)


def test_fitted_values_are_forecasts_from_the_step_before(split):
    history = split[0].drop(columns="price")
    runner = StatsForecast([Priorcast(12, point="median")], freq=1)
    runner.forecast(1, history, level=[80], fitted=True)
    fitted = runner.forecast_fitted_values().set_index(["unique_id", "ds"])
    then = priorcast.forecast(history[history["ds"] < 30], 1, season_length=12).to_frame([80])
    assert_allclose(fitted.xs(30, level="ds").iloc[:, 1:], then.iloc[:, 3:], rtol=1e-4)
    assert fitted.index[fitted["Priorcast"].isna()].tolist() == [(0, 0), (1, 8)]


def test_simulations_are_the_cores_joint_paths(walks, assert_walk_correlation):
    frame = (
        pd.DataFrame(walks).melt(var_name="unique_id", value_name="y").assign(ds=[*range(300)] * 8)
    )
    drawn = StatsForecast([Priorcast()], freq=1).simulate(8, frame, n_paths=1000, seed=0)
    paths = drawn["Priorcast"].to_numpy().reshape(8, 1000, 8)
    assert_walk_correlation(paths)
    assert abs(np.corrcoef(paths[:2, :, -1])[0, 1]) < 0.15
    core = priorcast.forecast(frame[:300][["ds", "y"]], 8).paths(5, seed=3)[0]
    assert_array_equal(Priorcast().fit(walks[:, 0]).simulate(8, 5, seed=3), core)


def test_it_survives_saving_and_other_processes(split, tmp_path):
    history, plan = split
    expected = StatsForecast([Priorcast()], freq=1).forecast(4, history, plan)
    StatsForecast([Priorcast()], freq=1, n_jobs=2).fit(history).save(tmp_path / "runner.pkl")
    loaded = StatsForecast.load(tmp_path / "runner.pkl")
    pd.testing.assert_frame_equal(loaded.predict(4, plan), expected)


def test_conformal_intervals_replace_its_own_when_asked_for(split):
    history, plan = split
    runner = StatsForecast([Priorcast(12, prediction_intervals=ConformalIntervals(3, 4))], freq=1)
    result = runner.forecast(4, history, plan, level=[80])
    assert_allclose(result.iloc[:, 3:].mean(axis=1), result["Priorcast"])
    pd.testing.assert_frame_equal(runner.fit(history).predict(4, plan, level=[80]), result)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda y: Priorcast(point="mode"), "point must be"),
        (lambda y: Priorcast().predict(2), "Call fit first"),
        (lambda y: Priorcast().forecast(y, 2, y[:, None], y[:3, None]), "need h=2 rows"),
        (lambda y: Priorcast().forecast(y * np.nan, 2), "no observed value"),
        (lambda y: Priorcast().simulate(2, 5, y, error_distribution="t"), "own distribution"),
    ],
)
def test_what_it_cannot_do_is_named(call, cause):
    with pytest.raises(priorcast.InputError, match=cause):
        call(np.arange(9.0))


def test_the_guides_model_uses_the_price_that_the_naive_one_cannot(run_guide):
    names = run_guide("docs/statsforecast.md")
    pd.testing.assert_frame_equal(names["same"], names["forecasts"])
    errors, core = names["errors"], names["core_errors"]
    assert (errors["Priorcast"] < 0.6 * errors["SeasonalNaive"]).all()
    assert_allclose(core["auto"], errors["Priorcast"], rtol=0.1)
