"""The likelihood of the shared draw, which teaches the network how steps move together."""

import math

import numpy as np
import torch
from torch import Tensor

from priorcast.distributions.marginals import normal_score
from priorcast.runtime.compiled import compiled
from priorcast.series.heads import HeadOutput

SWEEPS = 12
NARROW = 0.2  # a range of scores within which the place hardly matters


def copula_loss(
    output: HeadOutput, low: Tensor, high: Tensor, jitter: Tensor, seen: Tensor, leads: Tensor
) -> Tensor:
    """The negative log density, for each series, of the copula that `shared_draw` samples.

    Each target lies between the levels `low` and `high`. Where they differ, as for a count, its
    score is drawn given the others', which gives the gradient of the counts' own likelihood.
    Drawing each alone would make slow movers' steps look far less tied than they are.
    """
    loadings, forgetting = output.loadings, output.forgetting
    own = (1 - loadings.square().sum(-1)).clamp(min=1e-6).sqrt()
    # Skipped leads are taken to forget at the rate of the next lead that is present.
    forgotten = (forgetting * leads.diff(prepend=leads[:, :1])).clamp(0, 20).cumsum(-1)
    decay = (-(forgotten[:, :, None] - forgotten[:, None]).abs().clamp(max=20)).exp()
    correlation = loadings @ loadings.mT + own[:, :, None] * own[:, None] * decay
    # A little independent noise keeps the matrix invertible and one wild step from ruling.
    identity = torch.eye(low.shape[-1]).to(low)
    kept = 0.995 * (seen[:, :, None] & seen[:, None]) * (1 - identity)
    correlation = kept * correlation + identity
    with torch.no_grad():
        factor, _ = torch.linalg.cholesky_ex(correlation)
        inverse = torch.linalg.solve_triangular(factor, identity, upper=False)
        precision = inverse.mT @ inverse
        scores = (torch.special.ndtri(low + jitter * (high - low)).clamp(-3, 3) * seen).cpu()
        ranges = (torch.special.ndtri(edge).clamp(-4, 4) * seen for edge in (low, high))
        _resample(scores.numpy(), *(part.cpu().numpy() for part in (*ranges, jitter, precision)))
        scores = scores.to(low.device)
        solved = precision @ scores[..., None]
        value = factor.diagonal(dim1=1, dim2=2).log().sum(-1)
        value += 0.5 * (scores * (solved[..., 0] - scores)).sum(-1)
        gradient = 0.5 * (precision - solved @ solved.mT)
    # The gradient in closed form costs a third of differentiating through the factorisation.
    result: Tensor = value + (gradient * (correlation - correlation.detach())).sum((1, 2))
    return result


@compiled
def _resample(
    scores: np.ndarray, low: np.ndarray, high: np.ndarray, jitter: np.ndarray, precision: np.ndarray
) -> None:
    """Gibbs sampling of normal `scores` (B, L) within their ranges."""
    for b in range(len(scores)):
        uniform = jitter[b].astype(np.float64)
        for _ in range(SWEEPS):
            for i in range(len(uniform)):
                if high[b, i] - low[b, i] < NARROW:
                    continue
                pull = 0.0
                for j in range(len(uniform)):
                    pull += precision[b, i, j] * scores[b, j]
                mean, spread = scores[b, i] - pull / precision[b, i, i], precision[b, i, i] ** -0.5
                least = math.erfc((mean - low[b, i]) / spread / math.sqrt(2)) / 2
                most = math.erfc((mean - high[b, i]) / spread / math.sqrt(2)) / 2
                uniform[i] = (uniform[i] * 9973.137 + 0.618) % 1  # the episode fixes every draw
                score = mean + spread * normal_score(least + uniform[i] * (most - least))
                scores[b, i] = min(max(score, low[b, i]), high[b, i])
