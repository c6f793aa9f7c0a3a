"""Shops whose managers price to demand: a second simulator, which shares nothing with the prior.

It follows customers and not logs. Shoppers arrive, buy if the price is below what they would pay,
and stock up in a promotion; a manager sets price points from what they see coming.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import poisson

MANAGERS = ("reads demand", "chases sales", "clears slow weeks", "passes on costs")
CUT = 0.1


class Shop(NamedTuple):
    history: pd.DataFrame
    plan: pd.DataFrame
    effect: float  # of the cut on total sales, with the same shoppers
    manager: str


def draw_shop(number: int, h: int = 8) -> Shop:
    rng, manager = np.random.default_rng([16, number]), MANAGERS[number % len(MANAGERS)]
    daily = rng.random() < 0.5
    steps = int(rng.integers(90, 400) if daily else rng.integers(80, 210))
    times = pd.date_range("2021-01-03", periods=steps + h, freq="D" if daily else "W")
    calendar = 1 + rng.uniform(0, 0.35) * np.cos(2 * np.pi * (times.dayofyear / 365 + rng.random()))
    calendar = np.asarray(calendar) * rng.uniform(0.75, 1.3, 7)[times.dayofweek]
    # The town's mood jumps between spells, and the weather comes on top.
    spells = (rng.random(len(times)) < rng.uniform(0.05, 0.4)).cumsum()
    mood = rng.gamma(shape := rng.uniform(10, 60), 1 / shape, spells[-1] + 1)[spells]
    weather = rng.gamma(150, 1 / 150, len(times))
    footfall = rng.choice([25, 100, 600]) * calendar * mood * weather
    usual, keenness = rng.uniform(2, 9), rng.uniform(1.5, 6)
    hoarding, luck = rng.uniform(0, 0.5) * (rng.random() < 0.5), rng.random(len(times))
    costs = 1 + 0.012 * rng.normal(size=len(times)).cumsum().clip(-12, 12)
    boldness, whims = rng.uniform(0.15, 0.5), rng.normal(0, rng.uniform(0.02, 0.06), len(times))

    def sold(step: int, price: float, pantry: float) -> tuple[float, float]:
        """Sales, and what customers then have at home, as a share of a step's needs."""
        share = expit(keenness * (1 - price / usual))
        stocked = hoarding * max(2 * share - 1, 0)
        rate = footfall[step] * share * max(1 - 0.5 * pantry, 0.1)
        return float(poisson.ppf(luck[step], rate)), 0.5 * pantry + stocked

    prices, sales, pantry = [], [], 0.0
    for step in range(steps):
        busy = mood[step] * calendar[step] ** 0.5 - 1
        if manager == "chases sales":
            busy = np.mean(sales[-3:]) / (np.mean(sales) + 1) - 1 if sales else 0.0
        markup = 1 + boldness * busy + whims[step]
        if manager == "clears slow weeks":
            markup = 1 - rng.choice([0.1, 0.2, 0.3]) * (busy + 3 * whims[step] < -0.15)
        elif manager == "passes on costs":
            markup = costs[step] + 0.3 * boldness * busy + whims[step]
        prices.append(round(usual * float(np.clip(markup, 0.5, 1.6)), 1) - 0.01)
        amount, pantry = sold(step, prices[-1], pantry)
        sales.append(amount)

    def total(price: float) -> float:
        amounts, left = [], pantry
        for step in range(steps, steps + h):
            amount, left = sold(step, price, left)
            amounts.append(amount)
        return sum(amounts)

    history = pd.DataFrame({"unique_id": number, "ds": times[:steps], "y": sales, "price": prices})
    plan = pd.DataFrame({"unique_id": number, "ds": times[steps:], "price": usual})
    return Shop(history, plan, total((1 - CUT) * usual) - total(usual), manager)
