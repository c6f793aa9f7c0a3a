"""The outcome as a curve of one weighted sum of the columns: a single-index model.

A treatment may shift the curve, scale it and bend it. That holds straight, multiplicative and
saturating outcomes, and effects that grow with a unit's baseline, in few coefficients.
Shapes: N rows, F columns.
"""

from typing import NamedTuple

import numpy as np

from priorcast.causal.regression import FIXED, Fit, tuned

# The prior variances of: the level, the treatment's shift of the outcome and of the index, its
# scaling of the curve, the curve's bend, and the treatment's change to the bend.
SHAPE_VARIANCES = (4.0, 4.0, 0.1, 0.1, 0.2, 0.05)
SHAPES = len(SHAPE_VARIANCES)
STEEPEST = 5.0  # past this exponent the curve goes on straight
MOST_STEPS = 25


class Index(NamedTuple):
    parameters: np.ndarray  # (SHAPES + F,)
    fit: Fit

    @property
    def families(self) -> np.ndarray:
        return _families(len(self.parameters))

    def score(self, columns: np.ndarray) -> np.ndarray:
        return np.asarray(columns @ self.parameters[SHAPES:])

    def tangent(self, columns: np.ndarray, treatment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An offset (N,) and a design (N, SHAPES + F): the model, made linear in its parameters."""
        return _tangent(self.parameters, columns, treatment)


def fit_index(
    columns: np.ndarray,
    treatment: np.ndarray,
    target: np.ndarray,
    roots: np.ndarray,
    start: Index | None = None,
) -> Index:
    """Damped Gauss-Newton steps. `roots` are those of the rows' weights."""
    count = columns.shape[1]
    parameters, families = np.zeros(SHAPES + count), _families(SHAPES + count)
    variances, noise = np.append(SHAPE_VARIANCES, np.full(count, 0.5 / max(count, 1))), 0.5
    if start is not None:
        parameters, variances, noise = start.parameters, start.fit.variances, start.fit.noise

    def cost(candidate: np.ndarray) -> float:
        errors = roots * (target - _curve(candidate, columns, treatment)[0])
        return float(errors @ errors / noise + (np.square(candidate) / variances).sum())

    for step in range(MOST_STEPS):
        offset, design = _tangent(parameters, columns, treatment)
        fit = tuned(
            design * roots[:, None], (target - offset) * roots, variances, families, noise, 1
        )
        variances, noise = fit.variances, fit.noise
        before, move = cost(parameters), fit.posterior.mean - parameters
        for _ in range(6):
            if (after := cost(parameters + move)) <= before:
                parameters = parameters + move
                break
            move = move / 2
        if step >= 2 and before - after < 0.3:
            break
    return Index(parameters, fit)


def _families(count: int) -> np.ndarray:
    return np.where(np.arange(count) < SHAPES, FIXED, 0)


def _curve(
    parameters: np.ndarray, columns: np.ndarray, treatment: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The outcome, and its slopes by the index, by the scale and by the bend."""
    level, shift, inner_shift, scaling, bend, bending = parameters[:SHAPES]
    index = columns @ parameters[SHAPES:] + inner_shift * treatment
    scale, bend = 1 + scaling * treatment, bend + bending * treatment.clip(-3, 3)
    bend = np.where(np.abs(bend) < 1e-4, 1e-4, bend)
    exponent = np.minimum(bend * index, STEEPEST)
    slope = np.exp(exponent)
    curve = (np.expm1(exponent) + slope * (bend * index - exponent)) / bend
    by_bend = (slope * index - curve) / bend
    return level + shift * treatment + scale * curve, scale * slope, curve, scale * by_bend


def _tangent(
    parameters: np.ndarray, columns: np.ndarray, treatment: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    outcome, by_index, by_scale, by_bend = _curve(parameters, columns, treatment)
    shapes = (
        *(np.ones(len(outcome)), treatment, by_index * treatment, by_scale * treatment),
        *(by_bend, by_bend * treatment.clip(-3, 3)),
    )
    design = np.column_stack([*shapes, by_index[:, None] * columns])
    return outcome - design @ parameters, design
