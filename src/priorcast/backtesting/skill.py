"""Skill against a baseline, with a bootstrap that keeps dependent windows together."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

RESAMPLES = 1000
ENOUGH_SERIES = 10
FEWEST_CLUSTERS = 4


def skill_with_interval(points: pd.DataFrame, reach: int, seed: int) -> pd.Series:
    """Skill and its 95% interval, which is NaN where too little is independent to give one.

    `points` has the losses "own" and "reference", and each one's "series" and cutoff "step".
    """
    own, reference = points["own"].to_numpy(), points["reference"].to_numpy()
    scored = ~np.isnan(own + reference)
    skill = low = high = np.nan
    if reference[scored].sum() > 0:
        series, steps = points["series"].to_numpy()[scored], points["step"].to_numpy()[scored]
        clusters = _clusters(series, steps, reach)
        own, reference = own[scored], reference[scored]
        skill = 1 - own.sum() / reference.sum()
        if clusters.max() + 1 >= FEWEST_CLUSTERS:
            sums = np.bincount(clusters, own), np.bincount(clusters, reference)
            ends = _interval(sums[0], sums[1], np.random.default_rng(seed)) - skill
            influence = (own - (1 - skill) * reference) / reference.sum()
            shared = _shared_margin(influence, clusters, _stretches(steps, reach))
            low, high = skill + np.copysign(np.hypot(ends, shared), ends)
    return pd.Series({"skill": skill, "lo-95": low, "hi-95": np.minimum(high, 1)})


def _clusters(series: np.ndarray, steps: np.ndarray, reach: int) -> np.ndarray:
    """What is resampled whole: each series or, with few series, each stretch of time."""
    by_series = np.unique(series, return_inverse=True)[1]
    if by_series.max() + 1 >= ENOUGH_SERIES:
        return by_series
    by_time = _stretches(steps, reach)
    return by_time if by_time.max() > by_series.max() else by_series


def _stretches(steps: np.ndarray, reach: int) -> np.ndarray:
    cutoffs = np.unique(steps)
    spacing = np.median(np.diff(cutoffs)) if len(cutoffs) > 1 else reach
    # A stretch outlasts the overlap of windows, and grows as the usual cube root of their number.
    length = max(2 * reach - spacing, spacing * np.floor(np.cbrt(len(cutoffs))))
    return np.unique((steps - cutoffs[0]) // length, return_inverse=True)[1]


def _shared_margin(influence: np.ndarray, clusters: np.ndarray, stretches: np.ndarray) -> float:
    """What shocks that hit many series at once add to the half-width, by two-way clustering.

    It is the variance between stretches of time, less the part that the clusters already hold.
    """
    count = stretches.max() + 1
    if count < 2:
        return 0.0
    cells = np.unique(clusters * count + stretches, return_inverse=True)[1]
    between, within = (np.square(np.bincount(by, influence)).sum() for by in (stretches, cells))
    return float(
        stdtrit(count - 1, 0.975) * np.sqrt(max(between - within, 0) * count / (count - 1))
    )


def _interval(own: np.ndarray, reference: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = len(own)
    picks = (rng.integers(count, size=count) for _ in range(RESAMPLES))
    sums = np.array([(own[pick].sum(), reference[pick].sum()) for pick in picks])
    sums = sums[sums[:, 1] > 0]
    # Plain percentiles are too narrow with few clusters, so they are widened as Student's t is.
    tail = ndtr(stdtrit(count - 1, 0.025) * np.sqrt(count / (count - 1)))
    return np.asarray(np.quantile(1 - sums[:, 0] / sums[:, 1], [tail, 1 - tail]))
