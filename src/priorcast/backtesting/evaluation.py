"""`Evaluation`: a backtest's outcomes as pandas frames of forecasts and scores."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec

import numpy as np
import pandas as pd

from priorcast.backtesting.cross_scores import CROSS_SCORES
from priorcast.backtesting.experiment import Experiment, skipped_frame, warn_of_skipped
from priorcast.backtesting.outcomes import Outcomes, run_experiment
from priorcast.backtesting.path_scores import JOINT_SCORES, PATH_KINDS
from priorcast.backtesting.skill import skill_with_interval
from priorcast.backtesting.step_scores import quantiles_at, step_pit, step_scores
from priorcast.data.panel import Columns
from priorcast.errors import InputError
from priorcast.frames.failures import Failures
from priorcast.results.forecast import DECILES, checked_percents

MARGINAL_SCORES = ("crps", "wql", "mase", "coverage", "width", "pit")
LOSSES = ("crps", "wql", "mase", *(name for name in JOINT_SCORES if "coverage" not in name))
BASELINES = ("seasonal_naive", "SeasonalNaive", "Naive")
By = Hashable | Iterable[Hashable]
Arguments = ParamSpec("Arguments")


def over_levels(
    table: Callable[Concatenate["Evaluation", By, Arguments], pd.DataFrame],
) -> Callable[Concatenate["Evaluation", By, Arguments], pd.DataFrame]:
    """A table that is split by "level" gets the rows of the groups above those of the series."""

    @wraps(table)
    def with_sums(
        own: "Evaluation", by: By, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> pd.DataFrame:
        rows = table(own, by, *args, **kwargs)
        if "level" not in _listed(by):
            return rows
        both = rows if own.sums is None else pd.concat([table(own.sums, by, *args, **kwargs), rows])
        if (ids := own.experiment.panel.columns.id) in both:  # a group's id is text
            both[ids] = both[ids].astype(str)
        by_model = np.argsort([own.models.index(name) for name in both["model"]], kind="stable")
        return both.iloc[by_model].astype({"level": str}).reset_index(drop=True)

    return with_sums


@dataclass(eq=False)
class Evaluation:
    """`how` is "mean", or "sum" and "count" to pool the scores of several evaluations."""

    experiment: Experiment
    outcomes: Outcomes
    skipped: pd.DataFrame
    joint: bool  # whether the outcomes hold the scores of paths
    failures: Failures = field(default_factory=dict)
    sums: "Evaluation | None" = None  # with groups, the windows of the levels above the series

    @property
    def models(self) -> list[str]:
        return list(self.experiment.predictors)

    @property
    def baseline(self) -> str:
        return next((name for name in BASELINES if name in self.models), self.models[-1])

    def forecasts(self) -> pd.DataFrame:
        deciles = quantiles_at(self.outcomes.quantiles, DECILES).reshape(-1, len(DECILES))
        return self._step_frame(dict(zip(map(str, DECILES), deciles.T, strict=True)))

    def pit(self) -> pd.DataFrame:
        return self._step_frame({"pit": self._pit.ravel()})

    def scores(self, by: By = (), level: float = 80) -> pd.DataFrame:
        return marginal_scores(self.step_scores(by, level))

    def skill(self, baseline: str | None, score: str, by: By = ()) -> pd.DataFrame:
        return self._skill(by, baseline, score)

    @over_levels
    def _skill(self, by: By, baseline: str | None, score: str) -> pd.DataFrame:
        if len(self.models) < 2:
            raise InputError("Skill needs a baseline. Add one to models, such as 'seasonal_naive'.")
        baseline = self.baseline if baseline is None else baseline
        reference = self._losses(self.models.index(self.checked_model(baseline)), score)
        groups = self._groups(by, by_step=reference.ndim == 2)
        window = np.indices(reference.shape)[0].ravel()
        series, steps = self.experiment.origins.series, self.experiment.common_steps()
        shared = {"reference": reference.ravel(), "series": series[window], "step": steps[window]}
        reach, seed = self.experiment.reach, self.experiment.seed
        tables = {}
        for m, model in enumerate(self.models):
            if model == baseline:
                continue
            points = pd.DataFrame({"own": self._losses(m, score).ravel(), **shared})
            if groups:
                split = points.groupby(list(groups.values()), observed=True)
                table = split.apply(skill_with_interval, reach, seed).rename_axis(list(groups))
            else:
                table = skill_with_interval(points, reach, seed).to_frame().T
            tables[model, baseline] = table
        return _stacked(tables, ["model", "baseline"])

    @over_levels
    def step_scores(self, by: By, level: float, how: str = "mean") -> pd.DataFrame:
        (percent,) = checked_percents([level])
        tables = {}
        for m, model in enumerate(self.models):
            steps = step_scores(self.outcomes, m, percent) | {"pit": self._pit[m]}
            tables[model,] = self._reduced(steps, how, by)
        return _stacked(tables, ["model"])

    def joint_scores(self, by: By = (), how: str = "mean") -> pd.DataFrame:
        return self._joint_scores(by, how)

    @over_levels
    def _joint_scores(self, by: By, how: str) -> pd.DataFrame:
        tables = {}
        for model, scores in zip(self.models, self._joint.joint, strict=True):
            for paths, values in zip(PATH_KINDS, scores.transpose(1, 2, 0), strict=True):
                if not np.isnan(values).all():  # a model with no joint paths
                    named = dict(zip(JOINT_SCORES, values, strict=True))
                    tables[model, paths] = self._reduced(named, how, by)
        return _stacked(tables, ["model", "paths"])

    def cross_scores(self, by: By = (), how: str = "mean") -> pd.DataFrame:
        if self.experiment.panel.groups is None:
            raise InputError("Scores across series need groups; groups=[] relates all series.")
        if wrong := [name for name in _listed(by) if name not in ("model", "origin", "cutoff")]:
            raise InputError(f"Scores across series can be split by 'origin'; got by={wrong[0]!r}.")
        rows = [
            (model, paths, cutoff, *values)
            for (model, cutoff), scores in self._joint.across.items()
            for paths, values in zip(PATH_KINDS, scores, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["model", "paths", "cutoff", *CROSS_SCORES])
        table["cutoff"] = self.experiment.panel.grid.to_times(table["cutoff"].to_numpy())
        keys = ["model", "paths"] + ["cutoff"] * bool({"origin", "cutoff"} & {*_listed(by)})
        split = table.dropna().groupby(keys, sort=False)[list(CROSS_SCORES)]
        return split.agg(how).reset_index()

    def calibration(self, by: By = (), how: str = "mean") -> pd.DataFrame:
        return self._calibration(by, how)

    @over_levels
    def _calibration(self, by: By, how: str) -> pd.DataFrame:
        tables = {}
        for model, pit in zip(self.models, self._pit, strict=True):
            below = {str(q): np.where(np.isnan(pit), np.nan, pit <= q) for q in DECILES}
            tables[model,] = self._reduced(below, how, by)
        return _stacked(tables, ["model"])

    def checked_model(self, model: str | None) -> str:
        """By default the first."""
        if model is not None and model not in self.models:
            raise InputError(f"There is no model {model!r} here. The models are {self.models}.")
        return self.models[0] if model is None else model

    def _losses(self, model: int, score: str) -> np.ndarray:
        """A score of each step (W, h) or each window (W,), up to a factor that models share."""
        if score not in LOSSES:
            raise InputError(f"score must be one of {list(LOSSES)}; got {score!r}.")
        if score in JOINT_SCORES:
            joint, independent = self._joint.joint[model, ..., JOINT_SCORES.index(score)].T
            return np.asarray(np.where(np.isnan(joint), independent, joint))
        return step_scores(self.outcomes, model, 80)["loss" if score == "wql" else score]

    @cached_property
    def _pit(self) -> np.ndarray:
        part = self.experiment.uniform_draws()
        return np.stack([step_pit(self.outcomes, m, part) for m in range(len(self.models))])

    @cached_property
    def _joint(self) -> Outcomes:
        if self.joint:
            return self.outcomes
        panel, origins = self.experiment.panel, self.experiment.origins
        outcomes, failures = run_experiment(self.experiment, joint=True)
        if failures:  # these stay out of every model's joint scores
            outcomes.joint[:, list(failures)] = np.nan
            reasons = np.full(len(origins), "", object)
            warn_of_skipped(skipped_frame(panel, origins, reasons, failures), len(origins))
        return outcomes

    def _groups(self, by: By, by_step: bool) -> dict[Hashable, pd.Index]:
        """The keys that `by` names, with an entry for each window or for each of their steps."""
        experiment, panel = self.experiment, self.experiment.panel
        repeats = experiment.h if by_step else 1
        groups: dict[Hashable, pd.Index] = {}
        for name in _listed(by):
            if name in ("series", panel.columns.id):
                groups[panel.columns.id] = panel.ids[experiment.origins.series.repeat(repeats)]
            elif name in ("origin", "cutoff"):
                cutoffs = experiment.origins.cutoffs(panel)
                groups["cutoff"] = panel.grid.to_times(cutoffs).repeat(repeats)
            elif name == "level":
                levels = experiment.levels()
                groups["level"] = pd.CategoricalIndex(levels, pd.unique(levels)).repeat(repeats)
            elif name == "step" and by_step:
                groups["step"] = pd.Index(np.tile(experiment.leads, len(experiment.origins)))
            elif name != "model":
                allowed = "'series', 'origin' or 'step'" if by_step else "'series' or 'origin'"
                allowed += "" if panel.groups is None else ", or by 'level'"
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

    def _step_frame(self, values: dict[str, np.ndarray]) -> pd.DataFrame:
        experiment, panel = self.experiment, self.experiment.panel
        steps = np.tile(np.arange(self.outcomes.truth.size), len(self.models))
        times = panel.grid.to_times(experiment.origins.ticks(panel, experiment.leads))
        keys: dict[Any, Any] = {
            "model": np.repeat(np.array(self.models, object), self.outcomes.truth.size),
            **{name: key[steps] for name, key in self._groups(["series", "origin"], True).items()},
            panel.columns.time: times[steps],
            panel.columns.target: self.outcomes.truth.ravel()[steps],
        }
        return pd.DataFrame({**keys, **values})


def marginal_scores(means: pd.DataFrame) -> pd.DataFrame:
    """The scores from the means of `Evaluation.step_scores`."""
    keys = means.columns.drop(["loss", "size", *MARGINAL_SCORES], errors="ignore")
    wql = means["loss"] / means["size"].where(means["size"] > 0)
    return means.assign(wql=wql)[[*keys, *MARGINAL_SCORES]]


def refuse_clashing_names(columns: Columns, related: bool) -> None:
    taken = {"model", "cutoff", "pit", *map(str, DECILES)}
    beside_ids = {"step", "paths", "reason", "skill", "loss", "size"}  # in the tables of scores
    beside_ids |= {"level"} if related else set()
    clashes = [name for name in columns if name in taken]
    if columns.id in {*beside_ids, *MARGINAL_SCORES, *JOINT_SCORES}:
        clashes.append(columns.id)
    if clashes:
        raise InputError(f"Column {clashes[0]!r} has the name of a result column. Rename it.")


def _listed(by: By) -> list[Any]:
    return list(by) if isinstance(by, list | tuple) else [by]


def _stacked(tables: dict[Any, pd.DataFrame], names: list[str]) -> pd.DataFrame:
    table = pd.concat(tables, names=names)
    keys = [name for name in table.index.names if name is not None]
    return table.reset_index(keys).reset_index(drop=True)
