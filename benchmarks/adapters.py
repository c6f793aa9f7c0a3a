"""What the darts and sktime adapters cost, beside the core and each framework's AutoETS."""

import math
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from darts import TimeSeries
from darts.models import AutoETS as DartsAutoETS
from darts.models import NaiveMean
from sktime.forecasting.base import BaseForecaster
from sktime.forecasting.ets import AutoETS as SktimeAutoETS
from sktime.forecasting.model_evaluation import evaluate
from sktime.split import ExpandingWindowSplitter

import priorcast
from benchmarks.tables import markdown
from benchmarks.tasks import competitions
from priorcast.results.forecast import DECILES
from priorcast_darts import PriorcastModel
from priorcast_sktime import PriorcastForecaster

LENGTH, H, WINDOWS, SEASON = 96, 12, 3, 12
FIRST_ORIGIN = LENGTH - WINDOWS * H
STEPS = list(range(1, H + 1))
SECONDS_A_TIMING = 1.5

Job = Callable[[], Any]


class Jobs(NamedTuple):
    forecast: Job
    backtest: Job


class DartsNothing(NaiveMean):  # type: ignore[misc]
    """Builds the series that darts wants back, full of zeros."""

    def predict(self, n: int, *args: Any, **kwargs: Any) -> TimeSeries:
        return self._build_forecast_series(np.zeros(n))


class SktimeNothing(BaseForecaster):  # type: ignore[misc]
    """Takes a whole panel at once, as the adapter does, and returns zeros."""

    _tags = PriorcastForecaster._tags | {"capability:pred_int": False}

    def _fit(self, y: pd.DataFrame, X: Any, fh: Any) -> None:
        self._instances = y.index.levels[0] if y.index.nlevels > 1 else None

    def _predict(self, fh: Any, X: Any) -> pd.DataFrame:
        index = fh.to_absolute_index(self.cutoff)
        if self._instances is not None:
            index = pd.MultiIndex.from_product([self._instances, index])
        return pd.DataFrame(0.0, index, ["y"])


def run(
    many: int = 1000,
    ets_sample: int = 5,
    model: str = "auto",
    clock: Callable[[], float] = time.perf_counter,
) -> str:
    """Markdown tables of milliseconds. AutoETS runs on `ets_sample` series and is scaled up."""
    frame = _monthly_series(many)
    with warnings.catch_warnings(action="ignore"):
        for jobs, _ in _models(frame, 1, 1, model).values():
            jobs.forecast()  # imports, compiles and loads weights
        rows: dict[str, dict[str, float]] = {}
        for count in (1, many):
            for name, (jobs, scale) in _models(frame, count, ets_sample, model).items():
                for task, job in jobs._asdict().items():
                    row = rows.setdefault(f"{task}, {count:,} series", {})
                    row[name] = 1000 * scale * _fastest(job, clock)
    times, tables = pd.DataFrame(rows).T, []
    for framework in ("darts", "sktime"):
        table = times[["core", framework, f"{framework} doing nothing", f"{framework} AutoETS"]]
        table.columns = ["core, ms", "adapter, ms", "model that does nothing, ms", "AutoETS, ms"]
        table.insert(2, "adapter / core", (times[framework] / times["core"]).map("{:.2f}".format))
        tables.append(markdown(table.rename_axis(framework), digits=1))
    return "\n\n".join(tables) + (
        f"\n\nThe last {LENGTH} months of monthly competition series, {H} steps ahead, with "
        f"model={model!r}; a backtest has {WINDOWS} origins. The core and the adapters give "
        "deciles, except in sktime's `evaluate`, which scores points; the other models give "
        f"points. On {many:,} series, AutoETS was timed on the first {ets_sample} and scaled up."
    )


def _monthly_series(count: int) -> pd.DataFrame:
    """Of one length and end, because sktime splits each series of a panel by position."""
    windows = [window for task in competitions() if task.freq == "MS" for window in task.windows]
    values = [window.history[-LENGTH:] for window in windows if len(window.history) >= LENGTH]
    times = pd.date_range("2000-01-01", periods=LENGTH, freq="MS")
    index = pd.MultiIndex.from_product([range(count), times], names=["unique_id", "ds"])
    return pd.DataFrame({"y": np.concatenate(values[:count])}, index).reset_index()


def _models(
    frame: pd.DataFrame, count: int, ets_sample: int, model: str
) -> dict[str, tuple[Jobs, float]]:
    """Each model's jobs on `count` series, and the factor that scales its time to them."""
    sample = min(ets_sample, count)
    data, few = frame[: count * LENGTH], frame[: sample * LENGTH]
    core = Jobs(
        lambda: priorcast.forecast(data, H, model=model, progress=False).quantiles(),
        lambda: priorcast.backtest(data, H, WINDOWS, H, [model], progress=False).forecasts,
    )
    return {
        "core": (core, 1),
        "darts": (_in_darts(PriorcastModel(model), data, deciles=True), 1),
        "darts doing nothing": (_in_darts(DartsNothing(), data), 1),
        "darts AutoETS": (_in_darts(DartsAutoETS(season_length=SEASON), few), count / sample),
        "sktime": (_in_sktime(PriorcastForecaster(model), data, deciles=True), 1),
        "sktime doing nothing": (_in_sktime(SktimeNothing(), data), 1),
        "sktime AutoETS": (_in_sktime(SktimeAutoETS(auto=True, sp=SEASON), few), count / sample),
    }


def _in_darts(model: Any, frame: pd.DataFrame, deciles: bool = False) -> Jobs:
    series = [
        TimeSeries.from_dataframe(own, "ds", "y", freq="MS")
        for _, own in frame.groupby("unique_id")
    ]

    def forecast() -> Any:
        if deciles:
            return model.fit(series).predict(H, series, predict_likelihood_parameters=True)
        return [model.fit(one).predict(H) for one in series]

    def backtest() -> Any:
        return model.historical_forecasts(
            series,
            forecast_horizon=H,
            start=FIRST_ORIGIN,
            stride=H,
            last_points_only=False,
            predict_likelihood_parameters=deciles,
        )

    return Jobs(forecast, backtest)


def _in_sktime(model: Any, frame: pd.DataFrame, deciles: bool = False) -> Jobs:
    y = frame.assign(ds=frame["ds"].dt.to_period("M")).set_index(["unique_id", "ds"])
    if len(y) == LENGTH:
        y = y.droplevel("unique_id")
    splits = ExpandingWindowSplitter(STEPS, initial_window=FIRST_ORIGIN, step_length=H)

    def forecast() -> Any:
        model.fit(y)
        return (
            model.predict_quantiles(STEPS, alpha=list(DECILES)) if deciles else model.predict(STEPS)
        )

    return Jobs(forecast, lambda: evaluate(model, splits, y, error_score="raise"))


def _fastest(job: Job, clock: Callable[[], float]) -> float:
    """The least time of as many runs as start within the allowance."""
    best, deadline = math.inf, clock() + SECONDS_A_TIMING
    while (start := clock()) < deadline:
        job()
        best = min(best, clock() - start)
    return best
