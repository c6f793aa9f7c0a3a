"""One series' forecast, taken apart in the reverse order of its making.

Known events come off first. What is left is warped, as the networks see it, and shared out among
the trend and the seasons and effects that the history shows. Each then returns to the target's
units: the seasons on the trend, events on both, and covariates on all three.
"""

from typing import NamedTuple

import numpy as np

from priorcast.explaining.covariate_effects import covariate_effects
from priorcast.explaining.sharing import share_out
from priorcast.features.context import Causes, Timeline
from priorcast.features.decomposition import Decomposition, decompose
from priorcast.features.seasons import KINDS, SLOTS
from priorcast.features.smoothing import phases, typical_size
from priorcast.features.warp import Warp, from_warped, to_warped
from priorcast.runtime.compiled import compiled

LEAST_STRENGTH = 0.4  # of a season that counts as one
CLEAR_IF_GIVEN, CLEAR_IF_FOUND = 1.0, 2.0  # and its size, over what averaged noise would leave
CYCLES_AVERAGED = 24  # by a profile, at most
LEAST_FACTOR = 0.3  # below it, an event leaves too little to tell what an ordinary day would be
CYCLE_POINTS = 12  # that stand for a season's values in its mean


class SeriesParts(NamedTuple):
    """Each is (h,). A cause is as in `Causes`."""

    trend: np.ndarray
    seasons: dict[float, np.ndarray]  # by period
    causes: Causes


def series_parts(
    timeline: Timeline, centre: np.ndarray, opened: np.ndarray, least_signal: float | None
) -> SeriesParts:
    """The parts of `centre` (h,), of which only the `opened` steps mean anything."""
    context, h = timeline.context, timeline.h
    factors = {cause: one for cause, one in (timeline.causes or {}).items() if (one != 1).any()}
    pole, factor = timeline.known.pole if timeline.known else 0.0, np.ones(h)
    for one in factors.values():
        factor = factor * one
    telling = opened & (factor >= LEAST_FACTOR)
    ordinary = pole + (centre - pole) / np.maximum(factor, LEAST_FACTOR) if factors else centre

    effects = {} if least_signal is None else covariate_effects(timeline, least_signal)
    together = np.sum(list(effects.values()), 0) if effects else None
    fitted = decompose(context, timeline.delay + h, bool(effects), together)
    end = len(context.history) + timeline.delay + h
    left = fitted.remainder - (0 if together is None else together[: len(fitted.remainder)])
    noise = typical_size(np.diff(left))
    periods, cycles = _clear_seasons(fitted, end, h, noise)
    flagged = {cause: np.zeros(h) for cause in timeline.causes or () if isinstance(cause, int)}
    if not telling.any() or (centre[opened] <= context.floor).all():  # nothing is there to share
        nothing = {cause: np.zeros(h) for cause in (*flagged, *effects, *factors)}
        return SeriesParts(centre, {period: np.zeros(h) for period in periods}, nothing)

    level, seasons, caused = share_out(
        _warped(ordinary, fitted.warp),
        telling,
        cycles,
        [phases(fitted.clock[end - h : end], period) for period in periods],
        np.array([effect[-h:] for effect in effects.values()]).reshape(-1, h),
        noise,
    )
    trend, seasons, caused = _in_own_units(level, seasons, caused, cycles, fitted.warp)
    causes = _event_parts(factors, trend + seasons.sum(0), pole, centre - factor * caused.sum(0))
    for cause, values in (*flagged.items(), *zip(effects, factor * caused, strict=True)):
        causes[cause] = causes.get(cause, 0.0) + values
    return SeriesParts(trend, dict(zip(periods.tolist(), seasons, strict=True)), causes)


def _clear_seasons(
    fitted: Decomposition, end: int, h: int, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """The periods that noise would not give, and their profiles over a cycle or `h`, to `end`."""
    periods, profiles, weights, _ = fitted.seasons
    first = end - max(h, round(periods.max()))
    blended = weights[:, None] * profiles[:, max(first, 0) : end]
    cycles = blended.reshape(SLOTS, KINDS, -1).sum(1)
    seen = np.minimum(len(fitted.values) / np.maximum(periods, 1), CYCLES_AVERAGED)
    least = np.where(np.arange(SLOTS) < fitted.given, CLEAR_IF_GIVEN, CLEAR_IF_FOUND) * noise
    kept = np.square(cycles).mean(1) * seen > least**2
    kept &= weights.reshape(SLOTS, KINDS).sum(1) >= LEAST_STRENGTH
    return periods[kept], cycles[kept]


def _in_own_units(
    level: np.ndarray, seasons: np.ndarray, effects: np.ndarray, cycles: np.ndarray, warp: Warp
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The trend is the mean over a cycle, so that the seasons add nothing over one."""
    seasonal = level + seasons.sum(0)
    trend = _unwarped(level, warp)
    if len(effects):
        effects = effects * _slopes(seasonal, seasonal + effects.sum(0), warp)
    if len(seasons):
        seasons = seasons * _slopes(level, seasonal, warp)
        lift = _mean_over_cycle(level, np.sort(cycles.sum(0)), warp) - trend
        sizes = np.square(cycles).sum(1, keepdims=True) + 1e-300
        trend, seasons = trend + lift, seasons - lift * sizes / sizes.sum()
    return trend, seasons, effects


def _event_parts(factors: Causes, ordinary: np.ndarray, pole: float, result: np.ndarray) -> Causes:
    """What leads from an `ordinary` step to `result`: the year, the calendar, then each flag."""
    parts, height = {}, ordinary - pole
    for cause in sorted(factors, key=lambda cause: (cause != "year", cause != "events")):
        parts[cause], height = height * (factors[cause] - 1), height * factors[cause]
    # Where nearly nothing is left, the strongest cause takes what the estimate missed.
    for k, cause in enumerate(factors):
        strongest = (np.argmin(list(factors.values()), 0) == k) & (factors[cause] < 1)
        parts[cause] += np.where(strongest, result - pole - height, 0)
    return parts


@compiled
def _warped(values: np.ndarray, warp: Warp) -> np.ndarray:
    return np.array([to_warped(value, warp) for value in values])


@compiled
def _unwarped(values: np.ndarray, warp: Warp) -> np.ndarray:
    return np.array([from_warped(value, warp) for value in values])


@compiled
def _slopes(starts: np.ndarray, ends: np.ndarray, warp: Warp) -> np.ndarray:
    """The target's units for each warped one, on the way from each start to its end."""
    slopes = np.empty(len(starts))
    for t in range(len(starts)):
        way = ends[t] - starts[t] if abs(ends[t] - starts[t]) > 1e-6 else 1e-6
        slopes[t] = (from_warped(starts[t] + way, warp) - from_warped(starts[t], warp)) / way
    return slopes


@compiled
def _mean_over_cycle(levels: np.ndarray, ordered: np.ndarray, warp: Warp) -> np.ndarray:
    means, points = np.zeros(len(levels)), min(CYCLE_POINTS, len(ordered))
    for k in range(points):
        some = ordered[k * len(ordered) // points : (k + 1) * len(ordered) // points]
        offset = some.mean() - ordered.mean()
        for t in range(len(levels)):
            means[t] += from_warped(levels[t] + offset, warp) * len(some) / len(ordered)
    return means
