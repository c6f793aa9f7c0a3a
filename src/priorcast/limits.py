"""Stated limits, and checks of the arguments that they bound."""

import math
import os
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from priorcast.errors import InputError

MOST_STEPS_AHEAD = 10_000
LONGEST_PERIOD = 16_384
MOST_COVARIATES = 100
# Each of these runs in MEMORY_GB, and grows with what the user allows in MEMORY_VARIABLE.
MEMORY_GB, MEMORY_VARIABLE = 6, "PRIORCAST_MEMORY_GB"
MOST_FORECAST_STEPS = 10_000_000  # series x steps in one call, over all scenarios
COVARIATES_WEIGHT, GROUPS_WEIGHT = 2, 5  # how many steps one then counts for
MOST_PATH_VALUES = 300_000_000  # series x draws x steps in an array
MOST_VALUES_A_SERIES = 100_000_000  # draws x steps, behind a total, a peak or a crossing
MOST_QUANTILES = 100_000_000  # series x steps x levels
MOST_PATH_ROWS = 40_000_000  # series x draws x steps in a frame
# A gap is taken for a mistyped time when it passes both of these.
LONGEST_GAP = 20_000
LONGEST_GAP_PER_ROW = 10
# So is one that cuts off a first or last row, if it passes both of these.
LONGEST_GAP_AT_AN_END = 300
LONGEST_GAP_PER_SPAN = 3  # times the span of the other rows
# The time grid may hold this many empty values, or this many for each filled one if that is more.
EMPTY_VALUES = 50_000_000
EMPTY_PER_FILLED = 10


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    if int(value) > most:
        raise InputError(f"{name}={value} is past the limit of {most:,}. Lower it.")
    return int(value)


def check_size(sizes: dict[str, int], most: int, advice: str) -> None:
    """Refuse work whose `sizes`, each under its unit, multiply to more than fits in memory."""
    allowed = os.environ.get(MEMORY_VARIABLE) or str(MEMORY_GB)
    if not allowed.isdecimal() or int(allowed) == 0:
        raise InputError(f"{MEMORY_VARIABLE} must be a whole number of GB; got {allowed!r}.")
    if math.prod(sizes.values()) > (most := most * int(allowed) // MEMORY_GB):
        asked = " x ".join(f"{size:,} {unit}" for unit, size in sizes.items())
        raise InputError(
            f"{asked} is past the limit of {most:,} for {allowed} GB of memory. {advice} "
            f"On a larger machine, set {MEMORY_VARIABLE}."
        )


def check_forecast_size(
    series: int, h: int, covariates: bool, groups: bool, scenarios: int = 1
) -> None:
    sizes = {"series": series, "steps": h} | ({"scenarios": scenarios} if scenarios > 1 else {})
    weight = GROUPS_WEIGHT if groups else COVARIATES_WEIGHT if covariates else 1
    check_size(sizes, MOST_FORECAST_STEPS // weight, "Lower h, or forecast fewer series at once.")


def checked_horizon(h: Any) -> int:
    return whole_number("h", h, most=MOST_STEPS_AHEAD)


def checked_periods(season_length: Any) -> tuple[float, ...] | None:
    """The periods of a `season_length` argument, shortest first. 1 stands for no season."""
    if season_length is None:
        return None
    given = list(season_length) if isinstance(season_length, Iterable) else [season_length]
    real = all(isinstance(period, Real) and not isinstance(period, bool) for period in given)
    if not real or len(given) > 3 or not all(p == 1 or 2 <= p <= LONGEST_PERIOD for p in given):
        raise InputError(
            f"season_length must be 1 for no season, or up to three periods of 2 to "
            f"{LONGEST_PERIOD:,} steps; got {season_length!r}."
        )
    return tuple(sorted({float(period) for period in given} - {1.0}))


def checked_bounds(bounds: Any) -> tuple[float, float] | None:
    if bounds is None:
        return None
    pair = tuple(bounds) if isinstance(bounds, tuple | list) else ()
    if len(pair) == 2 and all(bound is None or isinstance(bound, Real) for bound in pair):
        lower = -math.inf if pair[0] is None else float(pair[0])
        upper = math.inf if pair[1] is None else float(pair[1])
        if lower < upper:
            return lower, upper
    raise InputError(
        f"bounds must be (lower, upper) with lower below upper, None for open; got {bounds!r}."
    )
