"""Past the range that a covariate has had, its effect goes on, and less surely."""

import numpy as np

from priorcast.features.amounts import Amounts
from priorcast.features.covariate_columns import standardised, tamed

MARGIN = 0.5  # standard deviations beyond the range, which the backends were trained to meet
FOLLOWED, UNSURE = 0.7, 0.45  # shares of the straight effect's continuation


def beyond_range(
    amounts: Amounts, ahead: np.ndarray, context: int
) -> tuple[np.ndarray, np.ndarray]:
    """The factors at the steps of `ahead` (covariates, h), and their standard deviations.

    The range is that of the last `context` steps, which is all that a backend reads.
    """
    past, h = amounts.columns[:, -context:], ahead.shape[1]
    if ((ahead >= past.min(1, keepdims=True)) & (ahead <= past.max(1, keepdims=True))).all():
        return np.ones(h), np.zeros(h)
    past, ahead = np.split(standardised(np.hstack([past, ahead]).T, past.shape[1])[0], [-h])
    beyond = ahead - ahead.clip(past.min(0) - MARGIN, past.max(0) + MARGIN)
    if not beyond.any() or np.count_nonzero(amounts.values[-context:] > 0) < 6:
        return np.ones(h), np.zeros(h)
    baseline = Amounts(amounts.values[-context:], past.T, amounts.pace).baseline()
    slopes = baseline.slopes * (np.abs(baseline.slopes) > 2 * baseline.slope_errors)
    # The backends follow a covariate only as far as `tamed` lets them.
    lost = FOLLOWED * np.where(beyond == 0, 0, ahead - tamed(ahead)) @ slopes
    unsure, falls = UNSURE * np.abs(beyond) @ np.abs(slopes), beyond @ slopes < 0
    return np.exp(lost.clip(max=0)) + lost.clip(0), np.where(falls, np.tanh(unsure), unsure)
