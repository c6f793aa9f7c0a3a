"""Scores of marginals and of paths. Lower is better, and a missing truth scores NaN."""

import numpy as np

from priorcast.runtime.compiled import compiled

MOST_LAGS = 64


def quantile_crps(truth: np.ndarray, quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Twice the pinball loss of `quantiles` (..., levels), averaged over the levels.

    This tends to the CRPS as evenly spaced levels get dense; on deciles it runs above it.
    """
    misses = truth[..., None] - quantiles
    return np.asarray(2 * np.maximum(levels * misses, (levels - 1) * misses).mean(-1))


def ensemble_crps(truth: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The CRPS of the empirical distribution of `draws` (..., draws)."""
    count = draws.shape[-1]
    return quantile_crps(truth, np.sort(draws), (np.arange(count) + 0.5) / count)


def seasonal_scale(history: np.ndarray, lag: int) -> float:
    """The mean absolute difference at `lag`, which scales errors; NaN if it is zero or unknown."""
    differences = np.abs(history[lag:] - history[:-lag])
    differences = differences[~np.isnan(differences)]
    return float(differences.mean()) if differences.any() else np.nan


def ensemble_covers(truth: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """1 where `truth` lies in the central 80% of `draws` (..., draws), and 0 where it does not."""
    ordered, outside = np.sort(draws), max(round((draws.shape[-1] + 1) / 10) - 1, 0)
    covers = (ordered[..., outside] <= truth) & (truth <= ordered[..., -1 - outside])
    return np.where(np.isnan(truth), np.nan, covers)


def energy_score(truth: np.ndarray, paths: np.ndarray) -> float:
    """The energy score of `paths` (draws, h), by an unbiased estimate that is linear in draws."""
    import scoringrules  # takes seconds, so only joint scores pay for it

    return float(scoringrules.es_ensemble(truth, paths, estimator="akr", backend="numpy"))


def variogram_score(truth: np.ndarray, paths: np.ndarray) -> float:
    """The variogram score of order 0.5 of `paths` (draws, h), as a mean over pairs of steps.

    scoringrules holds draws x h x h values at once. This goes lag by lag and, past MOST_LAGS
    steps, takes that many evenly spaced lags.
    """
    if len(truth) < 2:
        return np.nan
    lags = np.linspace(1, len(truth) - 1, min(len(truth) - 1, MOST_LAGS)).round().astype(np.int64)
    return _mean_squared_miss(np.array(truth, float), np.array(paths.T, float, order="C"), lags)


@compiled
def _mean_squared_miss(truth: np.ndarray, steps: np.ndarray, lags: np.ndarray) -> float:
    total, pairs, draws = 0.0, 0, steps.shape[1]
    for lag in lags:
        for step in range(lag, len(truth)):
            expected = 0.0
            for draw in range(draws):
                expected += np.sqrt(abs(steps[step, draw] - steps[step - lag, draw]))
            total += (expected / draws - np.sqrt(abs(truth[step] - truth[step - lag]))) ** 2
            pairs += 1
    return total / pairs
