"""`Forecast`: a distribution over each series' next steps, and everything read from it."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.closures import closed_ahead
from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.distributions.closed_steps import with_closed
from priorcast.distributions.samplers import CopulaSampler, Sampler, Steps
from priorcast.errors import InputError
from priorcast.frames.failures import Failures
from priorcast.frames.groups import checked_level, labelled, refuse_ragged
from priorcast.frames.kinds import PANDAS, Frame, FrameKind, in_callers_kind
from priorcast.frames.result_frames import result_frame
from priorcast.results import questions
from priorcast.results.actuals import FALSE_ALARMS, actual_values, checks
from priorcast.results.explanation import Explains, Explanation, drivers_frame
from priorcast.results.paths import collected, in_parts, is_separable
from priorcast.results.sums import sums_of
from priorcast.results.thresholds import as_threshold

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DECILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """The distribution of S series over their next h steps."""

    panel: Panel
    sampler: Sampler
    used: np.ndarray  # (S,) the name of the backend behind each series
    has_joint_paths: bool = True  # False for a model that gives only marginals
    kind: FrameKind = PANDAS  # of the frames that the methods return
    failures: Failures = field(default_factory=dict)  # the series left out, by id, and why
    scenarios: tuple["Forecast", ...] = ()  # the forecast under each, if it mixes any
    explainer: Explains | None = None  # it needs the features, which lie in a later layer
    absent_is_zero: bool = False  # in the history, and so in actuals

    @classmethod
    def of(cls, panel: Panel, steps: Steps, used: Any, has_joint_paths: bool = True) -> "Forecast":
        """A model's `steps`, within the panel's bounds. `used` is a name, or one a series."""
        steps = with_closed(steps, closed_ahead(panel, steps.carry.shape[1]))
        sampler = CopulaSampler(steps, *panel.support())
        return cls(panel, sampler, np.full(len(panel), used, object), has_joint_paths)

    def __repr__(self) -> str:
        return f"Forecast({len(self.ids)} series, h={self.h}, freq={self.panel.grid.name!r})"

    @property
    def ids(self) -> pd.Index:
        """The series ids, in the order of every array."""
        return self.panel.ids

    @property
    def h(self) -> int:
        return self.sampler.h

    def quantile_array(self, levels: Iterable[float] = DECILES) -> np.ndarray:
        """Quantiles as an array (series, h, levels)."""
        shares = checked_shares("Quantile levels", levels, 1)
        sizes = {"series": len(self.ids), "steps": self.h, "levels": len(shares)}
        limits.check_size(sizes, limits.MOST_QUANTILES, "Ask for fewer levels at once.")
        return self.sampler.quantiles(shares)

    def mean_array(self) -> np.ndarray:
        """Means as an array (series, h)."""
        return self.sampler.means()

    @in_callers_kind
    def quantiles(self, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """A frame of id, time and one column for each level, named like "0.1"."""
        levels = checked_shares("Quantile levels", levels, 1).tolist()
        values = np.moveaxis(self.quantile_array(levels), -1, 0)
        return self._frame(dict(zip(map(str, levels), values, strict=True)).items())

    @in_callers_kind
    def to_frame(self, level: Iterable[float] = (80, 95)) -> pd.DataFrame:
        """A frame of id, time, mean, median, and "lo-80", "hi-80" and so on for each `level`."""
        return self._frame(self._points_and_bands(level).items())

    @in_callers_kind
    def to_nixtla(
        self, level: Iterable[float] = (80, 95), alias: str = "priorcast", point: str = "mean"
    ) -> pd.DataFrame:
        """As StatsForecast lays a forecast out: id, time, `alias`, "`alias`-lo-80" and so on.

        utilsforecast's `evaluate` and `plot_series` take it. `point` is "mean" or "median".
        """
        if point not in ("mean", "median"):
            raise InputError(f"point must be 'mean' or 'median'; got {point!r}.")
        columns = self._points_and_bands(level)
        bands = [(f"{alias}-{name}", values) for name, values in [*columns.items()][2:]]
        return self._frame([(alias, columns[point]), *bands])

    def paths(self, draws: int = 1000, seed: int | None = None, joint: bool = True) -> np.ndarray:
        """Sample paths as an array (series, draws, h). Counts come out in whole numbers.

        A draw is joint over the steps, and across the series that end together.
        With `joint=False` the marginals are the same but each step is drawn alone, which is
        wrong for totals and peaks and serves only as a comparison.
        """
        draws = limits.whole_number("draws", draws)
        if joint:
            self._require_joint_paths()
        self._check_draws(draws, limits.MOST_PATH_VALUES)
        return collected(self, draws, settled_seed(seed), joint)

    def each_series_paths(self, draws: int, seed: int | None) -> Iterator[np.ndarray]:
        """Each series' `paths` (draws, h) in turn, for a panel whose paths would not fit."""
        draws, seed = limits.whole_number("draws", draws), settled_seed(seed)
        sizes = {"draws": draws, "steps": self.h}
        limits.check_size(sizes, limits.MOST_VALUES_A_SERIES, "Take fewer draws.")
        for series in in_parts(len(self.ids), draws * self.h, is_separable(self.sampler)):
            # Copies, or the last series that was handed out would keep its whole part alive.
            yield from map(np.copy, self.take(series).paths(draws, seed))

    def aggregate(self, by: Hashable | Sequence[Hashable] | None = None) -> "Forecast":
        """The forecast of the sums over each value of `by`, or else of the grand total.

        `by` names one or more columns that are constant within each series. The sums' paths add up
        the series' own, seed for seed, and their quantiles are read from such paths.
        """
        self._require_joint_paths()
        level = () if by is None else checked_level(by, "by")
        hierarchy = Hierarchy.of(labelled(self.panel, level), (level,))
        refuse_ragged(self.panel, hierarchy)
        return sums_of(self, hierarchy.matrix, hierarchy.ids)

    @in_callers_kind
    def simulate(self, draws: int = 1000, seed: int | None = None) -> pd.DataFrame:
        """The joint paths as a frame of id, time, sample_id and the target."""
        self._check_draws(limits.whole_number("draws", draws), limits.MOST_PATH_ROWS)
        paths = self.paths(draws, seed)
        series, sample, step = (axis.ravel() for axis in np.indices(paths.shape, np.int32))
        columns = self.panel.columns
        return result_frame(
            [
                (columns.id, self.ids[series]),
                (columns.time, self._times[series * self.h + step]),
                ("sample_id", sample),
                (columns.target, paths.ravel()),
            ]
        )

    @in_callers_kind
    def total(
        self,
        by: str | None = None,
        levels: Iterable[float] = DECILES,
        draws: int = 1000,
        seed: int | None = 0,
        *,
        lead_time: Any = None,
    ) -> pd.DataFrame:
        """The mean and quantiles of each series' total over the horizon.

        `by="running"` gives the total up to each step. "hour", "day", "week", "month", "quarter"
        or "year" gives the total of the forecast steps in each such period.
        `lead_time` adds up only the first steps: one number of them, or one for each series id.
        """
        shares, paths = checked_shares("Quantile levels", levels, 1), self.each_series_paths
        return questions.totals(self.panel, self.h, paths(draws, seed), by, shares, lead_time)

    @in_callers_kind
    def peak(
        self, levels: Iterable[float] = DECILES, draws: int = 1000, seed: int | None = 0
    ) -> pd.DataFrame:
        """The likeliest time of each series' highest value, and that value's mean and quantiles."""
        shares = checked_shares("Quantile levels", levels, 1)
        return questions.peaks(self.panel, self.each_series_paths(draws, seed), shares)

    @in_callers_kind
    def crossing(self, threshold: Any, draws: int = 1000, seed: int | None = 0) -> pd.DataFrame:
        """For each step, the chance of crossing `threshold` there "first", and "by_then".

        `threshold` is a number to go above, one for each series id, or a `Threshold`.
        """
        paths, crossed = self.each_series_paths(draws, seed), as_threshold(threshold)
        return self._frame(questions.crossing_chances(self.panel, paths, crossed, draws).items())

    def take(self, series: np.ndarray) -> "Forecast":
        """The forecast of the series at these positions."""
        return replace(
            self,
            panel=self.panel.take(series),
            sampler=self.sampler.take(series),
            used=self.used[series],
            scenarios=tuple(one.take(series) for one in self.scenarios),
        )

    @in_callers_kind
    def explain(self) -> pd.DataFrame:
        """A frame of id, time and parts that add up to the median.

        They are the trend with its level, each season, events, each covariate and, with `groups`,
        what the group lent.
        """
        return self._frame((name, part.values) for name, part in self._explanation.items())

    @in_callers_kind
    def drivers(self) -> pd.DataFrame:
        """For each series and part: its kind, whether it was used, its period and its size."""
        return drivers_frame(self.panel, self._explanation)

    @in_callers_kind
    def score(self, actuals: Frame, false_alarms: float = FALSE_ALARMS) -> pd.DataFrame:
        """For each step that `actuals` has: its value, the median, error, PIT and anomaly flag.

        `false_alarms` is the share of flags to expect where nothing unusual happens.
        """
        values = actual_values(self.panel, self.sampler, actuals, self.absent_is_zero)
        medians = self.quantile_array([0.5])[..., 0]
        columns = [(self.panel.columns.target, values), ("median", medians)]
        scores = {"error": values - medians} | checks(
            self.panel, self.sampler, values, false_alarms
        )
        frame = self._frame([*columns, *scores.items()])
        return frame[~np.isnan(values.ravel())].reset_index(drop=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the forecast, with its history, to a file that `priorcast.load` opens."""
        from priorcast.results.stored import write_objects

        write_objects(Path(path), self)

    def plot(
        self,
        ids: Sequence[Hashable] | None = None,
        level: Iterable[float] = (80, 95),
        paths: int = 3,
        history: int | None = None,
        *,
        actuals: Frame | None = None,
        mean: bool = False,
        events: bool = False,
        false_alarms: float = FALSE_ALARMS,
    ) -> "Figure":
        """Fan charts of `ids` (by default the first six), with a few joint `paths`.

        They can also show the `mean`, the steps that `events` move, and `actuals` as in `score`.
        """
        from priorcast.results import forecast_plots, plots

        percents = sorted(checked_percents(level), reverse=True)
        paths = limits.whole_number("paths", paths, least=0, most=1000) * self.has_joint_paths
        shown, series = (
            plots.checked_history(history, self.h),
            plots.series_positions(self.ids, ids),
        )
        chosen, values, flags = self.take(series), None, None
        drawn = chosen.paths(paths, seed=0) if paths else np.empty((len(series), 0, self.h))
        if actuals is not None:
            values = actual_values(self.panel, self.sampler, actuals, self.absent_is_zero)[series]
            flags = checks(chosen.panel, chosen.sampler, values, false_alarms)["anomaly"]
        names = forecast_plots.event_names(chosen.panel, chosen._explanation) if events else None
        extras = forecast_plots.Extras(chosen.mean_array() if mean else None, values, flags, names)
        quantiles = chosen.quantile_array(band_levels(percents))
        return forecast_plots.plot_fans(chosen.panel, quantiles, percents, drawn, shown, extras)

    def plot_explanation(
        self, ids: Sequence[Hashable] | None = None, history: int | None = None
    ) -> "Figure":
        """For `ids` (by default the first six): the median and its trend, and the other parts."""
        from priorcast.results import explanation_plots, plots

        shown = plots.checked_history(history, self.h)
        chosen = self.take(plots.series_positions(self.ids, ids))
        return explanation_plots.plot_explanations(chosen.panel, chosen._explanation, shown)

    @cached_property
    def _explanation(self) -> Explanation:
        if self.explainer is None:
            raise InputError(
                "Only what priorcast.forecast makes with the auto, series or tabular model can be "
                "explained."
            )
        return self.explainer.explain(self)

    def _points_and_bands(self, level: Iterable[float]) -> dict[str, np.ndarray]:
        percents = checked_percents(level)
        names = ["median"] + [f"{side}-{p:g}" for p in percents for side in ("lo", "hi")]
        values = np.moveaxis(self.quantile_array(band_levels(percents)), -1, 0)
        return {"mean": self.mean_array(), **dict(zip(names, values, strict=True))}

    def _check_draws(self, draws: int, most: int) -> None:
        sizes = {"series": len(self.ids), "draws": draws, "steps": self.h}
        limits.check_size(sizes, most, "Take fewer draws, or fewer series at once.")

    def _require_joint_paths(self) -> None:
        if not self.has_joint_paths:
            raise InputError(
                "This model gives only marginals, so it has no joint paths. Use a built-in "
                "backend, or paths(joint=False) for independent steps, which misstate totals."
            )

    @cached_property
    def _times(self) -> pd.Index:
        return self.panel.grid.to_times(self.panel.ticks(np.arange(1, self.h + 1)))

    def _frame(self, values: Iterable[tuple[Hashable, np.ndarray]]) -> pd.DataFrame:
        columns = self.panel.columns
        keys = [(columns.id, self.ids.repeat(self.h)), (columns.time, self._times)]
        return result_frame([*keys, *((name, one.reshape(-1)) for name, one in values)])


def settled_seed(seed: int | None) -> int:
    """A fresh one for None, so that paths which are drawn in parts still belong together."""
    if seed is None:
        return int(np.random.default_rng().integers(2**63))
    return limits.whole_number("seed", seed, least=0)


def checked_shares(name: str, values: Any, whole: int) -> np.ndarray:
    try:
        shares = np.array(list(values) if isinstance(values, Iterable) else [values], float)
    except (TypeError, ValueError):
        shares = np.array([np.nan])
    if shares.ndim != 1 or not ((shares > 0) & (shares < whole)).all():
        raise InputError(f"{name} must lie strictly between 0 and {whole}; got {values!r}.")
    return shares


def checked_percents(level: Any) -> list[float]:
    percents: list[float] = checked_shares("level", level, 100).tolist()
    if percents and max(percents) < 1:
        raise InputError(f"level is in percent, such as 80; got {percents}.")
    return percents


def band_levels(percents: Sequence[float]) -> list[float]:
    """The level of the median, then those of each central interval's two ends."""
    return [0.5] + [(100 + sign * percent) / 200 for percent in percents for sign in (-1, 1)]
