"""What the series network minimises: pinball loss, and a copula's likelihood for the paths."""

import torch
from torch import Tensor

from priorcast.marginals import KNOT_LEVELS, KNOT_SCORES
from priorcast.series.network import Prediction
from priorcast.training.series_episode import Episodes

AT_FLOOR = -1e4  # `Episodes.lowest` of a target that sits on the floor
COPULA_WEIGHT = 0.2


def episode_losses(
    prediction: Prediction, episodes: Episodes, jitter: Tensor
) -> tuple[Tensor, dict[str, float]]:
    """`jitter` (B, L) is uniform; it places each count within the range that it stands for."""
    knots = prediction.knots
    targets, lowest, highest, leads = (
        torch.from_numpy(array).to(knots.device)
        for array in (episodes.targets, episodes.lowest, episodes.highest, episodes.leads)
    )
    seen = ~targets.isnan()
    count = seen.sum().clamp(min=1)
    levels, knot_scores = knots.new_tensor(KNOT_LEVELS), knots.new_tensor(KNOT_SCORES)

    misses = targets.nan_to_num()[..., None] - knots
    # Quantiles are later clipped at the floor, so below a target on it they are not wrong.
    misses = torch.where((lowest <= AT_FLOOR)[..., None], misses.clamp(max=0), misses)
    # Tail quantiles earn little pinball loss, so they are weighted up to be learned as fast.
    emphasis = (0.2 * knot_scores.square()).exp()
    pinball = (misses * (levels - (misses < 0).float()) * emphasis).mean(-1) * seen
    fixed = knots.detach()
    # Dividing by the spread makes a quiet series count as much as a noisy one.
    spread = fixed[..., -4] - fixed[..., 3] + 0.15

    low, high = (_level_of(edge.nan_to_num(), fixed, knot_scores) for edge in (lowest, highest))
    scores = torch.special.ndtri(low + jitter.to(knots.device) * (high - low)).clamp(-3, 3)
    copula = _copula_loss(prediction, scores * seen, seen, leads).sum() / count
    total = 10 * (pinball / spread).sum() / count + COPULA_WEIGHT * copula
    # Reported in units of the anchor's error, which are the same for every network.
    error = (pinball.detach().sum(-1) / seen.sum(-1).clamp(min=1) + 0.02).log().mean()
    return total, {"loss": float(error), "copula": float(copula.detach())}


def _level_of(values: Tensor, knots: Tensor, knot_scores: Tensor) -> Tensor:
    shares = (values[..., None] - knots[..., :-1]) / knots.diff().clamp(min=1e-9)
    result: Tensor = torch.special.ndtr(knot_scores[0] + shares.clamp(0, 1) @ knot_scores.diff())
    return result


def _copula_loss(prediction: Prediction, scores: Tensor, seen: Tensor, leads: Tensor) -> Tensor:
    """The negative log density, for each series, of the copula that `shared_draw` samples."""
    loadings, forgetting = prediction.loadings, prediction.forgetting
    own = (1 - loadings.square().sum(-1)).clamp(min=1e-6).sqrt()
    # Skipped leads are taken to forget at the rate of the next lead that is present.
    forgotten = (forgetting * leads.diff(prepend=leads[:, :1])).clamp(max=20).cumsum(-1)
    decay = (-(forgotten[:, :, None] - forgotten[:, None]).abs().clamp(max=20)).exp()
    correlation = loadings @ loadings.mT + own[:, :, None] * own[:, None] * decay
    # A little independent noise keeps the matrix invertible and one wild step from ruling.
    identity = torch.eye(scores.shape[-1], device=scores.device)
    kept = 0.995 * (seen[:, :, None] & seen[:, None]) * (1 - identity)
    correlation = kept * correlation + identity
    with torch.no_grad():
        factor = torch.linalg.cholesky(correlation)
        precision = torch.cholesky_inverse(factor)
        solved = precision @ scores[..., None]
        value = factor.diagonal(dim1=1, dim2=2).log().sum(-1)
        value += 0.5 * (scores * (solved[..., 0] - scores)).sum(-1)
        gradient = 0.5 * (precision - solved @ solved.mT)
    # The gradient in closed form costs a third of differentiating through the factorisation.
    result: Tensor = value + (gradient * (correlation - correlation.detach())).sum((1, 2))
    return result
