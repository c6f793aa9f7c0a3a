"""`Explanation`: a forecast as a sum of parts. Shapes: S series, h steps."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel
from priorcast.frames.result_frames import result_frame

TREND, EVENTS, GROUP = "trend", "events", "group"  # each is its part's name, and its kind
SEASON, COVARIATE, PAST_ONLY = "season", "covariate", "past-only covariate"


class Part(NamedTuple):
    kind: str
    values: np.ndarray  # (S, h) in the target's units
    used: np.ndarray  # (S,) whether the history shows it, even if it is zero at these steps
    periods: np.ndarray  # (S,) of a season that is used, in steps; otherwise NaN

    @classmethod
    def blank(cls, kind: str, series: int, h: int) -> "Part":
        return cls(kind, np.zeros((series, h)), np.zeros(series, bool), np.full(series, np.nan))


Explanation = dict[Hashable, Part]  # by name, the trend first


class Explains(Protocol):
    def explain(self, forecast: Any) -> Explanation:
        """Parts that add up to the median of a `Forecast`."""


def drivers_frame(panel: Panel, explanation: Explanation) -> pd.DataFrame:
    """A row for each series and part."""
    kinds, values, used, periods = zip(*explanation.values(), strict=True)
    return result_frame(
        [
            (panel.columns.id, panel.ids.repeat(len(explanation))),
            ("part", [str(name) for name in explanation] * len(panel)),
            ("kind", list(kinds) * len(panel)),
            ("status", np.where(np.column_stack(used), "used", "ignored").ravel().astype(object)),
            ("period", np.column_stack(periods).ravel()),
            ("size", np.column_stack([np.abs(one).mean(1) for one in values]).ravel()),
        ]
    )
