"""Which cycles a series has, and how its days off change them."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import DAY, MONTH
from priorcast.prior import routine, seasonality
from priorcast.prior.chance import between, happens, size_between
from priorcast.prior.settings import PriorSettings, Tempo
from priorcast.runtime.compiled import compiled


@compiled
def add_seasons(
    rng: Generator,
    latent: np.ndarray,
    history: int,
    start: int,
    holidays: np.ndarray,
    step_seconds: float,
    periods: np.ndarray,
    tempo: Tempo,
    settings: PriorSettings,
) -> np.ndarray:
    """Add the calendar's cycles and perhaps an odd one. Returns the strongest one's shape."""
    length = len(latent)
    strongest, strongest_size = np.zeros(length), 0.0
    within_day = step_seconds < DAY
    for k in range(len(periods) + 1):
        size = size_between(rng, tempo.least_season, tempo.most_season)
        chance = settings.seasonality
        if k < len(periods):
            period = periods[k]
        else:
            chance = settings.odd_period * tempo.rough
            period = size_between(rng, 2.5, max(4.0, min(history / 3, 600.0)))
            if happens(rng, 0.65):
                period = math.floor(period)
            if DAY <= step_seconds < MONTH / 3 and happens(rng, 0.3):
                period = MONTH / step_seconds
        is_day = within_day and k == len(periods) - 2
        if is_day:
            chance = chance**0.3
        elif within_day and k < len(periods):  # the week and the hour are mostly faint
            chance, size = chance / 2, size * size_between(rng, 0.02, 0.3)
        if not happens(rng, chance):
            continue
        season = seasonality.draw_season(rng, length, period, start)
        is_week = step_seconds == DAY and k == 0 and len(periods) == 2
        day = period if is_day else 1.0
        days = int(periods[k + is_day] / day + 0.5) if is_day or is_week else 1
        is_routine = is_day and period >= 8 and happens(rng, settings.routine)
        off = np.zeros(length)
        if (is_day or is_week) and (happens(rng, settings.weekends) or len(holidays) > 0):
            unforeseen = is_day and len(holidays) == 0 and happens(rng, settings.holidays)
            off = seasonality.draw_days_off(rng, length, day, days, start, unforeseen)
            for t in range(len(holidays)):
                off[t] = max(off[t], holidays[t])
            if is_day:
                other = seasonality.draw_season(rng, length, period, start)
                seasonality.add_weekends(rng, season, off, other)
            else:
                drop, rest = (2.2 if happens(rng, 0.7) else -2.2), between(rng, 0.05, 0.6)
                for t in range(length):
                    season[t] = rest * season[t] - drop * (off[t] - 0.25)
        if is_routine:
            season = routine.draw_routine(rng, period, start, off, days)
        if is_routine and happens(rng, 0.65):  # a routine already varies from day to day
            for t in range(length):
                latent[t] += size * season[t]
        else:
            seasonality.add_evolving(rng, latent, season, period, size)
        if is_week and happens(rng, settings.holidays):
            seasonality.add_holidays(rng, latent, periods[1], int(period), 1.0 + 1.5 * size)
        if size > strongest_size:
            strongest, strongest_size = season, size
    return strongest
