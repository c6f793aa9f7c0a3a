"""`History`: all that the network may know of one brand. The prior makes the same record."""

from typing import NamedTuple

import numpy as np

YEAR = 365.25 / 7  # weeks
FEWEST_WEEKS, MOST_WEEKS = 39, 523
MOST_CHANNELS = 30


class Experiment(NamedTuple):
    """A lift test. It ran from `start` to `stop`, in weeks since the history began.

    One with a `level` has no dates: it compares weekly spend that stays at `level` with spend that
    stays `change` above it.
    """

    channel: int
    start: float
    stop: float
    change: float
    lift: float
    error: float
    share: float = 1.0  # of the market that the change was made in
    level: float = np.nan

    def weeks(self, length: int) -> np.ndarray:
        """How much of each of `length` weeks it covers."""
        edges = np.arange(length + 1.0).clip(self.start, self.stop)
        return np.asarray(edges[1:] - edges[:-1])


class History(NamedTuple):
    """T weeks, C channels and K controls."""

    sales: np.ndarray  # (T,) NaN where missing
    spend: np.ndarray  # (T, C)
    controls: np.ndarray  # (T, K)
    experiments: tuple[Experiment, ...]
    ranges: np.ndarray  # (C, 2) a 90% interval of each ROAS from elsewhere, or NaN
    is_revenue: bool | None  # whether sales are in the money of the spend; None if not told

    @property
    def spend_ratio(self) -> float:
        """Spend over sales. A ROAS times this is an efficiency, which has no unit."""
        return float(self.spend.mean(0).sum() / np.nanmean(self.sales))

    def without_outside_evidence(self) -> "History":
        return self._replace(experiments=(), ranges=np.full_like(self.ranges, np.nan))


def shifted(values: np.ndarray, weeks: int | np.integer) -> np.ndarray:
    """Each week's values so many weeks later; earlier, if negative."""
    return np.take(values, np.arange(len(values)) + weeks, 0, mode="clip")
