"""What a user can change about the prior, and how its sizes follow the frequency."""

from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from pandas.tseries.frequencies import to_offset

from priorcast.data.cycles import DAY, HOUR, MINUTE, MONTH, QUARTER, WEEK, YEAR, Cadence, cadence_of
from priorcast.errors import InputError


class PriorSettings(NamedTuple):
    """The chance that a series has each component, and the mix of links."""

    drift: float = 0.85
    changing_slope: float = 0.55
    slope_breaks: float = 0.4
    steady_growth: float = 0.65
    saturation: float = 0.7
    turning_point: float = 0.1
    level_shifts: float = 0.25
    swell: float = 0.3
    long_memory: float = 0.4
    business_cycle: float = 0.15
    regimes: float = 0.04
    seasonality: float = 0.72
    odd_period: float = 0.1
    weekends: float = 0.65
    holidays: float = 0.5
    changing_volatility: float = 0.4
    outliers: float = 0.25
    bursts: float = 0.1
    noiseless: float = 0.015
    clockwork: float = 0.035
    rounding: float = 0.08
    ceiling: float = 0.025
    dormancy: float = 0.04
    gaps: float = 0.15
    economy: float = 0.95
    routine: float = 0.6
    daily_news: float = 0.2
    daylight: float = 0.05
    closed_days: float = 0.04
    waves: float = 0.04
    steep_tails: float = 0.15
    shares: float = 0.04
    held_readings: float = 0.03
    running_total: float = 0.015
    demand: float = 0.17
    lockdowns: float = 0.015
    compounding: float = 0.015
    rates: float = 0.33
    life_cycles: float = 0.17
    long_waves: float = 0.06
    sticky_prices: float = 0.3
    autoregression: float = 0.15
    # Relative weights of the links from the latent series to the observed one.
    additive: float = 0.38
    multiplicative: float = 0.38
    counts: float = 0.14
    censored: float = 0.03
    signed: float = 0.07


class TableSettings(NamedTuple):
    """The chance of each component of the prior of tables."""

    ordinary: float = 0.17  # a table with no time
    linear_gaussian: float = 0.3  # among those, the exact ruler's kind
    linear_seasonal: float = 0.06  # among tables with time, the exact ruler's kind
    nonlinear: float = 0.5
    bent_sum: float = 0.35
    interaction: float = 0.3
    multiplicative: float = 0.45
    drifting: float = 0.35
    lagged: float = 0.08
    carry_over: float = 0.06
    past_only: float = 0.1
    correlated: float = 0.3
    missing: float = 0.09
    calendar_flags: float = 0.35
    inertia: float = 0.4
    markets: float = 0.2
    passing: float = 0.15
    indicators: float = 0.5


LINKS = 5
Settings = TypeVar("Settings", PriorSettings, TableSettings)


class Tempo(NamedTuple):
    """Typical sizes at one frequency. A step's random change has size 1."""

    drift: float  # median drift a step
    least_wander: float  # range of lasting change over passing noise
    most_wander: float
    persistence: float  # the chance that the level never reverts
    memory: float  # the longest reversion time, in steps
    least_season: float  # range of the seasonal amplitude
    most_season: float
    largest_change: float  # the largest typical relative change a step
    rough: float  # multiplies the chance of counts, bursts, regimes and odd periods
    shortest: float  # range of usual history lengths
    longest: float
    horizon: float  # the usual horizon
    economic: float  # multiplies the chance of an economy


_TEMPOS = {
    MINUTE: Tempo(2e-5, 0.01, 5, 0.10, 3000, 1.0, 100, 0.4, 1.2, 300, 12000, 128, 1e-6),
    15 * MINUTE: Tempo(1.5e-4, 0.02, 10, 0.08, 800, 1.5, 100, 0.4, 1.2, 250, 4000, 96, 1e-6),
    HOUR: Tempo(6e-4, 0.02, 10, 0.10, 250, 1.0, 60, 0.5, 1.2, 200, 2600, 56, 1e-6),
    DAY: Tempo(8e-3, 0.02, 8, 0.40, 300, 0.3, 8, 0.7, 1.5, 70, 4000, 32, 0.14),
    WEEK: Tempo(0.035, 0.03, 15, 0.60, 100, 0.3, 7, 0.6, 1.3, 50, 1600, 16, 0.4),
    MONTH: Tempo(0.10, 0.04, 6, 0.75, 60, 0.3, 8, 0.45, 1.0, 32, 300, 24, 0.92),
    QUARTER: Tempo(0.28, 0.25, 12, 0.85, 30, 0.25, 10, 0.25, 0.35, 14, 130, 8, 1.0),
    YEAR: Tempo(0.65, 0.6, 30, 0.92, 15, 0.3, 3, 0.25, 0.2, 9, 55, 8, 1.0),
}


def tempo_at(step_seconds: float) -> Tempo:
    """Frequencies between the listed ones interpolate on a logarithmic scale."""
    log_steps, table = np.log(list(_TEMPOS)), np.log(list(_TEMPOS.values()))
    at = np.log(step_seconds)
    return Tempo(*(float(np.exp(np.interp(at, log_steps, column))) for column in table.T))


@cache
def pace_of(freq: str) -> tuple[Cadence, Tempo]:
    cadence = cadence_of(to_offset(freq))
    return cadence, tempo_at(cadence.step_seconds)


def checked(settings: Settings) -> Settings:
    """The settings as floats, after checking that each is between 0 and 1."""
    for name, value in settings._asdict().items():
        if not 0 <= value <= 1:
            raise InputError(f"The prior's {name} must be between 0 and 1; got {value!r}.")
    if isinstance(settings, PriorSettings) and not any(settings[-LINKS:]):
        raise InputError("At least one of the prior's links needs a weight above 0.")
    return type(settings)(*map(float, settings))
