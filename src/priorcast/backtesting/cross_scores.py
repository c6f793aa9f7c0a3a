"""Scores of the joint law across series, built up series by series as their paths are drawn."""

import numpy as np

from priorcast.backtesting.path_scores import PATH_KINDS
from priorcast.distributions import scores

CROSS_SCORES = ("energy", "sum_crps", "sum_coverage")


class CrossScorer:
    """For one model at one cutoff. Each series is in units of its scale.

    "joint" takes the paths as they are, and "independent" shuffles each series' own.
    """

    def __init__(self, draws: int, h: int) -> None:
        kinds = len(PATH_KINDS)
        self._errors = np.zeros((kinds, draws, h))  # summed over the series
        self._to_truth, self._to_next = np.zeros((2, kinds, draws))  # squared distances
        self._counts = np.zeros(h)

    def add(
        self, paths: np.ndarray, truth: np.ndarray, scale: float, rng: np.random.Generator
    ) -> None:
        if np.isnan(scale):
            return
        errors = np.nan_to_num((paths - truth) / scale)
        both = np.stack([errors, rng.permutation(errors)])
        self._errors += both
        self._to_truth += np.square(both).sum(-1)
        self._to_next += np.square(both - np.roll(both, 1, axis=1)).sum(-1)
        self._counts += ~np.isnan(truth)

    def scores(self) -> np.ndarray:
        """(PATH_KINDS, CROSS_SCORES), each at the size of one step's error in one series."""
        known = self._counts > 0
        if not known.any():
            return np.full((len(PATH_KINDS), len(CROSS_SCORES)), np.nan)
        energy = (np.sqrt(self._to_truth) - np.sqrt(self._to_next) / 2).mean(-1)
        means = (self._errors[..., known] / self._counts[known]).swapaxes(1, 2)
        truth = np.zeros(means.shape[:2])
        return np.column_stack(
            [
                energy / np.sqrt(self._counts.sum()),
                scores.ensemble_crps(truth, means).mean(-1),
                scores.ensemble_covers(truth, means).mean(-1),
            ]
        )
