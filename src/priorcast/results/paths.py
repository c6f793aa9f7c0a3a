"""Drawing a forecast's paths, in blocks of bounded size. Shapes: S series, h steps, d draws."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from priorcast.data.panel import Panel
from priorcast.data.sums import as_amounts
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.distributions.past_errors import LONGEST_CYCLE, past_errors, steps_read
from priorcast.distributions.samplers import CopulaSampler, Sampler, Steps
from priorcast.distributions.shared_draw import series_generator
from priorcast.distributions.shared_shocks import Exposure, SharedShocks
from priorcast.runtime.compiled import expect

VALUES_A_BLOCK = 2_000_000
VALUES_A_PIECE = 16_000_000  # of one series, past which its draws are made in pieces
SHOCKS_A_DRAW = 60  # the values that a draw takes besides its steps
PYTHON_SECONDS_A_VALUE = 3e-6
VALUES_HELD = 150_000_000  # where drawing some series means drawing them all
FEWEST_DRAWS, MOST_DRAWS = 200, 2000  # behind quantiles that are read from paths


class Drawable(Protocol):
    """What it takes to draw paths: the distribution, and the histories that tie the series."""

    @property
    def panel(self) -> Panel: ...

    @property
    def sampler(self) -> Sampler: ...


class Block(NamedTuple):
    series: np.ndarray  # positions
    draws: slice
    values: np.ndarray  # (series, h, draws); the reader must not change them


class DrawnSampler(ABC):
    """A sampler whose paths are made from other forecasts' paths, and its marginals from those."""

    @property
    @abstractmethod
    def h(self) -> int: ...

    @property
    @abstractmethod
    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `Panel.support`."""

    @property
    @abstractmethod
    def separable(self) -> bool:
        """Whether some series can be drawn without the work of drawing all."""

    @abstractmethod
    def blocks(self, draws: int, seed: int) -> Iterator[Block]: ...

    @abstractmethod
    def knots(self) -> np.ndarray:
        """(S, h, knots)"""

    @abstractmethod
    def means(self) -> np.ndarray: ...

    @abstractmethod
    def take(self, series: np.ndarray) -> Sampler: ...

    @property
    def whole(self) -> np.ndarray:
        return self.support[2]

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return self._marginals.quantiles(levels)

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return self._marginals.cdf(values)

    def draw(
        self, series: int, rng: Generator, draws: int, joint: bool, exposure: Exposure | None = None
    ) -> np.ndarray:
        """Each step alone. Joint paths come from `blocks`."""
        return self._marginals.draw(series, rng, draws, False)

    @cached_property
    def _marginals(self) -> CopulaSampler:
        steps = Steps.blank(len(self.whole), self.h, 0)._replace(knots=self.knots())
        return CopulaSampler(steps, *self.support)


def is_separable(sampler: Sampler) -> bool:
    return not isinstance(sampler, DrawnSampler) or sampler.separable


def draws_for_marginals(steps: int) -> int:
    """Fewer for a large panel, of so many `steps` in all."""
    return int(np.clip(15_000_000 // steps, FEWEST_DRAWS, MOST_DRAWS))


def knots_of(values: np.ndarray) -> np.ndarray:
    """Quantiles (..., knots) of draws (..., d), between which a further draw falls as it should."""
    ordered, last = np.sort(values), values.shape[-1] - 1
    places = (KNOT_LEVELS * (last + 4 / 3) - 2 / 3).clip(0, last)
    low = ordered[..., np.floor(places).astype(int)]
    return np.asarray(low + places % 1 * (ordered[..., np.ceil(places).astype(int)] - low))


def blocks(forecast: Drawable, draws: int, seed: int, joint: bool = True) -> Iterator[Block]:
    """Every draw of every series, once each."""
    sampler, panel = forecast.sampler, forecast.panel
    if joint and isinstance(sampler, DrawnSampler):
        yield from sampler.blocks(draws, seed)
        return
    expect(PYTHON_SECONDS_A_VALUE * len(panel) * draws * (sampler.h + SHOCKS_A_DRAW))
    # The pieces depend on the horizon alone, so a series' paths do not depend on the others.
    size = VALUES_A_PIECE // (sampler.h + SHOCKS_A_DRAW)
    for k, first in enumerate(range(0, draws, size)):
        count = min(size, draws - first)
        for series, values in _drawn(panel, sampler, count, seed + (k << 192), joint):
            yield Block(series, slice(first, first + count), values)


def _drawn(
    panel: Panel, sampler: Sampler, draws: int, seed: int, joint: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The positions of a few series, and their values (series, h, draws), until all are drawn."""
    origins = panel.ticks(np.zeros(1, int))[:, 0]
    order, size = np.argsort(origins, kind="stable"), max(VALUES_A_BLOCK // (draws * sampler.h), 1)
    shocks, periods = SharedShocks(seed, int(origins[order[0]]), draws), _periods(panel)
    for series in np.split(order, range(size, len(order), size)):
        values = np.empty((len(series), sampler.h, draws))
        for place, (i, name) in enumerate(zip(series.tolist(), panel.ids[series], strict=True)):
            if origins[i] != shocks.origin:
                shocks = SharedShocks(seed, int(origins[i]), draws)
            history, known = _recent(panel, i, steps_read(periods))
            exposure = None
            if joint:
                errors = past_errors(history, known, np.array(periods, float), sampler.h)
                exposure = Exposure(shocks, *errors)
            # Its ups and downs tell apart series that have no id, or the same one in two calls.
            rises = zlib.crc32((history[1:] > history[:-1]).tobytes())
            rng = series_generator(seed, (str(name), rises))
            values[place] = sampler.draw(i, rng, draws, joint, exposure)
        yield series, values


def collected(forecast: Drawable, draws: int, seed: int, joint: bool = True) -> np.ndarray:
    """(S, draws, h)"""
    paths = np.empty((len(forecast.panel), draws, forecast.sampler.h))
    for block in blocks(forecast, draws, seed, joint):
        for i, values in zip(block.series.tolist(), block.values, strict=True):
            paths[i, block.draws] = values.T
    return paths


def in_parts(count: int, values_each: int, separable: bool) -> list[np.ndarray]:
    """The positions of `count` series, in parts whose paths fit in memory."""
    size = max((2 * VALUES_A_BLOCK if separable else VALUES_HELD) // values_each, 1)
    return np.split(np.arange(count), range(size, count, size))


def _periods(panel: Panel) -> tuple[float, ...]:
    periods = panel.grid.cadence.periods if panel.periods is None else panel.periods
    return tuple(period for period in periods if period <= LONGEST_CYCLE)


def _recent(panel: Panel, series: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The last values of a series, and of its known covariates (steps, covariates)."""
    rows = panel.rows(series)
    rows = slice(max(rows.start, rows.stop - steps), rows.stop)
    columns = (
        as_amounts(one, panel.past[rows, k]) for k, one in enumerate(panel.covariates) if one.known
    )
    known = [column for column in columns if column is not None]
    table = np.column_stack(known) if known else np.empty((rows.stop - rows.start, 0))
    return panel.values[rows].astype(float), table
