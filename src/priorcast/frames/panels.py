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
from priorcast.frames.alignment import place_on_grid
from priorcast.frames.columns import as_covariate, as_numbers, level_codes
from priorcast.frames.failures import OnError, refuse
from priorcast.frames.frequency import grid_for
from priorcast.frames.groups import columns_of, read_label, related
from priorcast.frames.kinds import Frame, to_pandas
from priorcast.frames.launches import with_launches
from priorcast.frames.times import as_ticks, series_times


class DataOptions(NamedTuple):
    """How `forecast` and `backtest` read a frame."""

    columns: Columns
    freq: Any
    holidays: str | None
    season_length: Any
    bounds: Any
    on_error: OnError
    groups: tuple[Level, ...] | None = None

    def panel(self, frame: Frame, known: Sequence[Hashable] = ()) -> Panel:
        options = self.bounds, self.season_length, self.groups
        return to_panel(frame, self.columns, self.freq, known, *options)


def to_panel(
    frame: Frame,
    columns: Columns,
    freq: Any = None,
    known: Sequence[Hashable] = (),
    bounds: Any = None,
    season_length: Any = None,
    groups: tuple[Level, ...] | None = None,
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
    codes, ids = _series_codes(frame, columns)
    times = series_times(frame[columns.time], ids, codes)
    frame, codes, times = _sorted(frame, [columns.target, *names, *grouping], codes, times)
    ticks, follows = _ticks(times), codes[1:] == codes[:-1]
    _refuse_duplicates(follows & (ticks[1:] == ticks[:-1]), ids, codes, times, "")
    grid = grid_for(times, follows, freq)
    told = freq is not None and not isinstance(freq, TimeGrid)
    anchors, steps, first, last = place_on_grid(grid, times, ids, codes, len(names), told)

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
    )
    return panel if groups is None else related(panel, groups)


def with_future(panel: Panel, future: Frame | None, h: int) -> Panel:
    """Add the next `h` values of the covariates in `future`, which makes them known ahead."""
    if len(panel) * h > limits.MOST_FORECAST_STEPS:
        raise InputError(
            f"{len(panel):,} series x {h:,} steps is past the limit of "
            f"{limits.MOST_FORECAST_STEPS:,}. Lower h, or forecast fewer series at once."
        )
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
        return _with_plans(panel, future, h)
    new = panel.ids.get_indexer(future[columns.id]) < 0
    plans = [name for name in future.columns if name not in (*columns, *panel.labels)]
    # A future that only announces launches need not list the other series.
    panel = (
        _with_plans(panel, future, h) if plans or not new.any() else replace(panel, future=ahead)
    )
    return with_launches(panel, future[new], h) if new.any() else panel


def _with_plans(panel: Panel, future: pd.DataFrame, h: int) -> Panel:
    names = [covariate.name for covariate in panel.covariates]
    future, codes, times, places = _rows_ahead(panel, future, h)

    filled = np.full((len(panel) * h, len(names)), np.nan)
    covariates = list(panel.covariates)
    for k, (name, _, categories) in enumerate(covariates):
        if name not in future.columns:
            continue
        covariates[k] = Covariate(name, True, categories)
        if categories is None:
            filled[places, k] = as_numbers(future[name], panel.ids, codes, times, dates=True)
        else:  # a level that the history lacks tells as little as a missing one
            filled[places, k] = level_codes(future[name], categories)
    ahead = filled.reshape(len(panel), h, len(names))
    return replace(panel, covariates=tuple(covariates), future=ahead)


def _rows_ahead(
    panel: Panel, future: pd.DataFrame, h: int
) -> tuple[pd.DataFrame, np.ndarray, pd.Index, np.ndarray]:
    """The rows of `future` within the horizon, with their series, time and place in (S, h)."""
    ids, columns = panel.ids, panel.columns
    codes = np.zeros(len(future), int)
    if columns.id in future.columns:
        codes = ids.get_indexer(future[columns.id])
    if codes.max() < 0:
        raise InputError(
            f"future lacks series {quoted(ids[0])}: none of the ids in its column "
            f"{columns.id!r}, such as {quoted(future[columns.id].iloc[0])}, is in the history."
        )
    future, codes = future[codes >= 0], codes[codes >= 0]
    absent = np.bincount(codes, minlength=len(ids)) == 0
    refuse(absent, ids, None, lambda i: f"future lacks series {quoted(ids[i])}.")
    times, like = series_times(future[columns.time], ids, codes), panel.times(0, np.zeros(1, int))
    # A plan may be in UTC or on the local clock, or in other periods, so neither is guessed.
    if _kind_of_time(times) != _kind_of_time(like):
        raise InputError(
            f"Column {columns.time!r} is {times.dtype} in future but {like.dtype} in the "
            "history. Give both the same type."
        )

    wanted, owners = panel.ticks(np.arange(1, h + 1)).ravel(), np.arange(len(ids)).repeat(h)
    slots = pd.MultiIndex.from_arrays([owners, wanted])
    places = slots.get_indexer(
        pd.MultiIndex.from_arrays([codes, as_ticks(pd.Series(times), panel)])
    )
    used = places >= 0
    future, codes, times, places = future[used], codes[used], times[used], places[used]
    _refuse_duplicates(pd.Index(places).duplicated(), ids, codes, times, " in future")

    def explain(place: int) -> str:
        time = quoted(panel.grid.to_times(wanted[place : place + 1])[0])
        return f"future lacks {time} for series {quoted(ids[owners[place]])}."

    refuse(np.bincount(places, minlength=len(wanted)) == 0, ids, owners, explain)
    return future, codes, times, places


def _kind_of_time(times: pd.Index) -> Any:
    return getattr(times, "tz", None) is None if times.dtype.kind == "M" else times.dtype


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
            raise InputError(
                f"{label} has no column {name!r}; it has {list(frame.columns[:20])}. "
                f"Name the {role} column with {role}_col (--{role}-col on the command line)."
            )
    if len(frame) == 0:
        raise InputError(f"{label} has no rows.")
    return frame


def _series_codes(frame: pd.DataFrame, columns: Columns) -> tuple[np.ndarray, pd.Index]:
    if columns.id not in frame.columns:
        return np.zeros(len(frame), int), pd.Index([columns.target])
    try:
        codes, ids = frame[columns.id].factorize(sort=True)
    except TypeError as error:
        raise InputError(f"Column {columns.id!r} must hold text, numbers or categories.") from error
    if codes.min() < 0:
        row = quoted(frame.index[codes.argmin()])
        raise InputError(f"Column {columns.id!r} has no series id in row {row}.")
    return codes, ids


def _ticks(times: pd.Index) -> np.ndarray:
    return np.asarray(times.asi8 if isinstance(times, pd.DatetimeIndex | pd.PeriodIndex) else times)


def _sorted(
    frame: pd.DataFrame, wanted: list[Hashable], codes: np.ndarray, times: pd.Index
) -> tuple[pd.DataFrame, np.ndarray, pd.Index]:
    """The rows by series and then time. To save memory, only the `wanted` columns are copied."""
    ticks, moves = _ticks(times), codes[1:] - codes[:-1]
    if ((moves > 0) | ((moves == 0) & (ticks[1:] >= ticks[:-1]))).all():
        return frame, codes, times
    order = np.lexsort((ticks, codes))
    return frame[wanted].take(order).reset_index(drop=True), codes[order], times[order]


def _refuse_duplicates(
    repeated: np.ndarray, ids: pd.Index, codes: np.ndarray, times: pd.Index, where: str
) -> None:
    def explain(row: int) -> str:
        advice = "Keep one, or add them up."
        if times.dtype.kind == "M" and times.tz is None and times[row].hour in (1, 2, 3):
            advice += " If the clocks went back then, give the times their zone (--timezone)."
        elif len(ids) == 1:
            advice += " If these are several series, name their id column with id_col (--id-col)."
        return (
            f"Series {quoted(ids[codes[row]])} has two rows for {quoted(times[row])}{where} "
            f"(column {times.name!r}). {advice}"
        )

    refuse(repeated, ids, codes, explain)
