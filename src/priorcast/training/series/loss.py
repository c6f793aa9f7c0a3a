"""What the series network minimises: pinball loss, and a copula's likelihood for the paths."""

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from priorcast.series.heads import HeadOutput, knot_scores
from priorcast.series.network import SeriesNetwork
from priorcast.training.series.episode import Episodes

AT_FLOOR = -1e4  # `Episodes.lowest` of a target that sits on the floor
COPULA_WEIGHT = 0.2


def episode_losses(network: SeriesNetwork, episodes: Episodes) -> tuple[Tensor, dict[str, Tensor]]:
    output = _predict(network, episodes)
    knots = output.knots
    weights, leads, seen, targets, lowest, highest, jitter = (
        torch.as_tensor(part, device=knots.device) for part in episodes[1:]
    )
    normal_scores = knot_scores(knots.device)
    levels = torch.special.ndtr(normal_scores)

    misses = targets[..., None] - knots
    # Quantiles are later clipped at the floor, so below a target on it they are not wrong.
    misses = torch.where((lowest <= AT_FLOOR)[..., None], misses.clamp(max=0), misses)
    # Tail quantiles earn little pinball loss, so they are weighted up to be learned as fast.
    emphasis = (0.2 * normal_scores.square()).exp()
    pinball = (misses * (levels - (misses < 0).float()) * emphasis).mean(-1) * seen
    fixed = knots.detach()
    # Dividing by the spread makes a quiet series count as much as a noisy one.
    spread = fixed[..., -4] - fixed[..., 3] + 0.15

    low, high = (_level_of(edge, fixed, normal_scores) for edge in (lowest, highest))
    scores = torch.special.ndtri(low + jitter * (high - low)).clamp(-3, 3)
    copula = weights @ _copula_loss(output, scores * seen, seen, leads)
    total = 10 * weights @ (pinball / spread).sum(-1) + COPULA_WEIGHT * copula
    # Reported in units of the base's error, which are the same for every network.
    error = (pinball.detach().sum(-1) / seen.sum(-1).clamp(min=1) + 0.02).log().mean()
    return total, {"loss": error, "copula": copula}


def _predict(network: SeriesNetwork, episodes: Episodes) -> HeadOutput:
    if not network.recent_places.is_cuda:
        return network.forward(episodes.inputs)
    # cuDNN's attention would build a new plan for each shape, and the shapes differ at each step.
    kernels = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    with torch.autocast("cuda", torch.bfloat16), sdpa_kernel(kernels):
        return network.forward(episodes.inputs)


def _level_of(values: Tensor, knots: Tensor, scores: Tensor) -> Tensor:
    shares = (values[..., None] - knots[..., :-1]) / knots.diff().clamp(min=1e-9)
    result: Tensor = torch.special.ndtr(scores[0] + shares.clamp(0, 1) @ scores.diff())
    return result


def _copula_loss(output: HeadOutput, scores: Tensor, seen: Tensor, leads: Tensor) -> Tensor:
    """The negative log density, for each series, of the copula that `shared_draw` samples."""
    loadings, forgetting = output.loadings, output.forgetting
    own = (1 - loadings.square().sum(-1)).clamp(min=1e-6).sqrt()
    # Skipped leads are taken to forget at the rate of the next lead that is present.
    forgotten = (forgetting * leads.diff(prepend=leads[:, :1])).clamp(0, 20).cumsum(-1)
    decay = (-(forgotten[:, :, None] - forgotten[:, None]).abs().clamp(max=20)).exp()
    correlation = loadings @ loadings.mT + own[:, :, None] * own[:, None] * decay
    # A little independent noise keeps the matrix invertible and one wild step from ruling.
    identity = torch.eye(scores.shape[-1], device=scores.device)
    kept = 0.995 * (seen[:, :, None] & seen[:, None]) * (1 - identity)
    correlation = kept * correlation + identity
    with torch.no_grad():
        factor, _ = torch.linalg.cholesky_ex(correlation)
        inverse = torch.linalg.solve_triangular(factor, identity, upper=False)
        precision = inverse.mT @ inverse
        solved = precision @ scores[..., None]
        value = factor.diagonal(dim1=1, dim2=2).log().sum(-1)
        value += 0.5 * (scores * (solved[..., 0] - scores)).sum(-1)
        gradient = 0.5 * (precision - solved @ solved.mT)
    # The gradient in closed form costs a third of differentiating through the factorisation.
    result: Tensor = value + (gradient * (correlation - correlation.detach())).sum((1, 2))
    return result
