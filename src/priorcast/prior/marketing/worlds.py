"""A marketing world: its history, and the truth about every channel."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from priorcast.media.history import FEWEST_WEEKS, MOST_WEEKS, History
from priorcast.prior.covariates import log_uniform
from priorcast.prior.marketing.budgets import draw_spend
from priorcast.prior.marketing.demand import draw_demand, draw_luck
from priorcast.prior.marketing.experiments import draw_designs, draw_ranges, measure
from priorcast.prior.marketing.processes import standardised, wandering
from priorcast.prior.marketing.responses import Response, draw_drifts, draw_responses

MARGIN = 26  # weeks simulated before the history, and after it for what tests carry over
# The range of each strength of confounding, and its chance.
CONFOUNDING = {"none": (0.0, 0.0), "weak": (0.1, 0.6), "strong": (0.6, 2.2)}
CONFOUNDING_CHANCES = (0.22, 0.3, 0.48)
TESTED_CHANCE, RANGES_CHANCE = 0.52, 0.1
LARGEST_MEDIA_SHARE = 0.85


class World(NamedTuple):
    history: History
    contributions: np.ndarray  # (T, C) the sales that would go with each channel
    responses: list[Response]
    spend: np.ndarray  # (C, MARGIN + T + MARGIN) as the responses take it
    confounding: str

    @property
    def roas(self) -> np.ndarray:
        return np.asarray(self.contributions.sum(0) / self.history.spend.sum(0))


def draw_world(rng: Generator, channels: int) -> World:
    weeks = _draw_weeks(rng)
    length, seen = weeks + 2 * MARGIN, slice(MARGIN, MARGIN + weeks)
    strength = list(CONFOUNDING)[rng.choice(len(CONFOUNDING), p=CONFOUNDING_CHANCES)]
    demand, luck = draw_demand(rng, length), draw_luck(rng, length)
    roas, typical_roas, shares = _draw_returns(rng, channels)
    spend = draw_spend(rng, demand, luck, shares, rng.uniform(*CONFOUNDING[strength]))
    for idle in np.flatnonzero(spend[:, seen].max(1) <= 1e-3 * spend.max(1)):  # one short trial
        spend[idle, MARGIN + rng.integers(weeks) :][: rng.integers(1, 6)] = spend[idle].max() + 1
    if rng.random() < 0.4:  # nothing was spent before the data
        spend[:, :MARGIN] = 0
    designs = draw_designs(rng, spend, seen) if rng.random() < TESTED_CHANCE else []
    responses = draw_responses(rng, spend)
    effects = np.array([response.to(row) for response, row in zip(responses, spend, strict=True)])

    organic = demand.organic / demand.organic[seen].mean() * (1 - shares.sum())
    gains, expected = _combined(rng, organic, effects, shares, seen)
    contributions = (gains * effects)[:, seen].T
    sales = _observed(rng, expected[seen], luck[seen])
    costs = contributions.sum(0) / roas / spend[:, seen].sum(1)
    experiments = measure(rng, designs, responses, gains, costs, typical_roas, seen)
    controls = [control[seen] for control in demand.controls]
    if rng.random() < 0.05:  # a mediator, such as awareness, taken for a control
        through = contributions @ (rng.random(channels) < 0.5)
        controls.append(standardised(through) + rng.uniform(0.2, 1) * wandering(rng, weeks, 0.3, 9))
    ranges = draw_ranges(rng, roas) if rng.random() < RANGES_CHANCE else np.full(2, np.nan)
    history = History(
        sales,
        spend[:, seen].T * costs,
        np.reshape(controls, (len(controls), weeks)).T,
        experiments,
        np.broadcast_to(ranges, (channels, 2)),
        None,
    )
    return _in_units(rng, World(history, contributions, responses, spend, strength))


def _draw_weeks(rng: Generator) -> int:
    kind = rng.random()
    if kind < 0.02:
        return round(log_uniform(rng, 260, MOST_WEEKS))
    return int(rng.integers(FEWEST_WEEKS, 262) if kind < 0.55 else rng.integers(100, 160))


def _draw_returns(rng: Generator, channels: int) -> tuple[np.ndarray, float, np.ndarray]:
    """Each channel's ROAS, the world's typical one, and each channel's share of sales."""
    budgets = rng.uniform(0.15, 1.2) * rng.standard_normal(channels)
    typical = np.log(2.0) + rng.normal(0, 0.5 if rng.random() < 0.8 else 1.0)
    logs = rng.uniform(0.2, 0.95) * rng.standard_normal(channels)
    logs -= rng.choice([0, rng.uniform(0, 0.8)]) * budgets  # small channels are less saturated
    total = expit(rng.normal(-1.05 + 0.25 * np.log(channels / 4), 0.8))
    total = log_uniform(rng, 0.006, 0.15) if rng.random() < 0.08 else total
    parts = np.exp(budgets + logs)
    shares = min(total, LARGEST_MEDIA_SHARE) * parts / parts.sum()
    # A channel that does nothing keeps a trace that no data could see, so that it has a log.
    idle = rng.random(channels) < rng.choice([0, 0.2], p=[0.8, 0.2])
    left = np.where(idle, np.exp(rng.normal(-3.5, 0.5, channels)), 1)
    return np.exp(typical + logs) * left, float(np.exp(typical)), shares * left


def _combined(
    rng: Generator, organic: np.ndarray, effects: np.ndarray, shares: np.ndarray, seen: slice
) -> tuple[np.ndarray, np.ndarray]:
    """The sales (C, weeks) that a unit of each effect brings, and the expected sales."""
    kind = rng.choice(["additive", "scaled by demand", "multiplicative"], p=[0.55, 0.2, 0.25])
    gains = draw_drifts(rng, effects)
    if kind == "scaled by demand":
        gains *= organic ** rng.choice([1, rng.uniform(0.3, 1)])
    if kind != "multiplicative":
        gains *= (shares / (gains * effects)[:, seen].mean(1))[:, None]
        return gains, organic + (gains * effects).sum(0)
    uplifts = np.expm1(-np.log1p(-shares.sum()) * shares / shares.sum())
    gains *= (uplifts / (gains * effects)[:, seen].mean(1))[:, None]
    factors = 1 + gains * effects
    expected = organic * factors.prod(0)
    return gains * expected / factors, expected


def _observed(rng: Generator, expected: np.ndarray, luck: np.ndarray) -> np.ndarray:
    additive = rng.random() < 0.5
    sales = (expected + luck * expected.mean()).clip(0) if additive else expected * np.exp(luck)
    if rng.random() < 0.05:  # few enough conversions to be counted
        count = log_uniform(rng, 5, 500)
        sales = rng.poisson(sales * count) / count
    if rng.random() < 0.06:
        sales[1:-1][rng.random(len(sales) - 2) < rng.uniform(0, 0.12)] = np.nan
    return np.asarray(sales)


def _in_units(rng: Generator, world: World) -> World:
    """Sales may be conversions, whose ROAS could be anything, and the user may not say which."""
    history, kind = world.history, rng.random()
    if kind < 0.3:
        return world._replace(history=history._replace(is_revenue=bool(kind < 0.15)))
    if kind > 0.42:
        return world
    cost = log_uniform(rng, 2e-3, 30)
    experiments = tuple(
        one._replace(change=one.change * cost, level=one.level * cost)
        for one in history.experiments
    )
    spend, ranges = history.spend * cost, history.ranges / cost
    return world._replace(
        history=history._replace(spend=spend, experiments=experiments, ranges=ranges)
    )
