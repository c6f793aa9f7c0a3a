"""What sales say of each channel and shape, exactly, under six Gaussian-process baselines.

The other channels, the controls and the baseline are integrated out. No baseline is right: a
rigid one credits media with slow swings of demand, and a supple one wastes them. The network
reads how the estimates differ. Shapes: B baselines, T observed weeks, C channels, S shapes.
"""

from typing import NamedTuple

import numpy as np
import torch

from priorcast.media.history import YEAR, shifted
from priorcast.media.shapes import SHAPES


class Baseline(NamedTuple):
    """Variances: `slow` as a share of the sales' own, the others as multiples of the noise's."""

    in_logs: bool
    slow: float
    sharp_season: float
    passing: float  # demand that lasts about two months
    noise: float
    wary: bool = False  # trusts no week in which a control acts, and lets it act early or late
    after_sales: bool = False  # takes the last weeks' sales for controls


BASELINES = (
    Baseline(False, 0.02, 0, 0, 1.5),
    Baseline(False, 0.5, 0.7, 0.6, 0.7),
    Baseline(False, 1.0, 4, 8, 0.2, wary=True),
    Baseline(True, 0.3, 0.3, 0.3, 0.8),
    Baseline(True, 1.0, 3, 4, 0.3, wary=True),
    Baseline(True, 0.5, 1, 1, 0.7, wary=True, after_sales=True),
)
PILOT = BASELINES[1]


class Pilot(NamedTuple):
    """A first fit, for the size of the noise, the wild weeks, and the parts of the baseline."""

    noise: float
    surprises: np.ndarray  # (T,) each week's error when left out, in units of the usual one
    season: np.ndarray
    slow: np.ndarray
    controlled: np.ndarray  # the controls' effect


class SalesEvidence(NamedTuple):
    score: np.ndarray  # (B, C, S) as in LiftEvidence
    precision: np.ndarray  # (B, C, S)
    probes: np.ndarray  # (B, C, probes) the z-score of each, with all else integrated out
    correlations: np.ndarray  # (B, C, C) of the efficiencies
    fits: np.ndarray  # (B, 2) the log of the noise's factor, and the log likelihood a week
    pilot: Pilot


def weigh_sales(
    sales: np.ndarray,
    weeks: np.ndarray,
    controls: np.ndarray,
    columns: np.ndarray,
    probes: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
) -> SalesEvidence:
    """`means` (C, S) and `covariances` (C, S, S) are the coefficients', before sales are seen."""
    count, channels = len(sales), len(means)
    tied = torch.einsum("tcs,csr->tcr", torch.from_numpy(columns), torch.from_numpy(covariances))
    media = (tied.flatten(1) @ torch.from_numpy(columns).flatten(1).T).numpy()
    expected, logs = columns.reshape(count, -1) @ means.ravel(), np.log(sales.clip(0.05))
    kernels = _Kernels(weeks, controls, float(sales.var()) + 1e-6, media)
    pilot = kernels.pilot(sales - expected, sales)
    targets = np.array([logs if one.in_logs else sales for one in BASELINES])

    lower = torch.linalg.cholesky(torch.from_numpy(kernels.covariances(pilot, logs)))
    blocks = np.concatenate([columns, tied.sum(2, keepdim=True).numpy(), probes], 2)
    sides = np.empty((len(BASELINES), blocks[0].size + 1, count))
    sides[:, 0], sides[:, 1:] = targets - expected, blocks.reshape(count, -1).T
    white = torch.linalg.solve_triangular(lower, torch.from_numpy(sides).mT, upper=False).mT
    errors, white = white[:, 0], white[:, 1:].unflatten(1, (channels, -1))
    scores = (white * errors[:, None, None]).sum(-1)
    own, totals, probed = white[:, :, :SHAPES], white[:, :, SHAPES], white[:, :, SHAPES + 1 :]

    # Take each channel's own prior out again, by the Woodbury identity.
    grams, prior = own @ own.mT, torch.from_numpy(covariances)
    sought = torch.cat([grams, scores[..., :SHAPES, None]], -1)
    alone = torch.linalg.solve(torch.eye(SHAPES) - grams @ prior, sought).numpy()
    score = alone[..., -1] + (alone[..., :-1] @ means[..., None])[..., 0]
    precision = alone.diagonal(0, -2, -1).clip(1e-6)

    factors = errors.square().mean(1).numpy() + 1e-4
    joint = np.diag(covariances.sum((1, 2)) * (1 + 1e-6)) - (totals @ totals.mT).numpy()
    spreads = np.sqrt(joint.diagonal(0, 1, 2))
    likelihood = -np.log(factors) / 2 - lower.diagonal(0, 1, 2).log().mean(1).numpy()
    likelihood -= logs.mean() * np.array([one.in_logs for one in BASELINES])
    z_scores = (scores[..., SHAPES + 1 :] / (probed.square().sum(-1) + 1e-9).sqrt()).numpy()
    return SalesEvidence(
        score / factors[:, None, None],
        precision / factors[:, None, None],
        z_scores / np.sqrt(factors)[:, None, None],
        joint / spreads[:, :, None] / spreads[:, None],
        np.column_stack([np.log(factors), likelihood]),
        pilot,
    )


def _outer(columns: np.ndarray) -> np.ndarray:
    tensor = torch.from_numpy(columns)  # torch keeps to the caller's one core, and NumPy does not
    return (tensor @ tensor.T).numpy()


class _Kernels:
    """The covariances (T, T) of the parts of sales."""

    def __init__(
        self, weeks: np.ndarray, controls: np.ndarray, variance: float, media: np.ndarray
    ) -> None:
        self.controls, self.variance = controls, variance
        self.gaps, lags = np.abs(weeks[:, None] - weeks), np.arange(weeks[-1] + 1)
        around = np.sin(np.pi * lags / YEAR) ** 2
        self.season, self.slow = variance * np.exp(-2 * around), np.exp(-((lags / 50) ** 2))
        self.sharp, self.passing = np.exp(-np.minimum(150 * around, 30)), np.exp(-lags / 8)
        # A level, a trend, and what spend before the data may have left.
        time, spread = weeks / weeks[-1] - 0.5, np.sqrt(variance)
        fading = 0.1 * np.exp(-np.minimum(weeks[:, None] / [1.5, 6], 30))
        plain = np.column_stack([np.ones(len(weeks)), 3 * spread * time, fading])
        self.fixed = media + _outer(np.column_stack([plain, spread / 2 * controls]))

    def _stationary(self, baseline: Baseline, noise: float) -> np.ndarray:
        quick = baseline.sharp_season * self.sharp + baseline.passing * self.passing
        by_lag = self.season + baseline.slow * self.variance * self.slow + noise**2 * quick
        return np.asarray(by_lag[self.gaps] + self.fixed)

    def pilot(self, errors: np.ndarray, sales: np.ndarray) -> Pilot:
        guess = 0.6 * float(np.median(np.abs(np.diff(sales)))) + 0.1 * self.variance**0.5 + 1e-3
        covariance = self._stationary(PILOT, guess) + PILOT.noise * guess**2 * np.eye(len(sales))
        inverse = torch.cholesky_inverse(
            torch.linalg.cholesky(torch.from_numpy(covariance))
        ).numpy()
        weights = (inverse * errors).sum(1)
        surprises = weights / np.sqrt(inverse.diagonal())
        usual = 1.48 * float(np.median(np.abs(surprises))) + 0.02
        return Pilot(
            max(guess * usual, 1e-3),
            surprises / usual,
            (self.season[self.gaps] * weights).sum(1),
            (self.slow[self.gaps] * weights).sum(1),
            self.controls @ (weights @ self.controls) * self.variance / 4,
        )

    def covariances(self, pilot: Pilot, logs: np.ndarray) -> np.ndarray:
        """(B, T, T)"""
        wild = np.maximum(pilot.surprises**2 / 4, 1) ** 1.5
        acting = (pilot.controlled - np.median(pilot.controlled)) ** 2
        acting = 0.1 * acting + 0.01 * (shifted(acting, 1) + shifted(acting, -1))
        around = _outer(np.column_stack([shifted(pilot.controlled, k) for k in (-2, -1, 1)]) / 3)
        past = _outer(np.column_stack([shifted(logs, -1), shifted(logs, -2)]) / 2)
        found, diagonal = np.empty((len(BASELINES), *self.gaps.shape)), np.arange(len(logs))
        for covariance, one in zip(found, BASELINES, strict=True):
            covariance[:] = self._stationary(one, pilot.noise)
            own = pilot.noise**2 * (one.noise + (wild - 1) * (one.passing > 0))
            if one.wary:
                covariance += around
                own = own + acting / (np.exp(2 * logs).clip(1) if one.in_logs else 1)
            if one.after_sales:
                covariance += past
            covariance[diagonal, diagonal] += own
        return found
