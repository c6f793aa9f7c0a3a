import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from priorcast import InputError, backtest
from priorcast.backtesting import FallbackWarning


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


def test_a_model_that_fails_on_a_short_history_falls_back_and_costs_the_others_nothing(walks):
    class Picky(Marginals):
        def forecast_quantiles(self, window, levels):
            if len(window.y) < 25:
                raise ValueError("too few points")
            return super().forecast_quantiles(window, levels)

    data = walks((40, 30))
    with pytest.warns(FallbackWarning, match="Picky failed on 1 of 4 windows.*too few points"):
        result = backtest(data, 4, 2, models=["seasonal_naive", Picky()], joint=True, draws=20)
    assert result.skipped.empty
    assert result.fallbacks.to_numpy().tolist() == [
        ["Picky", "b", pd.Timestamp("2024-01-22"), "ValueError: too few points"]
    ]
    alone = backtest(data, 4, 2, models="seasonal_naive").scores()
    pd.testing.assert_frame_equal(result.scores()[:1], alone)
    assert result.scores("series")["fallback"].tolist() == [0, 0, 0, 0.5]
    naive, picky = result.scores(["series", "origin"])["crps"][[2, 6]]
    assert naive == picky
    assert result.joint_scores().query("model == 'Picky'")["paths"].tolist() == ["independent"]


def test_paths_that_fail_later_fall_back_too(walks, random_walk):
    class NoPathsForB(Marginals, random_walk):
        def forecast_paths(self, window, draws, rng):
            return super().forecast_paths(window, draws, rng) * (np.nan if window.id == "b" else 1)

    result = backtest(walks(), 4, 2, models=["seasonal_naive", NoPathsForB()], draws=20)
    with pytest.warns(FallbackWarning, match="2 of 4 windows.*paths are not finite"):
        assert result.joint_scores("series")["energy"].notna().all()


def test_paths_that_some_windows_lack_are_independent_there(walks, random_walk):
    class NoneForB(Marginals, random_walk):
        def forecast_paths(self, window, draws, rng):
            return None if window.id == "b" else super().forecast_paths(window, draws, rng)

    scores = backtest(walks(), 4, 2, models=NoneForB(), draws=20).joint_scores("series")
    joint, independent = scores["total_crps"].to_numpy().reshape(2, 2)
    assert (joint == independent).tolist() == [False, True]


def test_a_model_that_always_fails_is_an_error_with_its_cause(walks):
    class Sideways(Marginals):
        def forecast_quantiles(self, window, levels):
            return super().forecast_quantiles(window, levels).T

    with pytest.raises(
        InputError, match=r"Sideways failed on every window.*shape \(17, 4\)"
    ) as caught:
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


def test_point_models_get_point_scores_and_no_others(walks, peers):
    class Last:
        def forecast_mean(self, window):
            return np.full(window.h, window.y[-1])

    models = ["seasonal_naive", "CrostonClassic", "MFLES", Last(), "Naive"]
    result = backtest(walks(), 4, 2, models=models, draws=20)
    scores = result.scores().set_index("model")
    points = ["mase", "bias", "rmse", "fallback"]
    assert scores[points].notna().all(axis=None)
    assert scores.iloc[1:4].drop(columns=points).isna().all(axis=None)
    np.testing.assert_allclose(scores.loc["Last", points], scores.loc["Naive", points])
    assert {*result.joint_scores()["model"], *result.orders()["model"]} == {models[0], "Naive"}
    skill = result.skill("CrostonClassic", "rmse").set_index("model")["skill"]
    assert skill["Last"] == pytest.approx(1 - scores["rmse"]["Last"] / scores["rmse"].iloc[1])
    with pytest.raises(InputError, match=r"CrostonClassic gives only points.*score='rmse'"):
        result.skill("CrostonClassic")
    with pytest.raises(InputError, match="only points, so they have no orders"):
        backtest(walks(), 4, 2, models=Last()).orders()


@pytest.mark.parametrize(("form", "season"), [("AAN", 1), ("ANA", 26)])
def test_ets_totals_are_as_good_as_its_own_forecast(peers, form, season):
    steps, rng = np.arange(130), np.random.default_rng(0)
    shape = 2 * steps if season == 1 else 20 * np.sin(2 * np.pi * steps / season)
    data = pd.DataFrame({"ds": steps, "y": 100 + shape + rng.normal(size=130)})
    model = peers.AutoETS(season, form, damped=False)
    result = backtest(data, 10, 1, models=model, service_level=0.5)
    assert result.orders()["order"][0] == pytest.approx(result.forecasts["mean"].sum(), rel=0.003)
    assert result.joint_scores()["paths"].tolist() == ["joint", "independent"]


def test_a_simulation_gets_the_models_own_marginals_or_is_not_used(walks, peers):
    class Astray(peers.Naive):
        def simulate(self, *args, **kwargs):
            return 3 * super().simulate(*args, **kwargs)

    class Zeros(peers.Naive):
        def simulate(self, *args, **kwargs):
            return 0 * super().simulate(*args, **kwargs)

    models = {"right": peers.Naive(), "astray": Astray(), "zeros": Zeros()}
    scores = backtest(walks(), 4, 2, models=models).joint_scores().query("paths == 'joint'")
    assert scores["model"].tolist() == ["right", "astray"]
    assert scores["total_crps"].nunique() == 1
