"""`Impact`: an `Effect` with its placebos, its controls and the smallest effect it could detect."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from priorcast.causal.launches.counterfactual import Counterfactual
from priorcast.frames.kinds import in_callers_kind
from priorcast.frames.result_frames import result_frame
from priorcast.results.effect import Effect
from priorcast.results.forecast import band_levels, checked_percents, checked_shares


@dataclass(frozen=True, repr=False, eq=False)
class Impact(Effect):
    """`changed` is what happened, and `baseline` what would have without the launch."""

    placebos: tuple[tuple[Counterfactual, ...], ...] = ()  # of each series
    weights: Mapping[Hashable, pd.Series] = field(default_factory=dict)  # of the controls, by id

    @in_callers_kind
    def summary(self, level: float = 80) -> pd.DataFrame:
        """As `Effect.summary`, with how many placebos were run and how many raised an alarm."""
        alarms = [sum(is_alarm(one, level) for one in own) for own in self.placebos]
        checks = [
            ("placebos", [len(own) for own in self.placebos]),
            ("false_alarms", alarms),
            ("detectable", self._detectable(level, 0.8)[1]),
        ]
        return result_frame([*self._summary(level), *checks, ("note", self._notes())])

    @in_callers_kind
    def placebo(self, level: float = 80) -> pd.DataFrame:
        """The total "effects" of made-up launches before the real one, which should hold zero."""
        percent = checked_percents(level)[0]
        series = np.repeat(np.arange(len(self.ids)), [len(own) for own in self.placebos])
        placebos = [one for own in self.placebos for one in own]
        leads = np.array([one.window.visible for one in placebos], int) - self.panel.lengths[series]
        steps = self.panel.origins[series] + leads + 1
        starts = self.panel.grid.to_times(
            self.panel.grid.advance(self.panel.anchors[series], steps)
        )
        bands = np.reshape(
            [np.quantile(one.effects, band_levels([percent])) for one in placebos], (-1, 3)
        )
        columns: list[tuple[Hashable, Any]] = [
            (self.panel.columns.id, self.ids[series]),
            (self.panel.columns.time, starts),
            ("steps", np.array([one.window.steps for one in placebos], int)),
            *zip(("median", f"lo-{percent:g}", f"hi-{percent:g}"), bands.T, strict=True),
            ("false_alarm", np.array([is_alarm(one, percent) for one in placebos], bool)),
        ]
        return result_frame(columns)

    @in_callers_kind
    def detectable(self, level: float = 80, power: float = 0.8) -> pd.DataFrame:
        """The smallest lift whose `level` interval would lie above zero with the chance `power`.

        It reads nothing that the treated series did from the start on.
        """
        total, relative = self._detectable(level, power)
        return result_frame(
            [(self.panel.columns.id, self.ids), ("total", total), ("relative", relative)]
        )

    @in_callers_kind
    def controls(self) -> pd.DataFrame:
        """Each control's weight in each series' synthetic control, the heaviest first."""
        weights = [self.weights[name] for name in self.ids]
        used = pd.concat([own[own > 0].sort_values(ascending=False) for own in weights])
        ids = self.ids.repeat([(own > 0).sum() for own in weights])
        return result_frame(
            [(self.panel.columns.id, ids), ("control", used.index), ("weight", used.to_numpy())]
        )

    def _detectable(self, level: float, power: float) -> tuple[np.ndarray, np.ndarray]:
        bar = band_levels(checked_percents(level))[2]
        unlucky = 1 - checked_shares("power", power, 1)[0]
        totals = self.baseline.sum(2, where=~np.isnan(self.changed))
        high, low = np.quantile(totals, [bar, unlucky], axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            return high - low, (high - low) / np.abs(totals.mean(1))


def is_alarm(placebo: Counterfactual, level: float) -> bool:
    """Whether its interval leaves out zero."""
    low, high = np.quantile(placebo.effects, band_levels(checked_percents(level))[1:])
    return bool(low > 0 or high < 0)
