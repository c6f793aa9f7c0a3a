"""Hidden confounding: one more uncertain slope, which only outside variation can pin down.

Instruments and randomised rows both give a part of the treatment that no confounder has touched.
The response surface's errors must not move with that part. Shapes: N rows, F columns.
"""

from typing import NamedTuple

import numpy as np

from priorcast.causal.tables.surface import fit_propensity

BIAS_SHARE = 0.5  # of the slope that would explain all that the columns leave unexplained


class Bias(NamedTuple):
    """What to add to the observed slope of the outcome on the treatment."""

    mean: float
    variance: float
    prior_spread: float
    unshrunk: float  # as two-stage least squares has it
    strength: float  # the first stage's F-statistic
    share: float  # of the treatment's own variation that is untouched


def untouched_variation(
    columns: np.ndarray, treatment: np.ndarray, instruments: np.ndarray, randomised: np.ndarray
) -> np.ndarray:
    """(N, sources), with what the columns explain taken out."""
    parts = [one - fit_propensity(columns, one).of(columns) for one in instruments.T]
    own = treatment[randomised]
    if len(own) and np.ptp(own) > 0:
        parts.append(np.zeros(len(treatment)))
        parts[-1][randomised] = own - fit_propensity(columns[randomised], own).of(
            columns[randomised]
        )
    return np.column_stack(parts) if parts else columns[:, :0]


def estimate_bias(
    sources: np.ndarray, surprises: np.ndarray, errors: np.ndarray, prior_spread: float
) -> Bias:
    """From the treatment's `surprises` (N,) given the columns, and the outcome's `errors` (N,)."""
    count = sources.shape[1]
    if not count or not prior_spread:
        return Bias(0.0, prior_spread**2, prior_spread, 0.0, 0.0, 0.0)
    untouched = sources @ np.linalg.lstsq(sources, surprises, rcond=None)[0]
    explained, total = untouched @ surprises + 1e-12, surprises @ surprises + 2e-12
    strength = (
        explained / count / max(total - explained, 1e-3 * total) * max(len(errors) - count, 1)
    )
    unshrunk, mean = untouched @ errors / explained, 0.0
    for _ in range(2):  # the errors under the corrected slope say how sure the correction is
        squares = np.square(errors - mean * surprises)
        sampling = np.square(untouched) @ (squares + squares.mean()) / 2 / explained**2
        # A first stage with a strength of 1 is what chance alone would give.
        precision = max(1 - 1 / max(strength, 1), 0) / (sampling + 1e-12)
        variance = 1 / (precision + prior_spread**-2)
        mean = variance * precision * unshrunk
    return Bias(mean, variance, prior_spread, unshrunk, strength, explained / total)
