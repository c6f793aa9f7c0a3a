"""The paths of a whole hierarchy. Shapes: S series, G groups, h steps, d draws.

The series and their groups are drawn with the same shocks, a few draws at a time, and reconciled.
Only the series are kept, so every sum of them is coherent by construction.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pandas.util import hash_array

from priorcast.data.closures import closed_ahead
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.distributions.reconciliation import Reconciler
from priorcast.distributions.shared_draw import series_generator
from priorcast.related.launches import Launches
from priorcast.results import paths
from priorcast.results.forecast import Forecast
from priorcast.results.paths import Block, DrawnSampler
from priorcast.results.running_totals import RunningTotalSampler

VALUES_AT_ONCE = 120_000_000  # of series and groups
VALUES_KEPT = 16_000_000  # each level of a small hierarchy asks for the same draws
SERIES_SORTED = 500  # at once


@dataclass(eq=False)
class Coherent:
    """What `CoherentSampler`s share. Its series are those with a history, and then the launches."""

    series: Forecast
    groups: Forecast
    # What a series has learnt from its groups moves each of its draws to `shifts + scales * draw`.
    shifts: np.ndarray  # (S + G, h)
    scales: np.ndarray  # (S + G, h)
    reconciler: Reconciler
    launches: Launches

    def __post_init__(self) -> None:
        self._kept: tuple[tuple[int, int], np.ndarray] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": None}

    @cached_property
    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lower, upper, _ = self.series.panel.support()
        return self.launches.with_support(lower, upper, self.series.sampler.whole)

    def chunks(self, draws: int, seed: int) -> Iterator[tuple[slice, np.ndarray]]:
        """Some draws (series, h, d) of every series, until all are drawn."""
        for chosen, own_seed in self._plan(draws, seed):
            key = chosen.stop - chosen.start, own_seed
            if self._kept is not None and self._kept[0] == key:
                yield chosen, self._kept[1]
            else:
                yield chosen, self._reconciled(self._alone(*key), own_seed)

    @cached_property
    def marginals(self) -> tuple[np.ndarray, np.ndarray]:
        """Knots and means. Draws estimate only what reconciling changes, which has less noise."""
        count, h = len(self.series.ids), self.series.h
        knots = np.zeros((count + len(self.launches), h, len(KNOT_LEVELS)))
        means = np.zeros(knots.shape[:2])
        own = self.series.quantile_array(KNOT_LEVELS)
        knots[:count] = self.shifts[:count, :, None] + self.scales[:count, :, None] * own
        means[:count] = self.shifts[:count] + self.scales[:count] * self.series.mean_array()
        draws = paths.draws_for_marginals(means.size)

        def add(values: np.ndarray, sign: int) -> None:
            weight = sign * values.shape[-1] / draws
            for first in range(0, len(values), SERIES_SORTED):
                some = slice(first, first + SERIES_SORTED)
                knots[some] += weight * paths.knots_of(values[some])
                means[some] += weight * values[some].mean(-1)

        for chosen, seed in self._plan(draws, 0):
            values = self._alone(chosen.stop - chosen.start, seed)
            add(values, -1)
            add(self._reconciled(values, seed), 1)
            del values
        lower, upper, _ = self.support
        return np.sort(knots), means.clip(lower[:, None], upper[:, None])

    @cached_property
    def _closed(self) -> np.ndarray:
        return closed_ahead(self.series.panel, self.series.h)

    def _plan(self, draws: int, seed: int) -> Iterator[tuple[slice, int]]:
        nodes = len(self.series.ids) + len(self.groups.ids)
        count = min(-(-nodes * self.series.h * draws // VALUES_AT_ONCE), draws)
        edges = np.linspace(0, draws, count + 1).astype(int).tolist()
        for k in range(count):
            yield slice(edges[k], edges[k + 1]), seed + (k << 128)

    def _alone(self, draws: int, seed: int) -> np.ndarray:
        """The series before reconciling, and zeros for the launches."""
        return self._drawn(self.series, 0, draws, seed, len(self.launches))

    def _drawn(
        self, forecast: Forecast, first: int, draws: int, seed: int, spare: int
    ) -> np.ndarray:
        values = np.zeros((len(forecast.ids) + spare, forecast.h, draws))
        for rows, chosen, drawn in paths.blocks(forecast, draws, seed):
            shifts, scales = self.shifts[first + rows, :, None], self.scales[first + rows, :, None]
            values[rows, :, chosen] = shifts + scales * drawn
        return values

    def _reconciled(self, values: np.ndarray, seed: int) -> np.ndarray:
        count, draws = len(self.series.ids), values.shape[-1]
        lower, upper, _ = (part[:count, None, None] for part in self.support)
        np.clip(values[:count], lower, upper, out=values[:count])
        names = np.array([f"{seed} {name}" for name in self.series.ids], object)
        groups = self._drawn(self.groups, count, draws, seed, 0)
        self.reconciler.reconcile(values[:count], groups, hash_array(names))
        values[:count][self._closed] = 0
        if isinstance(self.series.sampler, RunningTotalSampler):
            starts = self.series.sampler.starts
            for i in np.flatnonzero(~np.isnan(starts)):
                values[i] = np.maximum.accumulate(values[i].clip(starts[i]))
        for k, name in enumerate(self.launches.ids):
            values[count + k] = self.launches.draw(k, values, series_generator(seed, name))
        self._kept = ((draws, seed), values) if values.size <= VALUES_KEPT else None
        return values


@dataclass(frozen=True, eq=False)
class CoherentSampler(DrawnSampler):
    """Some of a hierarchy's series."""

    hierarchy: Coherent
    series: np.ndarray

    @property
    def h(self) -> int:
        return self.hierarchy.series.h

    @property
    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lower, upper, whole = (part[self.series] for part in self.hierarchy.support)
        return lower, upper, whole

    @property
    def separable(self) -> bool:
        return False

    def blocks(self, draws: int, seed: int) -> Iterator[Block]:
        places = np.arange(len(self.series))
        everyone = np.array_equal(self.series, np.arange(len(self.hierarchy.support[0])))
        for chosen, values in self.hierarchy.chunks(draws, seed):
            yield Block(places, chosen, values if everyone else values[self.series])

    def knots(self) -> np.ndarray:
        return np.asarray(self.hierarchy.marginals[0][self.series])

    def means(self) -> np.ndarray:
        return np.asarray(self.hierarchy.marginals[1][self.series])

    def take(self, series: np.ndarray) -> "CoherentSampler":
        return CoherentSampler(self.hierarchy, self.series[series])
