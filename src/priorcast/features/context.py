"""What a backend may know about one series."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from priorcast.data.cycles import Cadence
from priorcast.data.panel import Covariate

SHORTEST_MEMORY = 2048
LONGEST_MEMORY = 32768
REMEMBERED_CYCLES = 8

# Factors (h,) on the horizon, by what brings them: "events", "year", or a covariate's place.
Causes = dict[str | int, np.ndarray]


class Context(NamedTuple):
    history: np.ndarray  # starts and ends with an observed value
    clock: np.ndarray  # the local time of each step, in steps; continued evenly past its end
    step_seconds: float  # 0 for integer time
    periods: tuple[float, ...]
    search: bool  # whether to look for further periods
    floor: float  # -inf if there is none


class Record(NamedTuple):
    """One series as it was recorded. Its steps count from the origin, which is step 0."""

    values: np.ndarray  # up to the origin, with at least one observed
    covariates: tuple[Covariate, ...]
    past: np.ndarray  # (values, covariates)
    future: np.ndarray  # (h, covariates)
    floor: float
    cadence: Cadence
    clock: Callable[[int, int], np.ndarray]  # from a first step to a last, as in `Context`
    days: Callable[[int, int], np.ndarray]  # likewise: the local day of each, since 1970
    holidays: dict[str, np.ndarray] | None = None  # None if the dates are not real ones
    month: int | None = None  # the origin's since January 1970, in monthly data
    labels_end: bool = False  # whether a long step's date is its last day


class Known(NamedTuple):
    """What was taken out of a history, at the steps after it. It is put back on the forecast."""

    pole: float  # effects are in proportion to the distance from it
    factor: np.ndarray  # (steps,)
    spread: np.ndarray  # (steps,) the factor's standard deviation


class Timeline(NamedTuple):
    """One series over its history and the steps after it, to the end of the horizon."""

    context: Context
    delay: int  # missing steps between the history and the origin
    h: int
    weekdays: np.ndarray | None  # (steps,) 0 for Monday; None if steps are longer than a day
    covariates: tuple[Covariate, ...]
    values: np.ndarray  # (steps, covariates), NaN where missing or not known ahead
    known: Known | None = None
    causes: Causes | None = None  # of `known`, for explanations


@lru_cache(maxsize=64)
def memory(periods: tuple[float, ...]) -> int:
    """How many of a history's last steps a backend reads."""
    longest = max((period for period in periods if period <= LONGEST_MEMORY / 2), default=0)
    return min(max(SHORTEST_MEMORY, math.ceil(REMEMBERED_CYCLES * longest)), LONGEST_MEMORY)
