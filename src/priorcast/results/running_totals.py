"""A running total is forecast through its increments, so that no path of it can fall."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from priorcast.data.closures import closed_rows
from priorcast.data.cycles import MONTH
from priorcast.data.panel import Panel
from priorcast.data.support import running_totals
from priorcast.distributions.samplers import CopulaSampler, Sampler, Steps
from priorcast.distributions.shared_shocks import Exposure
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, expect_forecast
from priorcast.results.paths import knots_of

DRAWS = 2000  # behind the quantiles of a total
Backend = TypeVar("Backend")


def by_increments(
    predict: Callable[[Backend, Panel, int, Advance | None], Forecast],
) -> Callable[..., Forecast]:
    """For a backend's `predict`. Bounds that allow negative values also allow a fall."""

    @wraps(predict)
    def with_totals(
        model: Backend, panel: Panel, h: int, advance: Advance | None = None
    ) -> Forecast:
        expect_forecast(panel, h)  # here, because every backend comes through here
        totals = running_totals(
            panel.values, panel.offsets, panel.grid.cadence.step_seconds > MONTH
        )
        if not totals.any() or panel.bounds not in (None, (0.0, np.inf)):
            return predict(model, panel, h, advance)
        increments = increments_of(panel)
        totals &= np.add.reduceat(~np.isnan(increments), panel.offsets[:-1]) >= 6
        values = np.where(totals.repeat(panel.lengths), increments, panel.values)
        forecast = predict(model, replace(panel, values=values), h, advance)
        last = panel.observed_rows(1)[1]
        starts = np.where(totals, panel.values[last], np.nan)
        sampler = RunningTotalSampler(forecast.sampler, starts, panel.offsets[1:] - 1 - last)
        return replace(forecast, panel=panel, sampler=sampler)

    return with_totals


def increments_of(panel: Panel) -> np.ndarray:
    """(rows,) what each value adds to that of the open step before it."""
    opened, increments = np.flatnonzero(~closed_rows(panel)), np.full(len(panel.values), np.nan)
    increments[opened[1:]] = np.diff(panel.values[opened])
    increments[opened[np.searchsorted(opened, panel.offsets[:-1])]] = np.nan
    return increments


@dataclass(frozen=True)
class RunningTotalSampler:
    increments: Sampler  # of the running totals, and of the other series themselves
    starts: np.ndarray  # (S,) the last value of each running total; NaN for the others
    delays: np.ndarray  # (S,) missing steps after that value

    @property
    def h(self) -> int:
        return self.increments.h

    @property
    def whole(self) -> np.ndarray:
        return np.asarray(self.increments.whole & ~(self.starts % 1 > 0))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        quantiles = self.increments.quantiles(levels)
        quantiles[self._totals] = self._marginals.quantiles(levels)
        return quantiles

    def cdf(self, values: np.ndarray) -> np.ndarray:
        shares = self.increments.cdf(values)
        shares[self._totals] = self._marginals.cdf(values[self._totals])
        return shares

    def means(self) -> np.ndarray:
        means, totals = self.increments.means(), self._totals
        before = self.starts + self.delays * means[:, 0]
        means[totals] = before[totals, None] + means[totals].cumsum(1)
        return means

    def draw(
        self, series: int, rng: Generator, draws: int, joint: bool, exposure: Exposure | None = None
    ) -> np.ndarray:
        if np.isnan(self.starts[series]):
            return self.increments.draw(series, rng, draws, joint, exposure)
        paths = self.increments.draw(series, rng, draws, True, exposure)
        # Each missing step adds a first step of some other path.
        missed = sum(rng.permutation(paths[0]) for _ in range(self.delays[series]))
        paths = self.starts[series] + missed + paths.cumsum(0)
        return paths if joint else rng.permuted(paths, axis=1)

    def take(self, series: np.ndarray) -> "RunningTotalSampler":
        return RunningTotalSampler(
            self.increments.take(series), self.starts[series], self.delays[series]
        )

    @property
    def _totals(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.starts))

    @cached_property
    def _marginals(self) -> CopulaSampler:
        totals = self._totals
        steps = Steps.blank(len(totals), self.h, 0)
        for knots, series in zip(steps.knots, totals, strict=True):
            knots[:] = knots_of(self.draw(series, np.random.default_rng(0), DRAWS, True))
        return CopulaSampler(
            steps, self.starts[totals], np.full(len(totals), np.inf), self.whole[totals]
        )
