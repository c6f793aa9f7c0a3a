"""Structural causal models of series: a lever that a policy sets, and a target that answers to it.

The series of a panel share their season, part of their demand, their policy and roughly their
response. Demand and the lever are in logs. Shapes: T steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import ndtri

from priorcast.causal.levers.response import SLOWEST_DECAY, Response
from priorcast.prior.covariates import log_uniform, standard

# How a lever is set, and how often. A policy that follows or anticipates demand is confounded.
POLICIES = {"randomised": 0.14, "seasonal": 0.07, "follows": 0.17, "anticipates": 0.62}
LEVERS = {"price": 0.6, "flag": 0.2, "budget": 0.2}
NO_EFFECT, NEVER_MOVED, CARRY_OVER, PULLED_FORWARD = 0.05, 0.05, 0.25, 0.25
# The chance of raising sales. Most levers that move like a price are one; some are staff or stock.
RAISES_SALES = {"price": 0.25, "flag": 0.65, "budget": 0.75}
# The chance of rising with demand, as prices, budgets and rosters do. A flag may mark a clearance.
WITH_DEMAND = {"price": 0.85, "flag": 0.6, "budget": 0.8}


class Policy(NamedTuple):
    """Weights in the setting of a lever, whose causes each have a spread of about 1."""

    lever: str
    on_demand: float  # which no data show
    ahead: int  # steps by which it foresees that
    on_sales: float
    patience: float  # how slowly it forgets past sales
    on_season: float
    on_control: float
    whim: float  # costs, rivals and experiments
    whim_memory: float
    revision: float  # the chance that it is reset at a step
    promotions: float  # the chance that one starts at a step
    promotion_size: float
    timing: float  # how much demand decides when they run
    size: float


@dataclass(frozen=True)
class CausalSeries:
    """A mechanism with its noise. `outcome(lever)` is the series as observed."""

    lever: np.ndarray  # (T,) as the policy set it, in its own units
    kind: str  # of the lever
    control: np.ndarray  # (T,) a cause of demand that is observed
    demand: np.ndarray  # (T,) with the lever at rest
    response: Response
    drift: np.ndarray  # (T,) of the response's strength, which is 1 at the end
    curvature: float
    level: float  # negative for a target that is not in logs
    uniforms: np.ndarray | None  # (T,) for a target of counts

    def moved(self, lever: np.ndarray) -> np.ndarray:
        """The lever on the scale that the response takes."""
        logs = lever if self.kind == "flag" else np.log(lever)
        return np.asarray(logs + self.curvature * np.square(logs.clip(-1, 1)))

    def outcome(self, lever: np.ndarray) -> np.ndarray:
        """Had the lever been set to this, on the same noise."""
        logs = (self.demand + self.drift * self.response.to(self.moved(lever))).clip(-8, 8)
        if self.level < 0:
            return np.asarray(logs)
        mean = self.level * np.exp(logs)
        return mean if self.uniforms is None else _poisson(mean, self.uniforms)


def draw_policy_name(rng: Generator) -> str:
    return str(rng.choice(list(POLICIES), p=list(POLICIES.values())))


def draw_shops(
    rng: Generator, count: int, steps: int, periods: Sequence[float], name: str
) -> list[CausalSeries]:
    """`count` related series under one policy of this `name`."""
    policy, response = _draw_policy(rng, name), _draw_response(rng)
    size = 4.5 * rng.beta(1.9, 2.3) if policy.lever == "price" else 1.3 * rng.random() ** 2.5
    held = size * _sign(rng, RAISES_SALES[policy.lever]) * (rng.random() > NO_EFFECT)
    season = _draw_season(rng, steps, periods)
    memory, noise = _draw_memory(rng), log_uniform(rng, 0.015, 0.3)
    swing, wander = 0.04 + 0.55 * rng.beta(1.8, 2.8), log_uniform(rng, 0.001, 0.04)
    common, together = _draw_demand(rng, steps, memory), rng.random()
    apart, curvature = log_uniform(rng, 0.05, 0.6), rng.normal(0, 0.5) * (rng.random() < 0.3)
    kind, level = rng.random(), log_uniform(rng, 0.2, 300.0)
    never, shops = NEVER_MOVED if count == 1 else rng.uniform(0, 0.3), []
    for _ in range(count):
        demand = together**0.5 * common + (1 - together) ** 0.5 * _draw_demand(rng, steps, memory)
        control = _process(rng, steps, _draw_memory(rng))
        rest = season * rng.uniform(0.6, 1.4) + wander * rng.normal(size=steps).cumsum()
        rest += rng.normal(0, 0.12) * control + rng.normal(0, 0.2) * np.linspace(-1, 1, steps)
        rest += noise * rng.standard_t(log_uniform(rng, 3, 60), steps)
        sales = swing * demand + rest - rest.mean()
        own = response._replace(held=np.array(held * np.exp(apart * rng.normal())))
        lever = _set_lever(rng, policy, demand, sales, season, control, float(own.immediate))
        if rng.random() < never:
            lever = np.full(steps, 1.0 * (policy.lever != "flag"))
        drift = _process(rng, steps, 0.99) * rng.uniform(0, 0.3) * (rng.random() < 0.3)
        shops.append(
            CausalSeries(
                lever, policy.lever, control, sales, own, np.exp(drift - drift[-1]),
                curvature * (policy.lever == "price"),
                -1.0 if kind < 0.06 else level * np.exp(0.7 * rng.normal()),
                rng.random(steps) if kind > 0.5 else None,
            )
        )  # fmt: skip
    return shops


def _draw_policy(rng: Generator, name: str) -> Policy:
    lever = str(rng.choice(list(LEVERS), p=list(LEVERS.values())))
    confounded, way = name in ("follows", "anticipates"), _sign(rng, WITH_DEMAND[lever])
    follows = name == "follows" or (confounded and rng.random() < 0.25)
    promotes = lever == "price" and rng.random() < 0.4
    direction = _sign(rng, 0.15)  # of a promotion, which is mostly a cut
    size = log_uniform(rng, 0.02, 0.25) if lever == "price" else log_uniform(rng, 0.15, 1.0)
    return Policy(
        lever=lever,
        on_demand=way * log_uniform(rng, 0.35, 5.0) * (name == "anticipates"),
        ahead=int(rng.choice([-1, 0, 1, 2], p=[0.08, 0.78, 0.1, 0.04])),
        on_sales=way * log_uniform(rng, 0.2, 2.0) * follows,
        patience=rng.uniform(0, 0.85),
        on_season=way
        * rng.normal(0.8, 0.8)
        * (name == "seasonal" or (confounded and rng.random() < 0.5)),
        on_control=rng.normal(0, 0.7) * (name != "randomised" and rng.random() < 0.3),
        whim=log_uniform(rng, 0.3, 1.6),
        whim_memory=_draw_memory(rng) * (rng.random() < 0.5),
        revision=1.0 if rng.random() < 0.6 else log_uniform(rng, 0.02, 0.6),
        promotions=log_uniform(rng, 0.03, 0.4) * promotes,
        promotion_size=log_uniform(rng, 0.08, 0.4) * direction,
        timing=way
        * direction
        * rng.normal(1.5, 1.5)
        * (name == "anticipates" and rng.random() < 0.8),
        size=size * (not promotes or rng.random() < 0.5),  # or the list price never moves
    )


def _set_lever(
    rng: Generator,
    policy: Policy,
    demand: np.ndarray,
    sales: np.ndarray,
    season: np.ndarray,
    control: np.ndarray,
    immediate: float,
) -> np.ndarray:
    """Step by step, since a policy that follows sales also follows its own effect on them."""
    steps = len(demand)
    foreseen = demand[(np.arange(steps) + policy.ahead).clip(0, steps - 1)]
    aims = policy.on_demand * foreseen + policy.on_season * standard(season)
    aims += policy.on_control * control + policy.whim * _process(rng, steps, policy.whim_memory)
    spread = np.hypot(aims.std(), policy.on_sales) + 1e-9
    starts = rng.normal(size=steps) + policy.timing * foreseen
    starts = starts > ndtri(1 - policy.promotions) * np.hypot(1, policy.timing)
    running = lfilter(np.ones(int(8 ** rng.random() ** 2)), [1], starts) > 0
    promotions = (
        running * policy.promotion_size * (1 + rng.uniform(0, 0.3) * rng.normal(size=steps))
    )
    resets = rng.random(steps) < policy.revision
    if policy.revision < 1 and rng.random() < 0.4:  # on a schedule
        resets = np.arange(steps) % round(1 / policy.revision) == 0
    gain, cut = policy.on_sales / (sales.std() + abs(immediate) * policy.size), rng.uniform(0, 1.5)
    setting, recent, lever = 0.0, 0.0, []
    for aim, reset, promotion, sold in zip(
        *(part.tolist() for part in (aims, resets, promotions, sales)), strict=True
    ):
        if reset:
            score = max(-4.0, min((aim + gain * recent) / spread, 4.0))
            setting = 1.0 * (score > cut) if policy.lever == "flag" else policy.size * score
        lever.append(setting + promotion)
        recent += (1 - policy.patience) * (sold + immediate * lever[-1] - recent)
    return np.array(lever) if policy.lever == "flag" else np.exp(lever)


def _draw_response(rng: Generator) -> Response:
    kind, later = rng.random(), 0.0
    if kind < CARRY_OVER:
        later = log_uniform(rng, 0.15, 3.0)
    elif kind < CARRY_OVER + PULLED_FORWARD:
        later = -rng.uniform(0.1, 0.9)
    return Response(np.ones(()), np.array(later), np.array(SLOWEST_DECAY * rng.random() ** 1.3))


def _draw_season(rng: Generator, steps: int, periods: Sequence[float]) -> np.ndarray:
    season = np.zeros(steps)
    for period in periods:
        harmonics = np.arange(1, min(period // 2, 10) + 1)
        angles = (
            2
            * np.pi
            * (np.outer(np.arange(steps), harmonics) / period + rng.random(len(harmonics)))
        )
        sizes = rng.normal(size=len(harmonics)) / harmonics ** rng.uniform(0.7, 2.5)
        season += np.sin(angles) @ sizes * log_uniform(rng, 0.02, 0.45) * (rng.random() < 0.75)
    return season


def _draw_demand(rng: Generator, steps: int, memory: float) -> np.ndarray:
    """What the one who sets the lever may know: swings, and now and then an event."""
    demand = _process(rng, steps, memory)
    if rng.random() < 0.25:
        events = rng.random(steps) < log_uniform(rng, 0.02, 0.15)
        demand = standard(demand + events * rng.exponential(3.0, steps))
    return demand


def _draw_memory(rng: Generator) -> float:
    return 0.0 if rng.random() < 0.12 else 1 - log_uniform(rng, 0.02, 0.8)


def _process(rng: Generator, steps: int, memory: float) -> np.ndarray:
    """Autoregressive, of variance 1."""
    shocks = rng.normal(size=steps)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(lfilter([1], [1, -memory], shocks))


def _sign(rng: Generator, positive: float) -> float:
    return 1.0 if rng.random() < positive else -1.0


def _poisson(mean: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Counts that rise with `mean` on the same `uniforms`, by the Cornish-Fisher expansion."""
    scores = ndtri(uniforms.clip(1e-9))
    counts = np.rint(mean + np.sqrt(mean) * scores + (scores**2 - 1) / 6).clip(1)
    return np.asarray(np.where(uniforms < np.exp(-mean), 0.0, counts))
