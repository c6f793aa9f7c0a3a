"""A model is shown several cutoffs at once only if its own class says that this is safe."""

import numpy as np
import pandas as pd
import pytest
from darts import TimeSeries
from sktime.forecasting.model_evaluation import evaluate
from sktime.split import ExpandingWindowSplitter

from priorcast import Auto, SeriesPFN, TabularPFN, backtest
from priorcast.results.model import is_independent
from priorcast_darts import PriorcastModel
from priorcast_sktime import PriorcastForecaster

# Each value is its own time, so that the last one in a history tells the cutoff.
TIMES = {"a": np.arange(0, 30), "b": np.arange(6, 30)}
FRAME = pd.concat(
    pd.DataFrame({"unique_id": name, "ds": times, "y": 1.0 * times})
    for name, times in TIMES.items()
)
ONE_AT_A_TIME = [[26, 26], [27, 27], [28, 28]]
TOGETHER = [[26, 26, 27, 27, 28, 28]]


@pytest.fixture
def calls():
    """The cutoffs that each call of the `spy` was shown."""
    return []


@pytest.fixture
def spies(calls):
    class Outsider:
        name = "outsider"

        def predict(self, panel, h, advance=None):
            calls.append([panel.history(i)[-1] for i in range(len(panel))])
            return SeriesPFN().predict(panel, h, advance)

    class Subclass(SeriesPFN):
        def fill(self, steps, timelines, *others):
            calls.append([one.context.history[-1] for one in timelines])
            super().fill(steps, timelines, *others)

    class DeclaredOutsider(Outsider):
        independent_series = True

    class DeclaredSubclass(Subclass):
        independent_series = True

    class Denier(Subclass):
        independent_series = False

    return {
        "outsider": Outsider(),
        "subclass": Subclass(),
        "denier": Denier(),
        "subclass in auto": Auto(Subclass()),
        "declared outsider": DeclaredOutsider(),
        "declared subclass in auto": Auto(DeclaredSubclass()),
    }


@pytest.fixture(
    params=[
        "outsider",
        "subclass",
        "denier",
        "subclass in auto",
        "declared outsider",
        "declared subclass in auto",
    ]
)
def spy(request, spies):
    """A model, and the calls that it should get for three cutoffs of two series."""
    return spies[request.param], TOGETHER if "declared" in request.param else ONE_AT_A_TIME


def test_through_a_backtest(spy, calls):
    model, expected = spy
    backtest(FRAME, 1, 3, models=[model])
    assert calls == expected


def test_through_a_backtest_beside_a_model_that_takes_batches(spies, calls):
    backtest(FRAME, 1, 3, models=["series", spies["outsider"]])
    assert calls == ONE_AT_A_TIME


def test_through_a_backtest_with_covariates(spies, calls):
    frame = FRAME.assign(x=np.random.default_rng(0).normal(size=len(FRAME)))
    backtest(frame, 1, 3, models=[spies["subclass in auto"]], known=["x"])
    assert calls == ONE_AT_A_TIME


def test_series_that_end_apart_are_batched_by_time_and_not_by_window(spies, calls):
    backtest(FRAME.query("unique_id == 'b' or ds < 29"), 1, 3, models=[spies["outsider"]])
    assert calls == [[25], [26, 26], [27, 27], [28]]


def test_through_darts_historical_forecasts(spy, calls):
    model, expected = spy
    series = [
        TimeSeries.from_times_and_values(pd.RangeIndex(t[0], 30), 1.0 * t) for t in TIMES.values()
    ]
    PriorcastModel(model).historical_forecasts(series, start=27, start_format="value")
    assert calls == expected


def test_through_sktimes_in_sample_predictions(spy, calls):
    model, expected = spy
    PriorcastForecaster(model).fit(FRAME.set_index(["unique_id", "ds"])).predict([-2, -1, 0])
    assert calls == expected


def test_sktimes_in_sample_steps_come_before_those_ahead(spies, calls):
    forecaster = PriorcastForecaster(spies["outsider"]).fit(FRAME.set_index(["unique_id", "ds"]))
    forecaster.predict([-2, -1, 0, 1])
    assert calls == [*ONE_AT_A_TIME, [29, 29]]


def test_through_sktimes_evaluate_every_model_gets_one_fold_a_call(spy, calls):
    y = FRAME.query("ds >= 6").set_index(["unique_id", "ds"])
    folds = ExpandingWindowSplitter([1], initial_window=21)
    evaluate(PriorcastForecaster(spy[0]), folds, y, error_score="raise")
    assert calls == ONE_AT_A_TIME


def test_the_built_in_models_are_independent_unless_they_hold_a_regressor_from_outside():
    class Regressor:
        def fit(self, X, y): ...

        def predict_quantiles(self, X, levels): ...

    assert all(map(is_independent, [Auto(), SeriesPFN(), TabularPFN()]))
    outside = TabularPFN(regressor=Regressor())
    assert not is_independent(outside)
    assert not is_independent(Auto(tabular=outside))
