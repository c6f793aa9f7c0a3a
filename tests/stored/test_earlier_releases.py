"""What earlier releases saved opens whole, and runs on today's features.

The networks here are tiny and barely trained, so their forecasts need only be sane.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from sktime.base import load

import priorcast
from priorcast import ExactRuler, SeriesPFN, TabularPFN
from priorcast_darts import PriorcastModel

STORED = Path(__file__).parent
RELEASE = STORED / "release_0.2.0"
RENAMED = {"read_kin": "read_analogues", "kin_places": "analogue_places", "loudness": "log_scale"}
SETTINGS = {"holidays": "US", "season_length": 7, "bounds": (0, 500), "random_state": 3}
HISTORY = pd.read_csv(STORED / "format_1" / "history.csv", parse_dates=["ds"])


def unpickled(path):
    return pickle.loads(path.read_bytes())


def assert_whole(weights, file):
    stored, loaded = load_file(STORED / f"{file}.safetensors"), weights.network.state_dict()
    added = [tensor for name, tensor in loaded.items() if "head.counts." in name]
    assert len(loaded) == len(stored) + len(added)
    assert not any(tensor.any() for tensor in added)
    for name, tensor in stored.items():
        for old, new in RENAMED.items():
            name = name.replace(old, new)
        assert torch.equal(loaded[name], tensor), name


def assert_auto_is_whole(model):
    assert_whole(model.series.weights, "format_2/series")
    assert_whole(model.tabular.weights, "format_1/tabular")
    assert (model.series.periods, model.tabular.periods) == ((7,), (7, 30))


def assert_sane(quantiles, truth):
    """`quantiles` (steps, 3) at 0.1, 0.5 and 0.9 are in order, and of the truth's size."""
    low, median, high = np.asarray(quantiles).T
    assert ((low < median) & (median < high)).all()
    assert np.nanmean(np.abs(median - np.asarray(truth))) < 2 * HISTORY["y"].std()
    assert 0.2 < np.mean(high - low) / HISTORY["y"].std() < 8


def assert_forecasts(model, frame):
    """Returns the name of what made the forecast."""
    future = frame[-10:].drop(columns="y") if "x" in frame else None
    forecast = priorcast.forecast(frame[:-10], 10, future, model)
    assert_sane(forecast.quantile_array([0.1, 0.5, 0.9])[0], frame["y"][-10:])
    assert np.isfinite(forecast.paths(20, seed=0)).all()
    return forecast.used[0]


@pytest.mark.parametrize("length", [110, 220])  # a tower each
@pytest.mark.parametrize(
    ("backend", "file"),
    [
        (SeriesPFN, "format_1/series"),
        (SeriesPFN, "format_2/series"),
        (TabularPFN, "format_1/tabular"),
    ],
)
def test_weights_and_pickled_backends(backend, file, length):
    frame = HISTORY[:length] if backend is TabularPFN else HISTORY[:length].drop(columns="x")
    for model in (backend(STORED / f"{file}.safetensors"), unpickled(STORED / f"{file}.pickle")):
        assert_whole(model.weights, file)
        assert assert_forecasts(model, frame) == backend.name


def test_a_pickled_auto():
    model = unpickled(RELEASE / "auto.pickle")
    assert_auto_is_whole(model)
    assert assert_forecasts(model, HISTORY.drop(columns="x")) == "series"
    assert assert_forecasts(model, HISTORY.eval("y = y + 30 * x")).startswith("tabular")


def test_a_model_that_was_migrated_can_be_saved_again():
    assert_auto_is_whole(pickle.loads(pickle.dumps(unpickled(RELEASE / "auto.pickle"))))


def test_a_pickled_ruler():
    model = unpickled(RELEASE / "ruler.pickle")
    assert vars(model) == vars(ExactRuler(7, noise=2.0, prior_spread=30.0, trend_steps=100.0))
    assert assert_forecasts(model, HISTORY.drop(columns="x")) == "ruler"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_fitted_regressor():
    model, frame = unpickled(RELEASE / "regressor.pickle"), HISTORY.eval("y = y + 30 * x")
    assert_whole(model.weights_, "format_1/tabular")
    assert model.get_params() == {"weights": "format_1/tabular.safetensors", "device": "cpu"}
    assert model.target_.tolist() == sorted(frame["y"][:100].dropna())
    later = frame[100:120]
    assert_sane(model.predict_quantiles(later[["x"]], [0.1, 0.5, 0.9]), later["y"])


@pytest.mark.parametrize("own_weights", [False, True])
def test_a_model_saved_by_darts(own_weights):
    if own_weights:
        model = PriorcastModel.load(RELEASE / "darts_own_weights.pickle", trusted=True)
        assert_auto_is_whole(model.model)
    else:
        model = PriorcastModel.load(RELEASE / "darts.pickle")
        assert model.model == "auto"
    assert {name: getattr(model, name) for name in SETTINGS} == SETTINGS
    assert (model.quantiles, model.context_length) == ([0.1, 0.5, 0.9], 150)
    np.testing.assert_array_equal(model.training_series.values()[:, 0], HISTORY["y"][:-10])
    np.testing.assert_array_equal(model.future_covariate_series.values()[:, 0], HISTORY["x"])
    forecast = model.predict(10, predict_likelihood_parameters=True)
    assert forecast.time_index.tolist() == HISTORY["ds"][-10:].tolist()
    assert_sane(forecast.values(), HISTORY["y"][-10:])


def test_a_forecaster_saved_by_sktime():
    model, ahead = load(RELEASE / "sktime.zip"), HISTORY.set_index("ds").asfreq("D")[-10:]
    assert_auto_is_whole(model.model)
    assert {name: getattr(model, name) for name in SETTINGS} == SETTINGS
    assert (model.point, model.n_samples) == ("mean", 50)
    forecast = model.predict_quantiles(range(1, 11), ahead[["x"]], alpha=[0.1, 0.5, 0.9])
    assert forecast.index.equals(ahead.index)
    assert_sane(forecast, ahead["y"])
