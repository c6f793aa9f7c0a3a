"""Each series' time table, as a frame that a user can look at."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel
from priorcast.features.covariate_columns import design_of
from priorcast.features.timelines import timeline_batches
from priorcast.tabular.time_table import CONTEXT_ROWS, build_table


def table_frames(panel: Panel, h: int) -> Iterator[pd.DataFrame]:
    """Each series' table, with its id, time and target; the target is missing in the queries."""
    timelines = (one for _, batch in timeline_batches(panel, h, None) for one in batch)
    for series, timeline in enumerate(timelines):
        table, steps = build_table(design_of(timeline), CONTEXT_ROWS)
        main = {
            panel.columns.id: panel.ids[np.full(len(steps), series)],
            panel.columns.time: panel.times(series, steps + 1 + h - len(timeline.values)),
            panel.columns.target: np.pad(table.target, (0, h), constant_values=np.nan),
        }
        names = [f"{name}_" if name in main else name for name in table.names]
        yield pd.DataFrame(main).join(pd.DataFrame(table.inputs, columns=names))
