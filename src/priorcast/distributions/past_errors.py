"""A series' recent errors, by which it is tied to other series. They come from a small filter.

Whatever two series share and a model can foresee must go, or they would seem to err together: the
trend, the seasons, and the effects of known covariates.
"""

import math

import numpy as np

from priorcast.runtime.compiled import compiled

MEMORY = 160  # errors
CYCLES_READ, LONGEST_CYCLE, LONGEST_SOUGHT = 6, 700, 60
LONGEST_SPAN = 8  # of a mean error
# Where a cycle has this many steps, what series share lasts some of them, and noise does not.
FINE_CYCLE, LINGERING = 24, 0.5
CLIP = 3.5
FEWEST_FOR_BEND = 48
PRIOR_ERRORS = 1.0  # errors' worth of belief that a series errs alone


def steps_read(periods: tuple[float, ...]) -> int:
    longest = max((period for period in periods if period <= LONGEST_CYCLE), default=0)
    return max(MEMORY + 20, math.ceil(CYCLES_READ * longest))


@compiled
def past_errors(
    history: np.ndarray, known: np.ndarray, periods: np.ndarray, h: int
) -> tuple[np.ndarray, float]:
    """One-step errors and mean errors (2, MEMORY), the latest first, and how far to trust them.

    `known` is (steps, covariates). With no `periods`, one is sought.
    """
    errors, values = np.zeros((2, MEMORY), np.float32), _steadied(history)
    if np.isfinite(values).sum() < 3:
        return errors, 0.0
    size = np.nanmax(np.abs(values))
    for k in range(known.shape[1]):
        _remove_effect(values, known[:, k].copy())
    _remove_trend(values)
    if len(periods) == 0:
        periods = np.full(1, _strongest_period(values))
    for period in periods:
        if period >= 2 and len(values) >= 2 * period:
            _remove_season(values, period)
    _remove_trend(values)  # the first fit took up some of the seasons
    misses = _smoothing_errors(values)[::-1][:MEMORY].copy()
    if not np.abs(misses).max() > 1e-9 * size:
        return errors, 0.0
    _standardise(misses)
    span = max(min(2 * h, LONGEST_SPAN, len(misses) // 8), 1)
    kept = LINGERING if periods.min() >= FINE_CYCLE else 0.0
    for t in range(len(misses)):
        errors[0, t] = misses[t] + kept * errors[0, max(t - 1, 0)]
        errors[1, t] = misses[max(t - span + 1, 0) : t + 1].sum()
    # A few spikes tell as little as a few errors. Of normal errors, this is their number.
    count = 3 * (misses**2).sum() ** 2 / (misses**4).sum()
    return errors, math.sqrt(count / (count + PRIOR_ERRORS))


@compiled
def _steadied(history: np.ndarray) -> np.ndarray:
    """On a scale where seasons and noise do not grow with the level."""
    lowest = np.nanmin(history)
    if not lowest >= 0:
        return history.copy()
    logs: np.ndarray = np.log(history + 0.2 * np.nanmean(history) + 1e-300)
    return logs


@compiled
def _remove_effect(values: np.ndarray, covariate: np.ndarray) -> None:
    product = square = 0.0
    for t in range(1, len(values)):
        change, move = covariate[t] - covariate[t - 1], values[t] - values[t - 1]
        if not math.isnan(change + move):
            product, square = product + change * move, square + change**2
    if square > 0:
        for t in range(len(values)):
            values[t] -= product / square * covariate[t]


@compiled
def _remove_trend(values: np.ndarray) -> None:
    """A line and, since logarithms bend a line, a parabola if there are values to spare."""
    line = np.arange(len(values)) + 0 * values
    line -= np.nanmean(line)
    values -= np.nanmean(values)
    _project_out(values, line)
    if len(values) >= FEWEST_FOR_BEND:
        bend = line * line - np.nanmean(line * line)
        _project_out(bend, line)
        _project_out(values, bend)


@compiled
def _project_out(values: np.ndarray, column: np.ndarray) -> None:
    values -= column * np.nansum(column * values) / (np.nansum(column * column) + 1e-300)


@compiled
def _remove_season(values: np.ndarray, period: float) -> None:
    sums, counts = np.zeros(int(period) + 1), np.zeros(int(period) + 1)
    phases = np.empty(len(values), np.int64)
    for t in range(len(values)):
        phases[t] = int(t - period * math.floor(t / period))
        if not math.isnan(values[t]):
            sums[phases[t]] += values[t]
            counts[phases[t]] += 1
    for t in range(len(values)):
        values[t] -= sums[phases[t]] / counts[phases[t]]


@compiled
def _strongest_period(values: np.ndarray) -> float:
    """The lag at which changes repeat best, if they clearly do; otherwise 1."""
    changes = np.zeros(len(values) - 1)
    for t in range(len(changes)):
        change = values[t + 1] - values[t]
        changes[t] = 0.0 if math.isnan(change) else change
    best, most = 1.0, 3.5 * (changes**2).sum() / math.sqrt(len(changes))
    for lag in range(2, min(LONGEST_SOUGHT, len(changes) // 3) + 1):
        product = 0.0
        for t in range(lag, len(changes)):
            product += changes[t] * changes[t - lag]
        if product > most:
            best, most = float(lag), product
    return best


@compiled
def _smoothing_errors(values: np.ndarray) -> np.ndarray:
    """Those of exponential smoothing at its best rate, around their mean; 0 where missing."""
    best, errors, least = np.zeros(len(values)), np.zeros(len(values)), math.inf
    for rate in (0.03, 0.15, 0.4, 0.7, 1.0):
        level, seen, loss, total = 0.0, 0, 0.0, 0.0
        for t in range(len(values)):
            errors[t] = 0.0
            if not math.isnan(values[t]):
                errors[t] = values[t] - level if seen else 0.0
                seen += 1
                level += max(rate, 1 / seen) * (values[t] - level)
                loss, total = loss + errors[t] ** 2, total + errors[t]
        if loss < least:
            least = loss
            for t in range(len(values)):
                best[t] = errors[t] - total / (seen - 1) if errors[t] != 0 else 0.0
    return best


@compiled
def _standardise(errors: np.ndarray) -> None:
    """Twice, so that one wild error does not set the scale of the others."""
    for _ in range(2):
        spread = math.sqrt((errors**2).sum() / (errors != 0).sum())
        for t in range(len(errors)):
            errors[t] = min(max(errors[t] / spread, -CLIP), CLIP)
