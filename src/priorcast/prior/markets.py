"""A price that clears a market: demand less free supply, through a rising curve of costs."""

import numpy as np
from numpy.random import Generator

from priorcast.prior import covariates, observation, routine
from priorcast.prior.chance import shocks, stationary_process
from priorcast.prior.covariates import Span, log_uniform, standard
from priorcast.prior.settings import PriorSettings


def draw_market(
    rng: Generator, span: Span, count: int, prior: PriorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The price, and `count` columns: forecasts of what moves it, each missing some of it."""
    day, length = span.steps_a_day, span.length

    def wander(size: float, least_days: float, most_days: float) -> np.ndarray:
        time_scale = day * log_uniform(rng, least_days, most_days)
        return np.asarray(size * stationary_process(rng, length, time_scale, False))

    demand = _demand(rng, span)
    wind = standard(covariates.weather(rng, span))
    sun = wander(1.0, 0.3, 2.0)
    routine.link_daylight(rng, sun, span.history, day, span.start)
    supply = log_uniform(rng, 0.1, 1.5) * (wind + rng.random() ** 2 * standard(sun))
    # What no column shows: outages, imports, and habits of bidding that last some days.
    unseen = log_uniform(rng, 0.08, 0.5)
    hidden = wander(1.0, 0.1, 1.0) + wander(rng.uniform(0.5, 2.5), 2.0, 30.0)
    hidden += log_uniform(rng, 0.1, 0.6) * shocks(rng, length)
    shock = np.zeros(length)
    routine.add_daily_shocks(rng, shock, day, span.start)
    hidden += rng.random() * standard(shock) + rng.uniform(0.3, 2.5) * _demand(rng, span)

    strength = np.exp(wander(log_uniform(rng, 0.05, 0.4), 3.0, 40.0))
    price = strength * (demand - supply) + unseen * hidden
    if rng.random() < 0.8:
        observation.bend_tails(rng, price, span.history)
    if rng.random() < 0.25:  # hours of scarcity, many times the usual price
        scarce = standard(price + 0.3 * price.std() * shocks(rng, length)) - rng.uniform(2.0, 3.2)
        price += price.std() * log_uniform(rng, 3.0, 30.0) * scarce.clip(0, 1.5)
    price = (price - np.median(price)) / np.abs(price - np.median(price)).mean()
    price += log_uniform(rng, 2.0, 14.0)
    price *= np.exp(wander(log_uniform(rng, 0.02, 0.25), 3.0, 60.0))  # the cost of fuel
    if rng.random() < 0.5:
        price = np.maximum(price, 0)
    if rng.random() < prior.held_readings:
        observation.hold_readings(rng, price, span.history)

    def view(first: bool) -> np.ndarray:
        kind = 0.0 if first and rng.random() < 0.85 else rng.random()
        if kind < 0.65:
            seen = demand if kind < 0.25 else supply
        elif kind < 0.85:
            seen = demand + rng.uniform(-0.5, 1) * supply
        else:
            seen = covariates.weather(rng, span)
        return np.asarray(standard(seen) + wander(log_uniform(rng, 0.03, 0.4), 0.1, 5.0))

    return price, np.column_stack([view(k == 0) for k in range(count)])


def _demand(rng: Generator, span: Span) -> np.ndarray:
    return standard(covariates.load(rng, span))
