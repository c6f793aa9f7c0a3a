"""`Evaluation`: a backtest's outcomes as pandas frames of forecasts and scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec

import numpy as np
import pandas as pd

from priorcast.backtesting.cross_scores import CROSS_SCORES
from priorcast.backtesting.experiment import Experiment
from priorcast.backtesting.fallbacks import fallback_frame, report_fallbacks
from priorcast.backtesting.forecast_frames import forecast_frame, long_frame, wide_frame
from priorcast.backtesting.orders import lead_time_demand, order_scores, window_orders
from priorcast.backtesting.outcomes import Outcomes, run_experiment
from priorcast.backtesting.path_scores import JOINT_SCORES, PATH_KINDS
from priorcast.backtesting.skill import skill_with_interval
from priorcast.backtesting.splits import By, listed, reduced, split_keys, stacked
from priorcast.backtesting.step_scores import marginal_scores, step_pit, step_scores
from priorcast.errors import InputError
from priorcast.frames.failures import Failures
from priorcast.results.forecast import DECILES, checked_percents

POINT_LOSSES = ("mase", "rmse")
LOSSES = ("crps", "wql", *POINT_LOSSES, *(name for name in JOINT_SCORES if "coverage" not in name))
BASELINES = ("seasonal_naive", "SeasonalNaive", "Naive")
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
        if "level" not in listed(by):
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
    fallbacks: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def models(self) -> list[str]:
        return list(self.experiment.predictors)

    @property
    def probabilistic(self) -> list[str]:
        """The models that give more than points."""
        return [name for name, one in self.experiment.predictors.items() if one.has_quantiles]

    @property
    def baseline(self) -> str:
        return next((name for name in BASELINES if name in self.models), self.models[-1])

    def forecasts(self) -> pd.DataFrame:
        return forecast_frame(self.experiment, self.outcomes)

    def to_nixtla(self, level: Iterable[float]) -> pd.DataFrame:
        return wide_frame(self.experiment, self.outcomes, checked_percents(level))

    def pit(self) -> pd.DataFrame:
        return long_frame(self.experiment, self.outcomes, {"pit": self._pit})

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
        if baseline not in self.probabilistic and score not in POINT_LOSSES:
            raise InputError(
                f"{baseline} gives only points, so it has no {score}. Use score='rmse'."
            )
        groups = split_keys(self.experiment, by, by_step=reference.ndim == 2)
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
            # Its losses are squares, so the root comes last.
            tables[model, baseline] = 1 - (1 - table) ** 0.5 if score == "rmse" else table
        return stacked(tables, ["model", "baseline"])

    @over_levels
    def step_scores(self, by: By, level: float, how: str = "mean") -> pd.DataFrame:
        (percent,) = checked_percents([level])
        tables = {}
        for m, model in enumerate(self.models):
            steps = step_scores(self.outcomes, m, percent) | {"pit": self._pit[m]}
            tables[model,] = reduced(self.experiment, steps, how, by)
        return stacked(tables, ["model"])

    def joint_scores(self, by: By = (), how: str = "mean") -> pd.DataFrame:
        return self._joint_scores(by, how)

    @over_levels
    def _joint_scores(self, by: By, how: str) -> pd.DataFrame:
        self._require_distributions("joint scores")
        tables = {}
        for model, scores in zip(self.models, self._joint.joint, strict=True):
            for paths, values in zip(PATH_KINDS, scores.transpose(1, 2, 0), strict=True):
                if not np.isnan(values).all():  # a model with no joint paths
                    named = dict(zip(JOINT_SCORES, values, strict=True))
                    tables[model, paths] = reduced(self.experiment, named, how, by)
        return stacked(tables, ["model", "paths"])

    def orders(self, by: By = ()) -> pd.DataFrame:
        return order_scores(self.window_orders(by, "mean"))

    @over_levels
    def window_orders(self, by: By, how: str) -> pd.DataFrame:
        self._require_distributions("orders")
        experiment, tables = self.experiment, {}
        lead_times = experiment.lead_times()[experiment.origins.series]
        demand = lead_time_demand(self.outcomes.truth, lead_times)
        for model in self.probabilistic:
            orders = self._joint.orders[self.models.index(model)].T
            for level, order in zip(experiment.service_levels, orders, strict=True):
                served = window_orders(order, demand, level)
                tables[model, level] = reduced(experiment, served, how, by)
        return stacked(tables, ["model", "quantile"])

    def cross_scores(self, by: By = (), how: str = "mean") -> pd.DataFrame:
        if self.experiment.panel.groups is None:
            raise InputError("Scores across series need groups; groups=[] relates all series.")
        if wrong := [name for name in listed(by) if name not in ("model", "origin", "cutoff")]:
            raise InputError(f"Scores across series can be split by 'origin'; got by={wrong[0]!r}.")
        rows = [
            (model, paths, cutoff, *values)
            for (model, cutoff), scores in self._joint.across.items()
            for paths, values in zip(PATH_KINDS, scores, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["model", "paths", "cutoff", *CROSS_SCORES])
        table["cutoff"] = self.experiment.panel.grid.to_times(table["cutoff"].to_numpy())
        keys = ["model", "paths"] + ["cutoff"] * bool({"origin", "cutoff"} & {*listed(by)})
        split = table.dropna().groupby(keys, sort=False)[list(CROSS_SCORES)]
        return split.agg(how).reset_index()

    def calibration(self, by: By = (), how: str = "mean") -> pd.DataFrame:
        return self._calibration(by, how)

    @over_levels
    def _calibration(self, by: By, how: str) -> pd.DataFrame:
        tables = {}
        for model, pit in zip(self.models, self._pit, strict=True):
            below = {str(q): np.where(np.isnan(pit), np.nan, pit <= q) for q in DECILES}
            tables[model,] = reduced(self.experiment, below, how, by)
        return stacked(tables, ["model"])

    def checked_model(self, model: str | None) -> str:
        """By default the first."""
        if model is not None and model not in self.models:
            raise InputError(f"There is no model {model!r} here. The models are {self.models}.")
        return self.models[0] if model is None else model

    def _require_distributions(self, purpose: str) -> None:
        if not self.probabilistic:
            raise InputError(f"These models give only points, so they have no {purpose}.")

    def _losses(self, model: int, score: str) -> np.ndarray:
        """A score of each step (W, h) or each window (W,), up to a factor that models share."""
        if score not in LOSSES:
            raise InputError(f"score must be one of {list(LOSSES)}; got {score!r}.")
        if score in JOINT_SCORES:
            joint, independent = self._joint.joint[model, ..., JOINT_SCORES.index(score)].T
            return np.asarray(np.where(np.isnan(joint), independent, joint))
        part = {"wql": "loss", "rmse": "squared"}.get(score, score)
        return step_scores(self.outcomes, model, 80)[part]

    @cached_property
    def _pit(self) -> np.ndarray:
        part = self.experiment.uniform_draws()
        return np.stack([step_pit(self.outcomes, m, part) for m in range(len(self.models))])

    @cached_property
    def _joint(self) -> Outcomes:
        if self.joint:
            return self.outcomes
        outcomes, failures = run_experiment(self.experiment, joint=True)
        known = self.outcomes.fell_back
        new = {
            (m, w): why for (m, w), why in failures.items() if not known[self.models.index(m), w]
        }
        report_fallbacks(fallback_frame(self.experiment, new), len(self.experiment.origins))
        return outcomes
