"""The marginal scores of every step of every window, before any averaging."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from priorcast.backtesting.outcomes import Outcomes
from priorcast.backtesting.predictions import SAME_LEVEL
from priorcast.distributions import marginals, scores
from priorcast.results.forecast import DECILES, band_levels

MARGINAL_SCORES = ("crps", "wql", "mase", "coverage", "width", "pit", "bias", "rmse", "fallback")
PARTS = ("loss", "size", "error", "squared")  # whose means make up wql, bias and rmse


def quantiles_at(
    quantiles: np.ndarray, levels: Sequence[float], kept: np.ndarray = marginals.KNOT_LEVELS
) -> np.ndarray:
    """`quantiles` (..., `kept` levels) at `levels`."""
    # Levels that were kept are read exactly, so that a truth on a band's edge counts as inside.
    distances = np.abs(kept[:, None] - levels)
    values = quantiles[..., distances.argmin(0)]
    if (between := distances.min(0) > SAME_LEVEL).any():
        normal = np.array(ndtri(levels)[between], ndmin=quantiles.ndim)
        values[..., between] = marginals.values_at(quantiles, normal)
    return values


def step_scores(outcomes: Outcomes, model: int, percent: float) -> dict[str, np.ndarray]:
    """Arrays (W, h), NaN where the truth is missing or a point model has no such score."""
    truth, scale, quantiles = outcomes.truth, outcomes.scale[:, None], outcomes.quantiles[model]
    deciles = quantiles_at(quantiles, DECILES)
    median, low, high = np.moveaxis(quantiles_at(quantiles, band_levels([percent])), -1, 0)
    loss = scores.quantile_crps(truth, deciles, np.array(DECILES))
    error = outcomes.means[model] - truth
    point = np.where(np.isnan(median), outcomes.means[model], median)
    missing = np.isnan(truth + median)
    return {
        "crps": loss / scale,
        "loss": loss,
        "size": np.abs(truth),
        "mase": np.abs(truth - point) / scale,
        "coverage": np.where(missing, np.nan, (low <= truth) & (truth <= high)),
        "width": np.where(missing, np.nan, (high - low) / scale),
        "error": error,
        "squared": error**2,
        "fallback": np.where(np.isnan(truth), np.nan, outcomes.fell_back[model, :, None]),
    }


def marginal_scores(means: pd.DataFrame) -> pd.DataFrame:
    """The scores from the means of `step_scores` and of the PIT."""
    keys = means.columns.drop([*PARTS, *MARGINAL_SCORES], errors="ignore")
    size = means["size"].where(means["size"] > 0)
    whole = means.assign(
        wql=means["loss"] / size, bias=means["error"] / size, rmse=np.sqrt(means["squared"])
    )
    return whole[[*keys, *MARGINAL_SCORES]]


def step_pit(outcomes: Outcomes, model: int, part: np.ndarray) -> np.ndarray:
    """The share (W, h) of each forecast that lay below its truth.

    Where the truth itself had a share, as a count does, a random `part` of that is added, so that a
    calibrated forecast gives uniform values.
    """
    truth, quantiles = outcomes.truth, outcomes.quantiles[model, ..., : len(marginals.KNOT_LEVELS)]
    half = 0.5 * outcomes.counts[:, None]
    at_most = ndtr(marginals.scores_at(quantiles, (truth + half)[..., None]))[..., 0]
    at_least = ndtr(marginals.scores_at(-quantiles[..., ::-1], (half - truth)[..., None]))[..., 0]
    missing = np.isnan(truth + quantiles[..., 0])
    return np.where(missing, np.nan, part * at_most + (1 - part) * (1 - at_least))
