"""Candidate monotone maps of the target, among which the evidence chooses.

Each is `asinh((y - centre) / width)`. Centred on the median it tames spikes on both sides;
centred on the floor it runs from a square root to a logarithm; very wide, it is the identity.
"""

from typing import NamedTuple

import numpy as np

STRAIGHT = 1e4  # a width, in spreads, at which asinh is the identity
WARPS = 6


class Warps(NamedTuple):
    """Each field has one entry a candidate."""

    centre: np.ndarray
    width: np.ndarray
    low: np.ndarray  # the map is linear outside low..high, so a wide forecast cannot explode
    high: np.ndarray
    mean: np.ndarray  # of the warped context
    spread: np.ndarray

    def pick(self, index: int) -> "Warps":
        return Warps(*(field[index] for field in self))

    def forward(self, values: np.ndarray) -> np.ndarray:
        ratio = (values - self.centre) / self.width
        inside = ratio.clip(self.low, self.high)
        bent = np.arcsinh(inside) + (ratio - inside) / np.hypot(1, inside)
        return np.asarray((bent - self.mean) / self.spread)

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        bent = warped * self.spread + self.mean
        inside = bent.clip(np.arcsinh(self.low), np.arcsinh(self.high))
        ratio = np.sinh(inside) + (bent - inside) * np.cosh(inside)
        return np.asarray(self.centre + self.width * ratio)

    def of_context(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The target (N, warps) under each map, and the maps' log Jacobians, the first's as 0."""
        slopes = 1 / np.hypot(1, (target[:, None] - self.centre) / self.width)
        log_slopes = np.log(slopes / (self.width * self.spread)).sum(0)
        return self.forward(target[:, None]), log_slopes - log_slopes[0]


def candidate_warps(target: np.ndarray, floor: float) -> Warps:
    median = np.median(target)
    spread = np.abs(target - median).mean()
    if spread == 0:
        spread = 0.1 * abs(median) or 1.0
    typical = max(np.median(np.abs(target - median)), 0.3 * spread)
    # Far from any floor, the one-sided maps start below the context, so shifts change nothing.
    bottom = max(floor, target.min() - 8 * spread) if floor > -np.inf else target.min() - 8 * spread
    height = max(target.mean() - bottom, spread)
    grain = 1.0 if (target == bottom).mean() > 0.2 else 0.0  # zeros would reward ever sharper bends
    centre = np.array([median, median, median, bottom, bottom, bottom])
    width = np.array(
        [STRAIGHT * spread, 4 * typical, 1.5 * typical, *height * np.array([1.5, 0.5, 0.12])]
    )
    width = np.where(grain, np.maximum(width, height), width)
    margin = 0.5 * np.ptp(target) + spread
    low, high = (target.min() - margin - centre) / width, (target.max() + margin - centre) / width
    low = np.where(centre == bottom, np.maximum(low, 0), low)
    bent = np.arcsinh((target[:, None] - centre) / width)
    scale = bent.std(0) if np.ptp(target) > 0 else spread / np.hypot(width, median - centre)
    return Warps(centre, width, low, high, bent.mean(0), scale)
