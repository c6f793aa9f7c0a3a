"""The seasons that the regressions on a series allow for."""

import numpy as np

from priorcast.data.panel import Panel
from priorcast.features.periods import find_period

STRICTNESS = 1.5


def periods_of(panel: Panel, history: np.ndarray) -> tuple[float, ...]:
    """The user's, or the calendar's, or else one that the `history` shows."""
    if panel.periods is not None:
        return panel.periods
    if panel.grid.cadence.step_seconds:
        return panel.grid.cadence.periods
    period = find_period(np.array(history, float), STRICTNESS)
    return (period,) if period else ()
