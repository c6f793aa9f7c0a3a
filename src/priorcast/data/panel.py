"""`Panel`: validated series on one time grid. Models read nothing else."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast.data.support import supports
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import InputError, quoted

Bounds = tuple[float, float]
Level = tuple[Hashable, ...]  # the columns whose values make a group; none for the total


class Columns(NamedTuple):
    """The user's names for the three main columns."""

    id: Hashable = "unique_id"
    time: Hashable = "ds"
    target: Hashable = "y"


class Covariate(NamedTuple):
    name: Hashable
    known: bool  # ahead of the origin
    # The levels that its codes stand for; None if it is numeric. A code carries no order.
    categories: tuple[Hashable, ...] | None = None


@dataclass(frozen=True)
class Panel:
    """S series laid end to end, one row a step, NaN where a value is missing.

    Series `i` is rows `offsets[i]:offsets[i + 1]`. Its last row is its origin, which lies
    `origins[i]` steps after the tick `anchors[i]`.
    """

    ids: pd.Index
    values: np.ndarray  # (rows,)
    offsets: np.ndarray  # (S + 1,)
    grid: TimeGrid
    anchors: np.ndarray  # (S,)
    origins: np.ndarray  # (S,)
    covariates: tuple[Covariate, ...]
    past: np.ndarray  # (rows, covariates)
    future: np.ndarray  # (S, steps ahead, covariates), all NaN for a covariate that is not known
    columns: Columns
    bounds: Bounds | None  # None leaves them to each series' history
    periods: tuple[float, ...] | None  # None leaves them to the calendar and the history
    holidays: dict[str, np.ndarray] | None = None  # the days since 1970 of each, by its name
    # The columns that are constant within each series (S,), and why each other one is not.
    labels: Mapping[Hashable, pd.Index] = field(default_factory=dict)
    unfit_labels: Mapping[Hashable, str] = field(default_factory=dict)
    # The levels that relate the series, or None. The first is the top: the total, or groups that
    # have nothing to do with each other. Related series end together.
    groups: tuple[Level, ...] | None = None
    launches: tuple[int, ...] = ()  # the last series have no history, and start after these steps
    may_close: bool = False  # whether hours and days that never have a value are closed

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def rows(self, series: int) -> slice:
        return slice(self.offsets[series], self.offsets[series + 1])

    def history(self, series: int) -> np.ndarray:
        return self.values[self.rows(series)]

    def observed_rows(self, memory: int) -> tuple[np.ndarray, np.ndarray]:
        """The first and last observed row of each series, at most `memory` steps in all."""
        observed = np.flatnonzero(~np.isnan(self.values))
        ends = np.searchsorted(observed, self.offsets)
        if (empty := np.diff(ends) == 0).any():
            name = quoted(self.ids[empty.argmax()])
            raise InputError(
                f"Series {name} has no observed value in column {self.columns.target!r}."
            )
        last = observed[ends[1:] - 1]
        earliest = np.maximum(self.offsets[:-1], last + 1 - memory)
        return observed[np.searchsorted(observed, earliest)], last

    def last_steps(self, column: np.ndarray, steps: int) -> np.ndarray:
        """Each series' last values (S, steps) in a `column` (rows,); NaN before its start."""
        rows = self.offsets[1:, None] + np.arange(-steps, 0)
        return np.where(rows >= self.offsets[:-1, None], column[rows.clip(0)], np.nan)

    def ticks(self, leads: np.ndarray) -> np.ndarray:
        """Ticks (S, leads) of the steps `leads` after each origin; lead 0 is the origin."""
        return self.grid.advance(self.anchors[:, None], self.origins[:, None] + leads)

    def times(self, series: int, leads: np.ndarray) -> pd.Index:
        steps = self.origins[series] + leads
        return self.grid.to_times(self.grid.advance(self.anchors[series : series + 1], steps))

    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each series: its lower bound, its upper bound, and whether it counts whole things.

        `bounds` take the place of what its history suggests.
        """
        lower, upper, whole = supports(self.values, self.offsets)
        if self.bounds is None:
            return lower, upper, whole
        lower, upper = (np.full(len(self), bound) for bound in self.bounds)
        return lower, upper, whole & (np.rint(lower) == lower) & (np.rint(upper) == upper)

    def without_covariates(self) -> "Panel":
        return replace(
            self, covariates=(), past=self.past[:, :0], future=self.future[..., :0], holidays=None
        )

    def padded(self, steps: np.ndarray) -> "Panel":
        """With so many missing `steps` (S,) after each series' end."""
        if not steps.any():
            return self
        places = self.offsets[1:].repeat(steps)
        return replace(
            self,
            values=np.insert(self.values, places, np.nan),
            offsets=self.offsets + np.append(0, steps.cumsum()),
            origins=self.origins + steps,
            past=np.insert(self.past, places, np.nan, axis=0),
        )

    def take(self, series: np.ndarray) -> "Panel":
        """A panel of the series at these positions."""
        taken = self._copy_rows(series, np.zeros_like(series), self.lengths[series])
        return replace(taken, future=self.future[series])

    def cut(
        self, series: np.ndarray, visible: np.ndarray, h: int, window: int | None = None
    ) -> tuple["Panel", np.ndarray]:
        """Split each of `series` after its first `visible` steps into a panel and its truth.

        The panel is a copy of the last `window` visible steps, with the next `h` values of the
        known covariates, so no model can reach anything else. The truth is (len(series), h).
        """
        first = np.zeros_like(visible) if window is None else np.maximum(visible - window, 0)
        rows = (self.offsets[series] + visible)[:, None] + np.arange(h)
        exists = rows < self.offsets[series + 1][:, None]
        rows = np.where(exists, rows, 0)
        known = np.array([covariate.known for covariate in self.covariates], bool)
        future = np.where(exists[..., None] & known, self.past[rows], np.nan)
        seen = self._copy_rows(series, first, visible)
        # Whether another column stays constant is told by its future.
        labels = {name: seen.labels[name] for level in self.groups or () for name in level}
        seen = replace(seen, future=future, labels=labels, unfit_labels={})
        return seen, np.where(exists, self.values[rows], np.nan)

    def _copy_rows(self, series: np.ndarray, first: np.ndarray, stop: np.ndarray) -> "Panel":
        offsets = np.concatenate([[0], np.cumsum(stop - first)])
        shifts = self.offsets[series] + first - offsets[:-1]
        rows = np.arange(offsets[-1]) + np.repeat(shifts, stop - first)
        return replace(
            self,
            ids=self.ids[series],
            values=self.values[rows],
            offsets=offsets,
            anchors=self.anchors[series],
            origins=self.origins[series] - (self.lengths[series] - stop),
            past=self.past[rows],
            labels={name: column[series] for name, column in self.labels.items()},
            launches=(),
        )
