"""Kinds of covariate. Each function draws one column."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import DAY, Cadence
from priorcast.prior.chance import stationary_process
from priorcast.prior.economy import simulate_economy
from priorcast.prior.seasonality import draw_season
from priorcast.prior.settings import PriorSettings, Tempo
from priorcast.prior.simulator import simulate_latent

LOAD_SETTINGS = PriorSettings(
    drift=0.3,
    steady_growth=0.0,
    turning_point=0.0,
    level_shifts=0.05,
    regimes=0.0,
    seasonality=0.95,
    odd_period=0.0,
    weekends=0.9,
    outliers=0.03,
    bursts=0.0,
    swell=0.6,
    clockwork=0.0,
    daily_news=0.0,
    waves=0.0,
    autoregression=0.0,
)
INDICATORS = PriorSettings(seasonality=0.3, outliers=0.05, compounding=0.1)


class Span(NamedTuple):
    """The stretch of time that a table's columns share."""

    history: int
    horizon: int
    start: int  # steps since the start of a Sunday
    cadence: Cadence
    tempo: Tempo
    routine: float  # the chance that a load follows a daily routine
    holidays: np.ndarray  # (length,) 1 on the days off that every column shares; or empty

    @property
    def length(self) -> int:
        return self.history + self.horizon

    @property
    def steps_a_day(self) -> float:
        return max(1.0, DAY / self.cadence.step_seconds)

    def latent(self, rng: Generator, settings: PriorSettings) -> np.ndarray:
        step_seconds, periods = self.cadence.step_seconds, np.array(self.cadence.periods)
        return simulate_latent(
            rng, self.history, self.horizon, step_seconds, periods,
            self.tempo, settings, self.start, self.holidays,
        )  # fmt: skip

    @property
    def days(self) -> np.ndarray:
        """Each step's day, counted from a Sunday."""
        return np.asarray((np.arange(self.length) + self.start) / self.steps_a_day).astype(int)

    @property
    def has_weeks(self) -> bool:
        return 7 * self.steps_a_day in self.cadence.periods and self.cadence.step_seconds <= DAY


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def standard(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))


def weather(rng: Generator, span: Span) -> np.ndarray:
    """Temperature, wind or sunshine: smooth, often cyclic, often skewed."""
    spell = log_uniform(rng, 0.15, 3.0) * max(span.steps_a_day, 2.0)
    values = stationary_process(rng, span.length, spell, True) + rng.uniform(
        0.01, 0.2
    ) * rng.normal(size=span.length)
    values += rng.random() * stationary_process(rng, span.length, 10 * spell, False)
    if span.cadence.periods and rng.random() < 0.6:
        within_day = span.steps_a_day >= 2
        period = span.steps_a_day if within_day else span.cadence.periods[-1]
        values += log_uniform(rng, 0.2, 2.5) * draw_season(rng, span.length, period, span.start)
    skew = rng.random()
    if skew < 0.3:
        return np.asarray(np.exp(rng.uniform(0.2, 0.7) * standard(values)))
    return np.asarray(np.maximum(values, rng.uniform(-1, 1)) if skew < 0.4 else values)


def load(rng: Generator, span: Span) -> np.ndarray:
    """Demand or footfall: a series of its own, with the same working week as the target."""
    return span.latent(rng, LOAD_SETTINGS._replace(routine=span.routine))


def indicator(rng: Generator, span: Span) -> np.ndarray:
    """Incomes, prices and populations: an economy of its own, which trends as the target may."""
    step_seconds, periods = span.cadence.step_seconds, np.array(span.cadence.periods)
    logs = simulate_economy(rng, span.history, span.horizon, step_seconds, periods, INDICATORS)
    return np.asarray(np.exp(logs.clip(-6, 6)))


def event(rng: Generator, span: Span) -> np.ndarray:
    """Holidays and campaigns: on or off, from rare to common, for whole days in hourly data."""
    duration = span.steps_a_day * (1 if rng.random() < 0.65 else rng.integers(2, 6))
    blocks = ((np.arange(span.length) + span.start) / duration).astype(int)
    blocks -= blocks[0]
    return np.asarray(
        np.asarray(rng.random(blocks[-1] + 1) < log_uniform(rng, 0.01, 0.5), float)[blocks]
    )


def draw_holidays(rng: Generator, span: Span) -> np.ndarray:
    """1 on about ten days a year, some of them in runs."""
    days = span.days - span.days[0]
    holidays = rng.random(days[-1] + 1) < rng.uniform(0.015, 0.04)
    holidays[1:] |= holidays[:-1] & (rng.random(days[-1]) < 0.25)
    return np.asarray(holidays[days], float)


def price(rng: Generator, span: Span) -> np.ndarray:
    """A list price that changes now and then, with discounts."""
    changes = rng.random(span.length) < log_uniform(rng, 0.01, 0.3) / span.steps_a_day
    listed = np.cumsum(changes * rng.normal(0, log_uniform(rng, 0.01, 0.1), span.length))
    discounts = event(rng, span) * rng.uniform(0.05, 0.4, span.length)
    return np.asarray(np.exp(listed.clip(-2, 2)) * (1 - discounts * (rng.random() < 0.8)))


def category(rng: Generator, span: Span) -> np.ndarray:
    """A kind of weather or of promotion: one of a few levels, in spells."""
    spells = np.cumsum(rng.random(span.length) < log_uniform(rng, 0.1 / span.steps_a_day, 1.0))
    levels = rng.integers(2, 7)
    return np.asarray(rng.choice(levels, spells[-1] + 1, p=rng.dirichlet(np.ones(levels))), float)[
        spells
    ]


def spend(rng: Generator, span: Span) -> np.ndarray:
    """A budget or an index: anything from fresh at each step to a random walk."""
    if rng.random() < 0.55:
        return measurement(rng, span.length)
    return stationary_process(rng, span.length, log_uniform(rng, 0.5, 300.0), False)


def measurement(rng: Generator, length: int) -> np.ndarray:
    """A column of an ordinary table: normal, uniform, skewed, binary or ordinal."""
    kind, values = rng.random(), rng.normal(size=length)
    if kind < 0.45:
        return values
    if kind < 0.7:
        return rng.uniform(-2, 2, length)
    if kind < 0.82:
        return np.exp(rng.uniform(0.3, 1.0) * values)
    return np.asarray(values > rng.uniform(0, 1.6), float) if kind < 0.92 else np.rint(values)


KINDS = {weather: 0.24, load: 0.14, event: 0.17, price: 0.11, category: 0.06, spend: 0.28}
