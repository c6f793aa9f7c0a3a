"""From the user's frames to a `Panel`. All checking of the data happens here."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.panel import Columns, Covariate, Level, Panel
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import InputError, quoted
from priorcast.frames.absent import Absent, checked_absent, with_absent_rows
from priorcast.frames.alignment import place_on_grid
from priorcast.frames.columns import as_covariate, as_numbers
from priorcast.frames.failures import OnError, refuse
from priorcast.frames.frequency import as_dated, grid_for
from priorcast.frames.groups import columns_of, read_label, related
from priorcast.frames.kinds import Frame, to_pandas
from priorcast.frames.launches import with_launches
from priorcast.frames.plans import with_plans
from priorcast.frames.rows import (
    refuse_duplicates,
    refuse_split_series,
    series_codes,
    sorted_rows,
    ticks_of,
)
from priorcast.frames.spellings import refuse_twins
from priorcast.frames.times import series_times


class DataOptions(NamedTuple):
    """How `forecast` and `backtest` read a frame."""

    columns: Columns
    freq: Any
    holidays: str | None
    season_length: Any
    bounds: Any
    on_error: OnError
    groups: tuple[Level, ...] | None = None
    absent: Absent = None
    end: int | None = None  # the last tick of all the data, where a frame is one worker's part

    def panel(self, frame: Frame, known: Sequence[Hashable] = ()) -> Panel:
        options = self.bounds, self.season_length, self.groups, self.absent, self.end
        return to_panel(frame, self.columns, self.freq, known, *options)


def to_panel(
    frame: Frame,
    columns: Columns,
    freq: Any = None,
    known: Sequence[Hashable] = (),
    bounds: Any = None,
    season_length: Any = None,
    groups: tuple[Level, ...] | None = None,
    absent: Absent = None,
    end: int | None = None,
) -> Panel:
    """Validate a long frame. Columns beyond the main three are covariates, past-only by default."""
    frame = with_main_columns(frame, columns, "The data", [columns.time, columns.target])
    names = [name for name in frame.columns if name not in columns]
    grouping = columns_of(groups)
    if unknown := [name for name in grouping if name not in names]:
        raise InputError(
            f"groups names {unknown[0]!r}, but beside the id, time and target the data has {names}."
        )
    names = [name for name in names if name not in grouping]
    if unknown := [name for name in known if name not in names]:
        raise InputError(f"known names {unknown[0]!r}, which is not a covariate. They are {names}.")
    if len(names) > limits.MOST_COVARIATES:
        raise InputError(
            f"The data has {len(names)} covariates, past the limit of {limits.MOST_COVARIATES}. "
            "Drop some or, if each column is a series, melt them into a long frame."
        )
    codes, ids = series_codes(frame, columns)
    times = as_dated(series_times(frame[columns.time], ids, codes), freq)
    has_ids = columns.id in frame.columns
    frame, codes, times = sorted_rows(frame, [columns.target, *names, *grouping], codes, times)
    ticks, follows = ticks_of(times), codes[1:] == codes[:-1]
    refuse_split_series(ids, columns.id, codes, ticks)
    refuse_duplicates(follows & (ticks[1:] == ticks[:-1]), ids, codes, times, has_ids)
    grid = grid_for(times, follows, freq)
    told = freq is not None and not isinstance(freq, TimeGrid)
    anchors, steps, first, last = place_on_grid(grid, times, ids, codes, len(names), told, absent)

    offsets = np.concatenate([[0], np.cumsum(last - first + 1)])
    rows = (offsets[:-1] - first)[codes] + steps
    values, past = np.full(offsets[-1], np.nan), np.full((offsets[-1], len(names)), np.nan)
    values[rows] = as_numbers(frame[columns.target], ids, codes, times)
    covariates = []
    for k, name in enumerate(names):
        past[rows, k], categories = as_covariate(frame[name], ids, codes, times)
        covariates.append(Covariate(name, name in known, categories))
    refuse(
        np.isnan(np.fmax.reduceat(values, offsets[:-1])),
        ids,
        None,
        lambda i: f"Series {quoted(ids[i])} has no observed value in column {columns.target!r}.",
    )
    labels = {name: read_label(frame[name], ids, codes) for name in grouping}
    for name, label in labels.items():
        refuse_twins(label.unique(), name)
    unfit = {}
    for name in names:
        try:
            labels[name] = read_label(frame[name], ids, codes)
        except InputError as error:  # it matters only if series are summed by this column
            unfit[name] = str(error)
    panel = Panel(
        ids=ids,
        values=values,
        offsets=offsets,
        grid=grid,
        anchors=anchors,
        origins=last,
        covariates=tuple(covariates),
        past=past,
        future=np.empty((len(ids), 0, len(names))),
        columns=columns,
        bounds=limits.checked_bounds(bounds),
        periods=limits.checked_periods(season_length),
        labels=labels,
        unfit_labels=unfit,
        may_close=absent != "missing",
    )
    panel = with_absent_rows(panel, rows, checked_absent(absent), end)
    return panel if groups is None else related(panel, groups)


def with_future(panel: Panel, future: Frame | None, h: int) -> Panel:
    """Add the next `h` values of the covariates in `future`, which makes them known ahead."""
    limits.check_forecast_size(len(panel), h, bool(panel.covariates), panel.groups is not None)
    panel.grid.check_reach(panel.anchors, panel.origins + h)
    ahead = np.broadcast_to(np.nan, (len(panel), h, len(panel.covariates)))
    if future is None:
        return replace(panel, future=ahead)
    columns = panel.columns
    needed = [columns.time] + [columns.id] * (len(panel) > 1)
    future = with_main_columns(future, columns, "future", needed)
    allowed = (*columns, *(covariate.name for covariate in panel.covariates), *panel.labels)
    if unknown := [name for name in future.columns if name not in allowed]:
        raise InputError(f"future has the column {unknown[0]!r}, which the history lacks.")
    if panel.groups is None or columns.id not in future.columns:
        return with_plans(panel, future, h)
    new = panel.ids.get_indexer(future[columns.id]) < 0
    plans = [name for name in future.columns if name not in (*columns, *panel.labels)]
    # A future that only announces launches need not list the other series.
    panel = with_plans(panel, future, h) if plans or not new.any() else replace(panel, future=ahead)
    return with_launches(panel, future[new], h) if new.any() else panel


def with_main_columns(
    frame: Frame, columns: Columns, label: str, needed: list[Hashable]
) -> pd.DataFrame:
    frame = to_pandas(frame, label, None if label == "future" else columns.target)
    if len(set(columns)) < len(columns):
        raise InputError(f"The id, time and target columns must differ; got {tuple(columns)}.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{label} has two columns named {twice!r}.")
    if columns.time not in frame.columns and isinstance(
        frame.index, pd.DatetimeIndex | pd.PeriodIndex
    ):
        frame = frame.rename_axis(index=columns.time)
    if indexed := [n for n in frame.index.names if n in columns and n not in frame.columns]:
        frame = frame.reset_index(indexed)
    for role, name in columns._asdict().items():
        required = name in needed or (label != "future" and name != getattr(Columns(), role))
        if required and name not in frame.columns:
            named = label == "future" or name != getattr(Columns(), role)
            advice = f" Name the {role} column with {role}_col (--{role}-col on the command line)."
            raise InputError(
                f"{label} has no column {name!r}; it has {list(frame.columns[:20])}."
                + advice * (not named)
            )
    if len(frame) == 0:
        raise InputError(f"{label} has no rows.")
    return frame
