"""Draws of every channel's curve from the network, and what follows from one channel's draws.

Shapes: D draws, C channels, T weeks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import ndtri
from torch import Tensor

from priorcast.media import curves
from priorcast.media.features import Features
from priorcast.media.history import History
from priorcast.media.network import Answer, Marginals, MediaNetwork

MOST_OF_SALES = 0.97  # that all media together can have brought
WOBBLE_KEEP = 0.9  # from one week to the next


def answer_to(network: MediaNetwork, features: Features) -> Answer:
    batch = Features(*(torch.from_numpy(part)[None] for part in features))
    with torch.inference_mode():
        answer: Answer = network(batch, torch.ones(batch.rows.shape[:2], dtype=torch.bool))
    return answer


def log_efficiencies(marginals: Marginals, scores: np.ndarray) -> np.ndarray:
    """One world's quantiles (scores, C) at these normal scores."""
    exact = Marginals(*(part[0].double() for part in marginals))
    points = exact.means + exact.spreads * torch.linspace(-5, 5, 41)[:, None, None]
    points = points.mT.flatten(0, 1).sort(0).values
    known = ndtri(exact.cdf(points).numpy().clip(1e-9, 1 - 1e-9))
    pairs = zip(known.T, points.numpy().T, strict=True)
    return np.column_stack([np.interp(scores, *pair) for pair in pairs])


def even_scores(draws: int) -> np.ndarray:
    return np.asarray(ndtri((np.arange(draws) + 0.5) / draws))


@dataclass(frozen=True, eq=False)
class Posterior:
    """D joint draws of one brand's curves."""

    history: History
    roas: np.ndarray  # (D, C)
    parameters: np.ndarray  # (7, D, C) along the axes of `curves.PARTS`
    seed: int  # of the wobble

    @classmethod
    def drawn(
        cls, network: MediaNetwork, history: History, features: Features, draws: int, rng: Generator
    ) -> "Posterior":
        marginals, correlation, context = answer_to(network, features)
        lower = np.linalg.cholesky(correlation[0].double().numpy())
        # Each channel gets evenly spread quantiles in the copula's order, so that its own
        # intervals carry no sampling noise.
        ranks = (rng.standard_normal((draws, len(lower))) @ lower.T).argsort(0).argsort(0)
        scores = even_scores(draws)
        logs = np.take_along_axis(log_efficiencies(marginals, scores), ranks, 0)
        shares = np.exp(logs) @ history.spend.sum(0) / history.spend.sum()
        logs -= np.log(np.maximum(shares / MOST_OF_SALES, 1))[:, None]
        parameters = []
        with torch.inference_mode():
            given = (torch.from_numpy(part).float() for part in (logs, scores[ranks]))
            state = network.shape_state(context, *given)
            for k, part in enumerate(curves.PARTS):
                cells = _chosen(network.cell_logits(k, state), rng)
                state = network.with_cell(k, state, cells)
                within = rng.random((len(part.axes), *cells.shape))
                parameters.append(part.values(cells.numpy(), within))
        roas, seed = np.exp(logs) / history.spend_ratio, int(rng.integers(2**63))
        return cls(history, roas, np.concatenate(parameters).astype(np.float32), seed)

    def lag_weights(self, channel: int) -> np.ndarray:
        """(D, LAGS)"""
        weights = curves.lag_weights(*np.exp(self.parameters[:2, :, channel].astype(float)))
        return np.where(weights > 1e-12, weights, 0).astype(np.float32)

    def all_media(self) -> np.ndarray:
        """(T, D) the channels' contributions together."""
        return np.asarray(sum(self.channel(c).contributions() for c in range(self.roas.shape[1])))

    def channel(self, c: int) -> "Channel":
        """Built when asked for, since all channels' weeks together would take much room."""
        history, weights = self.history, self.lag_weights(c)
        half, slope, drift, power, wobble = self.parameters[2:, :, c]
        unit, weeks = float(history.spend[:, c].mean()), len(history.spend)
        stock = curves.lagged((history.spend[:, c] / unit).astype(np.float32)) @ weights.T
        half, slope = np.exp(half) * curves.usual_stock(stock), np.exp(slope)
        rng = np.random.default_rng([self.seed, c])
        wobbles = _wobbles(rng, rng.standard_normal(len(half)), weeks)
        level = curves.log_level(history.sales, float(np.nanmean(history.sales)))
        movers = np.column_stack([np.linspace(-0.5, 0.5, weeks), level]).astype(np.float32)
        gains = np.exp(movers @ [drift, power] + np.exp(wobble) * wobbles)
        effect = (gains * curves.saturated(stock, half, slope)).mean(0, float)
        size = self.roas[:, c] * unit / effect
        end = _End(size * np.exp(drift / 2), power, np.exp(wobble), wobbles[-1], (self.seed, c, 1))
        return Channel(history.spend[:, c], weights, stock, half, slope, gains * size, end)


def _chosen(logits: Tensor, rng: Generator) -> Tensor:
    summed = logits.softmax(-1).cumsum(-1)
    uniforms = torch.from_numpy(rng.random((*logits.shape[:-1], 1), np.float32))
    return torch.searchsorted(summed, uniforms)[..., 0].clamp(max=logits.shape[-1] - 1)


def _wobbles(rng: Generator, start: np.ndarray, weeks: int) -> np.ndarray:
    shocks, fresh = (
        rng.standard_normal((weeks, len(start)), np.float32),
        (1 - WOBBLE_KEEP**2) ** 0.5,
    )
    moved = lfilter([fresh], [1, -WOBBLE_KEEP], shocks, 0, WOBBLE_KEEP * start[None])[0]
    return np.asarray(moved, np.float32)


class _End(NamedTuple):
    """Where each draw's effect stands when the history ends. Its drift goes no further."""

    gain: np.ndarray
    power: np.ndarray
    wobble_size: np.ndarray
    wobble: np.ndarray
    seed: tuple[int, ...]


class Channel(NamedTuple):
    """One channel's D curves. Stocks are in units of its mean weekly spend."""

    spend: np.ndarray  # (T,)
    weights: np.ndarray  # (D, LAGS)
    stock: np.ndarray  # (T, D)
    half: np.ndarray  # (D,)
    slope: np.ndarray  # (D,)
    gains: np.ndarray  # (T, D) the sales that full saturation would bring
    end: _End

    def contributions(self, multiple: float = 1.0) -> np.ndarray:
        """(T, D), had every week's spend been this multiple of what it was."""
        stock = np.float32(multiple) * self.stock
        return np.asarray(self.gains * curves.saturated(stock, self.half, self.slope))

    def marginal_roas(self) -> np.ndarray:
        """(D,) the return on a little more spend in every week."""
        filled = curves.saturated(self.stock, self.half, self.slope)
        return np.asarray(
            self.slope * (self.gains * filled * (1 - filled)).sum(0) / self.spend.sum()
        )

    def gains_ahead(self, levels: np.ndarray) -> np.ndarray:
        """(weeks, D) for coming weeks with these log levels of sales. The same at every call."""
        gain, power, size, wobble, seed = self.end
        wobbles = _wobbles(np.random.default_rng(seed), wobble, len(levels))
        return np.asarray(gain * np.exp(levels[:, None] * power + size * wobbles))

    def filled_ahead(self, spend: np.ndarray) -> np.ndarray:
        """(weeks, D) the saturation that this spend reaches, with what the history carries over."""
        whole = (np.concatenate([self.spend, spend]) / self.spend.mean()).astype(np.float32)
        stock = curves.lagged(whole)[len(self.spend) :] @ self.weights.T
        return curves.saturated(stock, self.half, self.slope)
