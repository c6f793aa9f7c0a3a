"""`Threshold`: a level that a path may cross."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorcast.errors import InputError, quoted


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
        given: Any = self.level
        if isinstance(given, Mapping | pd.Series):
            if absent := [name for name in ids if name not in given]:
                raise InputError(f"threshold has no level for series {quoted(absent[0])}.")
            values = [given[name] for name in ids]
        else:
            values = [given] * len(ids)
        for name, value in zip(ids, values, strict=True):
            if not (pd.api.types.is_number(value) and np.isfinite(float(value))):
                raise InputError(
                    f"The threshold of series {quoted(name)} must be a finite number; "
                    f"got {value!r}."
                )
        return np.array(values, float)

    def crossed(self, paths: np.ndarray, level: float) -> np.ndarray:
        """Whether each of `paths` (..., h) has crossed `level` by each step."""
        values = paths.cumsum(-1) if self.running else paths
        return np.logical_or.accumulate(values < level if self.below else values > level, axis=-1)


def as_threshold(threshold: Any) -> Threshold:
    return threshold if isinstance(threshold, Threshold) else Threshold(threshold)
