"""The analogues of a step ahead: past steps that resemble it, and what happened at each.

They are the same phase in earlier cycles, and the nearest neighbours: steps with like covariates
or, with no covariates, steps that followed a stretch like the latest one. The network decides
which to heed, so it can treat a holiday as a Sunday or read a skew off earlier days.
"""

import math

import numpy as np

from priorcast.features.smoothing import cycle_trend
from priorcast.runtime.compiled import compiled
from priorcast.series.channels import squash
from priorcast.series.effects import Effects
from priorcast.series.layout import ANALOGUE, ANALOGUES
from priorcast.series.levels import Levels, typical_error

CYCLES = (12, 8, 2)  # analogues from each of the three periods
NEIGHBOURS = ANALOGUES - sum(CYCLES)
COMPARED_AGES = (0, 1, 2, 3, 5, 8, 12, 17, 23)
RANKED_ORIGINS = 24
SEARCHED_STEPS = 400
ABSENT = -1


@compiled
def write_analogues(
    analogues: np.ndarray,
    base: np.ndarray,
    unit: np.ndarray,
    leads: np.ndarray,
    values: np.ndarray,
    season: np.ndarray,
    effects: Effects,
    clock: np.ndarray,
    periods: np.ndarray,
    levels: Levels,
    floor: float,
) -> None:
    """Fill `analogues` (leads, ANALOGUES, channels). `season` includes the effects."""
    length, effect = len(values), effects.curves[0]
    # Neighbours keep to one phase when the history has enough cycles to choose from.
    stride = int(periods[0]) if periods[0] % 1 == 0 and 0 < 20 * periods[0] <= length else 1
    surroundings = cycle_trend(levels.detrended, min(max(periods[0], 7.0), 48.0))
    unlikeness = _unlikeness(levels)
    origins = _likest_origins(unlikeness, season, stride, levels)
    steps = np.empty(ANALOGUES, np.int64)
    for i in range(len(leads)):
        lead, scale = leads[i], 1 / unit[i]
        t = length - 1 + lead
        _same_phases(steps, t, length, clock, periods)
        if len(effects.places) > 0:
            _nearest(steps[-NEIGHBOURS:], t, stride, values, season, effects, unit[i])
        else:
            _followers(steps[-NEIGHBOURS:], origins, lead, length)
        for k in range(ANALOGUES):
            s = steps[k]
            if s < 0 or s >= length or math.isnan(values[s]):
                continue
            row, origin = analogues[i, k].view(ANALOGUE)[0], max(s - lead, 0)
            row.value = squash((values[s] - base[i]) * scale)
            row.change = squash((levels.detrended[s] - levels.level[origin]) * scale)
            row.surprise = squash((levels.detrended[s] - surroundings[s]) * scale)
            row.season = squash((season[s] - effect[s] - season[t] + effect[t]) * scale)
            row.effect = squash((effect[s] - effect[t]) * scale)
            row.seen = 1.0
            row.level = squash((levels.level[origin] - levels.level[-1]) * scale)
            row.distance = squash(unlikeness[origin]) - 1
            row.covariate_distance = squash(math.sqrt(_distance(effects, s, t)) * scale)
            row.age = 3 * math.sqrt(max(length - s, 0) / length) - 1
            row.nearness = 2 / math.sqrt(1 + (t - s) / 16)
            row.in_phase[0] = _in_phase(clock[t] - clock[s], periods[0])
            row.in_phase[1] = _in_phase(clock[t] - clock[s], periods[1])
            row.floor_or_repeat = (
                2.0 if values[s] <= floor + 1e-9 else -1.0 * (values[s] == values[s - 1])
            )


@compiled
def _in_phase(apart: float, period: float) -> float:
    slip = abs(apart - period * math.floor(apart / period + 0.5)) if period > 0 else 1.0
    return 1.0 if slip <= 0.5 else 0.0


@compiled
def _same_phases(
    steps: np.ndarray, t: int, length: int, clock: np.ndarray, periods: np.ndarray
) -> None:
    place = 0
    for slot in range(len(CYCLES)):
        # With one period, the second slot holds its neighbours, for a peak that moves a little.
        neighbours = slot == 1 and periods[1] == 0
        period = periods[0] if neighbours else periods[slot]
        # A year is no whole number of weeks, so both the same date and the same weekday count.
        both = slot == 1 and period > periods[0] > 0 and period % periods[0] > 0
        for k in range(CYCLES[slot]):
            steps[place + k] = ABSENT
            if period > 0:
                cycles = (t - length) // period + 1 + (k // 2 if neighbours or both else k)
                back = cycles * period
                if both and k % 2 == 1:
                    back = periods[0] * math.floor(back / periods[0] + 0.5)
                s = t - int(back + 0.5) + (2 * (k % 2) - 1 if neighbours else 0)
                if s >= 0:  # a change of the clocks in between moves the phase
                    steps[place + k] = s + math.floor(clock[t] - clock[s] - (t - s) + 0.5)
        place += CYCLES[slot]


@compiled
def _unlikeness(levels: Levels) -> np.ndarray:
    """How far the stretch before each step is from the latest one, in typical errors."""
    values = levels.averages[0]
    length = len(values)
    distances, total = np.zeros(length), 0.0
    for age in COMPARED_AGES:
        weight, latest = 1 / (3 + age), values[max(length - 1 - age, 0)]
        total += weight
        for t in range(length):
            distances[t] += weight * abs(values[max(t - age, 0)] - latest)
    scale = 1 / (total * typical_error(levels.log_errors, 8.0))
    for t in range(length):
        distances[t] *= scale
    return distances


@compiled
def _likest_origins(
    unlikeness: np.ndarray, season: np.ndarray, stride: int, levels: Levels
) -> np.ndarray:
    last = len(unlikeness) - 1
    reach = max(stride, min(6, last // 40 + 1))  # one origin from each stretch of this many steps
    scale = 0.3 / typical_error(levels.log_errors, 8.0)
    origins, costs = np.full(RANKED_ORIGINS, ABSENT), np.full(RANKED_ORIGINS, math.inf)
    reach -= reach % stride
    for end in range(last - stride, -1, -reach):
        best, least = ABSENT, math.inf
        for origin in range(end, max(end - reach, -1), -stride):
            cost = unlikeness[origin] + scale * abs(season[origin] - season[last])
            cost += 0.2 * (1 - origin / last)
            if cost < least:
                best, least = origin, cost
        _rank(origins, costs, best, least)
    return origins


@compiled
def _followers(steps: np.ndarray, origins: np.ndarray, lead: int, length: int) -> None:
    count = 0
    for origin in origins:
        if count < len(steps) and origin != ABSENT and origin + lead < length:
            steps[count] = origin + lead
            count += 1
    for k in range(count, len(steps)):
        steps[k] = ABSENT


@compiled
def _nearest(
    steps: np.ndarray,
    t: int,
    stride: int,
    values: np.ndarray,
    season: np.ndarray,
    effects: Effects,
    unit: float,
) -> None:
    length, effect = len(values), effects.curves[0]
    costs = np.full(len(steps), math.inf)
    for k in range(len(steps)):
        steps[k] = ABSENT
    latest = t - stride * ((t - length) // stride + 1)
    for s in range(latest, max(latest - stride * SEARCHED_STEPS, -1), -stride):
        cost = _distance(effects, s, t) + (effect[s] - effect[t]) ** 2
        cost += (season[s] - effect[s] - season[t] + effect[t]) ** 2 + unit**2 * (1 - s / length)
        if not math.isnan(values[s]):
            _rank(steps, costs, s, cost)


@compiled
def _distance(effects: Effects, s: int, t: int) -> float:
    total = 0.0
    for k in range(len(effects.places)):
        total += (effects.places[k, s] - effects.places[k, t]) ** 2
    return total


@compiled
def _rank(ranked: np.ndarray, costs: np.ndarray, candidate: int, cost: float) -> None:
    """Put `candidate` in its place among the cheapest so far, if it has one."""
    place = len(ranked)
    while place > 0 and cost < costs[place - 1]:
        place -= 1
        if place + 1 < len(ranked):
            ranked[place + 1], costs[place + 1] = ranked[place], costs[place]
    if place < len(ranked):
        ranked[place], costs[place] = candidate, cost
