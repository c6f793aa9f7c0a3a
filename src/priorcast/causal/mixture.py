"""Mixtures of normals: the form of every answer of the network.

Shapes: Q questions, K components, L levels.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, logsumexp

HALVINGS = 36
REACH = 9.0  # standard deviations, past which no quantile lies


class Mixture(NamedTuple):
    log_weights: np.ndarray  # (Q, K); the last component stands for no effect
    means: np.ndarray
    scales: np.ndarray

    def mean(self) -> np.ndarray:
        return np.asarray((np.exp(self.log_weights) * self.means).sum(-1))

    def variance(self) -> np.ndarray:
        squares = np.square(self.means - self.mean()[:, None]) + np.square(self.scales)
        return np.asarray((np.exp(self.log_weights) * squares).sum(-1))

    def moved(self, factor: np.ndarray | float, shift: np.ndarray | float = 0.0) -> "Mixture":
        """Of `factor * value + shift`."""
        factor, shift = np.asarray(factor)[..., None], np.asarray(shift)[..., None]
        return Mixture(self.log_weights, factor * self.means + shift, np.abs(factor) * self.scales)

    def log_density(self, values: np.ndarray) -> np.ndarray:
        scores = (values[:, None] - self.means) / self.scales
        parts = self.log_weights - np.square(scores) / 2 - np.log(self.scales * np.sqrt(2 * np.pi))
        return np.asarray(logsumexp(parts, -1))

    def log_above(self, values: np.ndarray) -> np.ndarray:
        """The log of the chance of exceeding each of `values` (Q, L)."""
        scores = (self.means[:, None] - values[..., None]) / self.scales[:, None]
        return np.asarray(np.logaddexp.reduce(self.log_weights[:, None] + log_ndtr(scores), -1))

    def quantiles(self, levels: np.ndarray, positive: bool = False) -> np.ndarray:
        """(Q, L). If `positive`, given that there is an effect and that it is above zero."""
        mixture = Mixture(*(part[:, :-1] for part in self)) if positive else self
        low = (mixture.means - REACH * mixture.scales).min(-1, keepdims=True)
        high = (mixture.means + REACH * mixture.scales).max(-1, keepdims=True)
        wanted = np.log1p(-levels) + np.zeros_like(low)
        if positive:
            low, high = np.zeros_like(low), np.maximum(high, mixture.scales.max(-1, keepdims=True))
            wanted = wanted + mixture.log_above(low)
        for _ in range(HALVINGS):
            middle = (low + high) / 2 + np.zeros_like(wanted)
            short = mixture.log_above(middle) > wanted
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.asarray((low + high) / 2)
