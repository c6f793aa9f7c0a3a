"""`Estimates`: every series' posterior, and the order and keys of the tables made from them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel
from priorcast.frames.result_frames import result_frame
from priorcast.media.brands import Brand
from priorcast.media.posterior import Posterior
from priorcast.results.forecast import checked_shares

Column = tuple[Hashable, Any]


@dataclass(frozen=True, eq=False)
class Estimates:
    panel: Panel
    has_ids: bool  # whether the user's frame had the id column
    channels: list[Hashable]
    controls: list[int]  # places among the panel's covariates
    unused: list[Hashable]  # the frame's other columns
    brands: list[Brand]
    posteriors: list[Posterior]

    @cached_property
    def rows(self) -> list[tuple[int, int]]:
        """Each series, and the place there of each channel that it used, in the user's order."""
        return [(series, c) for series in range(len(self.brands)) for c in self.places(series)]

    @property
    def quarter(self) -> int:
        """In the data's steps."""
        return 13 * self.brands[0].weeks.rows_a_week

    def take(self, series: int) -> "Estimates":
        panel, brand, posterior = self.panel, self.brands[series], self.posteriors[series]
        panel = panel.take(np.array([series]))
        return replace(self, panel=panel, brands=[brand], posteriors=[posterior])

    def places(self, series: int) -> list[int]:
        own = self.brands[series].channels
        return [own.index(name) for name in self.channels if name in own]

    def name(self, series: int, c: int) -> Hashable:
        return self.brands[series].channels[c]

    def week_dates(self, series: int) -> pd.Index:
        """The time of each week's first row."""
        of_row = self.brands[series].weeks.of_row
        firsts = np.searchsorted(of_row, np.arange(of_row[-1] + 1))
        return self.panel.times(series, firsts + 1 - len(of_row))

    def ids(self, series: np.ndarray) -> list[Column]:
        return [(self.panel.columns.id, self.panel.ids[series])] if self.has_ids else []

    def frame(self, columns: Iterable[Column], each: int = 1) -> pd.DataFrame:
        """With `each` rows for every one of `rows`."""
        owners = np.repeat([series for series, _ in self.rows], each)
        names = pd.Index([self.name(*row) for row in self.rows], tupleize_cols=False).repeat(each)
        return result_frame([*self.ids(owners), ("channel", names), *columns])


def summary(parts: Iterable[np.ndarray], levels: Iterable[float]) -> list[Column]:
    """The mean and quantiles of each part (rows, draws), the parts one below another."""
    shares = checked_shares("Quantile levels", levels, 1)
    found = [np.vstack([part.mean(1), np.quantile(part, shares, 1)]) for part in parts]
    return list(zip(["mean", *map(str, shares.tolist())], np.hstack(found), strict=True))
