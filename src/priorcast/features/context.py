"""What a backend may know about one series."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from priorcast.data.panel import Covariate

SHORTEST_MEMORY = 2048
LONGEST_MEMORY = 32768
REMEMBERED_CYCLES = 8


class Context(NamedTuple):
    history: np.ndarray  # starts and ends with an observed value
    clock: np.ndarray  # the local time of each step, in steps; continued evenly past its end
    step_seconds: float  # 0 for integer time
    periods: tuple[float, ...]
    search: bool  # whether to look for further periods
    floor: float  # -inf if there is none


class Timeline(NamedTuple):
    """One series over its history and the steps after it, to the end of the horizon."""

    context: Context
    delay: int  # missing steps between the history and the origin
    h: int
    weekdays: np.ndarray | None  # (steps,) 0 for Monday; None if steps are longer than a day
    covariates: tuple[Covariate, ...]
    values: np.ndarray  # (steps, covariates), NaN where missing or not known ahead


@lru_cache(maxsize=64)
def memory(periods: tuple[float, ...]) -> int:
    """How many of a history's last steps a backend reads."""
    longest = max((period for period in periods if period <= LONGEST_MEMORY / 2), default=0)
    return min(max(SHORTEST_MEMORY, math.ceil(REMEMBERED_CYCLES * longest)), LONGEST_MEMORY)
