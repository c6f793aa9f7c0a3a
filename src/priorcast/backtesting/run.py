"""One local backtest: a frame in, an `Evaluation` out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import Evaluation, refuse_clashing_names
from priorcast.backtesting.experiment import Experiment, skipped_frame, warn_of_skipped
from priorcast.backtesting.issued import latest_issued
from priorcast.backtesting.models import resolve_predictors
from priorcast.backtesting.origins import (
    Extent,
    extent_of,
    origins_at,
    origins_by_count,
    reasons_to_skip,
    values_seen,
)
from priorcast.backtesting.outcomes import run_experiment
from priorcast.backtesting.related_experiment import RelatedExperiment
from priorcast.backtesting.seasonal_naive import usual_season
from priorcast.errors import InputError
from priorcast.frames.failures import with_failures
from priorcast.frames.kinds import Frame, to_pandas
from priorcast.frames.panels import DataOptions
from priorcast.limits import MOST_STEPS_AHEAD, checked_horizon, whole_number
from priorcast.results.thresholds import as_threshold

MOST_VALUES_A_WINDOW = 20_000_000  # draws x steps, the only paths held at any one time


class BacktestOptions(NamedTuple):
    """The arguments of `backtest` that are its own."""

    h: int
    n_windows: int | None
    step_size: int | None
    models: Any
    known: Any
    cutoffs: Any
    gap: int
    max_history: int | None
    min_history: int
    issued: Frame | None
    joint: bool
    threshold: Any
    draws: int
    seed: int
    progress: bool


def run_backtest(
    df: Frame, data: DataOptions, options: BacktestOptions, whole: Extent | None = None
) -> Evaluation:
    """`whole` is the extent of all the data, where `df` is one worker's part of it."""
    h, gap = checked_horizon(options.h), whole_number("gap", options.gap, least=0)
    reach = whole_number("h + gap", h + gap, most=MOST_STEPS_AHEAD)
    min_history, max_history = whole_number("min_history", options.min_history), options.max_history
    if max_history is not None:
        max_history = whole_number("max_history", max_history, least=min_history)
    known = () if options.known is None else options.known
    known = list(known) if pd.api.types.is_list_like(known) else [known]
    refuse_clashing_names(data.columns, data.groups is not None)
    panel, bad_series = with_failures(
        lambda frame: data.panel(frame, known), df, data.columns.id, data.on_error
    )
    longest, start, end = whole or extent_of(panel)
    if options.cutoffs is None:
        step = whole_number("step_size", h if options.step_size is None else options.step_size)
        origins = origins_by_count(panel, reach, options.n_windows, step, longest)
    elif options.n_windows is None and options.step_size is None:
        origins = origins_at(panel, options.cutoffs, start, end)
    else:
        raise InputError("Give either cutoffs or n_windows and step_size, not both.")
    reasons = reasons_to_skip(panel, origins, gap, h, max_history, min_history)
    skipped_frame(panel, origins, reasons, {})  # refuses a backtest with nothing to score
    usable, season = np.flatnonzero(reasons == ""), usual_season(panel)
    shown = usable
    if panel.groups is not None:  # whom a model sees must not depend on who has a truth
        shown = np.flatnonzero(values_seen(panel, origins, max_history) > 0)
    experiment = Experiment(
        panel=panel,
        origins=origins.take(shown),
        predictors=resolve_predictors(options.models, season),
        h=h,
        gap=gap,
        max_history=max_history,
        holidays=data.holidays,
        season=season,
        threshold=None if options.threshold is None else as_threshold(options.threshold),
        draws=whole_number("draws", options.draws, least=2, most=MOST_VALUES_A_WINDOW // reach),
        seed=whole_number("seed", options.seed, least=0),
        progress=options.progress,
    )
    if options.issued is not None:
        rows = to_pandas(options.issued, "issued")
        issued = latest_issued(rows, panel, experiment.origins, reach)
        experiment = replace(experiment, issued=issued)

    if panel.groups is not None:
        experiment = RelatedExperiment.of(experiment, np.isin(shown, usable))

    joint = options.joint or options.threshold is not None
    outcomes, failures = run_experiment(experiment, joint)
    windows = np.arange(len(experiment.origins))  # the series' come first, and then the groups'
    failed = {usable[w]: failure for w, failure in failures.items() if w < len(usable)}
    skipped = skipped_frame(panel, origins, reasons, failed)
    if whole is None:
        warn_of_skipped(skipped, len(origins))

    def evaluation(wanted: np.ndarray, sums: Evaluation | None) -> Evaluation:
        kept = wanted & ~np.isin(windows, list(failures))
        parts = experiment.take(kept), outcomes.take(kept)
        return Evaluation(*parts, skipped, joint, bad_series, sums)

    scored = (windows >= len(usable)) & ~np.isnan(outcomes.truth).all(1)
    scored[list(failures)] = False
    return evaluation(windows < len(usable), evaluation(scored, None) if scored.any() else None)
