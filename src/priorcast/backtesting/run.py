"""One local backtest: a frame in, an `Evaluation` out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import Evaluation
from priorcast.backtesting.experiment import Experiment, skipped_frame, warn_of_skipped
from priorcast.backtesting.fallbacks import fallback_frame, report_fallbacks
from priorcast.backtesting.issued import latest_issued
from priorcast.backtesting.models import resolve_predictors
from priorcast.backtesting.orders import ORDER_SCORES, SERVICE_LEVEL
from priorcast.backtesting.origins import (
    Extent,
    extent_of,
    origins_at,
    origins_by_count,
    reasons_to_skip,
    values_seen,
)
from priorcast.backtesting.outcomes import run_experiment
from priorcast.backtesting.path_scores import JOINT_SCORES
from priorcast.backtesting.related_experiment import RelatedExperiment
from priorcast.backtesting.seasonal_naive import usual_season
from priorcast.backtesting.step_scores import MARGINAL_SCORES, PARTS
from priorcast.data.panel import Columns, Panel
from priorcast.errors import InputError
from priorcast.frames.failures import with_failures
from priorcast.frames.kinds import Frame, to_pandas
from priorcast.frames.panels import DataOptions
from priorcast.limits import MOST_STEPS_AHEAD, checked_horizon, whole_number
from priorcast.results.forecast import DECILES, checked_shares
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
    quantiles: Any = DECILES
    service_level: Any = None
    lead_time: Any = None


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
    quantiles = _distinct_levels("quantiles", options.quantiles)
    service = SERVICE_LEVEL if options.service_level is None else options.service_level
    _refuse_clashing_names(data.columns, quantiles, data.groups is not None)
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
    skipped = skipped_frame(panel, origins, reasons)  # refuses a backtest with nothing to score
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
        quantiles=quantiles,
        service_levels=_distinct_levels("service_level", service),
        lead_time=_lead_time(options.lead_time, panel),
    )
    if options.issued is not None:
        rows = to_pandas(options.issued, "issued")
        issued = latest_issued(rows, panel, experiment.origins, reach)
        experiment = replace(experiment, issued=issued)

    if panel.groups is not None:
        experiment = RelatedExperiment.of(experiment, np.isin(shown, usable))

    need_paths = options.threshold, options.service_level, options.lead_time
    joint = options.joint or any(one is not None for one in need_paths)
    outcomes, failures = run_experiment(experiment, joint)
    of_series = np.arange(len(experiment.origins)) < len(usable)  # the groups' windows come last
    failures = {key: error for key, error in failures.items() if of_series[key[1]]}
    own = experiment.take(of_series)
    fallbacks = fallback_frame(own, failures)
    if whole is None:
        report_fallbacks(fallbacks, len(usable), next(iter(failures.values()), None))
        warn_of_skipped(skipped, len(origins))
    sums = None
    if (scored := ~of_series & ~np.isnan(outcomes.truth).all(1)).any():
        sums = Evaluation(experiment.take(scored), outcomes.take(scored), skipped, joint)
    return Evaluation(own, outcomes.take(of_series), skipped, joint, bad_series, sums, fallbacks)


def _lead_time(given: Any, panel: Panel) -> Any:
    """A column's name gives way to each series' value in it."""
    if not isinstance(given, str):
        return given
    if given not in panel.labels:
        raise InputError(f"lead_time names {given!r}, which is no column with one value a series.")
    return dict(zip(panel.ids, panel.labels[given], strict=True))


def _distinct_levels(name: str, given: Any) -> tuple[float, ...]:
    levels = tuple(dict.fromkeys(checked_shares(name, given, 1).tolist()))
    if not levels:
        raise InputError(f"{name} is empty.")
    return levels


def _refuse_clashing_names(columns: Columns, quantiles: tuple[float, ...], related: bool) -> None:
    taken = {"model", "cutoff", "pit", "mean", *map(str, DECILES + quantiles)}
    beside_ids = {"step", "paths", "reason", "skill", "quantile", "demand", *PARTS}
    beside_ids |= {"level"} if related else set()
    clashes = [name for name in columns if name in taken]
    if columns.id in {*beside_ids, *MARGINAL_SCORES, *JOINT_SCORES, *ORDER_SCORES}:
        clashes.append(columns.id)
    if clashes:
        raise InputError(f"Column {clashes[0]!r} has the name of a result column. Rename it.")
