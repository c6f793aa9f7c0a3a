"""The response surface: the outcome's mean given the columns and the treatment, as observed.

One Bayesian regression holds the single index, straight effects in each arm, the propensity and
the terms that a search finds. Everything is in standard units. Shapes: N rows, F columns.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from priorcast.causal.regression import FIXED, Fit, leverages, tuned
from priorcast.causal.tables.index import Index, fit_index
from priorcast.causal.tables.search import Grown, Search
from priorcast.causal.tables.terms import evaluated

PROPENSITY_VARIANCE = 0.05  # of its coefficient, which takes up confounding that is shrunk away
STRAIGHT_SHARE = 0.02  # of the noise's variance, at which straight effects beside the index start
QUIETEST, NOISIEST = -2.0, 4.0  # logs of a row's noise variance over the typical one


class Propensity(NamedTuple):
    """The treatment's mean given the columns."""

    fit: Fit
    arms: tuple[float, float] | None  # the two values of a binary treatment

    def of(self, columns: np.ndarray) -> np.ndarray:
        score = self.fit.posterior.mean[0] + columns @ self.fit.posterior.mean[1:]
        if self.arms is None:
            return np.asarray(score)
        return np.asarray(self.arms[0] + (self.arms[1] - self.arms[0]) * expit(score))


def fit_propensity(columns: np.ndarray, treatment: np.ndarray) -> Propensity:
    design, count = np.column_stack([np.ones(len(columns)), columns]), columns.shape[1]
    variances = np.append(9.0, np.full(count, 0.3 / max(count, 1)))
    families = np.append(FIXED, np.zeros(count, int))
    low, high = treatment.min(), treatment.max()
    if not np.isin(treatment, (low, high)).all():
        return Propensity(tuned(design, treatment, variances, families, 0.5, 4), None)
    treated, logits = treatment == high, np.zeros(len(design))
    for _ in range(5):  # Newton's steps of a logistic regression
        chances = expit(logits).clip(1e-3, 1 - 1e-3)
        roots = np.sqrt(chances * (1 - chances))
        working = logits * roots + (treated - chances) / roots
        fit = tuned(design * roots[:, None], working, variances, families, 1.0, 1)
        variances, logits = fit.variances, design @ fit.posterior.mean
    return Propensity(fit, (low, high))


class Scatter(NamedTuple):
    """How the noise grows with the fitted value and the treatment."""

    slopes: np.ndarray

    @classmethod
    def of(cls, fitted: np.ndarray, treatment: np.ndarray, errors: np.ndarray) -> "Scatter":
        """A gamma regression of the errors' sizes, shrunk away unless it is plain to see."""
        design, sizes, slopes = cls.design(fitted, treatment), np.abs(errors) + 1e-9, np.zeros(2)
        design = design - design.mean(0)
        gram = design.T @ design + 4 * np.eye(2)
        for _ in range(4):
            ratios = sizes / np.exp((design @ slopes).clip(-3, 3))
            ratios = (ratios / ratios.mean()).clip(0, 6)
            slopes = slopes + np.linalg.solve(gram, design.T @ ratios - 4 * slopes)
        scores = np.square(slopes) / np.linalg.inv(gram).diagonal()
        return cls(2 * slopes * scores / (scores + 4))

    @staticmethod
    def design(fitted: np.ndarray, treatment: np.ndarray) -> np.ndarray:
        return np.column_stack([np.arcsinh(fitted), treatment.clip(-3, 3)])

    def variances(self, fitted: np.ndarray, treatment: np.ndarray) -> np.ndarray:
        logs = self.design(fitted, treatment) @ self.slopes
        return np.asarray(np.exp(logs.clip(QUIETEST, NOISIEST)))


class Surface:
    def __init__(self, columns: np.ndarray, treatment: np.ndarray, target: np.ndarray) -> None:
        self.propensity = fit_propensity(columns, treatment)
        index = fit_index(columns, treatment, target, np.ones(len(target)))
        offset, design = index.tangent(columns, treatment)
        fitted = offset + design @ index.parameters
        # A row's own error must not set its weight, so both come from the other rows.
        errors = (target - fitted) / (1 - leverages(index.fit, design))
        self.scatter = Scatter.of(target - errors, treatment, errors)
        self.roots = self.scatter.variances(target - errors, treatment) ** -0.5
        self.index: Index = fit_index(columns, treatment, target, self.roots, index)
        offset, base = self._base(columns, treatment)
        count, blocks = columns.shape[1], 1 if self.propensity.arms is None else 2
        variances = np.full(
            count * (1 + blocks), STRAIGHT_SHARE * self.index.fit.noise / max(count, 1)
        )
        variances = np.concatenate([self.index.fit.variances, [PROPENSITY_VARIANCE], variances])
        families = np.arange(1, 2 + blocks).repeat(count)
        families = np.concatenate([self.index.families, [FIXED], families])
        weighted = base * self.roots[:, None], (target - offset) * self.roots
        search = Search(self._inputs(columns, treatment), *weighted, self.roots)
        self.grown: Grown = search.run(variances, families, self.index.fit.noise)

    @property
    def fit(self) -> Fit:
        return self.grown.fit

    def design(self, columns: np.ndarray, treatment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An offset (N,), and the design (N, terms) that the coefficients multiply."""
        offset, base = self._base(columns, treatment)
        found = evaluated(self.grown.terms, self._inputs(columns, treatment))
        return offset, np.hstack([base, found])

    def _base(self, columns: np.ndarray, treatment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset, tangent = self.index.tangent(columns, treatment)
        arms = self.propensity.arms
        doses = [treatment] if arms is None else [treatment == arm for arm in arms]
        varying = [dose[:, None] * columns for dose in doses]
        return offset, np.column_stack([tangent, self.propensity.of(columns), columns, *varying])

    def _inputs(self, columns: np.ndarray, treatment: np.ndarray) -> np.ndarray:
        return np.column_stack([treatment, columns, self.index.score(columns)])
