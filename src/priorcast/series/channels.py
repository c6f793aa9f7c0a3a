"""The network's inputs, written from the fitted seasons and levels.

Everything is in units of the base forecast's typical error, so a nearly noiseless series is as easy
to read as a noisy one. That forecast is blended level + drift + blended season.
"""

import math

import numpy as np

from priorcast.data.cycles import DAY, HOUR, MINUTE, MONTH, QUARTER, WEEK, YEAR
from priorcast.features.seasons import KINDS, SLOTS, Seasons
from priorcast.features.smoothing import clip, phase_average, phases
from priorcast.features.warp import Warp, from_warped, to_warped
from priorcast.runtime.compiled import compiled
from priorcast.series import layout
from priorcast.series.levels import ERROR_LAGS, RATES, Levels, typical_error

STEP_LENGTHS = (5 * MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER, YEAR)


@compiled
def squash(value: float) -> float:
    """Nearly the identity within ±2, and a square root far outside."""
    bounded = clip(value, -1e3, 1e3)
    return bounded / math.sqrt(math.sqrt(1 + bounded * bounded / 9))


@compiled
def surprises(
    levels: Levels, clock: np.ndarray, period: float, shown: int
) -> tuple[np.ndarray, np.ndarray]:
    """The base's one-step errors and, from the last `shown`, the log usual size at each phase."""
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
            row = recent[age].view(layout.RECENT)[0]
            change = levels.detrended[t] - levels.averages[0, max(t - 1, 0)]
            row.seen = 1.0
            row.value = squash(values[t] - level) / 2
            row.detrended = squash((levels.detrended[t] - level) / middle) / 2
            row.error = squash(errors[t]) / 1.5
            row.log_error = math.log(abs(errors[t]) + 0.3)
            row.change = squash((change + levels.drift) / near) / 2
            row.season = squash(season[t] / middle) / 3
            row.floor_or_volatility = 2.0 if values[t] <= floor + 1e-9 else volatility[t]
    if length <= layout.RECENT_STEPS:
        return
    for place in range(layout.DISTANT_BINS):
        count, total, size = 0, 0.0, 0.0
        newest, oldest = (
            place * length // layout.DISTANT_BINS,
            (place + 1) * length // layout.DISTANT_BINS,
        )
        for t in range(length - oldest, length - newest):
            if not math.isnan(values[t]):
                count += 1
                total += levels.detrended[t] - level
                size += abs(errors[t])
        if count > 0:
            row = distant[place].view(layout.DISTANT)[0]
            row.seen = count / (oldest - newest)
            row.relative_level = squash(total / count / far) / 2
            row.level = squash(total / count) / 2
            row.log_error = math.log(size / count + 0.1)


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
    base: np.ndarray,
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
    """Fill in the base, its typical error and its candidates, at each of `leads`."""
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
        base[i] = level + levels.drift * lead + season[t]
        unit[i] = typical_error(levels.log_errors, float(lead))
        row = ahead[i].view(layout.AHEAD)[0]
        for k in range(SLOTS * KINDS):
            row.profiles[k] = departures[k, i]
        for k in range(len(RATES)):
            row.averages[k] = levels.averages[k, -1] - level
        row.drift = levels.drift * lead
        row.end_to_end_slope = end_to_end * lead
        row.fitted_slope = fitted * lead
        row.quick_slope = quick * 5 * (1 - math.exp(-lead / 5))
        row.slow_slope = slow * 20 * (1 - math.exp(-lead / 20))
        straight_on = own_level + straight * lead
        if warp.power < 1:
            straight_on = max(straight_on, warp.centre - 0.95 * warp.reach)
        row.linear_trend = to_warped(straight_on, warp) - level - levels.drift * lead
        row.autoregression = regressed[lead - 1] - level
        row.typical_level = typical - level
        row.relative_season = season[t]
        row.last_value_jump = clip(row.averages[0] / unit[i], -300.0, 300.0)
        row.autoregression_jump = clip(row.autoregression / unit[i], -300.0, 300.0)
        for k in range(layout.CANDIDATES):
            ahead[i, k] = squash(ahead[i, k] / unit[i])

        if 0 < period <= length:
            same_phase = values[length - period + (lead - 1) % period]
            if not math.isnan(same_phase):
                row.seasonal_naive = squash((same_phase - base[i]) / unit[i])
            row.cycles_ahead = min(lead / period, 3.0) - 1
        headroom = max(base[i] - floor, -2 * unit[i]) / unit[i]
        trained_lead = min(lead, layout.LONGEST_TRAINED_LEAD)
        row.near_floor = 4 / (3 + headroom) * min(1.0, 4 * warp.closeness)
        row.volatility = volatility[t] * 2
        row.season = squash(season[t])
        row.log_lead = math.log(trained_lead) / 1.5 - 2
        row.nearness = 2 / math.sqrt(lead)
        row.lead_over_history = math.log(1 + 4 * trained_lead / length)
        row.error_growth = math.log(typical_error(levels.log_errors, float(trained_lead)))
        row.error_growth -= levels.log_errors[0]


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
    length, row = len(values), summary.view(layout.SUMMARY)[0]
    if step_seconds > 0:
        step = math.log(clip(step_seconds, STEP_LENGTHS[0], STEP_LENGTHS[-1]))
        for k in range(len(STEP_LENGTHS)):
            row.step_length[k] = 2 * math.exp(-((step - math.log(STEP_LENGTHS[k])) ** 2))
    else:
        row.integer_time = 2.0
    for slot in range(SLOTS):
        period = seasons.periods[slot]
        if period > 0:
            row.period_given[slot] = 1.0 if slot < given_periods else -1.0
            row.log_period[slot] = math.log(min(period, 2048.0)) / 3
            row.period_over_history[slot] = 2 * math.sqrt(period / length)
    for k in range(SLOTS * KINDS):
        row.profile_weights[k] = 2 * min(seasons.weights[k], 2.0)
        row.profile_skills[k] = squash(3 * seasons.skills[k]) / 2
    for k in range(len(RATES)):
        row.average_skills[k] = squash(5 * levels.skills[k]) / 2
    row.log_error = levels.log_errors[0] / 1.5 + 1
    for k in range(1, ERROR_LAGS):
        row.error_growth[k - 1] = 2 * (levels.log_errors[k] - levels.log_errors[k - 1]) - 1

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
    row.log_length = math.log(min(length, 4096)) / 1.5 - 3
    row.shortness = 3 / math.sqrt(count)
    row.missing = 3 * (1 - count / length)
    row.at_floor = 2 * math.sqrt(at_floor / count)
    row.repeats = 2 * math.sqrt(repeats / count)
    row.rises = 6 * rises / count - 3
    row.error_size = 2 * math.log(size / count + 0.1)
    row.skewness = 3 * lopsidedness / extremes
    row.kurtosis = 6 * size**2 / (count * extremes) - 3
    row.autocorrelation = 4 * memory / extremes
    row.clustering = 6 * clustering / extremes - 3
    row.unexplained = 2 * math.log(clip(unexplained, 0.02, 1.0))
    row.drift = squash(4 * levels.drift / unit) / 2
    row.curvature = 2 * (1 - warp.power)
    row.closeness = 2 * warp.closeness
    row.level = squash(levels.level[-1])
    row.grain = 2 * min(warp.grain / (warp.reach * warp.scale * unit), 2.0)
    row.relative_spread = 2 * (1 - warp.power) * min(warp.scale, 2.0)
    row.constant = 2.0 if warp.grain == 0 else 0.0
