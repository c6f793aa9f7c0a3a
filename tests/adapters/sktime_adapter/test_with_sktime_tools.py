import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.preprocessing import StandardScaler
from sktime.forecasting.compose import (
    AutoEnsembleForecaster,
    EnsembleForecaster,
    ForecastingPipeline,
    StackingForecaster,
    TransformedTargetForecaster,
)
from sktime.forecasting.model_evaluation import evaluate
from sktime.forecasting.model_selection import ForecastingGridSearchCV
from sktime.forecasting.naive import NaiveForecaster
from sktime.forecasting.reconcile import ReconcilerForecaster
from sktime.performance_metrics.forecasting.probabilistic import CRPS, LogLoss, PinballLoss
from sktime.split import ExpandingWindowSplitter, SlidingWindowSplitter
from sktime.transformations.adapt import TabularToSeriesAdaptor
from sktime.transformations.boxcox import LogTransformer
from sktime.transformations.hierarchical.aggregate import Aggregator

from priorcast_sktime import PriorcastForecaster

STEPS = [1, 2, 3, 4]
MEMBERS = [("ours", PriorcastForecaster()), ("naive", NaiveForecaster(sp=12))]
SPLITS = ExpandingWindowSplitter(STEPS, initial_window=45, step_length=9)


def backtest(model, y, X=None, cv=SPLITS, **options):
    return evaluate(model, cv, y, X, return_data=True, error_score="raise", **options)


@pytest.mark.filterwarnings("ignore:The series model cannot use")
@pytest.mark.parametrize("strategy", ["refit", "update"])
def test_wrecking_all_after_an_origin_leaves_its_forecast(backend, shop, strategy):
    def forecasts(data):
        model = PriorcastForecaster(backend, past_only=["visits"])
        return backtest(model, data["y"], data[["price", "visits"]], strategy=strategy)["y_pred"]

    wrecked = shop()
    wrecked.iloc[45:, [0, 2]] *= -1000
    wrecked.iloc[49:, 1] *= -1000  # the price is known ahead, but only over the horizon
    (first, second), (wrecked_first, wrecked_second) = forecasts(shop()), forecasts(wrecked)
    assert wrecked_first.equals(first)
    assert not np.allclose(wrecked_second, second, rtol=0.1)


def test_update_predict_reads_nothing_ahead_though_it_is_handed_all_of_x(recorder, shop):
    y, X = shop()["y"], shop()[["price", "visits"]]
    model = PriorcastForecaster(recorder, past_only=["visits"]).fit(y[:50], X[:50])
    model.update_predict(y[50:], ExpandingWindowSplitter([1, 2], 1, step_length=3), X)
    assert [len(panel.past) for panel in recorder.panels] == [51, 54, 57]
    assert all(np.isnan(panel.future[..., 1]).all() for panel in recorder.panels)


def test_evaluate_scores_a_hierarchy_with_one_call_a_fold(recorder, chain):
    cv = SlidingWindowSplitter(STEPS, window_length=24, step_length=8)
    scores = backtest(PriorcastForecaster(recorder), chain[["y"]], chain[["price"]], cv)
    assert [list(panel.lengths) for panel in recorder.panels] == [[24] * 4] * 2
    assert scores["test_MeanAbsolutePercentageError"].between(0, 0.2).all()


def test_evaluate_scores_its_distribution_as_it_does_its_quantiles(shop):
    levels = list(np.arange(0.01, 1, 0.02))
    model, y = PriorcastForecaster(), shop()["y"]
    crps = backtest(model, y, scoring=CRPS())["test_CRPS"]
    pinball = backtest(model, y, scoring=PinballLoss(alpha=levels))["test_PinballLoss"]
    assert_allclose(crps, 2 * pinball, rtol=0.02)


@pytest.mark.parametrize("law", [stats.norm(50, 3), stats.poisson(0.7)], ids=["normal", "counts"])
def test_the_log_loss_is_near_the_true_one_and_finite_for_any_truth(law):
    y = pd.DataFrame({"y": law.rvs(340, random_state=0).astype(float)})
    model = PriorcastForecaster(random_state=np.random.RandomState(0)).fit(y[:300], fh=range(1, 41))
    true = -getattr(law, "logpdf" if hasattr(law, "pdf") else "logpmf")(y[300:]).mean()
    for marginal in (True, False):
        distribution = model.predict_proba(marginal=marginal)
        assert LogLoss()(y[300:], distribution) == pytest.approx(true, abs=0.1)
    assert true + 5 < LogLoss()(y[300:] - 1e4, distribution) < np.inf


def test_a_transformed_target_is_forecast_and_transformed_back(shop):
    y = shop()["y"]
    pipeline = TransformedTargetForecaster([LogTransformer(), PriorcastForecaster()]).fit(y)
    expected = np.exp(PriorcastForecaster().fit(np.log(y)).predict_quantiles(STEPS))
    assert_allclose(pipeline.predict_quantiles(STEPS), expected)


def test_a_pipeline_hands_it_transformed_covariates(recorder, shop):
    y, X = shop()["y"], shop()[["price"]] * 10 + 50
    steps = [TabularToSeriesAdaptor(StandardScaler()), PriorcastForecaster(recorder)]
    ForecastingPipeline(steps).fit(y[:56], X[:56]).predict(STEPS, X[56:])
    scaled = StandardScaler().fit(X[:56]).transform(X)
    assert_allclose(np.vstack([recorder.panels[0].past, recorder.panels[0].future[0]]), scaled)


def test_grid_search_picks_the_true_season():
    rng = np.random.default_rng(0)
    y = pd.Series(np.tile(rng.uniform(50, 150, 7), 9) + rng.normal(size=63))
    grid = {"season_length": [5, 7]}
    search = ForecastingGridSearchCV(PriorcastForecaster("series"), SPLITS, grid, backend=None)
    assert search.fit(y).best_params_ == {"season_length": 7}


def test_an_ensemble_averages_it_with_another_forecaster(shop):
    y = shop()["y"].to_period()
    alone = [member.clone().fit(y).predict(STEPS) for _, member in MEMBERS]
    assert_allclose(EnsembleForecaster(MEMBERS).fit(y).predict(STEPS), np.mean(alone, axis=0))


@pytest.mark.parametrize("ensemble", [AutoEnsembleForecaster, StackingForecaster])
def test_learned_ensembles_train_on_it(shop, ensemble):
    y = shop()["y"].to_period()
    found = ensemble(MEMBERS, random_state=0).fit(y[:56], fh=STEPS).predict()
    assert (found - y[56:]).abs().mean(skipna=False) < 25


@pytest.mark.parametrize("method", ["ols", "mint_shrink"])
def test_reconciled_forecasts_add_up(chain, method):
    y = Aggregator().fit_transform(chain[["y"]])
    found = ReconcilerForecaster(PriorcastForecaster(), method).fit(y, fh=STEPS).predict()["y"]
    shops = found.drop("__total", level="shop")
    assert_allclose(found["__total", "__total"], shops.groupby("ds").sum())
    assert shops.between(70, 130).all()
