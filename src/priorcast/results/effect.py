"""`Effect`: the distribution of a difference, read from paired joint draws.

Shapes: S series, d draws, h steps.
"""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.data.sums import summed
from priorcast.errors import InputError, quoted
from priorcast.frames.groups import checked_level, labelled, refuse_ragged
from priorcast.frames.kinds import PANDAS, FrameKind, in_callers_kind
from priorcast.frames.result_frames import result_frame
from priorcast.results import questions
from priorcast.results.forecast import (
    DECILES,
    band_levels,
    checked_percents,
    checked_shares,
)
from priorcast.results.paths import draws_for_marginals

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Effect:
    """What a change does to S series over h steps: their paths with it, less those without.

    A draw of `changed` and the same draw of `baseline` are one world with the same noise. A step
    whose outcome is unknown is NaN, and totals leave it out.
    """

    panel: Panel  # the history before the first step
    baseline: np.ndarray  # (S, d, h)
    changed: np.ndarray  # (S, d, h)
    kind: FrameKind = PANDAS  # of the frames that the methods return
    notes: Mapping[Hashable, str] = field(default_factory=dict)  # what a reader must know, by id

    def __repr__(self) -> str:
        noted = f", {len(self.notes)} with notes" if self.notes else ""
        return f"{type(self).__name__}({len(self.ids)} series, h={self.h}{noted})"

    @property
    def ids(self) -> pd.Index:
        """The series ids, in the order of every array."""
        return self.panel.ids

    @property
    def h(self) -> int:
        return int(self.baseline.shape[2])

    def paths(self) -> np.ndarray:
        """The draws of the effect as an array (series, draws, h), joint over steps and series."""
        return np.asarray(self.changed - self.baseline)

    def each_series_paths(self) -> Iterator[np.ndarray]:
        """Each series' `paths` (draws, h) in turn, with 0 at a step whose outcome is unknown."""
        for changed, baseline in zip(self.changed, self.baseline, strict=True):
            yield np.nan_to_num(changed - baseline)

    def quantile_array(self, levels: Iterable[float] = DECILES) -> np.ndarray:
        """Quantiles as an array (series, h, levels)."""
        shares, pairs = _checked_levels(levels), zip(self.changed, self.baseline, strict=True)
        return np.array([np.quantile(one - other, shares, axis=0).T for one, other in pairs])

    def mean_array(self) -> np.ndarray:
        """Means as an array (series, h)."""
        return np.asarray(self.changed.mean(1) - self.baseline.mean(1))

    @in_callers_kind
    def quantiles(self, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """A frame of id, time and one column for each level, named like "0.1"."""
        levels = _checked_levels(levels).tolist()
        values = np.moveaxis(self.quantile_array(levels), -1, 0)
        return self._frame(dict(zip(map(str, levels), values, strict=True)))

    @in_callers_kind
    def to_frame(self, level: Iterable[float] = (80, 95)) -> pd.DataFrame:
        """A frame of id, time, mean, median, and "lo-80", "hi-80" and so on for each `level`."""
        percents = checked_percents(level)
        names = ["median"] + [f"{side}-{p:g}" for p in percents for side in ("lo", "hi")]
        values = np.moveaxis(self.quantile_array(band_levels(percents)), -1, 0)
        return self._frame({"mean": self.mean_array(), **dict(zip(names, values, strict=True))})

    @in_callers_kind
    def total(self, by: str | None = None, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """The mean and quantiles of each series' total effect.

        `by="running"` gives the total up to each step. "hour", "day", "week", "month", "quarter"
        or "year" gives the total of the steps in each such period.
        """
        shares = _checked_levels(levels)
        return questions.totals(self.panel, self.h, self.each_series_paths(), by, shares, None)

    @in_callers_kind
    def relative(self, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """Quantiles of each series' total effect as a share of its total without the change.

        0.05 is a lift of 5%. There is no mean, which a total near zero would decide.
        """
        levels = _checked_levels(levels).tolist()
        values = np.quantile(self._shares(), levels, axis=1, method="inverted_cdf")
        columns = zip(map(str, levels), values, strict=True)
        return result_frame([(self.panel.columns.id, self.ids), *columns])

    @in_callers_kind
    def summary(self, level: float = 80) -> pd.DataFrame:
        """A row for each series: the total effect, the relative one, and the chance of a gain."""
        return result_frame([*self._summary(level), ("note", self._notes())])

    def aggregate(self, by: Hashable | Sequence[Hashable] | None = None) -> "Effect":
        """The effect on the sums over each value of `by`, or else on the grand total."""
        level = () if by is None else checked_level(by, "by")
        hierarchy = Hierarchy.of(labelled(self.panel, level), (level,))
        refuse_ragged(self.panel, hierarchy)
        members, unknown = hierarchy.matrix, np.isnan(self.changed)

        def added(paths: np.ndarray) -> np.ndarray:
            sums = members @ np.where(unknown, 0, paths).reshape(len(paths), -1)
            return np.asarray(sums).reshape(len(hierarchy), *paths.shape[1:])

        noted = members @ self.ids.isin(list(self.notes))
        notes = {
            name: f"{count:.0f} of its series have notes."
            for name, count in zip(hierarchy.ids, noted, strict=True)
            if count
        }
        panel, kind = summed(self.panel, members, hierarchy.ids), self.kind
        kind = FrameKind(kind.library, has_dates=kind.has_dates)  # a sum's id is text
        return Effect(panel, added(self.baseline), added(self.changed), kind, notes)

    def plot(
        self,
        ids: Sequence[Hashable] | None = None,
        level: Iterable[float] = (80, 95),
        history: int | None = None,
    ) -> "Figure":
        """For `ids` (by default the first six): both outcomes, the effect, and its running sum."""
        from priorcast.results import effect_plots, plots

        percents = sorted(checked_percents(level), reverse=True)
        history = plots.steps_shown(self.h) if history is None else history
        shown, chosen = (
            limits.whole_number("history", history),
            plots.series_positions(self.ids, ids),
        )
        return effect_plots.plot_effects(
            self.panel.take(chosen), self.baseline[chosen], self.changed[chosen], percents, shown
        )

    def _totals(self) -> np.ndarray:
        """(S, d)"""
        return np.array([drawn.sum(1) for drawn in self.each_series_paths()])

    def _shares(self) -> np.ndarray:
        """(S, d); infinite where something is added to a total of zero."""
        totals, sizes = self._totals(), np.abs(self.baseline.sum(2, where=~np.isnan(self.changed)))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(totals == 0, 0.0, totals / sizes)

    def _summary(self, level: float) -> list[tuple[Hashable, object]]:
        percents, totals = checked_percents(level), self._totals()
        names = ["median"] + [f"{side}-{p:g}" for p in percents for side in ("lo", "hi")]
        whole, shares = (
            np.quantile(draws, band_levels(percents), axis=1, method="inverted_cdf")
            for draws in (totals, self._shares())
        )
        return [
            (self.panel.columns.id, self.ids),
            ("mean", totals.mean(1)),
            *zip(names, whole, strict=True),
            *zip((f"relative-{name}" for name in names), shares, strict=True),
            ("chance_positive", (totals > 0).mean(1)),
        ]

    def _notes(self) -> list[str]:
        return [self.notes.get(name, "") for name in self.ids]

    def _frame(self, values: dict[str, np.ndarray]) -> pd.DataFrame:
        panel = self.panel
        times = panel.grid.to_times(panel.ticks(np.arange(1, self.h + 1)))
        keys = [(panel.columns.id, self.ids.repeat(self.h)), (panel.columns.time, times)]
        return result_frame([*keys, *((name, array.ravel()) for name, array in values.items())])


def checked_draws(draws: int | None, steps: int) -> int:
    """How many to draw of so many `steps` in all. By default, fewer for a large panel."""
    draws = draws_for_marginals(steps) if draws is None else limits.whole_number("draws", draws)
    if 2 * draws * steps > limits.MOST_PATH_VALUES:
        raise InputError(
            f"{draws:,} pairs of draws x {steps:,} steps in all is past the limit of "
            f"{limits.MOST_PATH_VALUES:,} values. Take fewer draws, or fewer series at once."
        )
    return draws


def warn_of(notes: Mapping[Hashable, str]) -> None:
    """For those who read the frames of an effect, and not its summary."""
    if notes:
        name, note = next(iter(notes.items()))
        more = f" {len(notes) - 1:,} more series have notes: see the summary." * (len(notes) > 1)
        warnings.warn(f"Series {quoted(name)}: {note}{more}", stacklevel=3)


def _checked_levels(levels: Iterable[float]) -> np.ndarray:
    return checked_shares("Quantile levels", levels, 1)
