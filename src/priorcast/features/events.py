"""The effect of each event, as a factor on the baseline, weighed by a spike-and-slab test.

An event's few steps are read from the whole history, and the evidence decides how far each counts:
there is no threshold to pass.
"""

import math
from typing import NamedTuple

import numpy as np

from priorcast.features.amounts import Pace
from priorcast.features.baseline import Baseline
from priorcast.features.smoothing import clip, typical_size
from priorcast.runtime.compiled import compiled

SCATTER = 0.12  # how much an effect is expected to vary from one time to the next, as a share of it
CLOSURE = -0.75  # an effect below this is no mere day off
HALF_LIFE = 5.0  # in years; habits change


class Event(NamedTuple):
    steps: np.ndarray  # increasing, over the history and the horizon
    log_odds: float  # that it has an effect of its own, before any evidence
    amounts: np.ndarray | None = None  # how much of it each step has; by default 1
    stands_out: bool = True  # if not, the baseline may read its steps as ordinary ones


class Effect(NamedTuple):
    size: float  # the factor, less 1
    spread: float  # of the next time's size
    chance: float  # that it differs from what was expected of it
    log_evidence: float


NO_EFFECT = Effect(0.0, 0.0, 0.0, 0.0)


class EventFit:
    """Takes events one at a time. Each explains only what the earlier ones have left."""

    def __init__(self, baseline: Baseline, pace: Pace, steps: int, slots: np.ndarray) -> None:
        """`slots` are the steps' places in their days; empty if steps are days or longer."""
        self.baseline, self.year, self.week, self.slots = baseline, pace.year, pace.week, slots
        self.factor, self.variance = np.ones(steps), np.zeros(steps)
        self._noise: dict[int, tuple[float, float]] = {}

    def add_alike(self, events: list[Event]) -> None:
        """Events of one kind, each shrunk towards them all. One never seen gets their effect."""
        if events:
            every = Event(np.unique(np.concatenate([event.steps for event in events])), 0.0)
            factors = np.ones(len(self.factor))
            effect, factors[every.steps] = self.estimate(every)
            for event in events:
                self.add(event, (effect, factors))

    def add(self, event: Event, usual: tuple[Effect, np.ndarray] | None = None) -> Effect:
        """`usual` is the `estimate` of all events of its kind, towards which it is shrunk."""
        effect, factors = self.estimate(event, usual)
        if usual is not None or effect.chance > 0.05:
            amounts = 1.0 if event.amounts is None else event.amounts
            self.variance[event.steps] *= factors**2
            self.variance[event.steps] += (self.factor[event.steps] * effect.spread * amounts) ** 2
            self.factor[event.steps] *= factors
        return effect

    def estimate(
        self, event: Event, usual: tuple[Effect, np.ndarray] | None = None
    ) -> tuple[Effect, np.ndarray]:
        """The effect, and the factor at each of the event's steps."""
        steps, (like, factors_like) = event.steps, usual or (NO_EFFECT, None)
        amounts = np.ones(len(steps)) if event.amounts is None else event.amounts
        noise = self._noise_of(len(steps) // (1 + int(np.count_nonzero(np.diff(steps) > 1))))

        def weighed(exposure: np.ndarray) -> Effect:
            times = _occurrences(steps, exposure, self.baseline, self.factor, self.year)
            return _weigh(*times, *noise, like.size, like.spread, event.log_odds)

        effect = weighed(amounts)
        if effect.size < 0 and self.week > 1:
            # A day off costs less on a day that is quiet anyway.
            busy = amounts * _busyness(steps, self.baseline, self.week, len(self.slots) > 0)
            other = weighed(busy)
            # Seen only on busy days, the two fit alike. A closure then holds on any day.
            if other.log_evidence - effect.log_evidence > (1 if effect.size < CLOSURE else -1):
                effect, amounts = other, busy
        factors = np.maximum(1 + effect.size * amounts, 0)
        if len(self.slots) and effect.size > -0.9:
            if factors_like is not None:
                factors *= (factors_like[steps] + 0.05) / (factors_like[steps].mean() + 0.05)
            known = self.baseline, self.factor, self.slots, self._noise_of(1)[0]
            factors *= _daily_shape(steps, factors, *known)
        return effect, factors

    def _noise_of(self, run: int) -> tuple[float, float]:
        if run not in self._noise:
            self._noise[run] = _noise(self.baseline.scores, max(run, 1), self.baseline.robust)
        return self._noise[run]


@compiled
def _noise(scores: np.ndarray, run: int, robust: bool) -> tuple[float, float]:
    """The spread of the mean score of `run` ordinary steps, and the share of wild ones."""
    run = max(min(run, len(scores) // 8), 1)
    means = np.empty(len(scores) // run)
    for k in range(len(means)):
        count, total = 0, 0.0
        for score in scores[k * run : (k + 1) * run]:
            count, total = count + (score == score), total + (score if score == score else 0.0)
        means[k] = total / count if 2 * count > run else math.nan
    means = means[~np.isnan(means)]
    if len(means) < 3:
        return math.inf, 0.0
    spread = 1.25 * typical_size(means) if robust else math.sqrt((means * means).mean())
    spread = spread * (1 + 2 / len(means)) + 1e-7
    return spread, (np.abs(means) > 4 * spread).mean() if robust else 0.0


@compiled
def _occurrences(
    steps: np.ndarray, exposure: np.ndarray, baseline: Baseline, factor: np.ndarray, year: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each past run of steps: its size, its noise over an ordinary run's, and its weight."""
    sizes, noises, weights = np.empty(len(steps)), np.empty(len(steps)), np.empty(len(steps))
    length, count, run = len(baseline.amounts), 0, 0
    pull = information = 0.0
    for k in range(len(steps)):
        t = steps[k]
        if t < length and not math.isnan(baseline.amounts[t]):
            expected = baseline.expected[t] * factor[t]
            pull += exposure[k] * (baseline.amounts[t] - expected) / baseline.level[t]
            information, run = (
                information + exposure[k] ** 2 * expected / baseline.level[t],
                run + 1,
            )
        if k + 1 == len(steps) or steps[k + 1] > t + 1:
            if information > 0.01 * run:
                sizes[count], noises[count] = pull / information, math.sqrt(run / information)
                weights[count] = 0.5 ** (max(length - t, 0) / year / HALF_LIFE)
                count += 1
            pull, information, run = 0.0, 0.0, 0
    return sizes[:count], noises[:count], weights[:count]


@compiled
def _weigh(
    sizes: np.ndarray,
    noises: np.ndarray,
    weights: np.ndarray,
    noise: float,
    wild: float,
    usual: float,
    usual_spread: float,
    log_odds: float,
) -> Effect:
    """The posterior of a size that is either `usual`, or drawn from a Cauchy around it."""
    if len(sizes) == 0 or math.isinf(noise):
        return Effect(usual, usual_spread, 0.0, 0.0)
    size, scatter, error = np.median(sizes), 0.0, 1.0
    weights = weights / weights[-1]  # the latest time counts in full, however long ago
    for rounds_done in range(3):
        room = clip(1 + size, 0.02, 1e6)  # counts vary less when there are fewer
        likely = (SCATTER * size * min(1.0, 3 * room)) ** 2
        pull = total = excess = 0.0
        for k in range(len(sizes)):
            plain, miss = (noise * noises[k]) ** 2 * room, (sizes[k] - size) ** 2
            variance = plain + (scatter if rounds_done else likely)
            weight = weights[k] * 5 / (4 * variance + miss)  # as for a Student-t
            pull, total = pull + weight * sizes[k], total + weight
            excess += min(miss, 9 * variance) - plain
        size, error = pull / total, math.sqrt(1.25 / total)
        scatter = (max(excess, 0.0) + 2 * likely) / (len(sizes) + 1)
    slab, step = 2 * noise, size - usual
    log_evidence = math.log(0.8 * error * slab / (slab**2 + step**2 + error**2))  # by Laplace
    for k in range(len(sizes)):
        plain = (noise * noises[k]) ** 2
        own = _density(sizes[k] - size, plain * clip(1 + size, 0.02, 1e6) + scatter, wild)
        log_odds -= weights[k] * math.log(_density(sizes[k] - usual, plain, wild))
        log_evidence += weights[k] * math.log(own)
    chance = 1 / (1 + math.exp(min(-log_odds - log_evidence, 50.0)))
    step *= 1 - 2 * error**2 / (slab**2 + step**2 + 2 * error**2)
    # The noise of the times seen is part of `error`; a forecast adds that of its own step.
    variance = chance * (error**2 / 1.25 + scatter + (1 - chance) * step**2)
    return Effect(usual + chance * step, math.sqrt(variance), chance, log_evidence)


@compiled
def _density(miss: float, variance: float, wild: float) -> float:
    """A Student-t's, with as many wild values besides as the series shows."""
    square = miss**2 / variance
    return float(
        (0.39 * (1 + square / 7) ** -4.5 + (wild + 1e-4) / (4 + square)) / math.sqrt(variance)
    )


@compiled
def _busyness(steps: np.ndarray, baseline: Baseline, week: int, within_day: bool) -> np.ndarray:
    """How far each step's day of the week stands above the quietest: 1 for the busiest."""
    length, day = len(baseline.level), week // 7 if within_day else 1
    busyness = np.ones(len(steps))
    start = max(length - week, 0)
    usual = np.zeros(week)
    for t in range(start, length):
        for other in range(t - day // 2, t - day // 2 + day):
            other = start + (other - start) % (length - start)
            usual[t % week] += baseline.expected[other] / baseline.level[other]
    low, high = 0.8 * usual.min(), usual.max()
    for k in range(len(steps)):
        busyness[k] = (1 - low / (usual[steps[k] % week] + 1e-9)) / (1 - low / high)
    return busyness


@compiled
def _daily_shape(
    steps: np.ndarray,
    factors: np.ndarray,
    baseline: Baseline,
    factor: np.ndarray,
    slots: np.ndarray,
    noise: float,
) -> np.ndarray:
    """Further factors for each time of day, as when a holiday has no rush hour."""
    count = slots.max() + 1
    sold, expected, variance = np.zeros(count), np.full(count, 1e-300), np.zeros(count)
    for k in range(len(steps)):
        t = steps[k]
        if t < len(baseline.amounts) and not math.isnan(baseline.amounts[t]):
            sold[slots[t]] += baseline.amounts[t]
            expected[slots[t]] += baseline.expected[t] * factor[t] * factors[k]
            variance[slots[t]] += noise**2 * baseline.expected[t] * baseline.level[t]
    # Neighbouring hours err together, so the noise counts double.
    signal = max(((sold - expected) ** 2 - 2 * variance).sum() / (expected**2).sum(), 0.0)
    shape = np.ones(len(steps))
    for k in range(len(steps) if signal > 0 else 0):
        slot = slots[steps[k]]
        prior = signal * expected[slot] ** 2
        if prior > 0:
            shape[k] += (sold[slot] / expected[slot] - 1) * prior / (prior + variance[slot])
    return shape
