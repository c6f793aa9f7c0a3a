"""Bayesian linear regression whose prior variances are set by the evidence.

Shapes: N rows, P terms.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

FIXED = -1  # the family of a term whose prior variance stays as it is given
LEAST_VARIANCE, LEAST_NOISE = 1e-9, 1e-7  # for a target of variance 1


class Normal(NamedTuple):
    """The posterior of the coefficients."""

    mean: np.ndarray  # (P,)
    covariance: np.ndarray  # (P, P)

    def variances(self, rows: np.ndarray) -> np.ndarray:
        """Of each of `rows` (N, P) times the coefficients."""
        return np.asarray(((rows @ self.covariance) * rows).sum(-1).clip(0))


class Fit(NamedTuple):
    posterior: Normal
    variances: np.ndarray  # (P,) of the prior
    noise: float  # the variance of a row of weight 1
    freedom: float  # the effective number of coefficients


def solve(gram: np.ndarray, moments: np.ndarray, variances: np.ndarray, noise: float) -> Normal:
    """The exact posterior under independent normal priors around zero."""
    spreads = np.sqrt(variances)
    scales = np.outer(spreads, spreads)
    # In units of the prior the matrix is the identity plus a Gram matrix, so it always factorises.
    matrix = gram * scales / noise
    matrix[np.diag_indices(len(matrix))] *= 1 + 1e-10
    factor = lapack.dpotrf(matrix + np.eye(len(matrix)), lower=True)[0]
    lower = lapack.dpotri(factor, lower=True)[0]
    covariance = (lower + np.tril(lower, -1).T) * scales
    return Normal(covariance @ moments / noise, covariance)


def tuned(
    design: np.ndarray,
    target: np.ndarray,
    variances: np.ndarray,
    families: np.ndarray,
    noise: float,
    rounds: int,
    gram: np.ndarray | None = None,
) -> Fit:
    """MacKay's updates from these `variances` and `noise`. The rows are already weighted.

    A term's variance is drawn towards its family's, with the weight of one coefficient.
    """
    gram = design.T @ design if gram is None else gram
    moments, free = design.T @ target, families != FIXED
    members = families[free]
    for _ in range(rounds):
        posterior = solve(gram, moments, variances, noise)
        learnt = (1 - posterior.covariance.diagonal() / variances).clip(1e-9, 1)
        misfit = np.square(target - design @ posterior.mean).sum()
        noise = max((misfit + noise) / max(len(target) + 1 - learnt.sum(), 1), LEAST_NOISE)
        squares, shares = np.square(posterior.mean[free]), learnt[free]
        pooled = np.bincount(members, squares)[members] / np.bincount(members, shares)[members]
        variances = variances.copy()
        variances[free] = ((squares + pooled) / (shares + 1)).clip(LEAST_VARIANCE, 100)
    posterior = solve(gram, moments, variances, noise)
    freedom = (1 - posterior.covariance.diagonal() / variances).sum()
    return Fit(posterior, variances, noise, float(freedom))


def leverages(fit: Fit, design: np.ndarray) -> np.ndarray:
    """Each row's share in its own fitted value; an error over one less this is left out."""
    return np.asarray((fit.posterior.variances(design) / fit.noise).clip(0, 0.99))
