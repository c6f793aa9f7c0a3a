"""The Muon optimiser.

`torch.optim.Muon` takes one matrix at a time, which is slow on a GPU, and always in bfloat16, which
is a hundred times slower on a CPU that has no instructions for it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al.'s quintic


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
            for matrices in by_shape.values():
                self._update(matrices, group["lr"], group["weight_decay"])

    def _update(self, matrices: list[Any], rate: float, weight_decay: float) -> None:
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum"] for matrix in matrices]
        gradients = [matrix.grad for matrix in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        updates = _orthogonalise(torch.stack(gradients).lerp_(torch.stack(momenta), MOMENTUM))
        torch._foreach_mul_(matrices, 1 - rate * weight_decay)
        # This factor gives the update the size of AdamW's, so one rate serves both.
        size = rate * 0.2 * max(updates.shape[1:]) ** 0.5
        torch._foreach_sub_(matrices, list(updates), alpha=size)


def _orthogonalise(matrices: Tensor) -> Tensor:
    tall = matrices.shape[1] > matrices.shape[2]
    wide = (matrices.mT if tall else matrices) / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    wide = wide.bfloat16() if wide.is_cuda else wide
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    result: Tensor = (wide.mT if tall else wide).contiguous().float()
    return result
