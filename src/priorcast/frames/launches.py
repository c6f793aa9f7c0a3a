"""Series that have rows only in `future`. With `groups`, they join the panel as launches."""

from dataclasses import replace

import numpy as np
import pandas as pd

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.groups import columns_of, read_label
from priorcast.frames.times import as_ticks, series_times


def with_launches(panel: Panel, rows: pd.DataFrame, h: int) -> Panel:
    """Add the series in `rows`. Each starts at its first row there, and is zero until then."""
    columns, groups = panel.columns, panel.groups or ()
    codes, ids = rows[columns.id].factorize(sort=True)
    if codes.min() < 0:
        raise InputError(f"Column {columns.id!r} of future has a row with no series id.")
    labels = {}
    for name in columns_of(groups):
        if name not in rows.columns:
            raise InputError(
                f"Series {quoted(ids[0])} is only in future, which makes it a launch, so future "
                f"needs the column {name!r} to place it in its group."
            )
        labels[name] = panel.labels[name].append(read_label(rows[name], ids, codes))
    # Any other label is known only if the launches have it too.
    unfit = dict(panel.unfit_labels)
    for name in [name for name in panel.labels if name not in labels]:
        try:
            column = rows.get(name, pd.Series(np.nan, rows.index, name=name))
            labels[name] = panel.labels[name].append(read_label(column, ids, codes))
        except InputError as error:
            unfit[name] = str(error)
    count, added = len(panel), len(ids)
    grown = replace(
        panel,
        ids=panel.ids.append(ids),
        values=np.append(panel.values, np.full(added, np.nan)),
        offsets=np.append(panel.offsets, panel.offsets[-1] + np.arange(1, added + 1)),
        past=np.pad(panel.past, ((0, added), (0, 0)), constant_values=np.nan),
        future=np.pad(panel.future, ((0, added), (0, 0), (0, 0)), constant_values=np.nan),
        labels=labels,
        unfit_labels=unfit,
    )
    tops = Hierarchy.of(grown, groups[:1])
    like = tops.first_members[tops.codes[0]].clip(max=count - 1)
    like[:count] = np.arange(count)
    grown = replace(grown, anchors=panel.anchors[like], origins=panel.origins[like])
    ticks = as_ticks(pd.Series(series_times(rows[columns.time], ids, codes)), panel)
    firsts = pd.Series(ticks).groupby(codes).min().to_numpy()
    waits = (grown.ticks(np.arange(1, h + 1))[count:] < firsts[:, None]).sum(1)
    return replace(grown, launches=tuple(waits.tolist()))
