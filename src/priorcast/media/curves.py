"""The family of curves that the posterior is over, and the cells that the network picks among.

A channel's weekly contribution is its size, times the saturation of its stock (spend, carried
over), times a factor that moves with time and with the level of sales.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LAGS = 52


class Cells(NamedTuple):
    """A grid of equal cells over one or two parameters: (low, high, count) for each."""

    axes: tuple[tuple[float, float, int], ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(count for _, _, count in self.axes)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def values(self, cells: np.ndarray, within: np.ndarray) -> np.ndarray:
        """The parameters (axes, ...) at the shares `within` (axes, ...) of these cells."""
        places = zip(self.axes, np.unravel_index(cells, self.shape), within, strict=True)
        return np.array([low + (k + part) * (high - low) / n for (low, high, n), k, part in places])

    def centres(self) -> np.ndarray:
        return self.values(np.arange(self.size), np.full(len(self.axes), 0.5))

    def holding(self, values: np.ndarray) -> np.ndarray:
        """The cells of a grid over one parameter."""
        ((low, high, count),) = self.axes
        return np.asarray(((values - low) / (high - low) * count).clip(0, count - 1), int)


CARRY_OVER = Cells(((-3.0, 2.8, 16), (-1.75, 2.45, 6)))  # logs of the mean lag and the peakedness
SATURATION = Cells(((-2.1, 2.7, 12), (-0.9, 1.5, 8)))  # logs of the half-way stock and the slope
DRIFT = Cells(((-1.5, 1.5, 25),))  # the change in the log effect over the history
DEMAND_POWER = Cells(((-0.5, 1.5, 20),))  # the effect grows with sales to this power
WOBBLE = Cells(((-4.5, -0.3, 12),))  # the log of the size of what moves the log effect besides
PARTS = (CARRY_OVER, SATURATION, DRIFT, DEMAND_POWER, WOBBLE)


def lag_weights(mean_lag: np.ndarray, peakedness: np.ndarray) -> np.ndarray:
    """Negative binomial weights (..., LAGS) that add up to one.

    A peakedness of 1 is geometric decay; more delays the peak, and less gives a long tail.
    """
    lags, keep = np.arange(1, LAGS), mean_lag / (mean_lag + peakedness)
    ratios = keep[..., None] * (lags - 1 + peakedness[..., None]) / lags
    weights = np.concatenate([np.ones_like(keep)[..., None], ratios], -1).cumprod(-1)
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def lagged(spend: np.ndarray) -> np.ndarray:
    """Spend (T, ...) at each lag (T, ..., LAGS). Before the data, it ran as it does early on."""
    before = np.minimum(spend[:4].mean(0), spend[:26].mean(0))
    padded = np.concatenate([np.broadcast_to(before, (LAGS - 1, *spend.shape[1:])), spend])
    return np.ascontiguousarray(sliding_window_view(padded, LAGS, 0)[..., ::-1])


def usual_stock(stock: np.ndarray) -> np.ndarray:
    """The stock that the average unit of spend met, so that flights are measured when on."""
    return np.asarray((stock * stock).sum(0) / stock.sum(0))


def saturated(stock: np.ndarray, half: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The Hill curve: S-shaped for a slope above 1, and a power law while far below `half`."""
    # The floor keeps the power clear of denormal numbers, which are slow.
    power = np.exp(slope * np.log(np.maximum(stock / half, 1e-7)))
    return np.asarray(power / (1 + power) * (stock > 0))


def log_level(sales: np.ndarray, usual: float) -> np.ndarray:
    """The level of sales that an effect may grow with. A missing week is a usual one."""
    return np.asarray(np.log(np.nan_to_num(sales / usual, nan=1.0).clip(0.1, 10)))
