"""A table of units as numbers, and its standard units.

Shapes: N rows, F columns, I instruments.
"""

from typing import NamedTuple

import numpy as np

FARTHEST = 8.0  # standard deviations; a wilder cell is taken to lie there
WIDEST_FLAG = 2.5  # a rare flag would otherwise be many standard deviations wide


class Units(NamedTuple):
    columns: np.ndarray  # (N, F), NaN for a gap
    treatment: np.ndarray  # (N,)
    outcome: np.ndarray  # (N,)
    instruments: np.ndarray  # (N, I)
    randomised: np.ndarray  # (N,) bool
    may_be_confounded: bool  # by something that the columns lack


class Scale(NamedTuple):
    mean: float
    spread: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Scale":
        mean = float(values.mean())
        return cls(mean, float(values.std()) if np.ptp(values) > 0 else abs(mean) or 1.0)

    def standard(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values - self.mean) / self.spread)


class Standardiser:
    """Centres and scales columns, drops constant ones, and flags and fills their gaps."""

    def __init__(self, columns: np.ndarray) -> None:
        gaps = np.isnan(columns)
        self.flagged = gaps.any(0)
        self.fills = np.zeros(columns.shape[1])
        for k in np.flatnonzero(~gaps.all(0)):
            self.fills[k] = np.median(columns[~gaps[:, k], k])
        filled = self._filled(columns)
        low, high = filled.min(0), filled.max(0)
        self.kept = high > low
        is_flag = ((filled == low) | (filled == high)).all(0)
        spreads = np.maximum(filled.std(0), is_flag * (high - low) / WIDEST_FLAG)
        self.means, self.spreads = filled.mean(0)[self.kept], spreads[self.kept]

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        scores = (self._filled(columns)[:, self.kept] - self.means) / self.spreads
        return np.asarray(scores.clip(-FARTHEST, FARTHEST))

    def _filled(self, columns: np.ndarray) -> np.ndarray:
        gaps = np.isnan(columns)
        return np.hstack([np.where(gaps, self.fills, columns), gaps[:, self.flagged]])
