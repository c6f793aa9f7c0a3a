"""What the series network minimises: pinball loss or the counts' likelihood, and a copula's."""

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from priorcast.distributions import marginals
from priorcast.distributions.hurdle import Hurdle
from priorcast.series.heads import HeadOutput, knot_scores
from priorcast.series.network import SeriesNetwork
from priorcast.training.bias import bias
from priorcast.training.series.copula import copula_loss
from priorcast.training.series.episode import Episodes

AT_FLOOR = -1e4  # `Episodes.lowest` of a target that sits on the floor
COPULA_WEIGHT = 0.2
COUNT_WEIGHT = 1.5


def episode_losses(network: SeriesNetwork, episodes: Episodes) -> tuple[Tensor, dict[str, Tensor]]:
    output = _predict(network, episodes)
    knots = output.knots
    weights, leads, seen, targets, lowest, highest, jitter = (
        torch.as_tensor(part, device=knots.device) for part in episodes[1:8]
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

    by_step = 10 * pinball / spread
    low, high = (_level_of(edge, fixed, normal_scores) for edge in (lowest, highest))
    counted = torch.as_tensor(episodes.inputs.counted, device=knots.device)
    surprise = knots.new_zeros(())
    if output.hurdle is not None:
        edges = (part[counted] for part in (targets, lowest, highest))
        nats, low[counted], high[counted] = _count_loss(output.hurdle, *edges)
        by_step = by_step.index_put((counted,), COUNT_WEIGHT * nats * seen[counted])
        surprise = weights[counted] @ (nats.detach() * seen[counted]).sum(-1)
    copula = weights @ copula_loss(output, low, high, jitter, seen, leads)
    total = weights @ by_step.sum(-1) + COPULA_WEIGHT * copula
    # Reported in units of the base forecast's error, which are the same for every network.
    errors = (pinball.detach().sum(-1) / seen.sum(-1).clamp(min=1) + 0.02).log()
    report = {"loss": (errors * ~counted).mean(), "counts": surprise, "copula": copula}
    if episodes.features is not None and not torch.is_grad_enabled():
        values, zero = episodes.features.marginals(knots, output.hurdle)
        means = (1 - zero) * marginals.means(values.clip(0))
        report["bias"] = bias(means, episodes.truths, episodes.levels)
    return total, report


def _count_loss(
    hurdle: Hurdle, targets: Tensor, lowest: Tensor, highest: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Minus each target's log chance, and the levels between which it lies."""
    nothing = targets <= 0
    # An amount that is not whole stands for a narrow range around it.
    margin = (0.02 * targets + 1e-4) * (highest <= lowest)
    lower, upper = (hurdle.log_survival(edge) for edge in (lowest - margin, highest + margin))
    log_chance = lower + (-(upper - lower).clamp(max=-1e-7).expm1()).log()
    nats = -torch.where(nothing, hurdle.zero.log(), (-hurdle.zero).log1p() + log_chance)
    low, high = (1 - (1 - hurdle.zero.detach()) * edge.detach().exp() for edge in (lower, upper))
    # Past this a surprise is a change of regime, and should not set the tail.
    nats = nats.clamp(max=15) + (nats - 15).relu().log1p()
    return nats, low * ~nothing, torch.where(nothing, hurdle.zero.detach(), high)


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
