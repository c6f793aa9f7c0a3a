"""From a panel to each series' timeline, and to a table that a user can look at."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorcast.contexts import contexts_of
from priorcast.cycles import DAY
from priorcast.panel import Panel
from priorcast.tabular.time_table import Timeline, build_table

CONTEXT_ROWS = 600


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


def table_frames(panel: Panel, h: int) -> Iterator[pd.DataFrame]:
    """Each series' table, with its id, time and target; the target is missing in the queries."""
    timelines = Timelines(panel, h, None)
    for series in range(len(panel)):
        table, steps, _ = build_table(timelines[series], CONTEXT_ROWS)
        main = {
            panel.columns.id: panel.ids[np.full(len(steps), series)],
            panel.columns.time: panel.times(series, timelines.leads(series)[steps]),
            panel.columns.target: np.pad(table.target, (0, h), constant_values=np.nan),
        }
        names = [f"{name}_" if name in main else name for name in table.names]
        yield pd.DataFrame(main).join(pd.DataFrame(table.cells, columns=names))
