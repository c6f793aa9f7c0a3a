"""What the tabular network minimises: the evidence, and three scores of the hidden queries."""

import numpy as np
import torch
from torch import Tensor

from priorcast.distributions import marginals
from priorcast.features.counts import is_demand
from priorcast.tabular.bar_head import student_loss
from priorcast.tabular.network import TabularNetwork
from priorcast.tabular.table import batch_of
from priorcast.training.bias import bias, usual_level
from priorcast.training.tabular.episode import Tables

EVIDENCE_WEIGHT = 2.0


def table_losses(network: TabularNetwork, drawn: Tables) -> tuple[Tensor, dict[str, Tensor]]:
    tables, truths = drawn
    batch = batch_of(tables, network.norm.weight.device)
    fit = network.fit(batch)
    exact, bars, _ = network.answer(fit, batch.queries)
    warps = [
        warps.pick(k) for warps, k in zip(batch.warps, fit.posterior.warp.tolist(), strict=True)
    ]
    warped = np.stack([warp.forward(truth) for warp, truth in zip(warps, truths, strict=True)])
    targets = torch.from_numpy(warped.clip(-1e3, 1e3)).to(exact.mean)

    # The context's own likelihood is a far denser signal than the few queries.
    rows = fit.posterior.rows
    evidence = ((fit.posterior.loss() + 0.3 * fit.detours) / (rows + 50)).mean()
    solve = student_loss(targets - exact.mean, exact.variance.log() / 2).mean()
    axis = student_loss(targets - bars.centre, bars.log_spread).mean()
    fixed = bars._replace(centre=bars.centre.detach(), log_spread=bars.log_spread.detach())
    masses = -fixed.log_density(targets).clamp(min=-15).mean()
    report = {"loss": masses, "exact solve": solve, "evidence": evidence}
    if not torch.is_grad_enabled():
        knots = [
            warp.inverse(own) for warp, own in zip(warps, bars.knots().cpu().numpy(), strict=True)
        ]
        levels = np.array([usual_level(table.target) for table in tables])
        # Demand gets other marginals than these.
        levels[[is_demand(table.target, np.zeros(0), True) for table in tables]] = np.nan
        report["bias"] = bias(marginals.means(np.clip(knots, 0, None)), truths, levels)
    total = EVIDENCE_WEIGHT * evidence + solve + 0.5 * axis + masses
    return total, report
