"""Growing a regression by the terms that raise its evidence, and pruning those that stop doing so.

Shapes: N rows, P terms in the model, C candidates.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.causal.regression import FIXED, Fit, tuned
from priorcast.causal.tables.terms import (
    ABOVE,
    BELOW,
    LEAST_ROWS,
    LINE,
    Factor,
    Scanner,
    Term,
    evaluated,
)

MOST_ROUNDS, MOST_ADDED, MOST_TERMS, MOST_PARENTS, MOST_FACTORS = 14, 12, 120, 48, 3
LINES, LINES_AN_ARM = 5, 2
TREATMENT = 0  # its place among the columns
# Prices are minus twice the log prior odds of a term, on the scale of a squared t-statistic.
LEAST_PRICE = 3.0
FIRST_COLUMN, FURTHER_COLUMN = 2.0, 1.5  # times the log of the number of columns
KEPT_AT = 0.6  # of its price; a term is kept on less evidence than it took to enter
# A term that fell short stays in the last fit, with up to this share of its prior variance.
DOUBTFUL_SHARE, NEAR_MISS, LEAST_ODDS = 0.3, 2.0, 0.01


class Grown(NamedTuple):
    terms: list[Term]
    fit: Fit  # of the base, then the terms
    accepted: int  # the other terms are doubtful, and only widen the posterior


class Search:
    """`columns` (N, F) are the factors' inputs. `base` and `target` are weighted by `roots`."""

    def __init__(
        self, columns: np.ndarray, base: np.ndarray, target: np.ndarray, roots: np.ndarray
    ):
        self.columns, self.target, self.roots = np.asfortranarray(columns), target, roots
        self.scanner, self.first = Scanner(self.columns), base.shape[1]
        self.design, self.gram = base, base.T @ base
        self.terms: list[Term] = []
        self.shortlist = int(np.clip(len(target) // 10, 24, 160))
        knot = float(self.scanner.knots[TREATMENT, 0])
        shapes = (ABOVE, BELOW) if self.scanner.levels[TREATMENT] == 2 else (LINE,)
        self.arms = [(Factor(TREATMENT, shape, knot * (shape != LINE)),) for shape in shapes]
        # The base holds straight effects, so they never enter as terms that products could grow on.
        self.lines = [one for arm in ((), *self.arms) for one in self._strongest_lines(arm)]

    def run(self, variances: np.ndarray, families: np.ndarray, noise: float) -> Grown:
        self.families = families
        fit = self._tuned(variances, noise, 4)
        for step in range(MOST_ROUNDS + 1):
            candidates = self._candidates(fit)
            values = evaluated(candidates, self.columns) * self.roots[:, None]
            chosen, sizes, doubts = self._choose(fit, candidates, values)
            if not chosen or step == MOST_ROUNDS or len(self.terms) >= MOST_TERMS:
                break
            self._add([candidates[k] for k in chosen], values[:, chosen])
            fit = self._pruned(self._tuned(np.append(fit.variances, sizes), fit.noise, 1))
        accepted, doubtful = len(self.terms), np.flatnonzero(doubts > 0)
        self._add([candidates[k] for k in doubtful], values[:, doubtful])
        variances = np.append(fit.variances, doubts[doubtful])
        return Grown(self.terms, self._tuned(variances, fit.noise, 0), accepted)

    def _strongest_lines(self, parent: Term) -> list[Term]:
        weights = evaluated([parent], self.columns)[:, 0] * self.roots
        centred = self.target - weights * (weights @ self.target) / (weights @ weights)
        pulls = np.abs((weights * centred) @ self.columns[:, 1:-1])  # the last is the index
        order = 1 + np.argsort(-pulls, kind="stable")[: LINES_AN_ARM if parent else LINES]
        return [(*parent, Factor(column, LINE, 0.0)) for column in order.tolist()]

    def _tuned(self, variances: np.ndarray, noise: float, rounds: int) -> Fit:
        own = self.families.max(initial=FIXED) + 1 + np.arange(len(self.terms))
        families = np.append(self.families, own)
        return tuned(self.design, self.target, variances, families, noise, rounds, self.gram)

    def _price(self, term: Term) -> float:
        """More for more factors, and for more columns and knots to choose among."""
        price, count = LEAST_PRICE, self.columns.shape[1]
        others = [factor for factor in term if factor.column != TREATMENT]
        for k, factor in enumerate(others):
            choices = 1 if factor.shape == LINE else self.scanner.levels[factor.column] - 1
            price += (FURTHER_COLUMN if k else FIRST_COLUMN) * math.log(count)
            price += math.log(max(choices, 1))
        return price

    def _candidates(self, fit: Fit) -> list[Term]:
        arms, strongest = self.arms, [self.terms[k] for k in np.argsort(-self._strengths(fit))]
        near = [one for term in strongest for one in self.scanner.neighbours(term)]
        parts = [term[:k] + term[k + 1 :] for term in strongest for k in range(len(term) + 1)]
        growing = [part for part in parts if len(part) < MOST_FACTORS]  # the whole term is one
        parents = list(dict.fromkeys([(), *arms, *self.lines, *growing]))[:MOST_PARENTS]
        values = evaluated(parents, self.columns) * self.roots[:, None]
        errors = self.target - self.design @ fit.posterior.mean
        plain = 1 + len(arms)  # these have a list of their own, as they are likelier beforehand
        found = self.scanner.best(parents[:plain], values[:, :plain], errors, self.shortlist // 2)
        if parents[plain:]:
            found += self.scanner.best(
                parents[plain:], values[:, plain:], errors, self.shortlist // 2
            )
        untreated = [term for term in strongest if term[0].column != TREATMENT]
        found += [arm + term for term in untreated for arm in arms] + near[: self.shortlist]
        known = set(self.terms)
        return [term for term in dict.fromkeys(found) if term not in known]

    def _choose(
        self, fit: Fit, candidates: list[Term], values: np.ndarray
    ) -> tuple[list[int], list[float], np.ndarray]:
        """Those to add and their prior variances; and each other one's, times its chance."""
        errors, squares = self.target - self.design @ fit.posterior.mean, np.square(values)
        cross = self.design.T @ values / fit.noise
        overlap = values.T @ values / fit.noise - cross.T @ fit.posterior.covariance @ cross
        pulls, masses = errors @ values / fit.noise, squares.sum(0) + 1e-30
        # A term that rests on a few rows, or on noisy ones, must not chase their outliers.
        broad = np.square(masses) >= LEAST_ROWS * np.square(squares).sum(0)
        rough = (np.square(errors) @ squares / masses / fit.noise).clip(1)
        prices = np.array([self._price(term) for term in candidates])
        chosen: list[int] = []
        sizes: list[float] = []
        while True:
            sharpness = np.maximum(overlap.diagonal(), 1e-7 * masses / fit.noise)
            scores = np.square(pulls) / sharpness / rough * broad
            scores[chosen] = 0
            if not len(scores) or len(chosen) == MOST_ADDED:
                break
            gains = scores - prices
            if gains[best := int(gains.argmax())] <= 0:
                break
            chosen.append(best)
            sizes.append(scores[best] / sharpness[best])
            shared = overlap[best] / (sharpness[best] + 1 / sizes[-1])
            pulls, overlap = pulls - shared * pulls[best], overlap - np.outer(shared, overlap[best])
        odds = np.exp(np.minimum(scores - prices + NEAR_MISS, 0) / 2)
        return (
            chosen,
            sizes,
            np.where(odds > LEAST_ODDS, DOUBTFUL_SHARE * odds * scores / sharpness, 0),
        )

    def _add(self, terms: list[Term], values: np.ndarray) -> None:
        cross = self.design.T @ values
        self.gram = np.block([[self.gram, cross], [cross.T, values.T @ values]])
        self.design, self.terms = np.hstack([self.design, values]), self.terms + terms

    def _strengths(self, fit: Fit) -> np.ndarray:
        mean, covariance = fit.posterior
        return np.asarray((np.square(mean) / covariance.diagonal())[self.first :])

    def _pruned(self, fit: Fit) -> Fit:
        """Drops the weakest term at a time, since two may stand in for each other."""
        (mean, covariance), kept = fit.posterior, np.ones(len(fit.variances), bool)
        bars = np.append(np.zeros(self.first), [KEPT_AT * self._price(term) for term in self.terms])
        while True:
            variances = covariance.diagonal().clip(1e-300)
            margins = np.where(kept, np.square(mean) / variances - bars, 0)
            if margins[worst := int(margins.argmin())] >= 0:
                break
            shared, kept[worst] = covariance[worst] / variances[worst], False
            mean, covariance = (
                mean - shared * mean[worst],
                covariance - np.outer(shared, covariance[worst]),
            )
        self.terms = [
            term for term, keep in zip(self.terms, kept[self.first :], strict=True) if keep
        ]
        self.design, self.gram = self.design[:, kept], self.gram[np.ix_(kept, kept)]
        return self._tuned(fit.variances[kept], fit.noise, 1)
