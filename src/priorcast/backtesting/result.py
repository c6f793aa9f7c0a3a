"""`Backtest`: the forecasts from past origins, and everything read from them."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import Evaluation
from priorcast.backtesting.splits import By
from priorcast.frames.kinds import Frame, FrameKind, in_callers_kind

if TYPE_CHECKING:  # matplotlib is slow to load, so it waits for the first picture
    from matplotlib.figure import Figure


class Backtest:
    """Every model's forecasts of the same windows.

    Methods that take `by` give a row for each model, split further by any of "series", "origin"
    and "step". They score the series; with groups, "level" adds the levels above them.

    Attributes:
        models: The models' names.
        skipped: The windows that are left out, for every model: id, cutoff and reason.
        fallbacks: The windows on which a model failed, and is scored on the seasonal naive
            forecast: model, id, cutoff and reason.
        failures: The series that `on_error="skip"` left out, by id, and why.
        experiment, outcomes: The windows and the raw arrays.
    """

    def __init__(self, evaluation: Evaluation, kind: FrameKind) -> None:
        self._evaluation, self.kind = evaluation, kind
        self.experiment, self.outcomes = evaluation.experiment, evaluation.outcomes
        self.models, self.baseline = evaluation.models, evaluation.baseline
        self.skipped, self.failures = kind.convert(evaluation.skipped), evaluation.failures
        self.fallbacks = kind.convert(evaluation.fallbacks)

    def __repr__(self) -> str:
        origins = self.experiment.origins
        return (
            f"Backtest({len(np.unique(origins.series))} series, {len(origins)} windows, "
            f"{len(self.skipped)} skipped, h={self.experiment.h}, models={self.models})"
        )

    @cached_property
    @in_callers_kind
    def forecasts(self) -> pd.DataFrame:
        """A frame of model, id, cutoff, time, the truth, "mean", and quantiles such as "0.1"."""
        return self._evaluation.forecasts()

    @in_callers_kind
    def to_nixtla(self, level: Iterable[float] = (80, 95)) -> pd.DataFrame:
        """The forecasts as StatsForecast's `cross_validation` lays them out, for utilsforecast."""
        return self._evaluation.to_nixtla(level)

    def scores(self, by: By = (), level: float = 80) -> Frame:
        """Marginal scores. `coverage` and `width` are those of the central `level`% interval."""
        return self._converted(self._evaluation.scores(by, level))

    def joint_scores(self, by: By = ()) -> Frame:
        """Scores of whole paths: once joint, once with the same marginals drawn independently."""
        return self._converted(self._evaluation.joint_scores(by))

    def orders(self, by: By = ()) -> Frame:
        """How orders at each `service_level` quantile of the lead time's total would have done."""
        return self._converted(self._evaluation.orders(by))

    @in_callers_kind
    def cross_scores(self, by: By = ()) -> pd.DataFrame:
        """With groups, scores of all series at once: as drawn, and with each series drawn alone."""
        return self._evaluation.cross_scores(by)

    def skill(self, baseline: str | None = None, score: str = "crps", by: By = ()) -> Frame:
        """1 minus each model's `score` over the baseline's, with a 95% bootstrap interval.

        The baseline is by default the naive model if there is one, or else the last. For a joint
        score, a model that has no joint paths is scored on independent ones.
        """
        return self._converted(self._evaluation.skill(baseline, score, by))

    @in_callers_kind
    def pit(self) -> pd.DataFrame:
        """For each row of `forecasts`, the share of the forecast that lay below the truth."""
        return self._evaluation.pit()

    def calibration(self, by: By = ()) -> Frame:
        """The share of truths below each decile, which is 0.1 for "0.1" and so on if calibrated."""
        return self._converted(self._evaluation.calibration(by))

    def plot(self, ids: Sequence[Hashable] | None = None, model: str | None = None) -> "Figure":
        """Fan charts of the last window of `ids` (by default six), with paths and the truth."""
        from priorcast.backtesting.report.charts import plot_windows

        return plot_windows(self._evaluation, ids, model)

    def plot_totals(self, series: Hashable | None = None, model: str | None = None) -> "Figure":
        """Joint beside independent totals: in one series' last window, and over all windows."""
        from priorcast.backtesting.report.charts import plot_totals

        return plot_totals(self._evaluation, series, model)

    def plot_calibration(self) -> "Figure":
        """How often the truth fell in each tenth of the forecasts, and below each decile."""
        from priorcast.backtesting.report.charts import plot_calibration

        return plot_calibration(self._evaluation)

    def plot_steps(self) -> "Figure":
        """CRPS and coverage by step ahead."""
        from priorcast.backtesting.report.charts import plot_steps

        return plot_steps(self._evaluation)

    def plot_models(self, baseline: str | None = None) -> "Figure":
        """Each model's skill for single steps, totals, peaks and crossings."""
        from priorcast.backtesting.report.charts import plot_skill

        return plot_skill(self._evaluation, baseline)

    def report(self, path: str | Path) -> None:
        """Write one HTML page that needs no other file and no network."""
        from priorcast.backtesting.report.page import write_report

        write_report(self._evaluation, Path(path))

    def _converted(self, scores: pd.DataFrame) -> Frame:
        return self.kind.for_table(scores).convert(scores)
