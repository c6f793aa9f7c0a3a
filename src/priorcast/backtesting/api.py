"""`backtest`: a frame in, a `Backtest` out."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from priorcast.backtesting.contenders import resolve_contenders
from priorcast.backtesting.issued import latest_issued
from priorcast.backtesting.origins import (
    Extent,
    extent_of,
    origins_at,
    origins_by_count,
    reasons_to_skip,
)
from priorcast.backtesting.outcomes import run_trial
from priorcast.backtesting.result import Backtest, refuse_clashing_names
from priorcast.backtesting.seasonal_naive import usual_season
from priorcast.backtesting.trial import Trial, skipped_frame, warn_of_skipped
from priorcast.clusters import backtests  # as a module, because it imports this package
from priorcast.clusters.engines import engine_name
from priorcast.errors import InputError
from priorcast.failures import OnError, with_failures
from priorcast.frame_kinds import Frame, kind_of, to_pandas
from priorcast.frames import to_panel
from priorcast.limits import MOST_STEPS_AHEAD, checked_horizon, whole_number
from priorcast.panel import Columns
from priorcast.thresholds import as_threshold

MOST_VALUES_A_WINDOW = 20_000_000  # draws x steps, the only paths held at any one time


def backtest(
    df: Frame,
    h: int,
    n_windows: int | None = None,
    step_size: int | None = None,
    models: Any = ("auto",),
    known: Sequence[Hashable] = (),
    freq: Any = None,
    *,
    cutoffs: Any = None,
    gap: int = 0,
    max_history: int | None = None,
    min_history: int = 2,
    issued: Frame | None = None,
    joint: bool = False,
    threshold: Any = None,
    draws: int = 500,
    seed: int = 0,
    holidays: str | None = None,
    season_length: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
    on_error: OnError = "raise",
    progress: bool = True,
    _whole: Extent | None = None,  # of all the data, where `df` is one worker's part of it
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
            `forecast_paths` or `forecast_quantiles`.
        known: The covariates that are known ahead. All others are past-only.
        cutoffs: The last visible time of each origin, in place of `n_windows` and `step_size`.
        gap: The steps between an origin and the first that is scored.
        max_history: The steps of history that models see. By default all.
        min_history: The observed values that a window needs.
        issued: Forecasts of covariates: id (optional), time, "issued_at" and the covariates.
            Each origin sees the latest that was issued by its cutoff.
        joint: Whether to score paths now. If not, asking for joint scores runs the models again.
        threshold: A number, one for each id, or a `Threshold`, for the Brier score of crossing
            it. By default, the highest of the last `h` values before each origin.
        draws, seed: The paths drawn for each window's joint scores.

    The other arguments are those of `forecast`.
    """
    if engine_name(df):
        return cast(Backtest, backtests.backtest_on_cluster(backtest, locals()))
    h, gap = checked_horizon(h), whole_number("gap", gap, least=0)
    reach = whole_number("h + gap", h + gap, most=MOST_STEPS_AHEAD)
    min_history = whole_number("min_history", min_history)
    if max_history is not None:
        max_history = whole_number("max_history", max_history, least=min_history)
    names: list[Any] = list(known) if pd.api.types.is_list_like(known) else [known]
    columns = Columns(id_col, time_col, target_col)
    refuse_clashing_names(columns)
    names = [] if known is None else names
    panel, bad_series = with_failures(
        lambda frame: to_panel(frame, columns, freq, names, bounds, season_length),
        df,
        id_col,
        on_error,
    )
    longest, start, end = _whole or extent_of(panel)
    if cutoffs is None:
        step_size = h if step_size is None else whole_number("step_size", step_size)
        origins = origins_by_count(panel, reach, n_windows, step_size, longest)
    elif n_windows is None and step_size is None:
        origins = origins_at(panel, cutoffs, start, end)
    else:
        raise InputError("Give either cutoffs or n_windows and step_size, not both.")
    reasons = reasons_to_skip(panel, origins, gap, h, max_history, min_history)
    skipped_frame(panel, origins, reasons, {})  # refuses a backtest with nothing to score
    usable = np.flatnonzero(reasons == "")
    season = usual_season(panel)
    trial = Trial(
        panel=panel,
        origins=origins.take(usable),
        contenders=resolve_contenders(models, season),
        h=h,
        gap=gap,
        max_history=max_history,
        holidays=holidays,
        season=season,
        threshold=None if threshold is None else as_threshold(threshold),
        draws=whole_number("draws", draws, least=2, most=MOST_VALUES_A_WINDOW // reach),
        seed=whole_number("seed", seed, least=0),
        progress=progress,
    )
    if issued is not None:
        issued = to_pandas(issued, "issued")
        trial = replace(trial, issued=latest_issued(issued, panel, trial.origins, reach))

    joint = joint or threshold is not None
    outcomes, failures = run_trial(trial, joint)
    skipped = skipped_frame(panel, origins, reasons, {usable[w]: f for w, f in failures.items()})
    if _whole is None:
        warn_of_skipped(skipped, len(origins))
    kept = ~np.isin(np.arange(len(usable)), list(failures))
    return Backtest(
        trial.take(kept), outcomes.take(kept), skipped, joint, kind_of(df, columns), bad_series
    )
