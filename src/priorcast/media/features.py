"""A history as the network reads it: one row of exact statistics a channel, free of all units.

Shapes: B baselines, C channels, S shapes, G points of the grid of efficiencies.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from priorcast.media import signs
from priorcast.media.baselines import BASELINES, SalesEvidence, weigh_sales
from priorcast.media.curves import log_level
from priorcast.media.history import History
from priorcast.media.shapes import MISFIT, SHAPES, Shapes, weigh_tests

GRID = np.linspace(-7, 2, 73, dtype=np.float32)  # log efficiencies
EFFICIENCIES = np.exp(GRID)
# A plain prior for the exact statistics. The network learns how the real one differs.
USUAL_LOG_EFFICIENCY, PLAIN_SPREAD = -1.5, 1.0
LOG_PRIOR = -3 * np.log1p(((GRID - USUAL_LOG_EFFICIENCY) / PLAIN_SPREAD) ** 2 / 5)
# Outside these ratios of spend to sales, sales are surely not in the money of the spend.
REVENUE_RATIOS = 5e-4, 2.0
KNOWN_BEFOREHAND = 6  # the first features, which hold nothing that sales or tests show
FEATURES, ANCHORS, PAIRS = 648, len(BASELINES) + 2, 5
PAIRED_BASELINES = [0, 1, 4]


class Features(NamedTuple):
    rows: Any  # (C, FEATURES)
    anchors: Any  # (C, ANCHORS, 2) estimates of the log efficiency, and the logs of their errors
    pairs: Any  # (C, C, PAIRS) correlations of efficiencies under three baselines, and of spend

    def blind(self) -> "Features":
        """With only the split of the spend, and its size beside sales: the prior alone."""
        rows, channels = np.zeros_like(self.rows), len(self.rows)
        rows[:, 1:KNOWN_BEFOREHAND] = self.rows[:, 1:KNOWN_BEFOREHAND]
        anchors = np.broadcast_to(self.anchors[:, -1:], self.anchors.shape).copy()
        return Features(
            rows, anchors, np.eye(channels, dtype=np.float32)[..., None].repeat(PAIRS, 2)
        )


class Belief(NamedTuple):
    """An exact posterior over shapes and the grid."""

    weights: np.ndarray  # (..., S, G)
    evidence: np.ndarray  # (...) the log of what they added up to

    @classmethod
    def of(cls, logs: np.ndarray) -> "Belief":
        highest = logs.max((-2, -1), keepdims=True)
        weights = np.exp(np.maximum(logs - highest, -40))
        total = weights.sum((-2, -1), keepdims=True)
        return cls(weights / total, (highest + np.log(total))[..., 0, 0])

    def estimates(self) -> np.ndarray:
        """(..., 2) the mean of the log efficiency, and the log of its spread."""
        weights = self.weights.sum(-2)
        mean = weights @ GRID
        variance = (weights * (GRID - mean[..., None]) ** 2).sum(-1)
        return np.stack([mean, np.log(variance + 1e-3) / 2], -1)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The means (C, S) and covariances (C, S, S) of the shapes' coefficients."""
        sizes = EFFICIENCIES.astype(float)
        means, squares = self.weights @ sizes, self.weights @ sizes**2
        diagonal = (1.01 * squares + 1e-7)[:, None] * np.eye(SHAPES)
        return means, diagonal - means[:, None] * means[..., None]


def features_of(history: History) -> Features:
    channels, weeks = history.spend.shape[1], np.flatnonzero(~np.isnan(history.sales))
    sales = history.sales[weeks] / history.sales[weeks].mean()
    spend = (history.spend / history.spend.mean(0))[weeks]
    controls, logs = signs.standard(history.controls[weeks]), log_level(sales, 1.0)
    controls = controls[:, controls.any(0)]
    shapes = Shapes.of(history.spend)
    tests, ranges = weigh_tests(history, shapes), _ranges(history)

    in_range = -ranges[:, :1] * ((GRID - ranges[:, 1:2]) / np.exp(ranges[:, 2:])) ** 2 / 2
    outside = _log_likelihood(tests.score, tests.precision, 0.0) + LOG_PRIOR
    outside += in_range[:, None].astype(np.float32)
    before = Belief.of(outside)
    probes = signs.probes(spend, logs)
    found = weigh_sales(sales, weeks, controls, shapes.columns[weeks], probes, *before.moments())
    likelihood = _log_likelihood(found.score, found.precision, MISFIT)
    alone = after = Belief.of(likelihood + LOG_PRIOR)
    if history.experiments or ranges.any():
        after = Belief.of(likelihood + outside)

    plain = np.broadcast_to([USUAL_LOG_EFFICIENCY, np.log(PLAIN_SPREAD)], (1, channels, 2))
    anchors = np.concatenate([after.estimates(), before.estimates()[None], plain]).swapaxes(0, 1)
    by_baseline = [
        _by_shape(found.score, found.precision),
        alone.estimates() - plain,
        np.arcsinh(np.stack([alone.evidence, after.evidence - before.evidence], -1) / 3),
        np.arcsinh(found.probes),
    ]
    rows = [
        _beforehand(history),
        (anchors - plain[0, 0]).reshape(channels, -1),
        np.concatenate(by_baseline, -1).swapaxes(0, 1).reshape(channels, -1),
        np.sqrt(after.weights[[1, 4]].sum(-1)).swapaxes(0, 1).reshape(channels, -1) * 3,
        _by_shape(tests.score, tests.precision),
        np.sqrt(before.weights.sum(-1)) * 3,
        tests.designs,
        ranges,
        signs.habits(spend, weeks, controls),
        signs.following(spend, logs, found.pilot),
        np.tile(_of_the_world(logs, controls, found), (channels, 1)),
    ]
    pairs = [*found.correlations[PAIRED_BASELINES], *signs.correlations(spend, spend)]
    parts = np.concatenate(rows, 1).clip(-8, 8), anchors, np.stack(pairs, -1)
    return Features(*(part.astype(np.float32) for part in parts))


def _beforehand(history: History) -> np.ndarray:
    totals, ratio = history.spend.sum(0), history.spend_ratio
    plausible = REVENUE_RATIOS[0] < ratio < REVENUE_RATIOS[1]
    may_be_revenue = plausible if history.is_revenue is None else history.is_revenue
    size = np.log(np.clip(ratio, *REVENUE_RATIOS) / 0.1) * may_be_revenue
    shares = np.log((totals / totals.mean()).clip(1e-3))
    facts = [1, np.log(len(totals) / 4), may_be_revenue, history.is_revenue is True, size]
    return np.column_stack([np.tile(facts, (len(totals), 1)), shares])


def _ranges(history: History) -> np.ndarray:
    """(C, 3) whether there is one, its centre as a log efficiency, and the log of its spread."""
    low, high = np.log(history.ranges * history.spend_ratio).T
    spread = ((high - low) / 2 / ndtri(0.95)).clip(0.04)
    facts = np.column_stack([~np.isnan(low), (low + high) / 2, np.log(spread)])
    return np.where(np.isnan(facts), 0, facts)


def _log_likelihood(score: np.ndarray, precision: np.ndarray, misfit: float) -> np.ndarray:
    """(..., S, G) against an efficiency of zero. No estimate is surer than `misfit` of itself."""
    estimate = score / (precision + 1e-12)
    softened = precision / (1 + precision * (misfit * estimate.clip(0)) ** 2)
    gain = score * estimate / 2
    best = gain.max(-1, keepdims=True)
    gain = np.minimum(best, 1e3) + (gain - best) / (1 + misfit * np.sqrt(best))
    estimate, softened, gain = (x[..., None].astype(np.float32) for x in (estimate, softened, gain))
    return np.asarray(gain - softened / 2 * (EFFICIENCIES - estimate) ** 2)


def _by_shape(score: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """(..., 3 S) each shape's estimate, its precision, and how far it fits behind the best."""
    estimate = score / (precision + 1)
    fit = (score * estimate / 2) * (score > 0)
    behind = np.log1p(fit.max(-1, keepdims=True) - fit)
    return np.concatenate([np.arcsinh(8 * estimate) / 2, np.log1p(precision) / 5, behind / 2], -1)


def _of_the_world(logs: np.ndarray, controls: np.ndarray, found: SalesEvidence) -> np.ndarray:
    pilot, (factors, likelihoods) = found.pilot, found.fits.T
    surprises, spread = pilot.surprises.clip(-20, 20), logs.std() + 1e-3
    facts = [
        np.log(len(logs) / 130),
        np.log1p(controls.shape[1]) - 1,
        np.log(spread / 0.2),
        np.log(pilot.noise / 0.04),
        np.arcsinh((((logs - logs.mean()) / spread) ** 3).mean()),
        np.log((surprises**2).mean() + 0.1),
        np.arcsinh((surprises**3).mean()),
        (surprises[1:] * surprises[:-1]).mean() / ((surprises**2).mean() + 0.1) * 3,
        np.arcsinh(pilot.season.std() / spread),
        np.arcsinh(pilot.controlled.std() / spread),
        likelihoods.max() - 2.5,
    ]
    behind = np.log1p(len(logs) * (likelihoods.max() - likelihoods)) / 2
    return np.concatenate([facts, factors, behind])
