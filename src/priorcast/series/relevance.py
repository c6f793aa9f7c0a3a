"""Bayesian regression in which the evidence sets how much each group of terms may matter."""

import numpy as np

from priorcast.features.smoothing import sweep
from priorcast.runtime.compiled import compiled

ROUNDS = 6
PRIOR_TERMS = 0.3  # how much a group's starting variance counts against its coefficients


@compiled
def regress(
    gram: np.ndarray, rows: float, independence: float, groups: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The coefficients, their covariance, and how many of them the data has settled.

    `gram` holds the inner products of the terms and, last, the target, over `rows` rows.
    `start` is each term's prior variance, as a share of the target's own.
    """
    count = len(groups)
    total = gram[count, count] / max(rows, 1.0) + 1e-10
    noise, freedom = total / 2, 0.0
    variances = 10 * total * start
    coefficients, covariance = np.zeros(count), np.zeros((count, count))
    for _ in range(ROUNDS):
        tempered = noise / independence
        swept = gram.copy()
        for k in range(count):
            swept[k, k] += tempered / variances[k] + 1e-6 * gram[k, k]
        sweep(swept, count)
        squares, settled = np.zeros(count), np.zeros(count)
        misfit, freedom = swept[count, count], 0.0
        for k in range(count):
            coefficients[k] = swept[k, count]
            for other in range(count):
                covariance[k, other] = -tempered * swept[k, other]
            share = max(1 - covariance[k, k] / variances[k], 0.0)
            squares[groups[k]] += coefficients[k] ** 2
            settled[groups[k]] += share
            freedom += share
            misfit -= coefficients[k] ** 2 * tempered / variances[k]
        noise = (max(misfit, 0.0) + total) / max(rows - freedom, 1.0)
        for k in range(count):  # MacKay's update
            expected = PRIOR_TERMS * noise * start[k]
            variances[k] = (squares[groups[k]] + expected) / (settled[groups[k]] + PRIOR_TERMS)
    return coefficients, covariance, freedom
