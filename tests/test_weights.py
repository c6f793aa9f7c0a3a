import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

import priorcast
from priorcast import Auto, InputError, PFNRegressor, SeriesPFN, TabularPFN
from priorcast.backends import BACKENDS, architecture_of
from priorcast.runtime.tensor_files import read_tensors, write_tensors
from priorcast.weights import shipped_network

SERIES, TABULAR = architecture_of("series"), architecture_of("tabular")
STORED = Path(__file__).parent / "stored"  # tiny networks, trained for a few steps


def truncated(path):
    path.write_bytes(SERIES.shipped.read_bytes()[:100_000])


def newer(path, architecture=SERIES):
    *_, tensors, details = read_tensors(architecture.shipped, architecture.format)
    later = architecture.format._replace(version=architecture.version + 1)
    write_tensors(path, later, tensors, details)


def incomplete(path):
    *_, tensors, details = read_tensors(SERIES.shipped, SERIES.format)
    tensors.popitem()
    write_tensors(path, SERIES.format, tensors, details)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (truncated, "truncated"),
        (newer, "Upgrade priorcast"),
        (incomplete, "do not fit"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "not a safetensors file"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not a priorcast series weights"),
        (
            lambda path: path.write_bytes(TABULAR.shipped.read_bytes()),
            "not a priorcast series",
        ),
        (lambda path: None, "There is no"),
    ],
)
def test_a_wrong_file_gets_an_error_that_says_why(write, cause, tmp_path):
    write(tmp_path / "weights")
    with pytest.raises(InputError, match=cause):
        SeriesPFN(weights=tmp_path / "weights")


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_shipped_files_are_small_enough_for_a_wheel(backend):
    assert architecture_of(backend).shipped.stat().st_size < 16e6


def test_newer_tabular_weights_ask_for_an_upgrade(tmp_path):
    newer(tmp_path / "weights", TABULAR)
    with pytest.raises(InputError, match="Upgrade priorcast"):
        TabularPFN(weights=tmp_path / "weights")


def test_a_pickle_with_newer_weights_asks_for_an_upgrade():
    model = SeriesPFN(STORED / "format_2" / "series.safetensors")
    model.weights.architecture = replace(SERIES, version=SERIES.version + 1)
    with pytest.raises(InputError, match="Upgrade priorcast"):
        pickle.loads(pickle.dumps(model))


def test_beside_series_weights_with_no_deep_tower_auto_leaves_covariates_to_the_tabular_model():
    frame = pd.read_csv(STORED / "format_1" / "history.csv").eval("y = y + 30 * x")
    model = Auto(SeriesPFN(weights=STORED / "format_1" / "series.safetensors"))
    forecast = priorcast.forecast(frame[:-10], 10, frame[-10:][["ds", "x"]], model)
    assert forecast.used[0].startswith("tabular 100%")


def regressor(weights=None):
    X = np.linspace(-2, 2, 40)[:, None]
    return PFNRegressor(weights).fit(X, np.sin(X[:, 0]) + 0.1 * np.cos(40 * X[:, 0]))


def answers(model):
    """For a forecaster, from a short history and a long one: a tower each."""
    if isinstance(model, PFNRegressor):
        return model.predict_quantiles([[-1.0], [0.5]])
    frame = pd.read_csv(STORED / "format_1" / "history.csv").eval("y = y + 3 * x")
    future = frame[-10:][["ds", "x"]]
    if isinstance(model, SeriesPFN):
        frame, future = frame[["ds", "y"]], None
    forecasts = [priorcast.forecast(frame[k:-10], 10, future, model) for k in (0, 120)]
    return np.stack([one.quantile_array() for one in forecasts])


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize(
    ("make", "file"),
    [(SeriesPFN, "series"), (TabularPFN, "tabular"), (regressor, "tabular")],
)
def test_a_model_saved_on_a_gpu_warns_and_runs_on_the_cpu(make, file, own):
    model = make(STORED / "format_1" / f"{file}.safetensors" if own else None)
    expected = answers(model)
    getattr(model, "weights_", model.weights).device = torch.device("cuda")
    saved = pickle.dumps(model)
    with pytest.warns(UserWarning, match="'cuda'.*runs on the CPU"):
        loaded = pickle.loads(saved)
    assert np.array_equal(answers(loaded), expected)


@pytest.mark.parametrize("make", [SeriesPFN, TabularPFN, Auto, regressor])
def test_torchs_default_type_does_not_change_a_forecast(make):
    expected = answers(make())
    shipped_network.cache_clear()  # so that loading meets the setting too
    torch.set_default_dtype(torch.float64)
    try:
        found = answers(make())
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
        shipped_network.cache_clear()
    assert found == pytest.approx(expected, abs=0.01)
