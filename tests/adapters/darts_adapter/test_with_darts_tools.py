import numpy as np
import pytest
import safetensors
from darts import TimeSeries
from darts.dataprocessing import Pipeline
from darts.dataprocessing.transformers import MissingValuesFiller, Scaler
from darts.metrics import mae, mase, mql
from darts.models import (
    ConformalNaiveModel,
    ConformalQRModel,
    NaiveEnsembleModel,
    NaiveSeasonal,
    RegressionEnsembleModel,
)
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from priorcast import InputError, SeriesPFN
from priorcast_darts import PriorcastModel


def test_a_scaled_series_may_fall_below_its_lowest_value():
    noise = np.random.default_rng(0).normal(size=80)
    falling = TimeSeries.from_values(1000 - 5 * np.arange(80) + noise)
    pipeline = Pipeline([MissingValuesFiller(), Scaler()])
    scaled = PriorcastModel().fit(pipeline.fit_transform(falling[:70])).predict(10)
    assert mae(falling, pipeline.inverse_transform(scaled, partial=True)) < 10


def test_gridsearch_picks_the_better_option():
    rng = np.random.default_rng(0)
    series = TimeSeries.from_values(np.tile(rng.uniform(50, 150, 7), 12) + rng.normal(size=84))
    grid = {"model": ["series"], "context_length": [3, None]}
    _, best, _ = PriorcastModel.gridsearch(grid, series, forecast_horizon=7, start=70)
    assert best["context_length"] is None


def test_rebuilding_the_model_reads_no_weights_again(backend, sales, monkeypatch):
    def rebuild_at_each_origin():
        PriorcastModel(backend).historical_forecasts(sales, start=57, enable_optimization=False)

    rebuild_at_each_origin()
    reads, read = [], safetensors.safe_open
    monkeypatch.setattr(safetensors, "safe_open", lambda *args: reads.append(args) or read(*args))
    rebuild_at_each_origin()
    assert reads == []
    with pytest.raises(InputError):  # shows that a read would have been seen
        SeriesPFN(weights=__file__)
    assert len(reads) == 1


def test_a_naive_ensemble_averages_it_with_another_model(sales):
    members = [PriorcastModel(), NaiveSeasonal(12)]
    alone = [member.untrained_model().fit(sales).predict(6).values() for member in members]
    assert_allclose(NaiveEnsembleModel(members).fit(sales).predict(6).values(), np.mean(alone, 0))


@pytest.mark.parametrize("historical", [False, True])
def test_a_regression_ensemble_trains_on_it(inputs, sales, historical):
    members = [PriorcastModel(), PriorcastModel("series", context_length=30)]
    ensemble = RegressionEnsembleModel(members, 18, train_using_historical_forecasts=historical)
    ensemble.fit(**inputs() | {"series": sales[:54]})
    assert mae(sales, ensemble.predict(6)) < 20


@pytest.mark.parametrize("wrapper", [ConformalNaiveModel, ConformalQRModel])
def test_conformal_models_calibrate_it(sales, wrapper):
    model = PriorcastModel("series").fit(sales)
    conformal = wrapper(model, [0.1, 0.5, 0.9], cal_length=20)
    low, median, high = conformal.predict(3, predict_likelihood_parameters=True).values().T
    assert (low < median).all() and (median < high).all()
    assert_allclose(median, model.predict(3).values()[:, 0], rtol=0.03)


def test_metrics_and_plots_read_its_samples_and_quantiles(sales):
    model = PriorcastModel().fit(sales[:48])
    samples = model.predict(12, num_samples=4000, random_state=0)
    quantiles = model.predict(12, predict_likelihood_parameters=True)
    assert mql(sales, samples, q=0.8) == pytest.approx(mql(sales, quantiles, q=0.8), rel=0.05)
    assert 0 < mase(sales, samples, sales[:48], m=12) < 2
    axes = samples.plot(ax=Figure().subplots())
    assert (len(axes.lines), len(axes.collections)) == (1, 1)
