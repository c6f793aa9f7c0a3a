"""The joint scores of one window, for its joint paths and for the same steps drawn alone."""

import numpy as np

from priorcast.backtesting.predictions import Prediction
from priorcast.distributions import marginals, scores
from priorcast.results.thresholds import Threshold

PATH_KINDS = ("joint", "independent")
JOINT_SCORES = (
    "energy",
    "variogram",
    "total_crps",
    "total_coverage",
    "peak_crps",
    "peak_coverage",
    "brier",
)


def score_paths(
    kinds: tuple[np.ndarray | None, np.ndarray],
    truth: np.ndarray,
    scale: float,
    threshold: Threshold,
    level: float,
) -> np.ndarray:
    """Scores (PATH_KINDS, JOINT_SCORES) of `both_kinds`, over the steps whose truth is known."""
    result = np.full((len(PATH_KINDS), len(JOINT_SCORES)), np.nan)
    known = ~np.isnan(truth)
    truth, steps = truth[known], np.count_nonzero(known)
    for kind, paths in enumerate(kinds):
        if paths is None:
            continue
        paths = paths[:, known]
        totals, peaks = paths.sum(1), paths.max(1)
        chance = threshold.crossed(paths, level)[:, -1].mean()
        # Each is scaled to the size of one step's error, whatever the horizon.
        result[kind] = (
            scores.energy_score(truth, paths) / (scale * np.sqrt(steps)),
            scores.variogram_score(truth, paths) / scale,
            scores.ensemble_crps(truth.sum(), totals) / (scale * steps),
            scores.ensemble_covers(truth.sum(), totals),
            scores.ensemble_crps(truth.max(), peaks) / scale,
            scores.ensemble_covers(truth.max(), peaks),
            (chance - threshold.crossed(truth, level)[-1]) ** 2,
        )
    return result


def both_kinds(
    prediction: Prediction, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray | None, np.ndarray]:
    """The joint paths, if any, and independent ones with the same marginals: (draws, h) each."""
    knots, paths = prediction.knots, prediction.paths
    if paths is None:
        return None, marginals.values_at(knots, rng.standard_normal((len(knots), draws))).T
    return paths, rng.permuted(paths, axis=0)
