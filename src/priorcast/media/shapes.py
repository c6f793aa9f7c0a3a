"""A bank of response shapes, and what lift tests say of a channel under each.

Shapes: T weeks, C channels, S shapes. Sales have a mean of 1, and each shape is scaled so that its
coefficient is the channel's efficiency: the share of sales that media would bring if all spend
returned as this channel's does.
"""

from typing import NamedTuple

import numpy as np

from priorcast.media.curves import LAGS, lag_weights, lagged, log_level, saturated, usual_stock
from priorcast.media.history import Experiment, History

# Mean lags and peakedness: at once, short, medium, delayed and long.
WEIGHTS = lag_weights(np.array([0.08, 0.6, 1.7, 2.4, 6.0]), np.array([1, 1, 1, 5, 0.8]))
# Nearly linear, bending, saturated and S-shaped.
HALVES, SLOPES = np.array([12, 1.2, 0.35, 0.9]), np.array([1, 1.1, 1.1, 2.5])
SHAPES = len(WEIGHTS) * len(HALVES)
MISFIT = 0.07  # the share by which even the best shape misses
DESIGN_FACTS = 10


class Shapes(NamedTuple):
    columns: np.ndarray  # (T, C, S)
    stock: np.ndarray  # (T + LAGS, C, carry-overs) in money, with spend going on as of late
    usual: np.ndarray  # (C, carry-overs)
    scales: np.ndarray  # (C, S)

    @classmethod
    def of(cls, spend: np.ndarray) -> "Shapes":
        weeks, channels = spend.shape
        longer = np.concatenate([spend, np.tile(spend[-26:].mean(0), (LAGS, 1))])
        stock = (lagged(longer).reshape(-1, LAGS) @ WEIGHTS.T).reshape(len(longer), channels, -1)
        usual = usual_stock(stock[:weeks])
        columns = _curves(stock[:weeks] / usual)
        scales = (spend.sum(0) / spend.sum())[:, None] / columns.mean(0)
        return cls(columns * scales, stock, usual, scales)

    def lift(self, test: Experiment, spend: np.ndarray) -> np.ndarray:
        """(S,) what each shape expects of `test`, at an efficiency of 1."""
        c = test.channel
        if np.isnan(test.level):
            first, last = int(test.start), int(np.ceil(test.stop))
            before, after, share = spend_changes(test, spend[:, c])
            changes = np.array([before[first:last], after[first:last]])
            lags = np.arange(last - first + LAGS - 1)[:, None] - np.arange(last - first)
            carried = WEIGHTS[:, lags % LAGS] * ((lags >= 0) & (lags < LAGS))
            stocks = self.stock[first : last + LAGS - 1, c] + (carried @ changes.T).T
        else:
            stocks, share = test.level + np.array([0, test.change])[:, None, None], 1.0
        without, within = _curves(stocks / self.usual[c]).sum(1)
        return np.asarray(share * (within - without) * self.scales[c])


def _curves(stock: np.ndarray) -> np.ndarray:
    return saturated(stock[..., None], HALVES, SLOPES).reshape(*stock.shape[:-1], SHAPES)


def spend_changes(test: Experiment, spend: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Weekly spend (T,) without the test and with it, less the history's, and the market's share.

    The change comes on top of the history, unless it is a cut that the history already shows.
    """
    weeks, nothing = test.weeks(len(spend)), np.zeros(len(spend))
    change, spent = test.change / test.share, weeks @ spend
    if spent < -change / 2:
        return -change * weeks / weeks.sum(), nothing, test.share
    share = test.share * max(1, -change / spent) if change < 0 else test.share
    pattern = weeks * spend if spent > 0 else weeks
    return nothing, test.change / share * pattern / pattern.sum(), share


class LiftEvidence(NamedTuple):
    """Under each shape, the log likelihood of efficiency e is score e - precision e² / 2."""

    score: np.ndarray  # (C, S)
    precision: np.ndarray  # (C, S)
    designs: (
        np.ndarray
    )  # (C, DESIGN_FACTS) how many tests there were, of what kind, and how they agree


def weigh_tests(history: History, shapes: Shapes) -> LiftEvidence:
    (weeks, channels), tests = history.spend.shape, history.experiments
    if not tests:
        nothing = np.zeros((channels, SHAPES))
        return LiftEvidence(nothing, nothing, np.zeros((channels, DESIGN_FACTS)))
    usual_sales = float(np.nanmean(history.sales))
    channel, start, stop, change, lift, error, share, level = np.array(tests, float).T
    owners, dated = np.arange(channels)[:, None] == channel, np.isnan(level)
    errors = np.hypot(error, MISFIT * lift)
    expected = np.array([shapes.lift(test, history.spend) for test in tests])
    expected, lift = expected * (usual_sales / errors)[:, None], lift / errors
    score, precision = owners @ (expected * lift[:, None]), owners @ expected**2

    covered = np.array([test.weeks(weeks) for test in tests])
    lengths = (stop - start).clip(1e-9)
    spent = np.where(dated, (covered * history.spend.T[channel.astype(int)]).sum(1), level)
    times = dated * ((start + stop) / weeks - 1)
    sales = covered @ log_level(history.sales, usual_sales) / lengths
    size = np.tanh(change / share / (spent + 1e-6 * np.abs(change)))
    kinds = np.array([times, sales, size, np.abs(size), share, dated]).T
    information = (expected**2).mean(1) + 1e-12
    kinds = (owners * information) @ kinds / (owners @ information + 1e-12)[:, None]
    # What the best shape leaves over tells of drift, and of an effect that grows with demand.
    best = np.argmax(score**2 / (precision + 1e-12), 1)[channel.astype(int)]
    fitted = (owners.T @ (score / (precision + 1e-12)) * expected)[np.arange(len(tests)), best]
    left = np.array([(lift - fitted) * fitted * times, (lift - fitted) * fitted * sales]).T
    counts, misfit = owners.sum(1), owners @ (lift - fitted) ** 2
    agreement = [np.log1p(counts), np.log1p(misfit / counts.clip(1)), *np.arcsinh(owners @ left).T]
    return LiftEvidence(score, precision, np.column_stack([*agreement, kinds]))
