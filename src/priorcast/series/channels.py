"""The network's inputs, written from the fitted seasons and levels.

Everything is in units of the anchor's own typical error, so a nearly noiseless series is as easy
to read as a noisy one. The anchor is the plain forecast: blended level + drift + blended season.
"""

import math

import numpy as np

from priorcast.compiled import compiled
from priorcast.cycles import DAY, HOUR, MINUTE, MONTH, QUARTER, WEEK, YEAR
from priorcast.series.layout import DISTANT_BINS, EXPERTS, LONGEST_TRAINED_LEAD, RECENT_STEPS
from priorcast.series.levels import ERROR_LAGS, RATES, Levels, typical_error
from priorcast.series.seasons import KINDS, SLOTS, Seasons
from priorcast.series.smoothing import clip, phase_average, phases
from priorcast.series.warp import Warp, from_warped, to_warped

STEP_LENGTHS = (5 * MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER, YEAR)


@compiled
def squash(value: float) -> float:
    """Nearly the identity within ±2, and a square root far outside."""
    bounded = clip(value, -1e3, 1e3)
    return bounded / math.sqrt(math.sqrt(1 + bounded * bounded / 9))


@compiled
def split_season(values: np.ndarray, seasons: Seasons) -> tuple[np.ndarray, np.ndarray]:
    """The blended season over history and horizon, and the history without it."""
    season = np.zeros(seasons.profiles.shape[1])
    for k in range(len(seasons.weights)):
        if seasons.weights[k] > 0:
            for t in range(len(season)):
                season[t] += seasons.weights[k] * seasons.profiles[k, t]
    remainder = np.empty(len(values))
    for t in range(len(values)):
        remainder[t] = values[t] - season[t]
    return season, remainder


@compiled
def surprises(
    levels: Levels, clock: np.ndarray, period: float, shown: int
) -> tuple[np.ndarray, np.ndarray]:
    """The anchor's one-step errors and, from the last `shown`, the log usual size at each phase."""
    length = len(levels.level)
    errors, sizes = np.zeros(length), np.empty(length)
    unit = math.exp(levels.log_errors[0])
    for t in range(length):
        errors[t] = (levels.detrended[t] - levels.level[max(t - 1, 0)]) / unit
        sizes[t] = math.nan if math.isnan(errors[t]) else min(abs(errors[t]), 8.0)
    if period == 0:
        return errors, np.zeros(len(clock))
    volatility = phase_average(sizes, phases(clock, period), period, 0.92, 1.0)
    for t in range(max(0, length - shown), len(clock)):
        volatility[t] = math.log(0.8 * volatility[t] + 0.2)
    return errors, volatility


@compiled
def write_context(
    recent: np.ndarray,
    distant: np.ndarray,
    values: np.ndarray,
    season: np.ndarray,
    levels: Levels,
    errors: np.ndarray,
    volatility: np.ndarray,
    floor: float,
) -> None:
    """Fill `recent` and `distant`, both with the origin first."""
    length = len(values)
    level, near = levels.level[-1], typical_error(levels.log_errors, 1.0)
    middle, far = typical_error(levels.log_errors, 8.0), typical_error(levels.log_errors, 64.0)
    for age in range(min(length, len(recent))):
        t = length - 1 - age
        if not math.isnan(values[t]):
            change = levels.detrended[t] - levels.averages[0, max(t - 1, 0)]
            recent[age, 0] = 1.0
            recent[age, 1] = squash(values[t] - level) / 2
            recent[age, 2] = squash((levels.detrended[t] - level) / middle) / 2
            recent[age, 3] = squash(errors[t]) / 1.5
            recent[age, 4] = math.log(abs(errors[t]) + 0.3)
            recent[age, 5] = squash((change + levels.drift) / near) / 2
            recent[age, 6] = squash(season[t] / middle) / 3
            recent[age, 7] = 2.0 if values[t] <= floor + 1e-9 else volatility[t]
    if length <= RECENT_STEPS:
        return
    for place in range(DISTANT_BINS):
        count, total, size = 0, 0.0, 0.0
        newest, oldest = place * length // DISTANT_BINS, (place + 1) * length // DISTANT_BINS
        for t in range(length - oldest, length - newest):
            if not math.isnan(values[t]):
                count += 1
                total += levels.detrended[t] - level
                size += abs(errors[t])
        if count > 0:
            distant[place, 0] = count / (oldest - newest)
            distant[place, 1] = squash(total / count / far) / 2
            distant[place, 2] = squash(total / count) / 2
            distant[place, 3] = math.log(size / count + 0.1)


@compiled
def _slopes(levels: Levels, warp: Warp) -> tuple[float, float, float, float, float]:
    """Slopes end to end, by least squares, over the last 4 and 16 steps, and in the own units."""
    values, last_seen = levels.detrended, levels.averages[0]
    length = len(values)
    edge = max(1, length // 16)
    first = last = fitted = quick = slow = 0.0
    for t in range(edge):
        first, last = first + last_seen[t] / edge, last + last_seen[length - 1 - t] / edge
    for t in range(length):
        fitted += last_seen[t] * (t - (length - 1) / 2) * 12 / max(length**3 - length, 1)
    for t in range(max(1, length - 64), length):
        change = (last_seen[t] + levels.level[t] - last_seen[t - 1] - levels.level[t - 1]) / 2
        quick += (change - quick) * max(1 / 4, 1 / t)
        slow += (change - slow) * max(1 / 16, 1 / t)
    span = max(length - edge, 1)
    start = from_warped(first - levels.drift * (length - 1 - (edge - 1) / 2), warp)
    straight = (from_warped(last - levels.drift * (edge - 1) / 2, warp) - start) / span
    return (last - first) / span, fitted, quick, slow, straight


@compiled
def write_ahead(
    ahead: np.ndarray,
    anchor: np.ndarray,
    unit: np.ndarray,
    leads: np.ndarray,
    values: np.ndarray,
    season: np.ndarray,
    seasons: Seasons,
    levels: Levels,
    regressed: np.ndarray,
    volatility: np.ndarray,
    warp: Warp,
    floor: float,
) -> None:
    """Fill in the anchor, its typical error and its rivals, at each of `leads`."""
    length = len(values)
    level = levels.level[-1]
    end_to_end, fitted, quick, slow, straight = _slopes(levels, warp)
    own_level = from_warped(level, warp)
    typical = level
    reach = typical_error(levels.log_errors, 4.0)
    for t in range(max(0, length - 256), length):
        typical += clip(levels.averages[0, t] - typical, -reach, reach) / 12

    # Each profile's departure from its period's blend, counted from where the level stands.
    departures = np.zeros((SLOTS * KINDS, len(leads)))
    for slot in range(SLOTS):
        if seasons.periods[slot] > 0:
            _write_departures(departures, slot, leads, length, seasons, levels)

    period = int(seasons.periods[0] + 0.5)
    for i in range(len(leads)):
        lead = leads[i]
        t = length - 1 + lead
        anchor[i] = level + levels.drift * lead + season[t]
        unit[i] = typical_error(levels.log_errors, float(lead))
        row = ahead[i]
        for k in range(SLOTS * KINDS):
            row[k] = departures[k, i]
        for k in range(len(RATES)):
            row[12 + k] = levels.averages[k, -1] - level
        row[20] = levels.drift * lead
        row[21] = end_to_end * lead
        row[22] = fitted * lead
        row[23] = quick * 5 * (1 - math.exp(-lead / 5))
        row[24] = slow * 20 * (1 - math.exp(-lead / 20))
        straight_on = own_level + straight * lead
        if warp.power < 1:
            straight_on = max(straight_on, warp.centre - 0.95 * warp.reach)
        row[25] = to_warped(straight_on, warp) - level - levels.drift * lead
        row[26] = regressed[lead - 1] - level
        row[27] = typical - level
        row[28] = season[t]
        row[-2] = clip(row[12] / unit[i], -300.0, 300.0)
        row[-1] = clip(row[26] / unit[i], -300.0, 300.0)
        for k in range(EXPERTS):
            row[k] = squash(row[k] / unit[i])

        if 0 < period <= length:
            same_phase = values[length - period + (lead - 1) % period]
            if not math.isnan(same_phase):
                row[EXPERTS] = squash((same_phase - anchor[i]) / unit[i])
            row[EXPERTS + 1] = min(lead / period, 3.0) - 1
        headroom = max(anchor[i] - floor, -2 * unit[i]) / unit[i]
        trained_lead = min(lead, LONGEST_TRAINED_LEAD)
        row[EXPERTS + 2] = 4 / (3 + headroom) * min(1.0, 4 * warp.closeness)
        row[EXPERTS + 3] = volatility[t] * 2
        row[EXPERTS + 4] = squash(season[t])
        row[EXPERTS + 5] = math.log(trained_lead) / 1.5 - 2
        row[EXPERTS + 6] = 2 / math.sqrt(lead)
        row[EXPERTS + 7] = math.log(1 + 4 * trained_lead / length)
        row[EXPERTS + 8] = math.log(typical_error(levels.log_errors, float(trained_lead)))
        row[EXPERTS + 8] -= levels.log_errors[0]


@compiled
def _write_departures(
    departures: np.ndarray,
    slot: int,
    leads: np.ndarray,
    length: int,
    seasons: Seasons,
    levels: Levels,
) -> None:
    remembered = min(length, 48)
    memory = np.zeros(remembered)  # the weight that the level gives to each recent step
    for k in range(len(RATES)):
        weight = levels.weights[k] * RATES[k]
        for age in range(remembered):
            memory[age] += weight
            weight *= 1 - RATES[k]
    for i in range(-remembered, len(leads)):
        t = length + i if i < 0 else length - 1 + leads[i]
        blend = 0.0
        for k in range(slot * KINDS, (slot + 1) * KINDS):
            blend += seasons.weights[k] * seasons.profiles[k, t]
        for k in range(slot * KINDS, (slot + 1) * KINDS):
            departure = seasons.profiles[k, t] - blend
            if i >= 0:
                departures[k, i] += departure
            else:
                for later in range(len(leads)):
                    departures[k, later] -= memory[-1 - i] * departure


@compiled
def write_summary(
    summary: np.ndarray,
    values: np.ndarray,
    seasons: Seasons,
    levels: Levels,
    errors: np.ndarray,
    unexplained: float,
    warp: Warp,
    floor: float,
    step_seconds: float,
    given_periods: int,
) -> None:
    """Fill in the facts that hold for the whole series. `step_seconds` is 0 for integer time."""
    length = len(values)
    if step_seconds > 0:
        step = math.log(clip(step_seconds, STEP_LENGTHS[0], STEP_LENGTHS[-1]))
        for k in range(len(STEP_LENGTHS)):
            summary[k] = 2 * math.exp(-((step - math.log(STEP_LENGTHS[k])) ** 2))
    else:
        summary[7] = 2.0
    for slot in range(SLOTS):
        period = seasons.periods[slot]
        if period > 0:
            summary[8 + slot] = 1.0 if slot < given_periods else -1.0
            summary[11 + slot] = math.log(min(period, 2048.0)) / 3
            summary[14 + slot] = 2 * math.sqrt(period / length)
    for k in range(SLOTS * KINDS):
        summary[17 + k] = 2 * min(seasons.weights[k], 2.0)
        summary[29 + k] = squash(3 * seasons.skills[k]) / 2
    for k in range(len(RATES)):
        summary[41 + k] = squash(5 * levels.skills[k]) / 2
    summary[49] = levels.log_errors[0] / 1.5 + 1
    for k in range(1, ERROR_LAGS):
        summary[49 + k] = 2 * (levels.log_errors[k] - levels.log_errors[k - 1]) - 1

    count = at_floor = repeats = rises = 0
    size = lopsidedness = extremes = memory = clustering = 0.0
    for t in range(length):
        if not math.isnan(values[t]):
            error = squash(errors[t])
            count += 1
            at_floor += values[t] <= floor + 1e-9
            size += abs(error)
            lopsidedness += error * abs(error)
            extremes += error * error
            if t > 0 and not math.isnan(values[t - 1]):
                repeats += values[t] == values[t - 1]
                rises += values[t] > values[t - 1]
                memory += error * squash(errors[t - 1])
                clustering += abs(error * squash(errors[t - 1]))
    extremes += 1e-3
    unit = math.exp(levels.log_errors[0])
    summary[54] = math.log(min(length, 4096)) / 1.5 - 3
    summary[55] = 3 / math.sqrt(count)
    summary[56] = 3 * (1 - count / length)
    summary[57] = 2 * math.sqrt(at_floor / count)
    summary[58] = 2 * math.sqrt(repeats / count)
    summary[59] = 6 * rises / count - 3
    summary[60] = 2 * math.log(size / count + 0.1)
    summary[61] = 3 * lopsidedness / extremes
    summary[62] = 6 * size**2 / (count * extremes) - 3
    summary[63] = 4 * memory / extremes
    summary[64] = 6 * clustering / extremes - 3
    summary[65] = 2 * math.log(clip(unexplained, 0.02, 1.0))
    summary[66] = squash(4 * levels.drift / unit) / 2
    summary[67] = 2 * (1 - warp.power)
    summary[68] = 2 * warp.closeness
    summary[69] = squash(levels.level[-1])
    summary[70] = 2 * min(warp.grain / (warp.reach * warp.scale * unit), 2.0)
    summary[71] = 2 * (1 - warp.power) * min(warp.scale, 2.0)
    summary[72] = 2.0 if warp.grain == 0 else 0.0
