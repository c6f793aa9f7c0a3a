"""How spend is set: each channel's own plan, and every way in which it follows demand."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from priorcast.media.history import YEAR, shifted
from priorcast.prior.covariates import log_uniform
from priorcast.prior.marketing.demand import Demand
from priorcast.prior.marketing.processes import (
    smoothed,
    spells,
    standardised,
    steps,
    wandering,
)

QUARTER = 13
# What a planner sees: the demand, and the log of sales as they come in.
Rule = Callable[[Generator, Demand, np.ndarray], np.ndarray]


def with_the_season(rng: Generator, demand: Demand, _: np.ndarray) -> np.ndarray:
    return shifted(demand.season, rng.choice([0, 0, 0, 1, 2, 4, 6]))


def with_growth(rng: Generator, demand: Demand, _: np.ndarray) -> np.ndarray:
    return demand.trend


def with_hidden_demand(rng: Generator, demand: Demand, _: np.ndarray) -> np.ndarray:
    return shifted(1.5 * demand.hidden, rng.choice([0, 0, 0, 0, -1, 1]))


def with_the_drivers(rng: Generator, demand: Demand, _: np.ndarray) -> np.ndarray:
    return demand.drivers


def by_the_click(rng: Generator, demand: Demand, sales: np.ndarray) -> np.ndarray:
    """Search and affiliates cost more in the very week that people want to buy."""
    return np.asarray(np.log(demand.organic) if rng.random() < 0.7 else sales)


def ahead_of_promotions(rng: Generator, demand: Demand, _: np.ndarray) -> np.ndarray:
    weights = rng.random(rng.choice([1, 1, 2, 3, 4, 5])) + 0.1
    coming = np.array([shifted(demand.promotions, k) for k in range(len(weights))]).clip(0)
    coming = coming if rng.random() < 0.6 else (coming > 0) * 0.35
    return np.asarray(weights @ coming / weights.max())


def after_good_weeks(rng: Generator, _: Demand, sales: np.ndarray) -> np.ndarray:
    """Bidding that chases last week's sales, or their surprise."""
    if rng.random() < 0.5:
        sales = sales - shifted(smoothed(sales, rng.uniform(0.5, 0.95)), -1)
    keep = rng.choice([0, rng.uniform(0.3, 0.95)])
    return np.asarray(shifted(smoothed(sales, keep), -1) / np.sqrt(1 - keep))


def as_a_share_of_sales(rng: Generator, _: Demand, sales: np.ndarray) -> np.ndarray:
    """Each month's, quarter's or year's budget comes from the last one's sales."""
    period = rng.choice([4, QUARTER, QUARTER, 52])
    means = np.convolve(sales, np.ones(period) / period)[: len(sales)]
    return np.asarray(np.append(0, means[period - 1 :: period]).repeat(period)[: len(sales)])


RULES: tuple[Rule, ...] = (
    with_the_season,
    with_growth,
    with_hidden_demand,
    with_the_drivers,
    by_the_click,
    ahead_of_promotions,
    after_good_weeks,
    as_a_share_of_sales,
)
RULE_CHANCES = np.array([0.7, 0.45, 0.6, 0.2, 0.35, 0.7, 0.45, 0.4])


def draw_spend(
    rng: Generator, demand: Demand, luck: np.ndarray, shares: np.ndarray, confounding: float
) -> np.ndarray:
    """Spend (C, weeks) in no unit. `shares` are the channels' parts of sales.

    At a `confounding` of 1, spend moves by about as many percent as the demand that it follows.
    """
    length, count = len(luck), len(shares)
    liveliness = log_uniform(rng, 0.07, 0.6)
    liveliness /= 1 + confounding * rng.random()  # rules leave less room for whim
    shared = [_own_plan(rng, length, liveliness) for _ in range(rng.integers(1, 4))]
    togetherness = rng.choice([0, rng.random(), rng.uniform(0.8, 1)], p=[0.45, 0.43, 0.12])
    plans = np.empty((count, length))
    for plan in plans:
        tie = togetherness * (rng.random() < 0.8)
        own = _own_plan(rng, length, liveliness * np.exp(rng.normal(0, 0.4)))
        plan[:] = np.sqrt(1 - tie**2) * own + tie * shared[rng.integers(len(shared))]
    # Planners see sales that their own plans moved.
    media = shares @ (np.exp(plans / 2) / np.exp(plans / 2).mean(1, keepdims=True))
    sales = np.log((1 - shares.sum()) * demand.organic + media) + luck
    habits = [rule for rule, p in zip(RULES, RULE_CHANCES, strict=True) if rng.random() < p]
    flighted, campaigns = rng.choice([0, 0.3, 0.5, 0.9], p=[0.25, 0.35, 0.3, 0.1]), None
    common = rng.uniform(0.55, 1)
    for c, plan in enumerate(plans):
        pull = np.zeros(length)
        for rule in habits if confounding else ():
            if rng.random() < common:
                keenness = confounding * np.exp(rng.normal(0, 0.45))
                keenness *= -0.5 if rng.random() < 0.04 else 1  # spend to fill the quiet weeks
                pull += keenness * rule(rng, demand, sales - sales.mean())
        pull = 2 * np.tanh((pull - pull.mean()) / 2)
        if rng.random() >= flighted:
            plan[:] = _always_on(rng, plan + pull)
        else:
            if campaigns is None or rng.random() > togetherness / 2:
                campaigns = _flights(rng, pull)
            floor = rng.choice([0, 0, rng.uniform(0.05, 0.4)])
            plan[:] = np.exp(rng.random() * (plan + pull)) * np.maximum(campaigns, floor)
        if c and rng.random() < 0.08:  # one channel makes people search for the brand
            plan *= 1 + rng.uniform(0.2, 1) * smoothed(plans[0] / (plans[0].mean() + 1e-9), 0.5)
        plan *= _lifetime(rng, length)
    return plans


def _own_plan(rng: Generator, length: int, size: float) -> np.ndarray:
    """The log of spend, as far as it owes nothing to demand."""
    weights = rng.dirichlet([0.9, 0.7, 0.4, 0.3, 0.2]) ** 0.5
    cycle = rng.choice([YEAR, YEAR, YEAR / 2, QUARTER, rng.uniform(4, 40)])
    parts = [
        rng.standard_normal(length),
        wandering(rng, length, 1, 40),
        steps(rng, length, rng.choice([2, 4, 4, QUARTER, QUARTER, 26])),
        1.4 * np.sin(2 * np.pi * (np.arange(length) / cycle + rng.random())),
        np.linspace(-1.7, 1.7, length) * rng.choice([1, 1, -1]),
    ]
    return np.asarray(min(size, 1.1) * weights @ parts)


def _always_on(rng: Generator, logs: np.ndarray) -> np.ndarray:
    spend = np.exp(logs) if rng.random() < 0.7 else (1 + logs).clip(0)
    if rng.random() < 0.15:  # pushes on top
        pushes = spells(
            rng, rng.random(len(logs)) < rng.uniform(0.02, 0.2), rng.integers(1, 5), 0.3
        )
        spend *= 1 + log_uniform(rng, 0.4, 4) * pushes
    if rng.random() < 0.12:  # dark weeks
        spend *= spells(rng, rng.random(len(logs)) < 0.04, rng.integers(1, 6), 0) == 0
    return np.asarray(spend)


def _flights(rng: Generator, pull: np.ndarray) -> np.ndarray:
    """Bursts, on a rota or at random, and booked more often where demand pulls."""
    longest = int(rng.choice([1, 2, 3, 4, 6, 8, 12]))
    gap = max(longest * log_uniform(rng, 1.3, 8), 2)
    if rng.random() < 0.2:
        starts = (np.arange(len(pull)) + rng.integers(52)) % round(gap) == 0
    else:
        timing = rng.uniform(0, 2) * min(1, 5 * pull.std()) * standardised(pull)
        odds = np.exp(shifted(timing, rng.integers(longest // 2 + 2)).clip(-3, 3))
        starts = rng.random(len(pull)) < odds / odds.mean() / gap
        starts = np.resize(starts[:52], len(pull)) if rng.random() < 0.25 else starts
    return spells(rng, starts, longest, rng.uniform(0, 0.6))


def _lifetime(rng: Generator, length: int) -> np.ndarray:
    """A channel may start late, or be dropped."""
    start = rng.uniform(0.15, 0.85) if rng.random() < 0.08 else 0
    end = rng.uniform(start + 0.15, 1.05) if rng.random() < 0.03 else 1
    time = np.arange(length) / length
    return np.asarray((time >= start) & (time < end))
