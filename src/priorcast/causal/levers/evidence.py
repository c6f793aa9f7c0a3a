"""What one series' past says about one lever: its slopes, and the signs that they mislead.

Training and inference share this file. A feature's constants only bring it near 0 with a spread
near 1. Shapes: T steps, C other covariates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from priorcast.causal.levers.readings import STEPS_READ, filled, in_logs, slow_columns
from priorcast.causal.question import correlation, log, shape_of
from priorcast.causal.regression import solve

# The errors' autocorrelation in each regression: from levels to nearly differences.
MEMORIES = (0.0, 0.5, 0.92)
# The lever now, a step ago, and fading from two steps ago; then a step ahead, which can cause
# nothing and so betrays a confounder.
LAG_VARIANCES, LEAD_VARIANCE, FADING = (36.0, 1.0, 1.0), 4.0, 0.6
HELD, LATER = np.array([1, 0.75, 0.26]), np.array([0, 1, 1])  # as sums of those lags' slopes
FEWEST_STEPS = 6
ESTIMATES, OWN_FEATURES = 5, 51


class Slopes(NamedTuple):
    """Of one series, or of many with a further first axis."""

    # The held effect: over all memories, in levels, in differences, and from large moves alone.
    # Then the later effect.
    estimates: np.ndarray  # (ESTIMATES,)
    precisions: np.ndarray  # (2,) of the held and the later effect; 0 if the lever never moved
    bias: np.ndarray  # () the slope that would explain all that the rest leaves unexplained
    features: np.ndarray  # (OWN_FEATURES,)


def no_slopes() -> Slopes:
    return Slopes(np.zeros(ESTIMATES), np.zeros(2), np.zeros(()), np.zeros(OWN_FEATURES))


class Regression(NamedTuple):
    lags: np.ndarray  # (3,)
    covariance: np.ndarray  # (3, 3)
    lead: float  # a t-statistic
    log_noise: float
    errors: np.ndarray  # (T,) the target's, given everything
    surprises: np.ndarray  # (T,) the lever's, given all but its own lags


def read_slopes(
    history: np.ndarray, lever: np.ndarray, others: np.ndarray, periods: Sequence[float]
) -> Slopes:
    """From the target (T,), the lever as `Lever` reads it, and `others` (T, C) to hold fixed."""
    history, lever, others = history[-STEPS_READ:], lever[-STEPS_READ:], others[-STEPS_READ:]
    history = np.where(np.isnan(lever), np.nan, history)
    lever, seen = filled(lever), ~np.isnan(history)
    if seen.sum() < FEWEST_STEPS or np.ptp(lever[seen]) < 1e-9:
        return no_slopes()
    lever = lever - lever.mean()
    rest, variances = _held_fixed(others, periods)
    before = np.append(lever[0], lever[:-1])
    fading = lfilter([1 - FADING], [1, -FADING], np.append(lever[0], before[:-1]) - lever[0])
    design = np.column_stack([lever, before, fading + lever[0], rest])
    variances = np.append(LAG_VARIANCES, variances)
    target, weights = in_logs(history, design, variances)
    if not weights.any():
        return no_slopes()
    paired = np.count_nonzero(weights[1:] * weights[:-1])
    # Without neighbouring steps there are no differences to take.
    memories = MEMORIES if paired >= FEWEST_STEPS - 1 else (0.0,) * len(MEMORIES)
    lead = np.append(lever[1:], lever[-1])
    fits = [_regress(design, lead, target, weights, variances, memory) for memory in memories]

    losses = np.array([fit.log_noise for fit in fits])
    shares = np.exp(-min(seen.sum() / 2, 30) * (losses - losses.min()))
    shares /= shares.sum()
    held, later = (np.array([fit.lags @ sums for fit in fits]) for sums in (HELD, LATER))
    spreads = np.sqrt([[sums @ fit.covariance @ sums for sums in (HELD, LATER)] for fit in fits])
    best, levels = fits[int(shares.argmax())], fits[0]
    surprise, noise = best.surprises.std() + 1e-9, np.exp(best.log_noise / 2)
    bias = float(np.hypot(noise / surprise, shares @ held))
    large = best.surprises * (np.abs(best.surprises) > 1.5 * surprise)
    by_large = shares @ held + large @ best.errors / (large @ large + 4 * surprise**2)
    plain = (weights * lever) @ target / (weights @ np.square(lever) + 1e-12)
    moves, counts = np.diff(lever), np.nanmean(history) if not np.nansum(history % 1) else np.inf
    unexplained = np.where(weights > 0, target - design[:, :3] @ best.lags, 0)
    features = [
        # How much evidence there is, and how the lever moves.
        *(log(seen.sum() / 100), 2 * (1 - seen.mean()), log(min(counts, 1e3) / 30) / 2),
        *(2 * np.mean(history[seen] == 0), log(noise) + 1, log(surprise) + 1.3, log(bias)),
        *(log(lever.std()) + 1.2, 2 * log(levels.surprises.std() / lever.std())),
        *(2 * np.mean(np.abs(moves) < 1e-9), 2 * correlation(lever, before), *(2 * shares[1:])),
        # The regressions. Where they disagree, slow and quick moves have different causes.
        *np.arcsinh(2 * (losses[1:] - losses[0])), *np.arcsinh(held), *log(spreads[:, 0]),
        *np.arcsinh(best.lags), *np.arcsinh(best.lags[1:] / best.covariance.diagonal()[1:] ** 0.5),
        # Signs of a policy: the lever's next value seems to act, or it goes with demand.
        *(np.arcsinh(fit.lead) for fit in fits), np.arcsinh(levels.lead / seen.sum() ** 0.5 * 5),
        *(np.arcsinh(plain), np.arcsinh(3 * (plain - shares @ held) / bias)),
        *_following(lever, best.surprises, unexplained, levels.errors),
        # The shapes of the lever and of the errors, and what those share beyond a slope.
        *shape_of(lever), *shape_of(moves)[:2], *shape_of(best.errors)[:2],
        3 * correlation(np.abs(best.errors), np.abs(best.surprises)),
        3 * correlation(best.errors, np.square(best.surprises)),
        2 * correlation(levels.errors[1:], levels.errors[:-1]),
        2 * correlation(levels.surprises[1:], levels.surprises[:-1]),
        2 * correlation(lever - levels.surprises, unexplained - levels.errors),
        np.log1p(np.count_nonzero(np.abs(moves) > 1e-9)) / 2 - 1.5,
        len(np.unique(lever)) == 2,
    ]  # fmt: skip
    estimates = np.array([shares @ held, held[0], held[-1], by_large, shares @ later])
    # The regression's own prior is taken out, so that pooling does not count it many times.
    prior = np.array([np.square(sums) @ LAG_VARIANCES for sums in (HELD, LATER)])
    learnt = (1 - np.square(shares @ spreads) / prior).clip(1e-3)
    estimates = estimates / np.append(np.full(ESTIMATES - 1, learnt[0]), learnt[1])
    precisions = learnt / (np.square(shares @ spreads) + 1e-10)
    return Slopes(estimates, precisions, np.array(bias), np.nan_to_num(np.array(features, float)))


def _held_fixed(others: np.ndarray, periods: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    columns, variances = slow_columns(len(others), periods)
    moving = [column for column in map(filled, others.T) if np.ptp(column) > 0]
    scaled = [(column - column.mean()) / np.ptp(column) for column in moving]
    return np.column_stack([columns, *scaled]), np.append(variances, np.ones(len(scaled)))


def _regress(
    design: np.ndarray,
    lead: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    variances: np.ndarray,
    memory: float,
) -> Regression:
    """Generalised least squares, for errors that keep `memory` of the step before."""
    table, roots = np.column_stack([design, lead, target]), np.sqrt(weights)
    if memory:
        table[1:] -= memory * table[:-1]
        together = weights[1:] * weights[:-1] / (weights[1:] + weights[:-1] + 1e-12)
        roots = np.sqrt(np.append(0, 2 * together))
    table *= roots[:, None]
    products, count, rows = table.T @ table, design.shape[1], np.count_nonzero(roots)
    gram, noise = products[:count, :count], 0.3 * products[-1, -1] / rows + 1e-6
    for _ in range(2):
        mean, covariance = solve(gram, products[:count, -1], variances, noise)
        errors = table[:, -1] - table[:, :count] @ mean
        freedom = count - (covariance.diagonal() / variances).sum()
        used, noise = noise, (errors @ errors + noise) / max(rows + 1 - freedom, 1) + 1e-8
    ahead = products[:count, -2]
    sharpness = max(products[-2, -2] - ahead @ covariance @ ahead / used, 0) + used / LEAD_VARIANCE
    rest = slice(len(LAG_VARIANCES), count)
    usual = solve(gram[rest, rest], gram[rest, 0], variances[rest], gram[0, 0] / rows + 1e-12).mean
    return Regression(
        mean[:3],
        covariance[:3, :3] * max(noise / used, 1),
        table[:, -2] @ errors / np.sqrt(sharpness * noise),
        np.log(noise),
        errors,
        table[:, 0] - table[:, rest] @ usual,
    )


def _following(
    lever: np.ndarray, surprises: np.ndarray, demand: np.ndarray, errors: np.ndarray
) -> list[float]:
    """How the lever's moves go with the demand before them, and with that after them."""
    recent, moves = lfilter([0, 0.4], [1, -0.6], errors), np.append(0, np.diff(lever))
    coming = lfilter([0, 0.4], [1, -0.6], errors[::-1])[::-1]
    rises = np.append([0, 0], np.diff(demand)[:-1])
    pairs = (moves, recent), (surprises, recent), (surprises, coming), (moves, rises)
    return [4 * correlation(*pair) for pair in (*pairs, (lever, np.append(0, demand[:-1])))]
