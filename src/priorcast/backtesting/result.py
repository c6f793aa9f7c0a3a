"""`Backtest`: the forecasts from past origins, and everything read from them."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorcast.backtesting.experiment import Experiment, skipped_frame, warn_of_skipped
from priorcast.backtesting.outcomes import Outcomes, run_experiment
from priorcast.backtesting.path_scores import JOINT_SCORES, PATH_KINDS
from priorcast.backtesting.skill import skill_with_interval
from priorcast.backtesting.step_scores import quantiles_at, step_pit, step_scores
from priorcast.data.panel import Columns
from priorcast.errors import InputError
from priorcast.frames.failures import Failures
from priorcast.frames.kinds import PANDAS, FrameKind, in_callers_kind
from priorcast.results.forecast import DECILES, checked_percents

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARGINAL_SCORES = ("crps", "wql", "mase", "coverage", "width", "pit")
LOSSES = ("crps", "wql", "mase", *(name for name in JOINT_SCORES if "coverage" not in name))
BASELINES = ("seasonal_naive", "SeasonalNaive", "Naive")
By = Hashable | Iterable[Hashable]


class Backtest:
    """Every model's forecasts of the same windows.

    Methods that take `by` give a row for each model, split further by any of "series", "origin"
    and "step".

    Attributes:
        models: The models' names.
        skipped: The windows that are left out, for every model: id, cutoff and reason.
        failures: The series that `on_error="skip"` left out, by id, and why.
        experiment, outcomes: The windows and the raw arrays, for the pictures and the report.
    """

    def __init__(
        self,
        experiment: Experiment,
        outcomes: Outcomes,
        skipped: pd.DataFrame,
        joint: bool,
        kind: FrameKind = PANDAS,
        failures: Failures | None = None,
    ):
        self.models = list(experiment.predictors)
        self.kind, self.failures = kind, failures or {}
        self.skipped = kind.convert(skipped)
        self._pandas_twin = (
            None
            if kind == PANDAS
            else Backtest(experiment, outcomes, skipped, joint, PANDAS, failures)
        )
        self.experiment, self.outcomes = experiment, outcomes
        self._joint = outcomes.joint if joint else None

    def __repr__(self) -> str:
        origins = self.experiment.origins
        return (
            f"Backtest({len(np.unique(origins.series))} series, {len(origins)} windows, "
            f"{len(self.skipped)} skipped, h={self.experiment.h}, models={self.models})"
        )

    @cached_property
    @in_callers_kind
    def forecasts(self) -> pd.DataFrame:
        """A frame of model, id, cutoff, time, the truth, and the deciles "0.1" to "0.9"."""
        deciles = quantiles_at(self.outcomes.quantiles, DECILES).reshape(-1, len(DECILES))
        return self._step_frame(dict(zip(map(str, DECILES), deciles.T, strict=True)))

    @in_callers_kind
    def scores(self, by: By = (), level: float = 80) -> pd.DataFrame:
        """Marginal scores. `coverage` and `width` are those of the central `level`% interval."""
        return marginal_scores(self.step_table("mean", by, level))

    @in_callers_kind
    def joint_scores(self, by: By = ()) -> pd.DataFrame:
        """Scores of whole paths: once joint, once with the same marginals drawn independently."""
        return self.joint_table("mean", by)

    @in_callers_kind
    def skill(self, baseline: str | None = None, score: str = "crps", by: By = ()) -> pd.DataFrame:
        """1 minus each model's `score` over the baseline's, with a 95% bootstrap interval.

        The baseline is by default the naive model if there is one, or else the last. For a joint
        score, a model that has no joint paths is scored on independent ones.
        """
        if len(self.models) < 2:
            raise InputError("Skill needs a baseline. Add one to models, such as 'seasonal_naive'.")
        baseline = self.baseline if baseline is None else baseline
        reference = self._losses(self._position(baseline), score)
        groups = self._groups(by, by_step=reference.ndim == 2)
        window = np.indices(reference.shape)[0].ravel()
        series, steps = (
            self.experiment.origins.series[window],
            self.experiment.common_steps()[window],
        )
        tables = {}
        for m, model in enumerate(self.models):
            if model == baseline:
                continue
            points = pd.DataFrame(
                {
                    "own": self._losses(m, score).ravel(),
                    "reference": reference.ravel(),
                    "series": series,
                    "step": steps,
                }
            )
            reach, seed = self.experiment.gap + self.experiment.h, self.experiment.seed
            if groups:
                split = points.groupby(list(groups.values()), observed=True)
                table = split.apply(skill_with_interval, reach, seed).rename_axis(list(groups))
            else:
                table = skill_with_interval(points, reach, seed).to_frame().T
            tables[model, baseline] = table
        return self._stacked(tables, ["model", "baseline"])

    @property
    def baseline(self) -> str:
        return next((name for name in BASELINES if name in self.models), self.models[-1])

    @in_callers_kind
    def pit(self) -> pd.DataFrame:
        """For each row of `forecasts`, the share of the forecast that lay below the truth."""
        return self._step_frame({"pit": self._pit.ravel()})

    @in_callers_kind
    def calibration(self, by: By = ()) -> pd.DataFrame:
        """The share of truths below each decile, which is 0.1 for "0.1" and so on if calibrated."""
        return self.calibration_table("mean", by)

    def plot(self, ids: Sequence[Hashable] | None = None, model: str | None = None) -> "Figure":
        """Fan charts of the last window of `ids` (by default six), with paths and the truth."""
        from priorcast.backtesting.report.charts import plot_windows

        return plot_windows(self.experiment, self.models[self._position(model)], ids)

    def plot_totals(self, series: Hashable | None = None, model: str | None = None) -> "Figure":
        """Joint beside independent totals: in one series' last window, and over all windows."""
        from priorcast.backtesting.report.charts import plot_totals

        name = self.models[self._position(model)]
        return plot_totals(self.experiment, name, series, self._in_pandas.joint_scores())

    def plot_calibration(self) -> "Figure":
        """How often the truth fell in each tenth of the forecasts, and below each decile."""
        from priorcast.backtesting.report.charts import plot_calibration

        return plot_calibration(self._in_pandas.calibration())

    def plot_steps(self) -> "Figure":
        """CRPS and coverage by step ahead."""
        from priorcast.backtesting.report.charts import plot_steps

        return plot_steps(self._in_pandas.scores("step"))

    def plot_models(self, baseline: str | None = None) -> "Figure":
        """Each model's skill for single steps, totals, peaks and crossings."""
        from priorcast.backtesting.report.charts import plot_skill
        from priorcast.backtesting.report.verdicts import QUESTIONS

        return plot_skill(
            {QUESTIONS[s]: self._in_pandas.skill(baseline, s) for s in QUESTIONS}, self.models
        )

    def report(self, path: str | Path) -> None:
        """Write one HTML page that needs no other file and no network."""
        from priorcast.backtesting.report.page import write_report

        write_report(self._in_pandas, Path(path))

    # The tables behind the scores. `how` is "mean", or "sum" and "count" to pool several backtests.

    def step_table(self, how: str, by: By, level: float) -> pd.DataFrame:
        (percent,) = checked_percents([level])
        tables = {}
        for m, model in enumerate(self.models):
            steps = step_scores(self.outcomes, m, percent) | {"pit": self._pit[m]}
            tables[model,] = self._reduced(steps, how, by)
        return self._stacked(tables, ["model"])

    def joint_table(self, how: str, by: By) -> pd.DataFrame:
        tables = {}
        for model, scores in zip(self.models, self._joint_by_window(), strict=True):
            for paths, values in zip(PATH_KINDS, scores.transpose(1, 2, 0), strict=True):
                if not np.isnan(values).all():  # a model with no joint paths
                    named = dict(zip(JOINT_SCORES, values, strict=True))
                    tables[model, paths] = self._reduced(named, how, by)
        return self._stacked(tables, ["model", "paths"])

    def calibration_table(self, how: str, by: By) -> pd.DataFrame:
        tables = {}
        for model, pit in zip(self.models, self._pit, strict=True):
            below = {str(q): np.where(np.isnan(pit), np.nan, pit <= q) for q in DECILES}
            tables[model,] = self._reduced(below, how, by)
        return self._stacked(tables, ["model"])

    @property
    def _in_pandas(self) -> "Backtest":
        """Pictures and the report read pandas frames, whatever the caller's kind."""
        return self._pandas_twin or self

    def _position(self, model: str | None) -> int:
        if model is not None and model not in self.models:
            raise InputError(f"There is no model {model!r} here. The models are {self.models}.")
        return 0 if model is None else self.models.index(model)

    def _losses(self, model: int, score: str) -> np.ndarray:
        """A score of each step (W, h) or each window (W,), up to a factor that models share."""
        if score not in LOSSES:
            raise InputError(f"score must be one of {list(LOSSES)}; got {score!r}.")
        if score in JOINT_SCORES:
            joint, independent = self._joint_by_window()[model, ..., JOINT_SCORES.index(score)].T
            return np.asarray(np.where(np.isnan(joint), independent, joint))
        return step_scores(self.outcomes, model, 80)["loss" if score == "wql" else score]

    @cached_property
    def _pit(self) -> np.ndarray:
        part = self.experiment.uniform_draws()
        return np.stack([step_pit(self.outcomes, m, part) for m in range(len(self.models))])

    @cached_property
    def _cutoffs(self) -> pd.Index:
        return self.experiment.panel.grid.to_times(
            self.experiment.origins.cutoffs(self.experiment.panel)
        )

    def _joint_by_window(self) -> np.ndarray:
        if self._joint is None:
            outcomes, failures = run_experiment(self.experiment, joint=True)
            if failures:  # these stay out of every model's joint scores
                outcomes.joint[:, list(failures)] = np.nan
                reasons = np.full(len(self.experiment.origins), "", object)
                skipped = skipped_frame(
                    self.experiment.panel, self.experiment.origins, reasons, failures
                )
                warn_of_skipped(skipped, len(reasons))
            self._joint = outcomes.joint
        return self._joint

    def _groups(self, by: By, by_step: bool) -> dict[Hashable, pd.Index]:
        """The keys that `by` names, with an entry for each window or for each of their steps."""
        experiment, id_column = self.experiment, self.experiment.panel.columns.id
        repeats = experiment.h if by_step else 1
        asked: Any = by if isinstance(by, list | tuple) else [by]
        groups: dict[Hashable, pd.Index] = {}
        for name in asked:
            if name in ("series", id_column):
                groups[id_column] = experiment.panel.ids[experiment.origins.series.repeat(repeats)]
            elif name in ("origin", "cutoff"):
                groups["cutoff"] = self._cutoffs.repeat(repeats)
            elif name == "step" and by_step:
                groups["step"] = pd.Index(np.tile(experiment.leads, len(experiment.origins)))
            elif name != "model":
                allowed = "'series', 'origin' or 'step'" if by_step else "'series' or 'origin'"
                raise InputError(f"These scores can be split by {allowed}; got by={name!r}.")
        return groups

    def _reduced(self, values: dict[str, np.ndarray], how: str, by: By) -> pd.DataFrame:
        """Arrays (W, h) or (W,) reduced to a row a group, indexed by the keys that `by` names."""
        groups = self._groups(by, by_step=next(iter(values.values())).ndim == 2)
        table = pd.DataFrame({name: array.ravel() for name, array in values.items()})
        if not groups:
            return table.agg(how).to_frame().T
        split = table.groupby(list(groups.values()), observed=True)
        return split.agg(how).rename_axis(list(groups))

    def _stacked(self, tables: dict[Any, pd.DataFrame], names: list[str]) -> pd.DataFrame:
        table = pd.concat(tables, names=names)
        keys = [name for name in table.index.names if name is not None]
        return table.reset_index(keys).reset_index(drop=True)

    def _step_frame(self, values: dict[str, np.ndarray]) -> pd.DataFrame:
        experiment, panel = self.experiment, self.experiment.panel
        steps = np.tile(np.arange(self.outcomes.truth.size), len(self.models))
        keys: dict[Any, Any] = {
            "model": np.repeat(np.array(self.models, object), self.outcomes.truth.size),
            **{name: key[steps] for name, key in self._groups(["series", "origin"], True).items()},
            panel.columns.time: panel.grid.to_times(
                experiment.origins.ticks(panel, experiment.leads)
            )[steps],
            panel.columns.target: self.outcomes.truth.ravel()[steps],
        }
        return pd.DataFrame({**keys, **values})


def marginal_scores(means: pd.DataFrame) -> pd.DataFrame:
    """The scores in a `step_table` of means."""
    keys = means.columns.drop(["loss", "size", *MARGINAL_SCORES], errors="ignore")
    wql = means["loss"] / means["size"].where(means["size"] > 0)
    return means.assign(wql=wql)[[*keys, *MARGINAL_SCORES]]


def refuse_clashing_names(columns: Columns) -> None:
    taken = {"model", "cutoff", "pit", *map(str, DECILES)}
    clashes = [name for name in columns if name in taken]
    if columns.id in (
        "step",
        "paths",
        "reason",
        "skill",
        "loss",
        "size",
        *MARGINAL_SCORES,
        *JOINT_SCORES,
    ):
        clashes.append(columns.id)
    if clashes:
        raise InputError(f"Column {clashes[0]!r} has the name of a result column. Rename it.")
