"""What the series model may know about one series."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SHORTEST_MEMORY = 2048
LONGEST_MEMORY = 32768
REMEMBERED_CYCLES = 8


class Effects(NamedTuple):
    """What the covariates add to the warped target, over the history and the horizon."""

    curves: np.ndarray  # (3, steps) the best estimate, then two rivals as offsets from it
    doubts: np.ndarray  # (2, steps) its spread from unknown coefficients, and from unknown cells
    places: np.ndarray  # (covariates, steps) the main ones, each scaled by its effect
    facts: np.ndarray  # (EFFECT_FACTS,) how good the regression is


class Context(NamedTuple):
    history: np.ndarray  # starts and ends with an observed value
    clock: np.ndarray  # the local time of each step, in steps; continued evenly past its end
    step_seconds: float  # 0 for integer time
    periods: tuple[float, ...]
    search: bool  # whether to look for further periods
    floor: float  # -inf if there is none
    effects: Effects | None = None


def memory(periods: Sequence[float]) -> int:
    """How many of a history's last steps the model reads."""
    longest = max((period for period in periods if period <= LONGEST_MEMORY / 2), default=0)
    return min(max(SHORTEST_MEMORY, math.ceil(REMEMBERED_CYCLES * longest)), LONGEST_MEMORY)
