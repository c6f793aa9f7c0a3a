"""The marginal scores of every step of every window, before any averaging."""

import numpy as np
from scipy.special import ndtr, ndtri

from priorcast.backtesting.outcomes import Outcomes
from priorcast.distributions import marginals, scores
from priorcast.results.forecast import DECILES, band_levels


def quantiles_at(quantiles: np.ndarray, levels: list[float] | tuple[float, ...]) -> np.ndarray:
    """Kept `quantiles` (..., knots) at `levels`."""
    # Levels that are knots are read exactly, so that a truth on a band's edge counts as inside.
    nearest = np.abs(marginals.KNOT_LEVELS[:, None] - levels).argmin(0)
    if np.allclose(marginals.KNOT_LEVELS[nearest], levels, rtol=0, atol=1e-12):
        return quantiles[..., nearest]
    return marginals.values_at(quantiles, np.array(ndtri(levels), ndmin=quantiles.ndim))


def step_scores(outcomes: Outcomes, model: int, percent: float) -> dict[str, np.ndarray]:
    """Arrays (W, h), NaN where the truth is missing. "loss" and "size" make up the WQL."""
    truth, scale, quantiles = outcomes.truth, outcomes.scale[:, None], outcomes.quantiles[model]
    deciles = quantiles_at(quantiles, DECILES)
    median, low, high = np.moveaxis(quantiles_at(quantiles, band_levels([percent])), -1, 0)
    loss = scores.quantile_crps(truth, deciles, np.array(DECILES))
    missing = np.isnan(truth)
    return {
        "crps": loss / scale,
        "loss": loss,
        "size": np.abs(truth),
        "mase": np.abs(truth - median) / scale,
        "coverage": np.where(missing, np.nan, (low <= truth) & (truth <= high)),
        "width": np.where(missing, np.nan, (high - low) / scale),
    }


def step_pit(outcomes: Outcomes, model: int, part: np.ndarray) -> np.ndarray:
    """The share (W, h) of each forecast that lay below its truth.

    Where the truth itself had a share, as a count does, a random `part` of that is added, so that a
    calibrated forecast gives uniform values.
    """
    truth, quantiles = outcomes.truth, outcomes.quantiles[model]
    half = 0.5 * outcomes.counts[:, None]
    at_most = ndtr(marginals.scores_at(quantiles, (truth + half)[..., None]))[..., 0]
    at_least = ndtr(marginals.scores_at(-quantiles[..., ::-1], (half - truth)[..., None]))[..., 0]
    return np.where(np.isnan(truth), np.nan, part * at_most + (1 - part) * (1 - at_least))
