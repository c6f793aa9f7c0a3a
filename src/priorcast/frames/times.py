"""Reading a column as times, on its own or on the clock of a panel."""

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.dates import parse_dates
from priorcast.frames.failures import refuse
from priorcast.frames.frequency import as_dated
from priorcast.frames.snapping import snapped


def series_times(column: pd.Series, ids: pd.Index, codes: np.ndarray) -> pd.Index:
    """`as_times`, where a missing time is the fault of one series."""
    refuse(
        np.asarray(column.array.isna()),
        ids,
        codes,
        lambda row: (
            f"Series {quoted(ids[codes[row]])} has no time in column {column.name!r}, "
            f"row {quoted(column.index[row])}."
        ),
    )
    return as_times(column)


def as_times(column: pd.Series) -> pd.Index:
    """Timestamps, periods or integers."""
    if isinstance(column.array, pd.arrays.DatetimeArray):
        return pd.DatetimeIndex(column.array, name=column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype)
    kind = pd.api.types.infer_dtype(column)
    if kind == "string":
        return parse_dates(column)
    if kind == "period":
        return pd.PeriodIndex(column)
    if kind in ("datetime64", "datetime", "date"):
        try:
            return pd.DatetimeIndex(column)
        except (ValueError, TypeError) as error:
            raise InputError(f"Column {column.name!r} mixes time zones. Use one.") from error
    if kind in ("integer", "floating"):
        numbers = np.asarray(column, float)
        if ((np.rint(numbers) == numbers) & (np.abs(numbers) < 2.0**62)).all():
            return pd.Index(column.to_numpy(np.int64), name=column.name)
    raise InputError(
        f"Column {column.name!r} must hold dates, periods or integers; it holds {kind} values "
        f"such as {quoted(column.iloc[0])}."
    )


def like_history(times: pd.Index, panel: Panel) -> pd.Index:
    """Numbers such as 202401 as months or weeks, whichever the panel's steps are."""
    return as_dated(times, panel.grid) if panel.grid.dtype.kind == "M" else times


def on_grid(column: pd.Series, panel: Panel, codes: np.ndarray) -> np.ndarray:
    """`as_ticks`, with times that miss a step of their series a little moved onto it.

    `codes` gives each row's position in the panel.
    """
    grid, ticks, anchors = panel.grid, as_ticks(column, panel), panel.anchors[codes]
    strays = grid.advance(anchors, grid.steps_between(anchors, ticks)) != ticks
    if not strays.any():
        return ticks
    order, ticks = np.argsort(codes, kind="stable"), ticks.copy()
    edges = np.searchsorted(codes[order], np.arange(len(panel) + 1))
    for series in np.unique(codes[strays]):
        rows = order[edges[series] : edges[series + 1]]
        distinct, places = np.unique(ticks[rows], return_inverse=True)
        moved = snapped(grid, distinct, int(panel.anchors[series]))
        if np.diff(moved).all():  # or they are finer than the steps
            ticks[rows] = moved[places]
    return ticks


def as_ticks(column: pd.Series, panel: Panel) -> np.ndarray:
    """Moments on the panel's clock. Those with no time zone are taken to be in the data's."""
    like = panel.times(0, np.zeros(1, int))
    wrong = f"{column.name} must hold times like the data's, such as {quoted(like[0])}"
    if column.hasnans:
        raise InputError(f"{wrong}; one is missing.")
    times, zone = like_history(as_times(column), panel), getattr(like, "tz", None)
    if (times.dtype.kind == "i") != (like.dtype.kind == "i"):
        raise InputError(f"{wrong}; got {quoted(column.iloc[0])}.")
    if isinstance(times, pd.PeriodIndex):
        times = times.to_timestamp()
    if getattr(times, "tz", None) is not None:
        if zone is None:
            raise InputError(f"{wrong}: they have a time zone and the data has none.")
        times = times.tz_convert(zone)
    elif zone is not None:
        times = times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if times.hasnans:
            unclear = quoted(column.iloc[times.isna().argmax()])
            raise InputError(f"{wrong}: clocks changed at {unclear}, so give its UTC offset.")
    return panel.grid.to_ticks(times.to_period(like.freq) if like.dtype.kind == "O" else times)
