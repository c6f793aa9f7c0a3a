"""Rows by the day or the week, as whole weeks."""

from typing import NamedTuple

import numpy as np

from priorcast.data.cycles import DAY, WEEK
from priorcast.data.panel import Panel
from priorcast.errors import InputError

LEAST_SEEN = 0.6  # of a usual week's total, for the week to be completed from its other days


class Weeks(NamedTuple):
    """Where some rows of a series fall. Daily weeks are cut so that one ends with the history."""

    slots: np.ndarray  # each row's day, or its week, counted from the first whole week
    length: int  # slots a week

    @classmethod
    def of(cls, panel: Panel, series: int, h: int | None = None) -> "Weeks":
        """Of the series' history, or of its next `h` steps."""
        first, last = (1 - int(panel.lengths[series]), 0) if h is None else (0, h)
        slots, length = np.arange(first, last + 1), 1
        if is_daily(panel):
            anchor, origin = int(panel.anchors[series]), int(panel.origins[series])
            slots, length = panel.grid.days(anchor, origin, first, last), 7
        if h is not None:
            return cls(slots[1:] - slots[0] - 1, length)
        whole = (slots[-1] - slots[0] + 1) // length * length
        return cls(slots - slots[-1] - 1 + whole, length)

    @property
    def total(self) -> int:
        return int(self.slots[-1]) // self.length + 1

    @property
    def of_row(self) -> np.ndarray:
        """Each row's week; -1 for the days before the first whole one."""
        return np.asarray(self.slots // self.length)

    @property
    def rows_a_week(self) -> int:
        """Of a history."""
        return int((self.of_row == self.total - 1).sum())

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Weekly totals (weeks, columns). A missing day is as usual for its week and weekday."""
        if self.length == 1:
            return values
        days = self._spread(values)
        seen, known = ~np.isnan(days), np.nan_to_num(days)
        usual = np.abs(known).sum(0) / seen.sum(0).clip(1) + 1e-300 * seen.any(0)
        share = (seen * usual).sum(1) / usual.sum(0).clip(1e-300)
        return np.asarray(known.sum(1) / np.where(share >= LEAST_SEEN, share, np.nan))

    def means(self, values: np.ndarray) -> np.ndarray:
        days = self._spread(values)
        counts = (~np.isnan(days)).sum(1)
        return np.asarray(np.nansum(days, 1) / np.where(counts, counts, np.nan))

    def _spread(self, values: np.ndarray) -> np.ndarray:
        days, kept = np.full((self.total * self.length, values.shape[1]), np.nan), self.slots >= 0
        days[self.slots[kept]] = values[kept]
        return days.reshape(self.total, self.length, values.shape[1])


def is_daily(panel: Panel) -> bool:
    """Whole numbers are taken for weeks."""
    seconds = panel.grid.cadence.step_seconds
    if isinstance(panel.grid.freq, int) or seconds == WEEK:
        return False
    if not DAY <= seconds < 2 * DAY:
        advice = "Add the rows up by day." if seconds < DAY else "Carry-over needs finer rows."
        raise InputError(
            f"A media mix needs daily or weekly rows; these come at {panel.grid.name!r}. {advice}"
        )
    return True


def filled(columns: np.ndarray) -> np.ndarray:
    """With each gap bridged by a straight line. A column with no value is zero."""
    columns = columns.copy()
    for column in columns.T if np.isnan(columns).any() else ():
        seen = np.flatnonzero(~np.isnan(column))
        column[:] = np.interp(np.arange(len(column)), seen, column[seen]) if len(seen) else 0
    return columns
