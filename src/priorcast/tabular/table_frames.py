"""Each series' time table, as a frame that a user can look at."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorcast.contexts import Timelines
from priorcast.panel import Panel
from priorcast.tabular.time_table import CONTEXT_ROWS, build_table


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
