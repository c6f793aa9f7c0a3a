"""Scores of marginals and of paths. Lower is better, and a missing truth scores NaN."""

import numpy as np
from scipy.special import ndtr, ndtri

MOST_LAGS = 64


def quantile_crps(truth: np.ndarray, quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Twice the pinball loss of `quantiles` (..., levels), averaged over the levels.

    This tends to the CRPS as evenly spaced levels get dense; on deciles it runs about 10% above.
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


def share_below(truth: np.ndarray, quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The chance of a value strictly below `truth`, from `quantiles` (..., levels).

    Between quantiles it is linear in the normal score, and past the outer ones it is 0 or 1.
    """
    passed = (quantiles < truth[..., None]).sum(-1)
    upper = passed.clip(1, len(levels) - 1)
    low, high = (
        np.take_along_axis(quantiles, k[..., None], -1)[..., 0] for k in (upper - 1, upper)
    )
    along = (truth - low) / np.where(high > low, high - low, 1)
    normal = ndtri(levels)
    share = ndtr(normal[upper - 1] + along * np.diff(normal)[upper - 1])
    return np.select([np.isnan(truth), passed == 0, passed == len(levels)], [np.nan, 0, 1], share)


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
    steps = np.ascontiguousarray(paths.T)
    lags = np.unique(np.linspace(1, len(truth) - 1, MOST_LAGS).round().astype(int))
    if len(truth) < 2:
        return np.nan
    misses = [
        np.sqrt(np.abs(steps[lag:] - steps[:-lag])).mean(1)
        - np.sqrt(np.abs(truth[lag:] - truth[:-lag]))
        for lag in lags
    ]
    return float(np.square(np.concatenate(misses)).mean())
