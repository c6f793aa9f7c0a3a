"""A second simulator of marketing data, for measuring only. It shares no code with the prior.

Here money buys impressions at a moving price, impressions reach people, the reached remember,
and category buyers choose the brand by a logit. So saturation comes before carry-over, channels
interact, and sales are counted purchases times a price. Budgets are set as firms set them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, logit

MARKETS = 30
QUARTER, YEAR, MEMORY = 13, 52, 39  # weeks
BEFORE = YEAR  # weeks that ran before the history starts
AFTER = QUARTER + MEMORY  # a plan, and what it carries over
STYLES = ("search", "retail", "tv", "social", "print", "display")
CONTROLS = ["price", "promotion", "rival"]


@dataclass(frozen=True)
class Market:
    """C channels over N weeks: BEFORE, the history, then AFTER."""

    channels: list[str]
    buyers: np.ndarray  # (N,) of the category
    appeal: np.ndarray  # (N,) the brand's log odds without advertising
    price: np.ndarray  # (N,)
    impression_cost: np.ndarray  # (N,)
    audience: np.ndarray  # (C,) the weekly spend that gives everyone one impression
    evenness: np.ndarray  # (C,) of impressions over people
    needs_two: np.ndarray  # (C,) whether one impression is not enough
    memory: np.ndarray  # (C, MEMORY)
    persuasion: np.ndarray  # (C,)
    spend: np.ndarray  # (N, C); after the history, the last year's weekly mean
    frame: pd.DataFrame

    @property
    def history(self) -> slice:
        return slice(BEFORE, len(self.buyers) - AFTER)

    def revenue(self, spend: np.ndarray) -> np.ndarray:
        """Expected revenue (N,) under any spend (N, C)."""
        frequency = spend / self.impression_cost[:, None] / self.audience
        unreached = (1 + frequency / self.evenness) ** -self.evenness  # negative binomial
        once = unreached * frequency / (1 + frequency / self.evenness)
        reach = 1 - unreached - self.needs_two * once
        recall = [
            np.convolve(*pair)[: len(spend)] for pair in zip(reach.T, self.memory, strict=True)
        ]
        return self.buyers * self.price * expit(self.appeal + self.persuasion @ np.array(recall))

    def contributions(self) -> np.ndarray:
        """What each channel's absence would have cost (weeks, C)."""
        others = 1 - np.eye(len(self.channels))
        lost = [self.revenue(self.spend) - self.revenue(self.spend * kept) for kept in others]
        return np.transpose(lost)[self.history]

    @cached_property
    def roas(self) -> np.ndarray:
        return self.contributions().sum(0) / self.spend[self.history].sum(0)

    def value(self, weekly: np.ndarray) -> float:
        """Revenue from spending `weekly` (C,) for a quarter, carry-over included."""
        spend, start = self.spend.copy(), self.history.stop
        spend[start : start + QUARTER] = weekly
        return float(self.revenue(spend)[start:].sum())

    def tests(self, each: int, rng: Generator) -> pd.DataFrame:
        """Pauses, cuts and increases that were never part of the history."""
        rows, dates = [], self.frame["ds"]
        for c, name in enumerate(self.channels):
            for _ in range(each):
                weeks = int(rng.integers(3, 9))
                sums = np.convolve(self.spend[self.history, c], np.ones(weeks), "valid")
                start = rng.choice(len(sums), p=sums / sums.sum())
                changed = self.spend.copy()
                changed[BEFORE + start : BEFORE + start + weeks, c] *= rng.choice([0, 0, 0.5, 1.6])
                change = (changed - self.spend).sum()
                lift = (self.revenue(changed) - self.revenue(self.spend)).sum()
                error = abs(change) * rng.uniform(0.3, 1.0)
                period = dates[start], dates[start + weeks - 1]
                rows.append((name, *period, change, rng.normal(lift, error), error))
        return pd.DataFrame(rows, columns=["channel", "start", "end", "spend_change", "lift", "se"])


def market(seed: int) -> Market:
    rng = np.random.default_rng([2718, seed])
    weeks, count = int(rng.choice([104, 130, 156, 208])), int(rng.integers(3, 7))
    steps = np.arange(BEFORE + weeks + AFTER)
    styles = list(rng.permutation(STYLES)[:count])
    christmas = np.exp(12 * (np.cos(2 * np.pi * (steps - 49) / YEAR) - 1))
    summer = np.exp(2 * (np.cos(2 * np.pi * (steps - rng.integers(18, 34)) / YEAR) - 1))
    season = 1 + rng.uniform(0.1, 0.7) * christmas + rng.uniform(-0.2, 0.4) * summer
    adoption = 1 + rng.uniform(-0.2, 0.8) * expit((steps - rng.choice(steps)) / 30)
    news = np.convolve(rng.standard_t(4, len(steps)), np.hanning(9) / 2, "same")
    buyers = 2e5 * season * adoption * np.exp(rng.uniform(0.02, 0.07) * news)

    on_sale = rng.random(len(steps)) < 0.05 + 0.4 * christmas
    discount = on_sale * rng.uniform(0.1, 0.3, len(steps))
    list_price = 1.03 ** np.cumsum(rng.random(len(steps)) < 1 / 40)
    rival = np.repeat(rng.gamma(2, 0.5, len(steps)), 4)[: len(steps)]
    stocked_up = np.roll(discount, 1) + np.roll(discount, 2) / 2
    appeal = logit(rng.uniform(0.03, 0.15)) + rng.uniform(2, 4) * (discount - 0.2 * stocked_up)
    appeal -= np.log(list_price) + rng.uniform(0, 0.06) * rival
    price = 40 * list_price * (1 - discount)

    organic = buyers * price * expit(appeal)
    shares = rng.dirichlet(np.full(count, 4.0))
    budget = rng.uniform(0.06, 0.18) * organic.mean() * shares
    keenness = rng.uniform(0.5, 1.5)  # how hard this firm chases demand
    plans = [_plan(rng, style, buyers, season, on_sale, keenness) for style in styles]
    spend = np.transpose(plans) / np.mean(plans, 1) * budget
    lags = np.arange(MEMORY + 1) / rng.uniform(0.5, 1.5, (count, 1))
    lags /= np.array([[3.0 if style in ("tv", "print") else 1.0] for style in styles])
    memory = -np.diff(np.exp(-(lags ** rng.uniform(0.7, 1.8, (count, 1)))))  # Weibull
    found = Market(
        channels=[str(style) for style in styles],
        buyers=buyers,
        appeal=appeal,
        price=price,
        impression_cost=(1 + 0.25 * christmas) * 1.04 ** ((steps - steps.mean()) / YEAR),
        audience=(spend**2).sum(0) / spend.sum(0) / rng.uniform(0.4, 2.0, count),
        evenness=rng.uniform(0.7, 4, count),
        needs_two=rng.random(count) < 0.25,
        memory=memory,
        persuasion=np.full(count, 0.1),
        spend=spend,
        frame=pd.DataFrame(),
    )
    wanted = np.exp(rng.uniform(np.log(0.6), np.log(6), count))
    for _ in range(4):
        found = replace(found, persuasion=found.persuasion * wanted / found.roas)
    luck = rng.gamma(shape := rng.uniform(0.02, 0.06) ** -2, 1 / shape, len(steps))
    found = replace(found, spend=_with_reviews(found, luck, keenness))

    sales = rng.poisson(found.revenue(found.spend) * luck / price) * price
    columns = dict(zip(found.channels, found.spend.T, strict=True))
    columns |= {"y": sales, "price": 40 * list_price, "promotion": on_sale * 1.0, "rival": rival}
    frame = pd.DataFrame(columns)[found.history].reset_index(drop=True)
    frame.insert(0, "ds", pd.date_range("2021-01-04", periods=weeks, freq="W-MON"))
    return replace(found, frame=frame)


def _plan(
    rng: Generator,
    style: str,
    buyers: np.ndarray,
    season: np.ndarray,
    on_sale: np.ndarray,
    keenness: float,
) -> np.ndarray:
    length = len(buyers)
    months = np.repeat(rng.gamma(25, 1 / 25, length), 4)[:length]
    delivery = rng.gamma(80, 1 / 80, length)
    if style == "search":  # paid by the click, and clicks come with queries
        return buyers ** (1.5 * keenness) * (1 + 0.4 * keenness * on_sale) * months * delivery
    if style == "retail":  # backs each sale, from the week before it
        return (1 + keenness * (1.5 * on_sale + np.roll(on_sale, -1))) * months * delivery
    if style == "tv":  # four-week bursts, booked for the run-up to the high season
        odds = 0.35 * (np.roll(season, -3) / season.mean())[::4] ** (4 * keenness)
        bursts = (rng.random(len(odds)) < odds) * rng.uniform(0.6, 1.4, len(odds))
        return np.repeat(bursts, 4)[:length]
    if style == "social":  # paced by last week's demand
        return np.roll(buyers, 1) ** keenness * season**keenness * months * delivery
    if style == "print":  # single insertions
        return (rng.random(length) < 0.15 * season + 0.4 * on_sale) * rng.uniform(0.5, 1.5, length)
    # Display takes what is left of each quarter's money.
    return (1 + (np.arange(length) % QUARTER >= 11)) * season**keenness * months * delivery


def _with_reviews(market: Market, luck: np.ndarray, keenness: float) -> np.ndarray:
    """Each quarter's budgets move with the last quarter's revenue against the same one's usual."""
    spend, end = market.spend.copy(), market.history.stop
    usual = market.revenue(spend)
    usual = usual / np.polyval(np.polyfit(np.arange(len(usual)), usual, 1), np.arange(len(usual)))
    usual *= market.revenue(spend).mean()
    for start in range(QUARTER, end, QUARTER):
        last = slice(start - QUARTER, start)
        result = (market.revenue(spend) * luck)[last].sum() / usual[last].sum()
        spend[start : start + QUARTER] *= result**keenness
    spend[end:] = spend[end - YEAR : end].mean(0)
    return spend


def cases(count: int = MARKETS) -> list[tuple[Market, pd.DataFrame]]:
    """Each market, with one to four tests a channel."""
    markets = [market(seed) for seed in range(count)]
    return [(one, one.tests(1 + k % 4, np.random.default_rng(k))) for k, one in enumerate(markets)]
