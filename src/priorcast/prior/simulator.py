"""One whole series, put together from the named components."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import DAY
from priorcast.prior import noise, observation, routine, seasonality, trend
from priorcast.prior.calendar_cycles import add_seasons
from priorcast.prior.chance import happens, normal, size_between
from priorcast.prior.demand import simulate_demand
from priorcast.prior.economy import simulate_economy
from priorcast.prior.settings import PriorSettings, Tempo
from priorcast.runtime.compiled import compiled


@compiled
def simulate(
    rng: Generator,
    history: int,
    horizon: int,
    step_seconds: float,
    periods: np.ndarray,
    tempo: Tempo,
    settings: PriorSettings,
) -> np.ndarray:
    """`history + horizon` values, NaN where missing. `periods` are the calendar's."""
    enough = max(history, 12)  # a few points are too few to set scales by
    if happens(rng, settings.demand * min(tempo.rough, 1.0) * min(settings.counts / 0.1, 1.0)):
        latent = simulate_demand(rng, enough, horizon, step_seconds, periods, tempo, settings)
    elif is_economy(rng, tempo, settings):
        latent = simulate_economy(rng, enough, horizon, step_seconds, periods, settings)
        observe_economy(rng, latent, enough, settings)
    else:
        start, no_holidays = int(rng.random() * 1e5), np.zeros(0)
        latent = simulate_latent(
            rng, enough, horizon, step_seconds, periods, tempo, settings, start, no_holidays
        )
        observe(rng, latent, enough, tempo, settings, DAY / step_seconds, start)
        if 7 * DAY / step_seconds in periods and happens(rng, settings.closed_days):
            off = seasonality.draw_days_off(rng, len(latent), DAY / step_seconds, 7, start, True)
            observation.close_on_days_off(latent, off)
    if happens(rng, settings.gaps):
        observation.punch_gaps(rng, latent, periods[0] if len(periods) > 0 else 1.0)
    return latent[: history + horizon]


@compiled
def is_economy(rng: Generator, tempo: Tempo, settings: PriorSettings) -> bool:
    """An economy takes the place of a series that would have had a positive link."""
    positive = settings.additive + settings.multiplicative
    others = (settings.counts + settings.censored) * tempo.rough + settings.signed
    return happens(rng, settings.economy * tempo.economic * positive / (positive + others))


@compiled
def observe_economy(
    rng: Generator, logs: np.ndarray, history: int, settings: PriorSettings
) -> None:
    for t in range(len(logs)):
        logs[t] = math.exp(min(logs[t], 30.0))
    if happens(rng, settings.rounding):
        observation.round_off(rng, logs, history)


@compiled
def simulate_latent(
    rng: Generator,
    history: int,
    horizon: int,
    step_seconds: float,
    periods: np.ndarray,
    tempo: Tempo,
    settings: PriorSettings,
    start: int,
    holidays: np.ndarray,
) -> np.ndarray:
    """The series before any link, in units of a step's random change.

    It begins `start` steps after the start of a Sunday. `holidays` is 1 at the steps that are
    days off besides weekends, or empty to leave them to chance.
    """
    latent = np.zeros(history + horizon)
    # Economies are never clockwork, so the other series make up for them.
    if happens(rng, settings.clockwork / (1 - 0.9 * settings.economy * tempo.economic)):
        _add_clockwork(rng, latent, history, periods)
        return latent
    season = add_seasons(
        rng, latent, history, start, holidays, step_seconds, periods, tempo, settings
    )

    ratio = size_between(rng, tempo.least_wander, tempo.most_wander)
    lasting, passing = ratio / math.hypot(1, ratio), 1 / math.hypot(1, ratio)
    trend.add_growth(rng, latent, history, 0.25 + 0.75 * lasting, tempo, settings)
    quiet = size_between(rng, 1e-4, 0.1) if happens(rng, settings.noiseless) else 1.0
    changing = happens(rng, settings.changing_volatility)
    volatility = noise.draw_volatility(rng, season, changing, tempo)
    trend.add_wander(rng, latent, quiet * lasting, volatility, tempo)
    noise.add_noise(rng, latent, quiet * passing, volatility)
    if quiet == 1.0:
        if happens(rng, settings.turning_point):
            trend.add_turning_point(rng, latent, history, tempo)
        if happens(rng, settings.swell):
            trend.add_swell(rng, latent, tempo)
        if happens(rng, settings.long_memory * tempo.rough):
            trend.add_long_memory(rng, latent, volatility, tempo)
        if happens(rng, settings.business_cycle):
            trend.add_business_cycle(rng, latent, tempo)
        if happens(rng, settings.autoregression):
            noise.add_autoregression(rng, latent, volatility, periods[0] if len(periods) else 0.0)
        if happens(rng, settings.outliers):
            noise.add_outliers(rng, latent)
        if happens(rng, settings.bursts * tempo.rough):
            noise.add_bursts(rng, latent, season)
        if step_seconds <= DAY / 4 and happens(rng, settings.daily_news):
            routine.add_daily_shocks(rng, latent, DAY / step_seconds, start)
        if happens(rng, settings.waves * tempo.rough):
            trend.add_waves(rng, latent, history)
    if happens(rng, settings.level_shifts):
        trend.add_level_shifts(rng, latent, history)
    if happens(rng, settings.regimes * tempo.rough):
        trend.add_regimes(rng, latent)
    return latent


@compiled
def _add_clockwork(rng: Generator, latent: np.ndarray, history: int, periods: np.ndarray) -> None:
    """Meters and schedules: a straight line and a fixed cycle, under plain noise or none."""
    size = size_between(rng, 1.0, 30.0) if happens(rng, 0.6) else size_between(rng, 30.0, 1e5)
    slope = size * 4 * normal(rng) / history if happens(rng, 0.75) else 0.0
    period = float(int(size_between(rng, 3.0, max(4.0, history / 3))))
    if len(periods) > 0 and happens(rng, 0.7):
        period = periods[int(rng.random() * len(periods))]
    season = seasonality.draw_season(rng, len(latent), period, 0)
    amplitude = size if happens(rng, 0.6) else 0.0
    for t in range(len(latent)):
        latent[t] = slope * t + amplitude * season[t] + normal(rng)


@compiled
def observe(
    rng: Generator,
    latent: np.ndarray,
    history: int,
    tempo: Tempo,
    settings: PriorSettings,
    day: float,
    start: int,
) -> None:
    """Turn `latent` into recorded values, in place. `day` is the number of steps in one."""
    if day >= 8 and happens(rng, settings.daylight):
        routine.link_daylight(rng, latent, history, day, start)
        return
    counts, censored = settings.counts * tempo.rough, settings.censored * tempo.rough
    left = 1 - settings.economy * tempo.economic  # of the positive links, by economies
    additive, positive = (
        left * settings.additive,
        left * (settings.additive + settings.multiplicative),
    )
    link = rng.random() * (counts + positive + censored + settings.signed)
    if link < counts:
        observation.link_counts(rng, latent, history)
    else:
        is_multiplicative = counts + additive <= link < counts + positive
        if not is_multiplicative and happens(rng, settings.steep_tails * tempo.rough):
            observation.bend_tails(rng, latent, history)
        if happens(rng, settings.shares * tempo.rough):
            observation.link_share(rng, latent, history)
        elif link < counts + additive:
            observation.link_additive(rng, latent, history)
        elif is_multiplicative:
            observation.link_multiplicative(rng, latent, history, tempo)
            if happens(rng, settings.saturation):
                observation.saturate(rng, latent, history, tempo)
        else:
            observation.link_shifted(rng, latent, history, link < counts + positive + censored)
        if happens(rng, settings.ceiling * tempo.rough):
            observation.cap(rng, latent, history)
        if happens(rng, settings.rounding):
            observation.round_off(rng, latent, history)
    if happens(rng, settings.dormancy * tempo.rough):
        observation.make_dormant(rng, latent, history)
    if happens(rng, settings.held_readings * tempo.rough):
        observation.hold_readings(rng, latent, history)
    if happens(rng, settings.running_total * tempo.rough):
        observation.accumulate(rng, latent)
