"""Components of data finer than a day: what people and the sun do at each time of day."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.prior.chance import (
    between,
    happens,
    mean_and_spread,
    normal,
    size_between,
    stationary_process,
)
from priorcast.runtime.compiled import compiled


@compiled
def draw_routine(rng: Generator, day: float, start: int, off: np.ndarray, days: int) -> np.ndarray:
    """Rush hours, office hours and evenings, each with its own strength on each day.

    `off` is 1 on days off. The result has unit spread.
    """
    length = len(off)
    routine = np.zeros(length)
    fickleness = size_between(rng, 0.02, 0.6)
    for k in range(1 + int(4 * rng.random())):
        _add_activity(rng, routine, day, start, off, days, fickleness, k == 0)
    lowest, spread = routine.min(), mean_and_spread(routine)[1]
    if happens(rng, 0.35):  # a multiplicative link then gives empty nights and broad peaks
        night = spread * size_between(rng, 0.02, 0.6)
        for t in range(length):
            routine[t] = math.log(max(routine[t], 0.3 * lowest) - 0.3 * lowest + night)
    elif happens(rng, 0.2):  # speeds fall when the roads fill
        routine *= -1.0
    mean, spread = mean_and_spread(routine)
    for t in range(length):
        routine[t] = (routine[t] - mean) / spread
    return routine


@compiled
def _add_activity(
    rng: Generator,
    routine: np.ndarray,
    day: float,
    start: int,
    off: np.ndarray,
    days: int,
    fickleness: float,
    main: bool,
) -> None:
    length = len(routine)
    count = int(length / day) + 3
    centre = between(rng, 0.48, 0.62) if main else between(rng, 0.25, 0.92)
    width = between(rng, 0.14, 0.33) if main else size_between(rng, 0.025, 0.16)
    width = max(width, 0.7 / day)
    flat_top = happens(rng, 0.65 if main else 0.15)
    height = 1.0 if main else math.exp(0.7 * normal(rng) - 0.6)
    # The sun on solar panels lowers a load, and knows no weekends.
    sunny = not main and happens(rng, 0.15)
    if sunny:
        centre, width, height = between(rng, 0.48, 0.58), between(rng, 0.1, 0.18), -2 * height
    rested = 1.0 if sunny else between(rng, 0.0, 1.1 if main or happens(rng, 0.6) else 2.5)
    lie_in = 0.0 if sunny else between(rng, 0.0, 0.07) * (centre < 0.6)
    strengths = stationary_process(rng, count, size_between(rng, 0.3, 8.0), False)
    slow = stationary_process(rng, count, size_between(rng, 10.0, 60.0), True)
    timing = stationary_process(rng, count, size_between(rng, 0.3, 60.0), False)
    fickleness *= math.exp(0.5 * normal(rng))
    seasonal, jitter = size_between(rng, 0.02, 0.4), size_between(rng, 0.001, 0.02)
    habits = size_between(rng, 0.005, 0.2) * (off.max() > 0)
    weekdays = stationary_process(rng, days, 0.7, False)
    overcast = sunny or happens(rng, 0.25)  # then most days are alike, and a few fall short
    first = int(start / day)
    for index in range(count):
        swing = fickleness * strengths[index]
        if overcast:
            swing = -math.log1p(math.exp(2 * strengths[index] - 1.5) * (1 if sunny else fickleness))
        habit = habits * weekdays[(first + index) % days]
        strengths[index] = height * math.exp(swing + seasonal * slow[index] + habit)
    ragged = size_between(rng, 0.01, 0.3)
    texture = stationary_process(rng, length, max(0.3, day * size_between(rng, 0.01, 0.15)), False)
    for t in range(length):
        days_in = (t + start) / day
        index = int(days_in) - first
        apart = days_in % 1 - centre - lie_in * off[t] - jitter * timing[index]
        apart = ((apart - math.floor(apart + 0.5)) / width) ** 2
        if apart < 7:
            shape = math.exp(-(apart**3) if flat_top else -apart) * (1 + ragged * texture[t])
            routine[t] += strengths[index] * (1 + (rested - 1) * off[t]) * shape


@compiled
def add_daily_shocks(rng: Generator, latent: np.ndarray, day: float, start: int) -> None:
    """Auctions and rosters are set a day at a time, so level and tilt change at midnight."""
    count = int(len(latent) / day) + 3
    memory, size = size_between(rng, 0.3, 5.0), size_between(rng, 0.5, 4.0)
    levels, tilts = (
        stationary_process(rng, count, memory, False),
        stationary_process(rng, count, memory, False),
    )
    lean, daytime, first = rng.random(), 2 * rng.random(), int(start / day)
    for t in range(len(latent)):
        days_in = (t + start) / day
        index, time = int(days_in) - first, days_in % 1
        shock = levels[index] + lean * tilts[index] * (4 * time - 2)
        latent[t] += size * shock * (0.5 + daytime * 4 * time * (1 - time))


@compiled
def link_daylight(rng: Generator, latent: np.ndarray, history: int, day: float, start: int) -> None:
    """Solar power: nothing at night, and a clear-sky curve that the latent series clouds over."""
    mean, spread = mean_and_spread(latent[:history])
    contrast, clear = between(rng, 0.5, 2.5), between(rng, -0.5, 2.5)
    noon, seasons, date = between(rng, 0.47, 0.56), between(rng, 0.0, 0.55), rng.random()
    roundness, capacity = between(rng, 0.6, 1.5), between(rng, 0.7, 2.0)
    for t in range(len(latent)):
        days_in = (t + start) / day
        summer = seasons * math.cos(2 * math.pi * (days_in / 365.25 + date))
        height = max(math.cos(2 * math.pi * (days_in - noon)) + summer, 0.0)
        cloud = math.exp(min(-clear - contrast * (latent[t] - mean) / spread, 30.0))
        latent[t] = min(height**roundness * (0.08 + 0.92 / (1 + cloud)), capacity)
