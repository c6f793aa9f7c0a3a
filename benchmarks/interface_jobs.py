"""The same five tasks, as a user of each interface would write them.

Imports are local, so that no interface's memory includes another's libraries.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import priorcast

LENGTH, H, WINDOWS, DRAWS, SEASON = 120, 12, 2, 100, 12
FIRST_ORIGIN = LENGTH - WINDOWS * H
STEPS = list(range(1, H + 1))

Jobs = dict[str, Callable[[], Any]]

COMMANDS = {
    "forecast": "forecast",
    "paths": f"forecast --paths {DRAWS}",
    "backtest": f"backtest --n-windows {WINDOWS} --forecasts forecasts.parquet",
    "scores": f"backtest --n-windows {WINDOWS}",
    "report": f"backtest --n-windows {WINDOWS} --report report.html",
}


def api_jobs(frame: pd.DataFrame) -> Jobs:
    def backtest(*models: str, joint: bool = False) -> Any:
        return priorcast.backtest(frame, H, WINDOWS, H, models, joint=joint, progress=False)

    def report() -> None:
        with TemporaryDirectory() as folder:
            backtest("auto", "seasonal_naive", joint=True).report(Path(folder, "report.html"))

    return {
        "forecast": lambda: priorcast.forecast(frame, H, progress=False).to_frame([80]),
        "paths": lambda: priorcast.forecast(frame, H, progress=False).simulate(DRAWS, seed=0),
        "backtest": lambda: backtest("auto").forecasts,
        "scores": lambda: backtest("auto").scores(),
        "report": report,
    }


def darts_jobs(frame: pd.DataFrame) -> Jobs:
    from darts import TimeSeries
    from darts.metrics import mae

    from priorcast_darts import PriorcastModel

    groups = frame.groupby("unique_id")
    series = [TimeSeries.from_dataframe(own, "ds", "y", freq="MS") for _, own in groups]
    model = PriorcastModel().fit(series)
    windows = {"forecast_horizon": H, "start": FIRST_ORIGIN, "stride": H, "last_points_only": False}
    return {
        "forecast": lambda: model.predict(H, series, predict_likelihood_parameters=True),
        "paths": lambda: model.predict(H, series, num_samples=DRAWS, random_state=0),
        "backtest": lambda: model.historical_forecasts(
            series, predict_likelihood_parameters=True, **windows
        ),
        "scores": lambda: model.backtest(series, metric=mae, **windows),
    }


def sktime_jobs(frame: pd.DataFrame) -> Jobs:
    """sktime's `evaluate` backtests and scores in one, so it stands under scores alone."""
    from sktime.forecasting.model_evaluation import evaluate
    from sktime.split import ExpandingWindowSplitter

    from priorcast_sktime import PriorcastForecaster

    y = frame.assign(ds=frame["ds"].dt.to_period("M")).set_index(["unique_id", "ds"]).sort_index()
    model = PriorcastForecaster(n_samples=DRAWS)
    splits = ExpandingWindowSplitter(STEPS, initial_window=FIRST_ORIGIN, step_length=H)
    return {
        "forecast": lambda: model.fit(y).predict_quantiles(STEPS, alpha=[0.1, 0.5, 0.9]),
        "paths": lambda: model.fit(y).predict_proba(STEPS, marginal=False),
        "scores": lambda: evaluate(model, splits, y, error_score="raise"),
    }


def peer_jobs(peer: str, frame: pd.DataFrame) -> Jobs:
    from statsforecast import StatsForecast, models
    from utilsforecast.evaluation import evaluate
    from utilsforecast.losses import mae

    runner = StatsForecast([getattr(models, peer)(season_length=SEASON)], "MS")

    def backtest() -> pd.DataFrame:
        return runner.cross_validation(H, frame, n_windows=WINDOWS, step_size=H, level=[80])

    return {
        "forecast": lambda: runner.forecast(df=frame, h=H, level=[80]),
        "paths": lambda: runner.simulate(df=frame, h=H, n_paths=DRAWS, seed=0),
        "backtest": backtest,
        "scores": lambda: evaluate(backtest(), [mae], models=[peer]),
    }


IN_PYTHON = {"API": api_jobs, "darts": darts_jobs, "sktime": sktime_jobs}
