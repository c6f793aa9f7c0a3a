"""Steps at which a series is closed, and so is zero for certain."""

import numpy as np

from priorcast.distributions.samplers import Steps


def with_closed(steps: Steps, closed: np.ndarray) -> Steps:
    """All the chance of the `closed` steps (S, h) goes to zero. The others keep their ties."""
    if not closed.any():
        return steps
    return steps._replace(
        knots=np.where(closed[..., None], 0.0, steps.knots),
        zero=np.where(closed, np.float32(1), steps.zero),
    )
