"""How the files beside this one were saved. Run it in tests/stored, under priorcast 0.2.0."""

import pickle
from pathlib import Path

import pandas as pd
from darts import TimeSeries

import priorcast
from priorcast_darts import PriorcastModel
from priorcast_sktime import PriorcastForecaster

assert priorcast.__version__ == "0.2.0"
folder = Path("release_0.2.0")
data = pd.read_csv("format_1/history.csv", index_col="ds", parse_dates=True).asfreq("D")
series = priorcast.SeriesPFN("format_2/series.safetensors", season_length=7)
tabular = priorcast.TabularPFN("format_1/tabular.safetensors", season_length=[7, 30])
regressor = priorcast.PFNRegressor("format_1/tabular.safetensors")
models = {
    "auto": priorcast.Auto(series, tabular),
    "ruler": priorcast.ExactRuler(7, noise=2.0, prior_spread=30.0, trend_steps=100.0),
    "regressor": regressor.fit(data[["x"]][:100], (data["y"] + 30 * data["x"])[:100]),
}
for name, model in models.items():
    (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))

settings = {"holidays": "US", "season_length": 7, "bounds": (0, 500), "random_state": 3}
y, x = TimeSeries.from_series(data["y"][:-10]), TimeSeries.from_series(data["x"])
for name, model in {"darts": "auto", "darts_own_weights": models["auto"]}.items():
    adapter = PriorcastModel(model, quantiles=[0.1, 0.5, 0.9], context_length=150, **settings)
    adapter.fit(y, future_covariates=x).save(folder / f"{name}.pickle")
adapter = PriorcastForecaster(models["auto"], point="mean", n_samples=50, **settings)
adapter.fit(data["y"][:-10], data[["x"]][:-10]).save(folder / "sktime").close()
