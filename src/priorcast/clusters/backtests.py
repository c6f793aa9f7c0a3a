"""`ClusterBacktest`: an `Evaluation` for each part, read as one."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import Evaluation
from priorcast.backtesting.experiment import Experiment, NothingToScore, warn_of_skipped
from priorcast.backtesting.fallbacks import report_fallbacks
from priorcast.backtesting.orders import order_scores
from priorcast.backtesting.origins import Extent, Origins, extent_of
from priorcast.backtesting.run import BacktestOptions, run_backtest
from priorcast.backtesting.splits import By
from priorcast.backtesting.step_scores import marginal_scores
from priorcast.clusters.job import Job, local_only, run_job, shared_options
from priorcast.clusters.parts import Parts
from priorcast.errors import InputError
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import DataOptions

FEW_SERIES = "Select some series, collect them into pandas, and backtest those."
# Of the rows that several parts add to.
SHARED_KEYS = ("model", "paths", "quantile", "level", "cutoff", "step")


class Note(NamedTuple):
    scored: int  # windows
    skipped: pd.DataFrame
    specimen: Evaluation | None
    fallbacks: pd.DataFrame | None = None


class ClusterBacktest:
    """What `backtest` returns for a Dask, Spark or Ray frame.

    The methods are those of `Backtest`, and give frames of the same engine, in no fixed order.
    """

    def __init__(
        self, job: Job, specimen: Evaluation, skipped: pd.DataFrame, fallbacks: pd.DataFrame
    ) -> None:
        self._job, self._specimen = job, specimen
        self._skipped, self._fallbacks = skipped, fallbacks
        self.models, self.failures = specimen.models, job.failures

    def __repr__(self) -> str:
        return (
            f"ClusterBacktest({sum(note.scored for note in self._job.notes)} windows, "
            f"{len(self._skipped)} skipped, h={self._specimen.experiment.h}, models={self.models})"
        )

    @cached_property
    def forecasts(self) -> Frame:
        return self._job.frame(Evaluation.forecasts, self._specimen)

    @cached_property
    def skipped(self) -> Frame:
        return self._job.distribute(self._skipped.astype({"reason": "string"}))

    @cached_property
    def fallbacks(self) -> Frame:
        return self._job.distribute(self._fallbacks.astype({"model": "string", "reason": "string"}))

    def to_nixtla(self, level: Iterable[float] = (80, 95)) -> Frame:
        return self._job.frame(lambda part: part.to_nixtla(level), self._specimen)

    def pit(self) -> Frame:
        return self._job.frame(Evaluation.pit, self._specimen)

    def scores(self, by: By = (), level: float = 80) -> Frame:
        return self._means(lambda part, how: part.step_scores(by, level, how), marginal_scores)

    def joint_scores(self, by: By = ()) -> Frame:
        return self._means(lambda part, how: part.joint_scores(by, how))

    def orders(self, by: By = ()) -> Frame:
        return self._means(lambda part, how: part.window_orders(by, how), order_scores)

    def calibration(self, by: By = ()) -> Frame:
        return self._means(lambda part, how: part.calibration(by, how))

    skill = local_only("skill", "Compare the models' scores(), or collect scores('series').")
    cross_scores = local_only("cross_scores", FEW_SERIES)
    report = local_only("report", FEW_SERIES)
    plot = plot_totals = plot_calibration = plot_steps = plot_models = local_only(
        "A plot", FEW_SERIES
    )

    def _means(
        self,
        table: Callable[[Evaluation, str], pd.DataFrame],
        finish: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame,
    ) -> Frame:
        """A series' rows are whole within its part. Others are pooled from sums and counts."""
        specimen = table(self._specimen, "mean")
        names = specimen.columns
        if self._specimen.experiment.panel.columns.id in names:
            job = replace(self._job, kind=self._job.kind.for_table(specimen))
            return job.frame(lambda part: finish(table(part, "mean")), self._specimen)
        tallies = self._job.gather(lambda part: (table(part, "sum"), table(part, "count")))
        keys = [name for name in names if name in SHARED_KEYS]
        sums, counts = (
            pd.concat(tables).groupby(keys, sort=False).sum()
            for tables in zip(*tallies, strict=True)
        )
        return self._job.distribute(finish((sums / counts).reset_index()))


def backtest_on_cluster(df: Frame, data: DataOptions, options: BacktestOptions) -> ClusterBacktest:
    """Run a local backtest on each part."""
    if options.issued is not None:
        raise InputError(f"issued is not supported on a cluster. {FEW_SERIES}")
    parts, columns = Parts(df, [], data), data.columns
    local = shared_options(parts, data)

    def measure(history: pd.DataFrame, _: Any) -> tuple[None, Extent]:
        return None, extent_of(local.panel(history))

    def work(history: pd.DataFrame, _: Any) -> tuple[Evaluation | None, Note]:
        try:
            result = run_backtest(history, local, options._replace(progress=False), whole)
        except NothingToScore as error:
            return None, Note(0, error.skipped, None)
        scored = len(result.experiment.origins)
        return result, Note(scored, result.skipped, _first_window(result), result.fallbacks)

    longest, starts, ends = zip(*run_job(parts, measure, data.on_error).notes, strict=True)
    whole = Extent(max(longest), min(starts), max(ends))
    job = run_job(parts, work, data.on_error)
    skipped = pd.concat([note.skipped for note in job.notes])
    skipped = skipped.sort_values([columns.id, "cutoff"], ignore_index=True)
    if not (specimens := [note.specimen for note in job.notes if note.scored]):
        raise NothingToScore(skipped)
    scored = sum(note.scored for note in job.notes)
    fallbacks = pd.concat([note.fallbacks for note in job.notes])
    fallbacks = fallbacks.sort_values(["model", columns.id, "cutoff"], ignore_index=True)
    report_fallbacks(fallbacks, scored)
    warn_of_skipped(skipped, len(skipped) + scored)
    return ClusterBacktest(job, specimens[0], skipped, fallbacks)


def _first_window(result: Evaluation) -> Evaluation:
    experiment, first = result.experiment, np.arange(len(result.experiment.origins)) == 0
    series, visible = experiment.origins.series[first], experiment.origins.visible[first]
    plain = {one.name: getattr(experiment, one.name) for one in fields(Experiment)}
    panel = replace(experiment.panel.take(series), groups=None)
    experiment = replace(Experiment(**plain), panel=panel, origins=Origins(0 * series, visible))
    return Evaluation(experiment, result.outcomes.take(first), result.skipped[:0], joint=False)
