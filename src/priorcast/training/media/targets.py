"""A world's true curves, of whatever family, as the nearest cells of the posterior's family."""

import numpy as np

from priorcast.media import curves
from priorcast.media.curves import CARRY_OVER, DEMAND_POWER, DRIFT, LAGS, SATURATION, WOBBLE
from priorcast.prior.marketing.responses import Response
from priorcast.prior.marketing.worlds import MARGIN, World

WEIGHTS = curves.lag_weights(*np.exp(CARRY_OVER.centres()))
ARRIVED = WEIGHTS.cumsum(1)
HALVES, SLOPES = np.exp(SATURATION.centres()).astype(np.float32)[..., None, None]
MULTIPLES = np.array([1, 0.4, 1.7])  # of the spend, at which the curves should agree
WEEKS_COMPARED = 40


def nearest_cells(world: World) -> np.ndarray:
    """(C, parts)"""
    history = world.history
    lagged, found = curves.lagged(history.spend), []
    level = curves.log_level(history.sales, float(np.nanmean(history.sales)))
    movers = np.array([np.ones(len(level)), np.linspace(-0.5, 0.5, len(level)), level])
    for c, response in enumerate(world.responses):
        carry_over = _nearest_carry_over(response.weights)
        stock = lagged[:, c] @ WEIGHTS[carry_over]
        stock /= curves.usual_stock(stock)
        saturation = _nearest_saturation(response, world.spend[c], stock)
        curve = curves.saturated(stock, HALVES[saturation, 0], SLOPES[saturation, 0])
        rest = _movement(world.contributions[:, c], curve, history.spend[:, c] > 0, movers)
        found.append([carry_over, saturation, *rest])
    cells = np.array(found)
    for k, part in enumerate((DRIFT, DEMAND_POWER, WOBBLE), 2):
        cells[:, k] = part.holding(cells[:, k])
    return cells.astype(int)


def _nearest_carry_over(weights: np.ndarray) -> int:
    arrived = np.ones(LAGS)
    arrived[: len(weights)] = weights.cumsum()
    return int((((ARRIVED - arrived) ** 2) @ (1 / np.arange(1, LAGS + 1))).argmin())


def _nearest_saturation(response: Response, spend: np.ndarray, stock: np.ndarray) -> int:
    # Weeks at even steps of the summed stock's root, so that a short flight is not missed.
    summed = np.sqrt(stock).cumsum()
    weeks = np.searchsorted(summed, (np.arange(WEEKS_COMPARED) + 0.5) / WEEKS_COMPARED * summed[-1])
    truth = np.array([response.to(multiple * spend)[MARGIN + weeks] for multiple in MULTIPLES])
    stocks = (MULTIPLES[:, None] * stock[weeks]).astype(np.float32)
    candidates = curves.saturated(stocks, HALVES, SLOPES)
    candidates /= candidates[:, :1].sum(2, keepdims=True)
    return int(((candidates - truth / (truth[0].sum() + 1e-30)) ** 2).sum((1, 2)).argmin())


def _movement(
    truth: np.ndarray, curve: np.ndarray, active: np.ndarray, movers: np.ndarray
) -> tuple[float, float, float]:
    """The drift, the power of demand and the log of the wobble, in the weeks with spend."""
    truth, curve, movers = (
        truth[active] / truth.mean(),
        curve[active] / curve.mean(),
        movers[:, active],
    )
    logs = np.log((truth + 0.02) / (curve + 0.02))
    ridge = np.diag([0, 0.003, 0.0005]) * len(logs)
    fitted = np.linalg.solve(movers @ movers.T + ridge, movers @ logs)
    left = logs - fitted @ movers
    return fitted[1], fitted[2], float(np.log(1.25 * np.abs(left).mean() + 1e-6))
