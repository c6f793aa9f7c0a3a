"""What a series would have done: a forecast of its ratio to its synthetic control, times that.

Shapes: d draws, h steps.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from priorcast.backends import resolve_model
from priorcast.causal.launches.synthetic_control import SyntheticControl
from priorcast.causal.launches.windows import Window
from priorcast.data.holiday_calendar import with_holidays
from priorcast.data.panel import Panel

PRIOR_PLACEBOS = 6.0  # the forecast's own spread counts as much as so many placebos
WILDEST_SCORE = 2.5
NARROWEST = 0.7


class Counterfactual(NamedTuple):
    window: Window
    paths: np.ndarray  # (d, h)
    actual: np.ndarray  # (h,) NaN where missing
    signed: bool  # whether the series had been negative

    @property
    def totals(self) -> np.ndarray:
        """(d,) over the steps that were observed."""
        return np.asarray(self.paths.sum(1, where=~np.isnan(self.actual)))

    @property
    def effects(self) -> np.ndarray:
        return np.asarray(np.nansum(self.actual) - self.totals)

    @property
    def rank(self) -> float:
        """The share of paths whose total lies below the actual one, ties halved."""
        return float((np.sign(self.effects).mean() + 1) / 2)

    def widened(self, factor: float) -> "Counterfactual":
        """Around a middle path, whose total is the median one."""
        middle = self.paths.mean(0)
        if not self.signed and middle.any():
            middle *= np.median(self.paths.sum(1)) / middle.sum()
        paths = middle + factor * (self.paths - middle)
        return self._replace(paths=paths if self.signed else paths.clip(0))


def counterfactuals(
    panel: Panel,
    windows: Sequence[Window],
    controls: Sequence[SyntheticControl],
    holidays: str | None,
    draws: int,
    seed: int,
) -> list[Counterfactual]:
    """One for each window of one series, from nothing of it but the steps before the window."""
    series, visible, steps = np.array([window[:3] for window in windows]).T
    past, actual = panel.cut(series, visible, h := int(steps.max()))
    ratios = past.values.copy()
    for k, control in enumerate(controls):
        own, before = ratios[past.rows(k)], control.values[: visible[k]]
        own[:] = own - before if control.signed else own / before
    # A signed series' gap to its control may by chance have been positive so far.
    bounds = (-np.inf, np.inf) if controls[0].signed else None
    asked = with_holidays(replace(past, values=ratios, bounds=bounds), holidays)
    paths = resolve_model("auto").predict(asked, h).paths(draws, seed)
    found = []
    for window, control, drawn, truth in zip(windows, controls, paths, actual, strict=True):
        drawn, after = drawn[:, : window.steps], control.values[window.visible :]
        drawn = drawn + after if control.signed else drawn * after
        one = Counterfactual(window, drawn, truth[: window.steps], control.signed)
        found.append(one.widened(control.optimism))
    return found


def spread_factor(placebos: Sequence[Counterfactual]) -> float:
    """By how much the placebos say that the paths should be wider."""
    scores = ndtri([one.rank for one in placebos]).clip(-WILDEST_SCORE, WILDEST_SCORE)
    weights = np.array([one.window.weight for one in placebos])
    variance = (PRIOR_PLACEBOS + weights @ np.square(scores)) / (PRIOR_PLACEBOS + weights.sum())
    return max(float(np.sqrt(variance)), NARROWEST)
