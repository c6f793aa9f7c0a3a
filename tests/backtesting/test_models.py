import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from priorcast import InputError, SkippedWindowsWarning, backtest


class Marginals:
    def forecast_quantiles(self, window, levels):
        return window.y[-1] + np.sqrt(np.arange(1, window.h + 1))[:, None] * norm.ppf(levels)


@pytest.fixture(scope="module")
def peers():
    return pytest.importorskip("statsforecast.models")


def test_a_window_holds_the_past_and_only_the_known_future(walks, random_walk):
    data, model = walks([12]).assign(price=np.arange(12.0), shop=[*"xy"] * 6), random_walk()
    backtest(data, 2, 1, models=[model], known=["price"], gap=1)
    (window,) = model.windows
    assert (window.id, window.h) == ("a", 3)
    pd.testing.assert_frame_equal(window.history, data.iloc[:9, 1:], check_dtype=False)
    pd.testing.assert_frame_equal(window.future, data[["ds", "price"]][9:].reset_index(drop=True))
    stored = pickle.dumps(window)
    assert [value.tobytes() in stored for value in data["y"].to_numpy()] == [True] * 9 + [False] * 3


def test_a_model_with_no_paths_is_scored_on_independent_ones_only(walks, random_walk):
    result = backtest(walks(), 4, models=[Marginals(), random_walk()], draws=50)
    kinds = result.joint_scores()[["model", "paths"]].to_numpy().tolist()
    assert kinds == [["Marginals", "independent"], ["walk", "joint"], ["walk", "independent"]]
    exact, sampled = result.scores()["crps"]
    assert sampled == pytest.approx(exact, rel=0.03)


def test_a_window_that_one_model_fails_on_is_left_out_for_all(walks):
    class Picky(Marginals):
        def forecast_quantiles(self, window, levels):
            if len(window.y) < 25:
                raise ValueError("too few points")
            return super().forecast_quantiles(window, levels)

    with pytest.warns(SkippedWindowsWarning, match=r"Picky failed \(ValueError: too few points\)"):
        result = backtest(walks((40, 30)), 4, 2, models=["seasonal_naive", Picky()])
    assert result.skipped["unique_id"].tolist() == ["b"]
    assert result.forecasts["model"].value_counts().tolist() == [12, 12]


def test_paths_that_fail_later_are_left_out_for_all(walks, random_walk):
    class NoPathsForB(Marginals, random_walk):
        def forecast_paths(self, window, draws, rng):
            return super().forecast_paths(window, draws, rng) * (np.nan if window.id == "b" else 1)

    result = backtest(walks(), 4, 2, models=["seasonal_naive", NoPathsForB()], draws=20)
    with pytest.warns(SkippedWindowsWarning, match="2 of 4 windows.*paths are not finite"):
        scores = result.joint_scores("series")
    assert (scores["energy"].isna() == (scores["unique_id"] == "b")).all()


def test_a_model_that_always_fails_is_an_error_with_its_cause(walks):
    class Sideways(Marginals):
        def forecast_quantiles(self, window, levels):
            return super().forecast_quantiles(window, levels).T

    with pytest.raises(InputError, match=r"No window.*Sideways failed.*shape \(17, 4\)") as caught:
        backtest(walks(), 4, models=[Sideways()])
    assert caught.value.__cause__.__traceback__ is not None


def test_bounds_hold_for_every_model(walks, random_walk):
    result = backtest(walks(), 4, models=[random_walk(50), "series"], bounds=(90, 110))
    assert result.forecasts["0.1"].min() == 90 and result.forecasts["0.9"].max() == 110


def test_a_dict_names_the_models(walks, random_walk):
    result = backtest(walks(), 4, models={"narrow": random_walk(), "wide": random_walk(3)})
    width = result.scores().set_index("model")["width"]
    assert width["wide"] == pytest.approx(3 * width["narrow"])


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([], "models is empty"),
        (["series", "series"], "Two models are named 'series'"),
        (["seres"], "'seres'.*seasonal_naive"),
        ([Marginals], r"Pass Marginals\(...\)"),
        ([3], "3 is not a model"),
        (["AutoNothing"], "'AutoNothing'"),
    ],
)
def test_what_is_no_model_is_refused(walks, models, cause):
    with pytest.raises(InputError, match=cause):
        backtest(walks(), 4, models=models)


def test_backtesting_does_not_import_statsforecast():
    code = "import sys, priorcast.backtesting; sys.exit('statsforecast' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_statsforecast_models_give_what_their_own_cross_validation_gives(walks, peers):
    from statsforecast import StatsForecast

    data, model = walks(), peers.AutoETS(model="ANN")
    ours = backtest(data, 4, 2, 3, models=[model]).forecasts
    theirs = StatsForecast([model], "D").cross_validation(4, data, 2, 3, level=[80])
    assert ours[["cutoff", "ds"]].equals(theirs[["cutoff", "ds"]])
    bands = theirs[["AutoETS-lo-80", "AutoETS", "AutoETS-hi-80"]]
    np.testing.assert_allclose(ours[["0.1", "0.5", "0.9"]], bands, rtol=1e-6)
    assert not hasattr(model, "model_")


def test_statsforecast_paths_are_joint_and_leave_the_global_generator_alone(walks, peers):
    np.random.seed(5)
    result = backtest(walks([400]), 10, 30, models=["Naive", peers.MSTL(7)], draws=100, joint=True)
    assert np.random.random() == np.random.RandomState(5).random()
    coverage = result.joint_scores().set_index(["model", "paths"])["total_coverage"]
    assert coverage["Naive", "joint"] > coverage["Naive", "independent"] + 0.2
    assert ("MSTL", "joint") not in coverage.index


def test_statsforecast_models_forecast_across_missing_values(walks, peers):
    data = walks([30]).assign(y=np.arange(30.0))
    data.loc[[0, 10, 24, 25], "y"] = np.nan
    result = backtest(data, 4, 1, models=[peers.RandomWalkWithDrift()])
    np.testing.assert_allclose(result.forecasts["0.5"], [26, 27, 28, 29])


def test_statsforecast_regressions_get_the_known_covariates(walks, peers):
    data = walks([60]).assign(sale=np.random.default_rng(0).choice(["yes", "no"], 60), flat=1.0)
    data["y"] += 50 * (data["sale"] == "yes")
    model = peers.ARIMA((0, 1, 0))
    told, untold = (backtest(data, 5, models=[model], known=k) for k in (["sale", "flat"], []))
    assert told.scores()["crps"][0] < 0.2 * untold.scores()["crps"][0]


def test_the_built_in_baseline_is_statsforecasts_seasonal_naive(walks, peers):
    models = ["seasonal_naive", "SeasonalNaive"]
    result = backtest(walks([70]), 16, 2, models=models, joint=True, draws=4000)
    ours, theirs = (rows.loc[:, "0.1":] for _, rows in result.forecasts.groupby("model"))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    ours, theirs = result.joint_scores().query("paths == 'joint'")["total_crps"]
    assert ours == pytest.approx(theirs, rel=0.05)
