"""Demand as tills and stock rooms record it: steady, slow, lumpy, binary, new or dying."""

import math

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import DAY, WEEK, YEAR
from priorcast.prior import routine, seasonality
from priorcast.prior.chance import between, happens, normal, size_between, stationary_process
from priorcast.prior.settings import PriorSettings, Tempo
from priorcast.runtime.compiled import compiled


@compiled
def simulate_demand(
    rng: Generator,
    history: int,
    horizon: int,
    step_seconds: float,
    periods: np.ndarray,
    tempo: Tempo,
    settings: PriorSettings,
) -> np.ndarray:
    """`history + horizon` amounts. Their rate is a product of factors, each with a mean near 1."""
    rates = np.ones(history + horizon)
    steady = happens(rng, 0.36)
    if not steady:
        for scale, chance in (
            (size_between(rng, 0.1, 3.0), 0.6),
            (size_between(rng, 0.005, 0.1), 0.3),
        ):
            size = size_between(rng, 0.1, 0.7) if happens(rng, chance) else 0.0
            drift = stationary_process(rng, len(rates), scale * tempo.memory, happens(rng, 0.3))
            _multiply(rates, drift, size / (1 + 0.5 * (step_seconds < DAY)))
        if happens(rng, 0.1):
            _add_spells(rng, rates)
        if happens(rng, 0.15):  # a new customer or a new shelf, or the loss of one
            rates[int(len(rates) * rng.random()) :] *= math.exp(1.1 * normal(rng) - 0.45)
        if happens(rng, 0.9):
            _add_life_cycle(rng, rates, history, YEAR / step_seconds)
    if not steady or step_seconds < DAY or happens(rng, 0.25):
        _add_cycles(rng, rates, step_seconds, periods, settings)
    usual = size_between(rng, min(max(0.004, 0.4 / history), 0.05), 6.0)
    if happens(rng, 0.2):
        usual = size_between(rng, 2.0, 100.0)
    highest, on_sale = rates[:history].max(), np.count_nonzero(rates[:history])
    mean = rates[:history].sum() / max(on_sale, 1) + 1e-9
    for t in range(len(rates)):
        rates[t] = usual * min(rates[t], highest * 2) / mean
    record_demand(rng, rates, usual)
    return rates


@compiled
def record_demand(rng: Generator, rates: np.ndarray, usual: float) -> None:
    """Turn the rates of orders into the amounts sold."""
    kind = rng.random()
    if kind < 0.09 and usual < 4:  # a yes or a no, or a few machines that each run or not
        trials = 1 if happens(rng, 0.7) else int(between(rng, 2.0, 7.0))
        for t in range(len(rates)):
            chance, rates[t] = 1 - math.exp(-rates[t]), 0.0
            for _ in range(trials):
                rates[t] += happens(rng, chance)
        return
    shape = math.inf if happens(rng, 0.45) else size_between(rng, 0.5, 30.0) * max(1.0, usual / 6)
    lumpy, weighed = kind > (0.62 if usual < 15 else 0.8), happens(rng, 0.2)
    lump, variety = size_between(rng, 1.2, 30.0), between(rng, 0.1, 1.3)
    pack = math.floor(size_between(rng, 2.0, 25.0)) if happens(rng, 0.15) else 1.0
    bulk = size_between(rng, 0.04, 0.25) if not lumpy and usual < 8 and happens(rng, 0.16) else 0.0
    for t in range(len(rates)):
        mood = 1.0 if math.isinf(shape) else rng.standard_gamma(shape) / shape
        orders = rng.poisson(rates[t] * mood)
        rates[t] = orders
        if orders > 0 and happens(rng, bulk):  # a trade customer among those who buy one
            rates[t] += np.rint(size_between(rng, 1.0, 12.0))
        if lumpy and orders > 0:
            drawn, amount = min(orders, 8), 0.0
            for _ in range(drawn):
                size = lump * math.exp(variety * min(normal(rng), 3.0))
                amount += size if weighed else pack * max(np.rint(size / pack), 1.0)
            rates[t] = amount * orders / drawn if weighed else np.rint(amount * orders / drawn)


@compiled
def _multiply(rates: np.ndarray, logs: np.ndarray, size: float) -> None:
    for t in range(len(rates)):
        rates[t] *= math.exp(size * min(logs[t], 3.0))


@compiled
def _add_cycles(
    rng: Generator,
    rates: np.ndarray,
    step_seconds: float,
    periods: np.ndarray,
    settings: PriorSettings,
) -> None:
    length, start = len(rates), int(rng.random() * 1e5)
    for period in periods:
        is_day = period * step_seconds == DAY
        if is_day and period >= 8 and happens(rng, 0.9):
            off = seasonality.draw_days_off(rng, length, period, 7, start, False)
            shape = routine.draw_routine(rng, period, start, off, 7)
            lowest, night = (
                np.quantile(shape, between(rng, 0.0, 0.4)),
                size_between(rng, 0.002, 1.0),
            )
            for t in range(length):
                rates[t] *= max(shape[t] - lowest, 0.0) + night
        elif happens(rng, settings.seasonality * (0.55 if period * step_seconds == WEEK else 0.2)):
            season = seasonality.draw_season(rng, length, period, start)
            _multiply(rates, season, size_between(rng, 0.08, 1.3) / (1 + (step_seconds < DAY)))


@compiled
def _add_spells(rng: Generator, rates: np.ndarray) -> None:
    """Campaigns and stock-outs: some steps in a row that sell far more, or nothing."""
    factor = size_between(rng, 2.0, 15.0) if happens(rng, 0.6) else 0.0
    stay = size_between(rng, 1.5, 12.0)
    wait, on = stay * size_between(rng, 2.0, 20.0), False
    for t in range(len(rates)):
        on = on != happens(rng, 1 / (stay if on else wait))
        rates[t] *= factor if on else 1.0


@compiled
def _add_life_cycle(rng: Generator, rates: np.ndarray, history: int, year: float) -> None:
    """A launch, perhaps with a rush that passes; later a slow decline or a sudden withdrawal."""
    launched = happens(rng, 0.4 if history > year / 2 else 0.15)
    launch = history * between(rng, -0.2, 0.95) if launched else -math.inf
    rush = between(rng, 0.0, 2.0) if happens(rng, 0.5) else -rng.random()
    settling, born = size_between(rng, 1.0, 2 + history / 3), max(launch, -rng.random() * year)
    life = max(year * size_between(rng, 1.8, 4.5), 0.6 * history)
    peak, fading = born + life * between(rng, 0.35, 0.95), life * size_between(rng, 0.22, 1.0)
    rest = 0.5 * rng.random() ** 2 if happens(rng, 0.9) else 1.0
    end = born + life * size_between(rng, 0.5, 4.0) if happens(rng, 0.3) else math.inf
    for t in range(len(rates)):
        rates[t] *= 1 + rush * math.exp((launch - t) / settling) if launch <= t < end else 0.0
        if t > peak:
            rates[t] *= rest + (1 - rest) * math.exp((peak - t) / fading)
