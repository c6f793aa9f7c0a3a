"""How a series answers to a lever over time, for the prior and for inference alike."""

from typing import NamedTuple

import numpy as np

HELD_STEPS = 4  # over which `held` is a mean
SLOWEST_DECAY = 0.9


class Response(NamedTuple):
    """Each field is a number, or an array of draws."""

    # The mean effect on the log of the target, over its first steps, of a lever raised by 1 and
    # held. Data tell this better than its parts, whether the lever moves in spikes or in steps.
    held: np.ndarray
    later: np.ndarray  # all later steps' effect over the first's: carry-over, or -1 to 0 for a dip
    decay: np.ndarray  # of that later effect, a step

    @property
    def immediate(self) -> np.ndarray:
        arrived = 1 - sum(self.decay**step for step in range(HELD_STEPS)) / HELD_STEPS
        return np.asarray(self.held / (1 + self.later * arrived))

    @property
    def lasting(self) -> np.ndarray:
        return np.asarray(self.immediate * (1 + self.later))

    def to(self, changes: np.ndarray) -> np.ndarray:
        """The effect (..., steps) of these `changes` (steps,) of the lever."""
        lingering = np.zeros((len(changes), *np.shape(self.decay)))
        for step in range(1, len(changes)):
            lingering[step] = (
                self.decay * lingering[step - 1] + (1 - self.decay) * changes[step - 1]
            )
        later = np.moveaxis(self.later * lingering, 0, -1)
        return np.asarray(self.immediate[..., None] * (changes + later))
