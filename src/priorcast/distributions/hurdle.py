"""The distribution of demand: a chance of zero, and otherwise a size from a Burr distribution.

The Burr is a Weibull with an uncertain scale. It runs from always the same size to lumps with a
heavy tail, and its quantiles are in closed form. Whole things are 1 + its whole part.
"""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

LEAST_TAIL_INDEX = 3.5  # so that no far tail can carry the mean


class Hurdle(NamedTuple):
    zero: Tensor  # its chance
    log_scale: Tensor
    shape: Tensor
    tail: Tensor
    grain: Tensor  # the least size: one thing, or 0

    @classmethod
    def of(
        cls,
        grain: Tensor,
        log_mean: Tensor,
        log_excess: Tensor,
        log_shape: Tensor,
        lightness: Tensor,
    ) -> "Hurdle":
        """The mean size exceeds the mean and the grain; `excess` is those margins' product."""
        mean, excess = log_mean.exp(), log_excess.clamp(-18, 10).exp()
        gap = (mean - grain).abs()
        margin = 2 * excess / (gap + (gap.square() + 4 * excess).sqrt())
        over_mean, over_least = margin + (grain - mean).relu(), margin + (mean - grain).relu()
        # The mean of the exponential whose whole part has that mean.
        least = grain.clamp(min=1e-3 * over_least)
        burr_mean = least / (least / over_least).log1p()

        shape = log_shape.clamp(-1, 4).exp()
        tail = LEAST_TAIL_INDEX / shape + (2 + lightness).clamp(-4, 5).exp()
        log_unit_mean = (1 + 1 / shape).lgamma() + (tail - 1 / shape).lgamma() - tail.lgamma()
        log_scale = burr_mean.log() - log_unit_mean - tail.log() / shape
        zero = (over_mean / (over_mean + mean)).clamp(1e-6, 1 - 1e-6)
        return cls(zero, log_scale, shape, tail, grain)

    def log_survival(self, amounts: Tensor) -> Tensor:
        """The log chance that a size is above `amounts`."""
        over = (amounts - self.grain / 2).clamp(min=1e-9)
        power = self.shape * (over.log() - self.log_scale) - self.tail.log()
        return -self.tail * functional.softplus(power) * (over > 1e-6)

    def sizes(self, levels: Tensor) -> Tensor:
        """The quantiles (..., levels) of the size, before rounding."""
        _, log_scale, shape, tail, grain = (part[..., None] for part in self)
        power = (tail * (-(-levels).log1p() / tail).expm1()).log()
        return grain / 2 + (log_scale + power / shape).exp()
