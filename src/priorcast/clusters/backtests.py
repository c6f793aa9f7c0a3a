"""`ClusterBacktest`: an `Evaluation` for each part, read as one."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import By, Evaluation, marginal_scores
from priorcast.backtesting.experiment import Experiment, NothingToScore, warn_of_skipped
from priorcast.backtesting.origins import Extent, Origins, extent_of
from priorcast.backtesting.run import BacktestOptions, run_backtest
from priorcast.clusters.job import Job, local_only, run_job, shared_options
from priorcast.clusters.parts import Parts
from priorcast.errors import InputError
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import DataOptions

FEW_SERIES = "Select some series, collect them into pandas, and backtest those."
SHARED_KEYS = ("model", "paths", "level", "cutoff", "step")  # of the rows that several parts add to


class Note(NamedTuple):
    scored: int  # windows
    skipped: pd.DataFrame
    specimen: Evaluation | None


class ClusterBacktest:
    """What `backtest` returns for a Dask, Spark or Ray frame.

    The methods are those of `Backtest`, and give frames of the same engine, in no fixed order.
    """

    def __init__(self, job: Job, specimen: Evaluation, skipped: pd.DataFrame) -> None:
        self._job, self._specimen, self._skipped = job, specimen, skipped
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

    def pit(self) -> Frame:
        return self._job.frame(Evaluation.pit, self._specimen)

    def scores(self, by: By = (), level: float = 80) -> Frame:
        return self._means(lambda part, how: part.step_scores(by, level, how), marginal_scores)

    def joint_scores(self, by: By = ()) -> Frame:
        return self._means(lambda part, how: part.joint_scores(by, how))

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
        return result, Note(len(result.experiment.origins), result.skipped, _first_window(result))

    longest, starts, ends = zip(*run_job(parts, measure, data.on_error).notes, strict=True)
    whole = Extent(max(longest), min(starts), max(ends))
    job = run_job(parts, work, data.on_error)
    skipped = pd.concat([note.skipped for note in job.notes])
    skipped = skipped.sort_values([columns.id, "cutoff"], ignore_index=True)
    if not (specimens := [note.specimen for note in job.notes if note.scored]):
        raise NothingToScore(skipped)
    warn_of_skipped(skipped, len(skipped) + sum(note.scored for note in job.notes))
    return ClusterBacktest(job, specimens[0], skipped)


def _first_window(result: Evaluation) -> Evaluation:
    experiment, first = result.experiment, np.arange(len(result.experiment.origins)) == 0
    series, visible = experiment.origins.series[first], experiment.origins.visible[first]
    plain = {one.name: getattr(experiment, one.name) for one in fields(Experiment)}
    panel = replace(experiment.panel.take(series), groups=None)
    experiment = replace(Experiment(**plain), panel=panel, origins=Origins(0 * series, visible))
    return Evaluation(experiment, result.outcomes.take(first), result.skipped[:0], joint=False)
