"""A history, warped and split into its seasons and the rest."""

from typing import NamedTuple

import numpy as np

from priorcast.features.context import Context
from priorcast.features.seasons import Seasons, fit_seasons, smoothing_reach
from priorcast.features.smoothing import without_lone_extremes
from priorcast.features.warp import Warp, compress_spikes, fit_warp
from priorcast.runtime.compiled import compiled


class Decomposition(NamedTuple):
    warp: Warp
    values: np.ndarray  # the history, warped
    clock: np.ndarray  # over the history and the horizon
    seasons: Seasons
    given: int  # how many of the periods were not searched for
    season: np.ndarray  # their blend, along the clock
    remainder: np.ndarray  # `values` without it


def decompose(
    context: Context, horizon: int, compress: bool, effect: np.ndarray | None = None
) -> Decomposition:
    """With `compress`, spikes are pulled in. The seasons are those of what `effect` leaves."""
    periods = [period for period in context.periods if period <= len(context.history)]
    if context.search:
        periods = periods[-2:]  # leaves a slot for a period that is found
    warp, values = fit_warp(context.history, context.floor, round((periods or [1])[0]))
    values = without_lone_extremes(values, 1.0)
    if compress:
        warp = compress_spikes(warp, values)
    clock = _extended(context.clock, len(values), horizon)
    left = values if effect is None else values - effect[: len(values)]
    seasons = fit_seasons(left, clock, np.array(periods, float), context.search)
    season = _blended(seasons.weights, seasons.profiles)
    remainder = values - season[: len(values)]
    return Decomposition(warp, values, clock, seasons, len(periods), season, remainder)


@compiled
def _blended(weights: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    season = np.zeros(profiles.shape[1])
    for k in range(len(weights)):
        for t in range(len(season) if weights[k] > 0 else 0):
            season[t] += weights[k] * profiles[k, t]
    return season


@compiled
def _extended(clock: np.ndarray, length: int, horizon: int) -> np.ndarray:
    """The clock up to the horizon, and far enough past it to smooth any profile there."""
    extended = np.empty(length + horizon + smoothing_reach(float(length)))
    for t in range(len(extended)):
        extended[t] = clock[t] if t < len(clock) else extended[t - 1] + 1
    return extended
