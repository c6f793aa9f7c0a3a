"""From a panel to what a backend may know of each series."""

import numpy as np

from priorcast.covariate_columns import Timeline
from priorcast.cycles import DAY
from priorcast.marginals import KNOT_LEVELS
from priorcast.panel import Panel
from priorcast.series.context import Context, memory
from priorcast.series.smoothing import without_lone_extremes

FEWEST_FOR_CONSTANT = 6  # fewer equal points may be chance
TYPO_SPANS = 100.0  # a lone value this far out would shrink all the others to rounding error


def contexts_of(
    panel: Panel, h: int, periods: tuple[float, ...] | None
) -> tuple[list[Context], np.ndarray]:
    """Each series up to its last observed value, and the number of missing steps after that.

    `periods` are a model's own, and take the place of the panel's.
    """
    given = periods if periods is not None else panel.periods
    step_seconds, calendar = panel.grid.cadence
    periods = calendar if given is None else given
    first, last = panel.observed_rows(memory(periods))
    delays = panel.offsets[1:] - 1 - last
    lower, _, _ = panel.support()
    contexts = []
    for i in range(len(panel)):
        history = without_lone_extremes(panel.values[first[i] : last[i] + 1], TYPO_SPANS)
        end = panel.origins[i] - delays[i]
        clock = panel.grid.clock(panel.anchors[i], end + 1 - len(history), panel.origins[i] + h)
        floor = lower[i]
        if panel.bounds is not None and np.nanmin(history) < floor:
            floor = -np.inf
        contexts.append(Context(history, clock, step_seconds, periods, given is None, floor))
    return contexts, delays


class Timelines:
    """Made one at a time, since a timeline copies its covariates."""

    def __init__(self, panel: Panel, h: int, periods: tuple[float, ...] | None) -> None:
        self.panel, self.h = panel, h
        self.contexts, self.delays = contexts_of(panel, h, periods)

    def leads(self, series: int) -> np.ndarray:
        """The timeline's steps, counted from the origin."""
        back = len(self.contexts[series].history) + self.delays[series]
        return np.arange(1 - back, self.h + 1)

    def __getitem__(self, series: int) -> Timeline:
        panel, leads = self.panel, self.leads(series)
        end = panel.offsets[series + 1]
        ahead = np.full((self.h, len(panel.covariates)), np.nan)
        ahead[: panel.future.shape[1]] = panel.future[series, : self.h]
        values = np.concatenate([panel.past[end + leads[0] - 1 : end], ahead])
        weekdays = None
        if 0 < panel.grid.cadence.step_seconds <= DAY:
            anchor = panel.anchors[series : series + 1]
            times = panel.grid.local_times(anchor, panel.origins[series] + leads)
            weekdays = np.asarray(times.day_of_week)
        return Timeline(self.contexts[series], weekdays, panel.covariates, values, self.h)


def hold_constant(knots: np.ndarray, history: np.ndarray) -> None:
    """A series that never changed stays at its value; after very few points, in the median."""
    if np.count_nonzero(~np.isnan(history)) >= FEWEST_FOR_CONSTANT:
        knots[:] = history[-1]
    else:
        knots[:] = history[-1] + (knots - knots[:, len(KNOT_LEVELS) // 2, None])
