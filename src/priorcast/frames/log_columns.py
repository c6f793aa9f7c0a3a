"""What becomes of each column of a log, once its events are gathered into periods."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

ADDITIVE = ("sum", "count")
STEADY = 0.9  # of a text's events agree with their period's, or it describes single events


class Cells(NamedTuple):
    """The rows of the result: each series' periods in turn."""

    of_events: np.ndarray  # `len(series)` for an event in a period that is left out
    ticks: np.ndarray  # of the events
    series: np.ndarray
    periods: np.ndarray

    def summary(self, column: Any, how: str) -> pd.Series:
        order = np.argsort(self.ticks, kind="stable") if how in ("first", "last") else slice(None)
        events = pd.Series(column).reset_index(drop=True).iloc[order]
        groups = events.groupby(self.of_events[order], sort=False)
        found = groups.sum(min_count=1) if how == "sum" else groups.agg(how)
        rows = pd.RangeIndex(len(self.series))
        return found.reindex(rows, fill_value=0) if how in ADDITIVE else found.reindex(rows)

    def carried(self, column: pd.Series) -> pd.Series:
        """A period with no event keeps the value of the one before."""
        latest = np.zeros(len(self.series) + 1, int)
        latest[self.of_events] = self.of_events
        firsts = np.searchsorted(self.series, self.series)
        return column.take(np.maximum.accumulate(np.maximum(latest[:-1], firsts)))


def constants(column: pd.Series, codes: np.ndarray) -> pd.Series | None:
    """Each series' one value, if none has a second. Blanks do not count."""
    try:
        values = column.factorize()[0]
    except TypeError:  # lists and the like
        return None
    rows, given = np.zeros(codes.max() + 1, int), np.flatnonzero(values >= 0)
    rows[codes] = np.arange(len(codes))
    rows[codes[given]] = given
    return column.take(rows) if (values[rows][codes] == values)[given].all() else None


def average(cells: Cells, values: np.ndarray, weights: np.ndarray | None) -> pd.Series:
    """With the units sold as `weights`, the price that a period's takings imply."""
    plain = cells.summary(values, "mean")
    if weights is None:
        return plain
    # Around the plain mean, so that a price which does not change stays exact.
    offsets = values - np.append(plain, 0)[cells.of_events]
    mass = cells.summary(np.where(np.isnan(values), 0, weights), "sum")
    return plain + (cells.summary(weights * offsets, "sum") / mass).fillna(0)


def describes_periods(cells: Cells, column: pd.Series) -> bool:
    """As a promotion does, and a receipt's number or the cashier's name does not."""
    try:
        values = column.factorize()[0]
    except TypeError:
        return False
    latest = np.zeros(len(cells.series) + 1, int)
    latest[cells.of_events] = np.arange(len(values))
    others = latest[cells.of_events] != np.arange(len(values))
    agree = values[latest[cells.of_events]] == values
    return bool(others.any() and agree[others].mean() >= STEADY)
