"""What a change in one channel's spend, for some weeks from now, would do to sales."""

import numpy as np

from priorcast.media.curves import LAGS, log_level
from priorcast.media.posterior import Posterior

TODAY = 52  # the last weeks, whose mean spend is today's


def weekly_today(posterior: Posterior) -> np.ndarray:
    """(C,)"""
    return np.asarray(posterior.history.spend[-TODAY:].mean(0))


def lifts(posterior: Posterior, c: int, weekly: np.ndarray, weeks: float) -> np.ndarray:
    """The sales (amounts, draws) added by each `weekly` amount in place of today's.

    Spend then goes back to today's, and all that carries over is counted. Sales are taken to stay
    at the level of the last year.
    """
    sales, channel = posterior.history.sales, posterior.channel(c)
    during = (weeks - np.arange(int(np.ceil(weeks)) + LAGS - 1)).clip(0, 1)
    levels = log_level(sales[-TODAY:], float(np.nanmean(sales)))
    gains = channel.gains_ahead(np.full(len(during), levels.mean()))
    today = weekly_today(posterior)[c]
    usual = channel.filled_ahead(np.full(len(during), today))
    changed = (channel.filled_ahead(today + during * (amount - today)) for amount in weekly)
    return np.array([(gains * (filled - usual)).sum(0) for filled in changed])
