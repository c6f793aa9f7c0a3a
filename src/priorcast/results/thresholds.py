"""`Threshold`: a level that a path may cross."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorcast.results.per_series import numbers_by_id


@dataclass(frozen=True)
class Threshold:
    """A path crosses when it goes strictly above `level`.

    Args:
        level: One number, or a number for each series id.
        below: Whether crossing means going under the level instead.
        running: Whether it is the running total that crosses, as when demand uses up a stock.
    """

    level: float | Mapping[Hashable, float] | pd.Series
    below: bool = False
    running: bool = False

    def levels(self, ids: pd.Index) -> np.ndarray:
        """The level of each series."""
        return numbers_by_id(self.level, ids, "threshold", "level")

    def crossed(self, paths: np.ndarray, level: float) -> np.ndarray:
        """Whether each of `paths` (..., h) has crossed `level` by each step."""
        values = paths.cumsum(-1) if self.running else paths
        return np.logical_or.accumulate(values < level if self.below else values > level, axis=-1)


def as_threshold(threshold: Any) -> Threshold:
    return threshold if isinstance(threshold, Threshold) else Threshold(threshold)
