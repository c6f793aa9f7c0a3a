"""The synthetic control: the part of a series' movements that untreated series share.

It is fitted to what the series' own level and season leave open, because a forecast deals with
those. Shapes: T steps before the start, h steps from it on, J controls, C candidates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.signal import lfilter

STEPS_FITTED = 400
FEWEST_STEPS = 6
MOST_SINGLES = 20  # controls that are candidates on their own
POOLS = (3, 8, 24)  # the means of so many of the closest controls, and of all, are candidates too
FOLDS = 5
# Of the ridge, in units of a candidate's own sum of squares. A pool is steadier, so it pays less.
PENALTIES, POOL_DISCOUNT = (0.02, 0.1, 0.5, 2.5), 0.25
LEVEL_MEMORY = 0.95
SEASON_SHARE, FEWEST_CYCLES = 0.7, 3  # a forecast knows that much of a season seen so often
LOW_VALUE = 0.3  # of a series' mean; one that goes lower is raised to this before its log
STRONGEST_SLOPE = 1.3


class SyntheticControl(NamedTuple):
    values: np.ndarray  # (T + h,) a factor on the target; a term, if it is signed
    weights: np.ndarray  # (J,)
    optimism: float  # by how much its close fit to the past would narrow a forecast
    signed: bool  # whether the target has been negative


def synthetic_control(
    target: np.ndarray, controls: np.ndarray, periods: Sequence[float]
) -> SyntheticControl:
    """From `target` (T,) and `controls` (T + h, J); only the target may have gaps."""
    steps, signed = len(target), bool(np.nanmin(target) < 0)
    fitted, weights = slice(max(steps - STEPS_FITTED, 0), steps), np.zeros(controls.shape[1])
    seen, moving = ~np.isnan(target[fitted]), np.ptp(controls[fitted], axis=0) > 0
    if seen.sum() < FEWEST_STEPS or not moving.any():
        return SyntheticControl(
            np.full(len(controls), 0.0 if signed else 1.0), weights, 1.0, signed
        )
    own, theirs = interpolated(target[fitted, None]), controls[:, moving]
    if not signed:
        own, theirs = _softened_logs(own), _softened_logs(theirs)
    moves = _surprises(np.hstack([own, theirs[fitted]]), periods)[seen]
    weights[moving], optimism = _cross_fitted(moves[:, 0], moves[:, 1:])
    shared = (theirs - theirs[fitted].mean(0)) @ weights[moving]
    values = shared if signed else np.exp(shared.clip(-20, 20))
    return SyntheticControl(values, weights, optimism, signed)


def interpolated(values: np.ndarray) -> np.ndarray:
    if not np.isnan(values).any():
        return values
    return np.asarray(pd.DataFrame(values).interpolate(limit_direction="both"))


def _softened_logs(values: np.ndarray) -> np.ndarray:
    """Of each column. One that goes below zero is only scaled."""
    low, size = values.min(0), np.abs(values).mean(0) + 1e-300
    logs = np.log(values.clip(0) + (LOW_VALUE * size - low).clip(0, LOW_VALUE * size))
    return np.asarray(np.where(low < 0, values / size, logs))


def _surprises(values: np.ndarray, periods: Sequence[float]) -> np.ndarray:
    """What each column's recent level and usual season leave open."""
    changes = lfilter([1, -1], [1, -LEVEL_MEMORY], values - values[:4].mean(0), axis=0)
    for period in periods:
        if period % 1 == 0 and len(values) >= FEWEST_CYCLES * period:
            phases = np.eye(int(period))[np.arange(len(values)) % int(period)]
            changes -= SEASON_SHARE * phases @ (phases.T @ changes / phases.sum(0)[:, None])
    return np.asarray(changes - changes.mean(0))


def _cross_fitted(own: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights (J,), blended and scaled by how they do on left-out stretches; and the optimism."""
    own, sizes = own.clip(-3 * own.std(), 3 * own.std()), np.linalg.norm(theirs, axis=0)
    sizes = np.maximum(sizes, 0.5 * np.median(sizes)) + 1e-300  # or a lone blip would count most
    theirs, folds = theirs / sizes, np.arange(len(own)) * FOLDS // len(own)
    left_out = np.vstack(
        [theirs[folds == k] @ _fit(own[folds != k], theirs[folds != k]) for k in range(FOLDS)]
    )
    slopes = (own @ left_out / (np.square(left_out).sum(0) + 1e-300)).clip(0, STRONGEST_SLOPE)
    least = 1e-12 * (own @ own) + 1e-300
    losses = np.square(own[:, None] - left_out * slopes).sum(0) + least
    shares = (losses / losses.min()) ** -min(len(own) / 4, 30)
    shares /= shares.sum()
    weights = _fit(own, theirs) @ (shares * slopes)
    inside = np.square(own - theirs @ weights).sum() + least
    # Half of the gap in logs: the forecast's spread has other sources than these errors.
    return weights / sizes, float(np.clip(shares @ losses / inside, 1, 9) ** 0.25)


def _fit(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Weights (J, penalties), none negative."""
    order = np.argsort(-(own @ theirs), kind="stable")
    singles = order[:MOST_SINGLES]
    members = np.zeros((len(order), len(singles) + len(POOLS) + 1))  # (J, C)
    members[singles, np.arange(len(singles))] = 1
    for k, count in enumerate((*POOLS, len(order)), len(singles)):
        members[order[:count], k] = 1
    design = theirs @ members
    norms = np.linalg.norm(design, axis=0) + 1e-9
    gram, moments = design.T @ design / np.outer(norms, norms), own @ design / norms
    prices = np.diag(np.where(np.arange(len(norms)) < len(singles), 1, POOL_DISCOUNT))
    roots = np.linalg.cholesky(gram + np.multiply.outer(PENALTIES, prices))
    found = [nnls(root.T, np.linalg.solve(root, moments))[0] for root in roots]
    return np.asarray(members / norms @ np.array(found).T)
