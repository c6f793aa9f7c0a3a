"""Scores of marginal forecasts. Lower is better, and a missing truth scores NaN."""

import numpy as np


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
