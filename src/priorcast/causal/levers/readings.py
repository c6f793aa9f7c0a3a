"""A series and a lever as the regression reads them: the target in logs, the rest as columns.

Shapes: T steps, C columns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast.causal.regression import solve

STEPS_READ = 1100
MOST_HARMONICS, MOST_KNOTS = 6, 12
# A lever's whole range, and four standard deviations of a target that can be negative, count as
# these changes in logs. One prior then serves prices, flags and budgets.
RANGE_IN_LOGS, SPREADS_IN_A_LOG = 0.25, 4.0


class Lever(NamedTuple):
    """The map from a lever's own values to those that its response is linear in."""

    in_logs: bool
    unit: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Lever":
        """From all its values, past and planned."""
        low, high = np.nanmin(values), np.nanmax(values)
        return cls(True, 1.0) if low > 0 else cls(False, (high - low) / RANGE_IN_LOGS or 1.0)

    def read(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(values) if self.in_logs else values / self.unit)


def additive_unit(history: np.ndarray) -> float | None:
    """What stands for a log in a target that has been negative; None for any other."""
    if not (history < 0).any():
        return None
    return float(SPREADS_IN_A_LOG * np.nanstd(history) or -np.nanmin(history))


def filled(values: np.ndarray) -> np.ndarray:
    """A lever stays where it was until it is seen again."""
    if not np.isnan(values).any():
        return values
    return np.asarray(pd.Series(values).ffill().bfill().fillna(0.0))


def slow_columns(steps: int, periods: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """A level, a bending trend and seasons (T, C), with each one's prior variance (C,)."""
    clock = np.arange(steps)
    waves = np.arange(1, min(2 + steps // 25, MOST_KNOTS))
    columns = [np.ones((steps, 1)), np.cos(np.pi * np.outer(clock + 0.5, waves) / steps)]
    variances = [np.array([1e3]), 0.2 / waves**2]
    for period in periods:
        if period < steps:
            harmonics = np.arange(1, min(period // 2, MOST_HARMONICS) + 1)
            angles = 2 * np.pi * np.outer(clock, harmonics) / period
            columns += [np.sin(angles), np.cos(angles)]
            variances += [0.1 / harmonics**2] * 2
    return np.hstack(columns), np.concatenate(variances)


def in_logs(
    history: np.ndarray, design: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The target (T,) on a scale where effects add, and each step's weight; 0 where it is missing.

    A target with zeros has no log. It gets the working values of a negative binomial regression on
    `design` (T, C), whose slopes are those of the log of its mean.
    """
    seen, values = ~np.isnan(history), np.nan_to_num(history)
    if (unit := additive_unit(history)) is not None:
        return (values - values[seen].mean()) / unit, 1.0 * seen
    if values[seen].min() > 0:
        logs = np.log(np.where(seen, values, 1))
        return logs - logs[seen].mean(), 1.0 * seen
    if not values.any():
        return values, np.zeros(len(values))
    if (values % 1).any():  # amounts, not counts
        values = values / np.median(values[values > 0])
    level = values[seen].mean()
    logs, excess = np.zeros(len(values)), 0.3
    for step in range(5):
        means = level * np.exp(logs)
        working, weights = logs + values / means - 1, seen * means / (1 + excess * means)
        if step < 4:
            weighted = design.T * weights
            logs = design @ solve(weighted @ design, weighted @ working, variances, 1.0).mean
            logs = logs.clip(-6, np.log(values.max() / level) + 0.5)
            means = (level * np.exp(logs))[seen]
            excess = max((np.square(values[seen] - means) - means).sum() / (means @ means), 0.02)
    return working, weights / weights[seen].mean()
