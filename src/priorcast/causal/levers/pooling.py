"""A lever's slopes, pooled over a group, as questions for the network.

Series of a group have like effects, and like biases too: one policy sets their levers. So pooling
takes away sampling error, and leaves the doubt about confounding. Shapes: S series, L levels.
"""

from typing import NamedTuple

import numpy as np

from priorcast.causal.levers.evidence import OWN_FEATURES, Slopes
from priorcast.causal.levers.response import Response
from priorcast.causal.question import Questions, log
from priorcast.causal.tables.confounding import BIAS_SHARE

LEVER_FEATURES = 2 * OWN_FEATURES + 17
PRIOR_SPREAD = 2.0  # of an elasticity about which nothing is known
USUAL_DIFFERENCE = 0.4  # between two series' effects, before the group says otherwise
MOST_SIBLINGS = 16  # as the network is told; more narrow the estimate but not its doubts
LATER_SPREAD, USUAL_DECAY, DECAY_SPREAD = 0.5, 0.4, 0.25


class Siblings(NamedTuple):
    """What the other series of its group say about each series."""

    slopes: Slopes  # with the precisions of a prediction for this series
    moved: np.ndarray  # (S,) the number of those whose lever moved
    difference: np.ndarray  # (S,) the spread of the group's effects


def siblings_of(own: Slopes, codes: np.ndarray) -> Siblings:
    """From the level of `codes` (L, S) that predicts each series best. L may be 0."""
    count = len(own.bias)
    levels = [_pooled(own, level) for level in (np.arange(count), *codes)]
    best, series = np.argmax([one.slopes.precisions[:, 0] for one in levels], 0), np.arange(count)

    def picked(parts: tuple[np.ndarray, ...]) -> np.ndarray:
        return np.asarray(np.stack(parts)[best, series])

    slopes, counts, differences = zip(*levels, strict=True)
    return Siblings(
        Slopes(*map(picked, zip(*slopes, strict=True))), picked(counts), picked(differences)
    )


def _pooled(own: Slopes, codes: np.ndarray) -> Siblings:
    def others(values: np.ndarray) -> np.ndarray:
        totals = np.zeros((codes.max() + 1, *values.shape[1:]))
        np.add.at(totals, codes, values)
        return np.asarray(totals[codes] - values)

    held, count = own.estimates[:, 0], others(1.0 * (own.precisions[:, 0] > 0))
    # Random effects by the method of moments, with one series' worth of the usual difference.
    weights = own.precisions[:, 0] / (1 + own.precisions[:, 0] * USUAL_DIFFERENCE**2)
    totals = np.bincount(codes, weights) + 1e-12
    means = (np.bincount(codes, weights * held) / totals)[codes]
    excess = weights * (weights * np.square(held - means) - (1 - weights / totals[codes]))
    excess = np.bincount(codes, excess) / (np.bincount(codes, weights**2) + USUAL_DIFFERENCE**-4)
    apart = (USUAL_DIFFERENCE**2 + excess).clip(0.01)[codes, None]
    weights = own.precisions / (1 + own.precisions * apart)
    totals = others(weights).clip(0) * (count > 0)[:, None]

    def mean(values: np.ndarray, kind: int = 0) -> np.ndarray:
        sums = others(weights[:, kind, None] * values) * (count > 0)[:, None]
        return np.asarray(sums / (totals[:, kind, None] + 1e-9))

    estimates = np.hstack([mean(own.estimates[:, :-1]), mean(own.estimates[:, -1:], 1)])
    bias, precisions = mean(own.bias[:, None])[:, 0], totals / (1 + totals * apart)
    slopes = Slopes(estimates, precisions, bias, mean(own.features))
    return Siblings(slopes, count, np.sqrt(apart[:, 0]) * (count > 0))


class Asked(NamedTuple):
    questions: tuple[Questions, Questions, Questions]  # in the order of a `Response`'s fields
    shared: np.ndarray  # (S,) the share of the doubt that is not a series' own sampling error


def ask(own: Slopes, codes: np.ndarray, in_logs: np.ndarray, may_be_confounded: bool) -> Asked:
    """For S series, whose levers are read `in_logs` (S,) or not."""
    others, count, difference = siblings_of(own, codes)
    precisions = own.precisions + others.precisions
    mine = own.precisions / (precisions + 1e-12)
    held = (mine[:, :1] * own.estimates + (1 - mine[:, :1]) * others.estimates)[:, :-1].T
    later = mine[:, 1] * own.estimates[:, -1] + (1 - mine[:, 1]) * others.estimates[:, -1]
    bias = may_be_confounded * BIAS_SHARE * (mine[:, 0] * own.bias + (1 - mine[:, 0]) * others.bias)
    sharpness = precisions[:, 0] / (1 + precisions[:, 0] * np.square(bias))
    variance = 1 / (sharpness + PRIOR_SPREAD**-2)
    trust = variance * sharpness
    centre, sampling = trust * held[0], variance / (1 + precisions[:, 0] * np.square(bias))
    ratio = precisions[:, 1] * centre * later / (precisions[:, 1] * centre**2 + LATER_SPREAD**-2)
    facts = [
        *(in_logs, np.full(len(centre), may_be_confounded), own.precisions[:, 0] > 0),
        *(np.log1p(count.clip(max=MOST_SIBLINGS)), 2 * mine[:, 0], 2 * difference.clip(max=2)),
        *(log(variance), *log(precisions + 0.01).T / 2, 2 * trust, np.arcsinh(centre)),
        *(np.arcsinh(centre * precisions[:, 0] ** 0.5) / 2, np.arcsinh(2 * ratio)),
        np.arcsinh(later * precisions[:, 1] ** 0.5) * np.sign(centre),
    ]
    features = np.column_stack([own.features, others.features, *facts])
    zero, ones = np.zeros(len(centre)), np.ones(len(centre))
    ways = [trust * (one - held[0]) for one in held[1:]]
    parts = [
        (centre, np.sqrt(variance), [-centre, *ways, trust * later]),
        (zero, LATER_SPREAD * ones, [zero, np.arcsinh(ratio), zero, zero, zero]),
        (USUAL_DECAY * ones, DECAY_SPREAD * ones, [-USUAL_DECAY * ones, zero, zero, zero, zero]),
    ]
    which = np.eye(len(Response._fields))
    first, second, third = (
        Questions.of(*part, np.hstack([features, np.outer(ones, flags)]))
        for part, flags in zip(parts, which, strict=True)
    )
    return Asked((first, second, third), 1 - mine[:, 0] * sampling / variance)
