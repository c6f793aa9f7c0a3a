"""`forecast` and `time_table`: the user's frame in."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from priorcast.clusters.engines import engine_name
from priorcast.clusters.forecasts import forecast_on_cluster
from priorcast.failures import OnError, with_failures
from priorcast.forecasts import Forecast
from priorcast.frame_kinds import Frame, kind_of
from priorcast.frames import to_panel, with_future
from priorcast.holiday_calendar import with_holidays
from priorcast.limits import checked_horizon
from priorcast.models import Model, resolve_model
from priorcast.panel import Columns, Panel
from priorcast.progress import progress_bar
from priorcast.scenarios import Scenarios, mix
from priorcast.tabular.table_frames import table_frames


def forecast(
    df: Frame,
    h: int,
    future: Frame | Scenarios | None = None,
    model: str | Model = "auto",
    freq: Any = None,
    *,
    holidays: str | None = None,
    season_length: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
    on_error: OnError = "raise",
    progress: bool = True,
) -> Forecast:
    """Forecast every series in `df` for the `h` steps after its last row.

    Args:
        df: A long frame of id, time and target. One series needs no id column. Other columns
            are covariates. It may be pandas, Polars or Arrow, and results are of the same kind.
            A Dask, Spark or Ray frame is forecast on its cluster, and gives a `ClusterForecast`.
        h: The number of steps to forecast.
        future: The next `h` values of the covariates that are known ahead, or `Scenarios` of
            them. All other covariates are past-only.
        model: "auto", "series", "tabular", or a model such as `SeriesPFN(weights=...)`.
        freq: A pandas frequency, or the step of integer time. By default it is inferred.
        holidays: A country such as "DE", or a region such as "DE-BY", whose public holidays
            become a known covariate.
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        bounds: (lower, upper), with None for an open side. By default a series that has never
            been negative stays at or above zero.
        id_col, time_col, target_col: The names of the three main columns.
        on_error: "raise" fails the call at a bad series. "skip" forecasts the others, and lists
            each bad one with its cause in the result's `failures`.
        progress: Whether long work shows a bar in a terminal.
    """
    if engine_name(df):
        return cast(Forecast, forecast_on_cluster(forecast, locals()))
    h = checked_horizon(h)
    columns = Columns(id_col, time_col, target_col)
    futures = future.futures if isinstance(future, Scenarios) else [future]

    def build(frame: Frame) -> list[Panel]:
        panel = to_panel(frame, columns, freq, (), bounds, season_length)
        return [with_holidays(with_future(panel, one, h), holidays) for one in futures]

    panels, failures = with_failures(build, df, id_col, on_error)
    backend = resolve_model(model)
    with progress_bar(sum(map(len, panels)), "Forecasting", progress) as bar:
        forecasts = [backend.predict(one, h, bar.update) for one in panels]
    result = mix(forecasts, future.weights) if isinstance(future, Scenarios) else forecasts[0]
    return replace(result, kind=kind_of(df, columns), failures=failures)


def time_table(
    df: Frame,
    h: int,
    future: Frame | None = None,
    freq: Any = None,
    *,
    holidays: str | None = None,
    season_length: Any = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
) -> Frame:
    """The table that the tabular backend reads: each series' context rows, then its `h` queries.

    The arguments are those of `forecast`. Covariates are shown standardised and with their gaps
    filled. A column that one series' table lacks is missing in that series' rows.
    """
    h = checked_horizon(h)
    panel = to_panel(df, Columns(id_col, time_col, target_col), freq, (), None, season_length)
    panel = with_holidays(with_future(panel, future, h), holidays)
    return kind_of(df, panel.columns).convert(pd.concat(table_frames(panel, h), ignore_index=True))
