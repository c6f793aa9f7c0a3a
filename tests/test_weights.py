import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

import priorcast
from priorcast import InputError, SeriesPFN, TabularPFN
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel, with_future
from priorcast.runtime.tensor_files import read_tensors, write_tensors
from priorcast.weights import FORMATS, shipped_weights

SERIES = FORMATS["series"]
FORMAT_1 = Path(__file__).parent / "format_1"  # tiny networks, trained for a few steps
FORMAT_2 = Path(__file__).parent / "format_2"


def truncated(path):
    path.write_bytes(shipped_weights("series").read_bytes()[:100_000])


def newer(path):
    tensors, details = read_tensors(shipped_weights("series"), SERIES)
    write_tensors(path, SERIES._replace(version=SERIES.version + 1), tensors, details)


def incomplete(path):
    tensors, details = read_tensors(shipped_weights("series"), SERIES)
    tensors.popitem()
    write_tensors(path, SERIES, tensors, details)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (truncated, "truncated"),
        (newer, "Upgrade priorcast"),
        (incomplete, "do not fit"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "not a safetensors file"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not a priorcast series weights"),
        (
            lambda path: path.write_bytes(shipped_weights("tabular").read_bytes()),
            "not a priorcast series",
        ),
        (lambda path: None, "There is no"),
    ],
)
def test_a_wrong_file_gets_an_error_that_says_why(write, cause, tmp_path):
    write(tmp_path / "weights")
    with pytest.raises(InputError, match=cause):
        SeriesPFN(weights=tmp_path / "weights")


@pytest.mark.parametrize("backend", FORMATS)
def test_the_shipped_files_are_small_enough_for_a_wheel(backend):
    assert shipped_weights(backend).stat().st_size < 16e6


@pytest.mark.parametrize("backend", [SeriesPFN, TabularPFN])
def test_weights_and_pickles_of_format_1_forecast_as_they_did(backend):
    """If this fails, the features or the network changed, and users' weights would break."""
    stored = FORMAT_1 / backend.name
    frame = pd.read_csv(FORMAT_1 / "history.csv")[["ds", "y", "x"][: 2 + (backend is TabularPFN)]]
    expected = np.loadtxt(stored.with_suffix(".txt"))
    pickled = pickle.loads(stored.with_suffix(".pickle").read_bytes())
    for model in (backend(weights=stored.with_suffix(".safetensors")), pickled):
        quantiles = priorcast.forecast(frame, 10, model=model).quantile_array([0.1, 0.5, 0.9])
        assert quantiles[0] == pytest.approx(expected, abs=0.01)


def test_weights_and_pickles_of_format_2_forecast_as_they_did():
    """A short history, a long one, and a long one with a covariate: every path through them."""
    frame = pd.read_csv(FORMAT_1 / "history.csv").eval("y = y + 3 * x")
    short = to_panel(frame[:100][["ds", "y"]], Columns())
    long = with_future(to_panel(frame[:-10], Columns()), frame[-10:][["ds", "x"]], 10)
    pickled = pickle.loads((FORMAT_2 / "series.pickle").read_bytes())
    for model in (SeriesPFN(weights=FORMAT_2 / "series.safetensors"), pickled):
        forecasts = [
            model.predict_from_history(panel, 10, informed=np.array([informed]))
            for panel, informed in [(short, False), (long, False), (long, True)]
        ]
        quantiles = np.hstack([one.quantile_array([0.1, 0.5, 0.9])[0] for one in forecasts])
        assert quantiles == pytest.approx(np.loadtxt(FORMAT_2 / "series.txt"), abs=0.01)


def test_beside_series_weights_with_no_deep_tower_auto_leaves_covariates_to_the_tabular_model():
    frame = pd.read_csv(FORMAT_1 / "history.csv").eval("y = y + 30 * x")
    model = priorcast.Auto(SeriesPFN(weights=FORMAT_1 / "series.safetensors"))
    forecast = priorcast.forecast(frame[:-10], 10, frame[-10:][["ds", "x"]], model)
    assert forecast.used[0].startswith(("tabular 9", "tabular 100%"))
