"""`forecast`, `backtest` and `time_table`: the user's frame in, here or on a cluster."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import pandas as pd

from priorcast.backends import resolve_model
from priorcast.backtesting.result import Backtest
from priorcast.backtesting.run import BacktestOptions, run_backtest
from priorcast.clusters.backtests import backtest_on_cluster
from priorcast.clusters.engines import engine_name
from priorcast.clusters.forecasts import forecast_on_cluster
from priorcast.data.holiday_calendar import with_holidays
from priorcast.data.panel import Columns, Panel
from priorcast.errors import InputError
from priorcast.explaining.explainer import Explainer
from priorcast.frames.absent import Absent, checked_absent
from priorcast.frames.failures import Failures, OnError, with_failures, without_failed
from priorcast.frames.groups import Groups, checked_groups
from priorcast.frames.kinds import Frame, kind_of
from priorcast.frames.panels import DataOptions, to_panel, with_future
from priorcast.frames.time_parts import with_joined_time
from priorcast.limits import check_forecast_size, checked_horizon
from priorcast.related.model import with_groups
from priorcast.results.forecast import DECILES, Forecast
from priorcast.results.model import Model
from priorcast.results.scenarios import Scenarios, mix
from priorcast.runtime.progress import progress_bar
from priorcast.tabular.table_frames import table_frames


def forecast(
    df: Frame,
    h: int,
    future: Frame | Scenarios | None = None,
    model: str | Model = "auto",
    freq: Any = None,
    *,
    groups: Groups = None,
    absent: Absent = None,
    holidays: str | None = None,
    season_length: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable | list[Hashable] = "ds",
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
        groups: Declares the series related, by the levels between them and their total, such as
            `[["state"], ["state", "store"]]`; `[]` for the total alone. They then learn from their
            groups, and add up. A series that is only in `future` is a launch.
        absent: What a time with no row means: "zero", up to the last time of all series, or
            "missing". By default it is missing, but data that looks like sales without their
            zeros is refused. Unless it is "missing", hours and days that never have a value are
            closed, and forecast as zero.
        holidays: A country such as "DE", or a region such as "DE-BY", whose public holidays
            become a known covariate.
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        bounds: (lower, upper), with None for an open side. By default a series that has never
            been negative stays at or above zero.
        id_col, time_col, target_col: The names of the three main columns. A list for `time_col`,
            such as `["year", "month"]`, joins those into a column "ds".
        on_error: "raise" fails the call at a bad series. "skip" forecasts the others, and lists
            each bad one with its cause in the result's `failures`.
        progress: Whether long work shows a bar in a terminal.
    """
    df, future, time_col = _with_one_time(df, future, time_col)
    columns, levels = Columns(id_col, time_col, target_col), checked_groups(groups)
    data = DataOptions(
        columns, freq, holidays, season_length, bounds, on_error, levels, checked_absent(absent)
    )
    local = partial(_forecast, h=checked_horizon(h), model=resolve_model(model))
    if engine_name(df):
        return cast(Forecast, forecast_on_cluster(local, df, future, data))
    return local(df, future, data, progress)


def _with_one_time(df: Frame, ahead: Any, time_col: Any) -> tuple[Frame, Any, Hashable]:
    """Where `time_col` lists several columns, the frames with one in their place."""
    if not isinstance(time_col, list):
        return df, ahead, time_col
    if engine_name(df):
        raise InputError("On a cluster, time_col must be one column. Join its parts first.")
    if isinstance(ahead, Scenarios):
        ahead = Scenarios([with_joined_time(f, time_col) for f in ahead.futures], [*ahead.weights])
    elif ahead is not None:
        ahead = with_joined_time(ahead, time_col)
    return with_joined_time(df, time_col), ahead, Columns().time


def _forecast(
    df: Frame, future: Any, data: DataOptions, progress: bool, *, h: int, model: Model
) -> Forecast:
    model = model if data.groups is None else with_groups(model)
    futures = future.futures if isinstance(future, Scenarios) else [future]
    failures: Failures = {}

    def build(frame: Frame) -> list[Panel]:
        panel = data.panel(frame)
        failed = {} if data.groups is None else failures
        ahead = (without_failed(one, data.columns.id, failed) for one in futures)
        return [with_holidays(with_future(panel, one, h), data.holidays) for one in ahead]

    panels, _ = with_failures(build, df, data.columns.id, data.on_error, failures)
    informed, related = bool(panels[0].covariates), data.groups is not None
    check_forecast_size(len(panels[0]), h, informed, related, len(panels))
    with progress_bar(sum(map(len, panels)), "Forecasting", progress) as bar:
        forecasts = [model.predict(one, h, bar.update) for one in panels]
    kind, explainer, zeros = kind_of(df, data.columns), Explainer.of(model), data.absent == "zero"
    forecasts = [
        replace(one, kind=kind, failures=failures, explainer=explainer, absent_is_zero=zeros)
        for one in forecasts
    ]
    return mix(forecasts, future.weights) if isinstance(future, Scenarios) else forecasts[0]


def backtest(
    df: Frame,
    h: int,
    n_windows: int | None = None,
    step_size: int | None = None,
    models: Any = ("auto",),
    known: Sequence[Hashable] = (),
    freq: Any = None,
    *,
    groups: Groups = None,
    absent: Absent = None,
    cutoffs: Any = None,
    gap: int = 0,
    max_history: int | None = None,
    min_history: int = 2,
    issued: Frame | None = None,
    joint: bool = False,
    threshold: Any = None,
    quantiles: Sequence[float] = DECILES,
    service_level: float | Sequence[float] | None = None,
    lead_time: Any = None,
    draws: int = 500,
    seed: int = 0,
    holidays: str | None = None,
    season_length: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable | list[Hashable] = "ds",
    target_col: Hashable = "y",
    on_error: OnError = "raise",
    progress: bool = True,
) -> Backtest:
    """Forecast every series from past origins, showing each model only what was visible there.

    Args:
        df: A long frame of id, time and target. Other columns are covariates. A Dask, Spark or
            Ray frame is backtested on its cluster, and gives a `ClusterBacktest`.
        h: The number of steps scored in each window.
        n_windows: The number of origins, counted back from each series' end. By default up to 5,
            within the second half of the longest series.
        step_size: The steps between origins. By default `h`.
        models: A list of models, or a dict that names them. Each is "auto", "series", "tabular",
            "seasonal_naive", a priorcast or StatsForecast model, or an object with
            `forecast_paths`, `forecast_quantiles` or `forecast_mean`.
        known: The covariates that are known ahead. All others are past-only.
        groups: As in `forecast`. Origins then count back from the panel's end, and every level is
            scored.
        cutoffs: The last visible time of each origin, in place of `n_windows` and `step_size`.
        gap: The steps between an origin and the first that is scored.
        max_history: The steps of history that models see. By default all.
        min_history: The observed values that a window needs.
        issued: Forecasts of covariates: id (optional), time, "issued_at" and the covariates.
            Each origin sees the latest that was issued by its cutoff.
        joint: Whether to score paths now. If not, asking for joint scores runs the models again.
        threshold: A number, one for each id, or a `Threshold`, for the Brier score of crossing
            it. By default, the highest of the last `h` values before each origin.
        quantiles: The levels in the result's `forecasts`.
        service_level: The quantile of the total at which `orders` are placed, or several. By
            default 0.95.
        lead_time: The scored steps that an order covers: a number, or one for each id. By
            default `h`.
        draws, seed: The paths drawn for each window's joint scores and orders.

    The other arguments are those of `forecast`.
    """
    df, issued, time_col = _with_one_time(df, issued, time_col)
    columns, levels = Columns(id_col, time_col, target_col), checked_groups(groups)
    data = DataOptions(
        columns, freq, holidays, season_length, bounds, on_error, levels, checked_absent(absent)
    )
    options = BacktestOptions(
        h, n_windows, step_size, models, known, cutoffs, gap, max_history, min_history,
        issued, joint, threshold, draws, seed, progress, quantiles, service_level, lead_time,
    )  # fmt: skip
    if engine_name(df):
        return cast(Backtest, backtest_on_cluster(df, data, options))
    return Backtest(run_backtest(df, data, options), kind_of(df, data.columns))


def time_table(
    df: Frame,
    h: int,
    future: Frame | None = None,
    freq: Any = None,
    *,
    absent: Absent = None,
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
    columns = Columns(id_col, time_col, target_col)
    panel = to_panel(df, columns, freq, season_length=season_length, absent=absent)
    panel = with_holidays(with_future(panel, future, h), holidays)
    return kind_of(df, panel.columns).convert(pd.concat(table_frames(panel, h), ignore_index=True))
