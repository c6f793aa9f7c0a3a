"""Exact statistics of demand: discounted gamma-Poisson rates, seasonal indices and order sizes.

A quantile function cannot hold an atom at zero, so small counts and intermittent demand are
forecast as a chance of nothing and a size otherwise.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.features.context import Context, Timeline
from priorcast.features.smoothing import cycle_trend, phases
from priorcast.runtime.compiled import compiled

MEMORIES = (1.0, 3.0, 9.0, 27.0, 100.0, 500.0)  # of the discounted rates, in steps
INDICES = 5  # a smooth and a sharp one for each of two periods, and one for the covariates
EFFECT_BINS = 12
JUDGED_STEPS = 400
ERRATIC = 0.16  # the jumpiness of sizes whose spread is about 0.6 of their mean
SMALL_COUNT = 6.0  # up to this mean size, rounding a continuous forecast is too coarse


class Counts(NamedTuple):
    size: float  # the mean of the values above zero
    grain: float  # 1 for whole things, else 0
    rate: float  # the blend of `rates`
    rates: np.ndarray  # (MEMORIES,) a step's mean at the origin, indices aside
    skills: np.ndarray  # (MEMORIES,) the nats that each has lost to the best
    indices: np.ndarray  # (INDICES, steps) factors on the rate
    dispersion: float  # variance over mean
    # A hurdle distribution's, as `Hurdle.of` takes them.
    log_excess: float
    log_shape: float


def is_counted(context: Context, informed: bool) -> bool:
    """Whether a series is small counts, has zeros at no fixed time, or is erratic counts.

    In an `informed` one, covariates may explain the zeros and the jumps.
    """
    periods = np.array(context.periods, float)
    return context.floor == 0 and is_demand(context.history, periods, informed)


@compiled
def is_demand(history: np.ndarray, periods: np.ndarray, informed: bool) -> bool:
    judged = 60
    for period in periods:
        judged = max(judged, int(2.5 * period) if period < 200 else 0)
    recent = history[-judged:]
    seen, sales, total, whole = _tally(recent)
    if sales == 0:
        return True
    size, zeros = total / sales, 1 - sales / seen
    dispersion, switches, jumpiness = _roughness(recent, periods)
    if whole and size <= SMALL_COUNT and (size <= 1.5 or dispersion >= 0.3 or seen < 4):
        return True
    if zeros >= (0.4 if informed else 0.08) and switches >= 0.8 * zeros * (1 - zeros):
        return True
    return (whole or zeros >= 0.5) and not informed and jumpiness >= ERRATIC


@compiled
def fit_counts(
    history: np.ndarray, clock: np.ndarray, periods: np.ndarray, effect: np.ndarray
) -> Counts:
    """`effect` runs along the clock, and is empty if there is none."""
    length = len(history)
    seen, sales, total, whole = _tally(history)
    size = total / sales if sales > 0 else 1.0
    dispersion = max(_roughness(history, periods)[0], 0.05 * size if sales > 3 else size)
    indices, exposure = np.ones((INDICES, len(clock))), np.ones(len(clock))
    for k in range(INDICES):
        period = periods[k // 2] if k < INDICES - 1 else float(EFFECT_BINS)
        reach = int(period / 12) if k % 2 == 0 and k < INDICES - 1 else 0
        if period == 0 or (k == INDICES - 1 and len(effect) == 0):
            continue
        if k == INDICES - 1:
            places, span = _bins(effect, length), max(length / 4, 12.0)
        elif reach > 0 or k % 2 == 1:
            places, span = phases(clock, period), period * math.ceil(12 / period)
        else:
            continue
        by_place = _index(history, exposure, places, int(period), reach, span, dispersion)
        for t in range(len(clock)):
            indices[k, t] = by_place[places[t]]
            exposure[t] *= indices[k, t]
    rates, skills = _discounted_rates(history, exposure, size, dispersion)
    rate = weight = 0.0
    for k in range(len(rates)):
        share = math.exp(-skills[k]) * math.sqrt(MEMORIES[k])
        rate, weight = rate + share * rates[k], weight + share
    grain, squares = 1.0 if whole else 0.0, 0.6
    for value in history:
        squares += (value / size - 1) ** 2 if value > 0 else 0.0
    least = grain / size
    excess = (1 - least + 0.3 * least / (sales + 1)) * (seen - sales + 0.4) / (seen + 1)
    variation = math.sqrt(squares / (sales + 1) + least**2 / 12) / (1 - least / 2)
    log_shape = min(max(-1.09 * math.log(variation), -0.6), 3.0)  # a Weibull's, for that spread
    return Counts(
        size, grain, rate / weight, rates, skills, indices, dispersion, math.log(excess), log_shape
    )


def expected_sales(counts: Counts, timeline: Timeline, leads: np.ndarray) -> np.ndarray:
    """The mean at each of `leads` after the history, over the size."""
    means = counts.indices[:, len(timeline.context.history) - 1 + leads].prod(0)
    if timeline.known is not None:
        means *= timeline.known.factor.take(leads - 1, mode="clip")
    return np.asarray((means * (counts.rate / counts.size)).clip(1e-6, 3e3))


@compiled
def _tally(values: np.ndarray) -> tuple[int, int, float, bool]:
    """How many values are seen, how many are above zero, their sum, and whether all are whole."""
    seen, sales, total, whole = 0, 0, 0.0, True
    for value in values:
        if not math.isnan(value):
            seen, sales, total = seen + 1, sales + (value > 0), total + value
            whole = whole and value == np.rint(value)
    return seen, sales, total, whole


@compiled
def _roughness(values: np.ndarray, periods: np.ndarray) -> tuple[float, float, float]:
    """At the best of some lags: variance over mean, how often zero and non-zero differ, and the
    mean square of a pair's difference over its sum."""
    dispersion = switches = jumpiness = math.inf
    for k in range(len(periods) + 1):
        lag = 1 if k == len(periods) else int(periods[k] + 0.5)
        pairs, selling, changes, squares, total, jumps = 0, 0, 0, 0.0, 0.0, 0.0
        for t in range(lag, len(values) if lag == 1 or 0 < 2 * lag <= len(values) else 0):
            now, then = values[t], values[t - lag]
            pairs += not math.isnan(now + then)
            if now + then > 0:
                selling, changes = selling + 1, changes + (now * then == 0)
                squares, total = squares + (now - then) ** 2, total + now + then
                jumps += ((now - then) / (now + then)) ** 2
        if selling > 0:
            dispersion, switches = min(dispersion, squares / total), min(switches, changes / pairs)
            jumpiness = min(jumpiness, jumps / selling)
    return (dispersion, switches, jumpiness) if switches <= 1 else (1.0, 1.0, 0.0)


@compiled
def _bins(effect: np.ndarray, length: int) -> np.ndarray:
    low = high = effect[0]
    for value in effect[:length]:
        low, high = min(low, value), max(high, value)
    places = np.empty(len(effect), np.int64)
    for t in range(len(effect)):
        share = (effect[t] - low) / (high - low + 1e-12)
        places[t] = int(min(max(share, 0.0), 0.999) * EFFECT_BINS)
    return places


@compiled
def _index(
    history: np.ndarray,
    exposure: np.ndarray,
    places: np.ndarray,
    count: int,
    reach: int,
    span: float,
    dispersion: float,
) -> np.ndarray:
    """Sold over expected at each of `count` places and `reach` around it, shrunk towards 1.

    The shrinkage is empirical Bayes: places count only as far as they differ by more than chance.
    """
    usual, exposed = cycle_trend(history, span), cycle_trend(exposure[: len(history)], span)
    sold, expected = np.zeros(count), np.zeros(count)
    for t in range(len(history)):
        if not math.isnan(history[t]):
            sold[places[t]] += history[t]
            expected[places[t]] += max(usual[t], 0.0) * exposure[t] / max(exposed[t], 1e-3)
    near_sold, near_expected = np.zeros(count), np.zeros(count)
    excess, total = dispersion * (2 * reach + 1), 1e-300
    for place in range(count):
        for other in range(place - reach, place + reach + 1):
            near_sold[place] += sold[other % count]
            near_expected[place] += expected[other % count]
        if near_expected[place] > 0:
            miss = (near_sold[place] - near_expected[place]) ** 2
            excess += miss / (near_expected[place] + 0.2 * dispersion) - dispersion
            total += near_expected[place]
    prior = dispersion / max(excess / total, 1e-4)
    for place in range(count):
        sold[place] = (near_sold[place] + prior) / (near_expected[place] + prior)
    return sold


@compiled
def _discounted_rates(
    history: np.ndarray, exposure: np.ndarray, size: float, dispersion: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each memory's rate, with the next longer one's as its prior; and its one-step deviance."""
    count = len(MEMORIES)
    sold, exposed, rates, losses = np.zeros(count), np.zeros(count), np.ones(count), np.zeros(count)
    keep, before = np.empty(count), 0.0
    for k in range(count):
        keep[k] = 1 - 1 / MEMORIES[k]
    for t in range(len(history)):
        if math.isnan(history[t]):
            continue
        judged = t >= len(history) - JUDGED_STEPS
        for k in range(count if judged and sold[-1] > 0 else 0):
            mean = rates[k] * exposure[t]
            loss = mean - history[t] * math.log(mean / size) if history[t] > 0 else mean
            losses[k] = 0.995 * losses[k] + loss / dispersion
        for k in range(count - 1, -1, -1):
            # One bulk order says little of the next few steps, but a second in a row does.
            most = 4 * rates[k] * exposure[t] + 3 * size + 4 * before
            sold[k] = keep[k] * sold[k] + (
                min(history[t], most) if MEMORIES[k] < 20 else history[t]
            )
            exposed[k] = keep[k] * exposed[k] + exposure[t]
            if k == count - 1:
                rates[k] = max(sold[k], 0.3 * size) / exposed[k]
            else:
                rates[k] = (sold[k] + dispersion / 2) / (exposed[k] + dispersion / 2 / rates[k + 1])
        before = history[t]
    best = math.inf
    for loss in losses:
        best = min(best, loss)
    for k in range(count):
        losses[k] -= best
    return rates, losses
