"""`resample`: from a log of events, such as a till's, to regular series."""

import warnings
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.panel import Columns
from priorcast.data.timegrid import DAY_TICKS, TimeGrid
from priorcast.errors import InputError, quoted
from priorcast.frames.columns import as_numbers, holds_numbers
from priorcast.frames.frequency import as_dated, parsed_freq
from priorcast.frames.kinds import Frame, kind_of, to_pandas
from priorcast.frames.log_columns import ADDITIVE, Cells, average, constants, describes_periods
from priorcast.frames.log_periods import partial_ends, periods_of, refuse_strays
from priorcast.frames.panels import with_main_columns
from priorcast.frames.rows import joined_ids, series_codes
from priorcast.frames.spellings import refuse_twins
from priorcast.frames.time_parts import with_joined_time
from priorcast.frames.times import series_times

SUMMARIES = (*ADDITIVE, "mean", "median", "min", "max", "first", "last")


def resample(
    log: Frame,
    freq: Any,
    how: str | Mapping[Hashable, str] = "sum",
    *,
    end: Any = None,
    id_col: Hashable | list[Hashable] = "unique_id",
    time_col: Hashable | list[Hashable] = "ds",
    target_col: Hashable = "y",
) -> Frame:
    """Add up a log of events into series with a row for each period, which all end together.

    A series starts in the period of its first event. A first or last period that the log covers
    only in part is left out, with a warning.

    Args:
        log: A pandas, Polars or Arrow frame of events. The result is of the same kind.
        freq: A pandas frequency. Periods are bounded and named as by `pandas.resample`.
        how: "sum", or "count" of the events, both zero in a period with none; or "mean",
            "median", "min", "max", "first" or "last", all missing there. A dict gives one for the
            target and for any other column. Of the other columns, one that is constant in each
            series stays as it is, a number such as a price is averaged over the units sold, and
            text that differs from event to event is dropped.
        end: The time up to which the log is complete; a date counts in full. By default it is
            told from the events.
        id_col: Several columns are joined into "unique_id", and kept for use as `groups`.
        time_col, target_col: As in `forecast`.
    """
    frame, columns, hows = _checked(log, how, id_col, time_col, target_col)
    codes, ids = series_codes(frame, columns)
    refuse_twins(ids, columns.id)
    times = as_dated(series_times(frame[columns.time], ids, codes), None)
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if times.dtype.kind != "M":
        raise InputError(f"resample needs dates, but column {columns.time!r} holds integers.")
    grid = TimeGrid(parsed_freq(freq), times.dtype)
    labels, cells = _cells(grid, times, codes, len(ids), end)

    def numbers(name: Hashable) -> np.ndarray:
        return as_numbers(frame[name], ids, codes, times)

    counts = hows[columns.target] == "count"
    target = np.ones(len(frame)) if counts else numbers(columns.target)
    weights = np.abs(np.nan_to_num(target)) if hows[columns.target] == "sum" else None
    result = {columns.id: ids[cells.series]} if columns.id in frame.columns else {}
    result[columns.time] = grid.to_times(labels)[cells.periods]
    result[columns.target] = cells.summary(target, hows[columns.target]).array
    for name in [name for name in frame.columns if name not in columns]:
        column, kept = frame[name], None
        if name in hows:
            as_it_is = hows[name] in ("count", "first", "last")
            kept = cells.summary(column if as_it_is else numbers(name), hows[name])
        elif (own := constants(column, codes)) is not None:
            kept = own.take(cells.series)
        elif column.dtype.kind in "biuf" or holds_numbers(column):
            kept = cells.carried(average(cells, numbers(name), weights))
        elif column.dtype.kind == "O" and describes_periods(cells, column):
            kept = cells.carried(cells.summary(column, "last"))
        if kept is not None:
            result[name] = kept.array
    return kind_of(log, columns).convert(pd.DataFrame(result))


def _checked(
    log: Frame, how: Any, id_col: Any, time_col: Any, target_col: Hashable
) -> tuple[pd.DataFrame, Columns, dict[Hashable, str]]:
    hows = {target_col: "sum", **how} if isinstance(how, Mapping) else {target_col: how}
    for one in hows.values():
        if not isinstance(one, str) or one not in SUMMARIES:
            raise InputError(f"how must be one of {', '.join(SUMMARIES)}; got {one!r}.")
    frame = to_pandas(log, "The log", target_col)
    if isinstance(time_col, list):
        frame, time_col = with_joined_time(frame, time_col), Columns().time
    parts = id_col if isinstance(id_col, list) else []
    if unknown := [name for name in (*parts, *hows) if name not in (*frame.columns, target_col)]:
        raise InputError(
            f"The log has no column {unknown[0]!r}; it has {list(frame.columns[:20])}."
        )
    if parts:
        id_col = Columns().id
        frame = frame.assign(**{str(id_col): joined_ids(frame[parts])})
    if target_col not in frame.columns and hows[target_col] == "count":
        frame = frame.copy(deep=False)
        frame[target_col] = np.int8(1)
    columns = Columns(id_col, time_col, target_col)
    return with_main_columns(frame, columns, "The log", [time_col, target_col]), columns, hows


def _cells(
    grid: TimeGrid, times: pd.Index, codes: np.ndarray, count: int, end: Any
) -> tuple[np.ndarray, Cells]:
    """The ticks that name the log's periods, and the cells of those that it covers in full."""
    ticks = grid.to_ticks(times)
    ordered, stop = np.sort(ticks), None if end is None else _end_tick(grid, end)
    refuse_strays(grid, ordered, times.name)
    labels, edges = periods_of(grid, ordered[0], max(ordered[-1], (stop or ordered[-1]) - 1))
    starts_late, stops_early = partial_ends(
        ordered, edges[: np.searchsorted(edges, ordered[-1], "right") + 1]
    )
    first, last = int(starts_late), len(labels) - 1 - stops_early
    if stop is not None:
        last = int(np.searchsorted(edges, stop, "right")) - 2
    if first > last:
        raise InputError(f"The log covers no whole period of {grid.name}. Use shorter periods.")
    if partial := [0] * starts_late + [-1] * (stops_early and stop is None):
        named = " and ".join(map(quoted, grid.to_times(labels[partial])))
        message = f"Left out {named}: the log covers only part of that period of {grid.name}."
        warnings.warn(message, stacklevel=3)

    periods = np.searchsorted(edges, ticks, "right") - 1
    starts = np.full(count, last + 1)
    np.minimum.at(starts, codes, periods.clip(first))
    offsets = np.append(0, np.cumsum(last + 1 - starts))
    if offsets[-1] > limits.EMPTY_VALUES:
        raise InputError(
            f"{count:,} series in periods of {grid.name} make {offsets[-1]:,} rows, past the limit "
            f"of {limits.EMPTY_VALUES:,}. Use longer periods, or fewer series at once."
        )
    shifts, series = offsets[:-1] - starts, np.arange(count).repeat(np.diff(offsets))
    of_events = np.where((periods < first) | (periods > last), offsets[-1], periods + shifts[codes])
    return labels, Cells(of_events, ticks, series, np.arange(offsets[-1]) - shifts[series])


def _end_tick(grid: TimeGrid, end: Any) -> int:
    """The first tick that the log does not cover."""
    try:
        time, zone = pd.DatetimeIndex([end]), getattr(grid.dtype, "tz", None)
        time = time.tz_localize(zone) if time.tz is None else time.tz_convert(zone)
    except (TypeError, ValueError) as error:
        raise InputError(f"end must be a date or a time; got {end!r}.") from error
    return int(grid.to_ticks(time)[0]) + DAY_TICKS * bool(time.is_normalized)
