"""From the user's frames to a `Panel`. All checking of the data happens here."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.cells import as_covariate, as_numbers, as_times, describe
from priorcast.errors import InputError
from priorcast.frequency import ASK_FOR_FREQ, grid_for
from priorcast.panel import Columns, Covariate, Panel
from priorcast.timegrid import TimeGrid


def to_panel(
    frame: pd.DataFrame,
    columns: Columns,
    freq: Any = None,
    known: Sequence[Hashable] = (),
    bounds: Any = None,
    season_length: Any = None,
) -> Panel:
    """Validate a long frame. Columns beyond the main three are covariates, past-only by default."""
    frame = _with_main_columns(frame, columns, "The data", [columns.time, columns.target])
    names = [name for name in frame.columns if name not in columns]
    if unknown := [name for name in known if name not in names]:
        raise InputError(f"known names {unknown[0]!r}, which is not a covariate. They are {names}.")
    if len(names) > limits.MOST_COVARIATES:
        raise InputError(
            f"The data has {len(names)} covariates, past the limit of {limits.MOST_COVARIATES}. "
            "Drop some or, if each column is a series, melt them into a long frame."
        )
    codes, ids = _series_codes(frame, columns)
    times = as_times(frame[columns.time], ids, codes)
    order = _sorted_rows(codes, times)
    codes, times = codes[order], times[order]
    follows = np.diff(codes) == 0
    _refuse_duplicates(follows & (times[1:] == times[:-1]), ids, codes, times, "")
    grid = grid_for(times, follows, freq)
    starts = np.flatnonzero(np.concatenate([[True], ~follows]))
    anchors, steps = _place_on_grid(grid, times, starts, ids, codes, columns)
    _refuse_sparse(grid, steps, starts, ids, times, told=freq is not None)

    first, last = steps[starts], steps[np.append(starts[1:], len(steps)) - 1]
    offsets = np.concatenate([[0], np.cumsum(last - first + 1)])
    rows = (offsets[:-1] - first)[codes] + steps
    values, past = np.full(offsets[-1], np.nan), np.full((offsets[-1], len(names)), np.nan)
    values[rows] = as_numbers(frame[columns.target].iloc[order], ids, codes, times)
    covariates = []
    for k, name in enumerate(names):
        past[rows, k], categories = as_covariate(frame[name].iloc[order], ids, codes, times)
        covariates.append(Covariate(name, name in known, categories))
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
    )
    panel.observed_rows(1)  # refuses a series with no value
    return panel


def with_future(panel: Panel, future: pd.DataFrame | None, h: int) -> Panel:
    """Add the next `h` values of the covariates in `future`, which makes them known ahead."""
    panel.grid.check_reach(panel.anchors, h)
    ahead = np.broadcast_to(np.nan, (len(panel), h, len(panel.covariates)))
    if future is None:
        return replace(panel, future=ahead)
    columns = panel.columns
    needed = [columns.time] + [columns.id] * (len(panel) > 1)
    future = _with_main_columns(future, columns, "future", needed)
    names = [covariate.name for covariate in panel.covariates]
    if unknown := [name for name in future.columns if name not in (*columns, *names)]:
        raise InputError(f"future has the column {unknown[0]!r}, which the history lacks.")
    codes = np.zeros(len(future), int)
    if columns.id in future.columns:
        codes = panel.ids.get_indexer(future[columns.id])
    if len(absent := np.setdiff1d(np.arange(len(panel)), codes)):
        raise InputError(f"future lacks series {describe(panel.ids[absent[0]])}.")
    future, codes = future[codes >= 0], codes[codes >= 0]
    times = _like_history(as_times(future[columns.time], panel.ids, codes), panel)

    wanted = panel.ticks(np.arange(1, h + 1))
    slots = pd.MultiIndex.from_arrays([np.repeat(np.arange(len(panel)), h), wanted.ravel()])
    places = slots.get_indexer(pd.MultiIndex.from_arrays([codes, panel.grid.to_ticks(times)]))
    used = places >= 0
    future, codes, times, places = future[used], codes[used], times[used], places[used]
    _refuse_duplicates(pd.Index(places).duplicated(), panel.ids, codes, times, " in future")
    if len(places) < wanted.size:
        series, lead = divmod(int(np.setdiff1d(np.arange(wanted.size), places)[0]), h)
        time = panel.times(series, np.array([lead + 1]))[0]
        raise InputError(f"future lacks {describe(time)} for series {describe(panel.ids[series])}.")

    filled = np.full((wanted.size, len(names)), np.nan)
    covariates = list(panel.covariates)
    for k, (name, _, categories) in enumerate(covariates):
        if name not in future.columns:
            continue
        covariates[k] = Covariate(name, True, categories)
        if categories is None:
            filled[places, k] = as_numbers(future[name], panel.ids, codes, times, dates=True)
        else:  # a level that the history lacks tells as little as a missing one
            levels = pd.Index(categories, dtype=object).get_indexer(future[name].astype(object))
            filled[places, k] = np.where(levels < 0, np.nan, levels)
    return replace(panel, covariates=tuple(covariates), future=filled.reshape(ahead.shape))


def _with_main_columns(
    frame: Any, columns: Columns, label: str, needed: list[Hashable]
) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{label} must be a pandas DataFrame; got {type(frame).__name__}.")
    if len(set(columns)) < len(columns):
        raise InputError(f"The id, time and target columns must differ; got {tuple(columns)}.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{label} has two columns named {twice!r}.")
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
    codes, ids = pd.factorize(frame[columns.id], sort=True)
    if codes.min() < 0:
        row = describe(frame.index[codes.argmin()])
        raise InputError(f"Column {columns.id!r} has no series id in row {row}.")
    return codes, ids


def _sorted_rows(codes: np.ndarray, times: pd.Index) -> np.ndarray | slice:
    ticks = np.asarray(getattr(times, "asi8", None) if times.dtype.kind not in "iu" else times)
    moves = np.diff(codes)
    if ((moves > 0) | ((moves == 0) & (ticks[1:] >= ticks[:-1]))).all():
        return slice(None)
    return np.lexsort((ticks, codes))


def _refuse_duplicates(
    repeated: np.ndarray, ids: pd.Index, codes: np.ndarray, times: pd.Index, where: str
) -> None:
    if repeated.any():
        row = repeated.argmax()
        advice = "Keep one, or add them up."
        if len(ids) == 1:
            advice += " If these are several series, name their id column with id_col (--id-col)."
        raise InputError(
            f"Series {describe(ids[codes[row]])} has two rows for {describe(times[row])}{where} "
            f"(column {times.name!r}). {advice}"
        )


def _place_on_grid(
    grid: TimeGrid,
    times: pd.Index,
    starts: np.ndarray,
    ids: pd.Index,
    codes: np.ndarray,
    columns: Columns,
) -> tuple[np.ndarray, np.ndarray]:
    """Each series' anchor, and each row's steps from it."""
    ticks = grid.to_ticks(times)
    anchors = ticks[starts]
    if isinstance(times, pd.DatetimeIndex) and grid.cadence.step_seconds > 27 * 86_400:
        # A series on the 30th that starts in February must not be anchored to the 28th.
        seconds = np.minimum(starts + 1, np.append(starts[1:], len(ticks)) - 1)
        anchors = ticks[np.where(times[seconds].day > times[starts].day, seconds, starts)]
    steps = grid.steps_between(anchors[codes], ticks)
    strays = grid.advance(anchors[codes], steps) != ticks
    if strays.any():
        series = codes[strays.argmax()]
        own = np.flatnonzero(codes == series)
        # If most rows miss the anchor's grid, the anchor is the stray.
        row = own[strays[own].argmin() if strays[own].mean() > 0.75 else strays[own].argmax()]
        raise InputError(
            f"Series {describe(ids[series])}: {describe(times[row])} in column {columns.time!r} "
            f"is off the grid of frequency {grid.name}. Correct it, or resample the series to "
            f"a regular frequency. If the frequency is another: {ASK_FOR_FREQ}"
        )
    return anchors, steps


def _refuse_sparse(
    grid: TimeGrid,
    steps: np.ndarray,
    starts: np.ndarray,
    ids: pd.Index,
    times: pd.Index,
    told: bool,
) -> None:
    """Refuse grids that are mostly empty because of a mistyped time or mixed frequencies."""
    gaps = np.diff(steps, append=0)
    ends = np.append(starts[1:], len(steps)) - 1
    gaps[ends] = 0
    counts, widest = ends - starts + 1, np.maximum.reduceat(gaps, starts)
    suspect = widest > np.maximum(limits.LONGEST_GAP, limits.LONGEST_GAP_PER_ROW * counts)
    most_steps = max(limits.GRID_STEPS, limits.GRID_STEPS_PER_ROW * len(steps))
    if suspect.any() or gaps.sum() > most_steps:
        series = int((suspect if suspect.any() else widest).argmax())
        row = starts[series] + gaps[starts[series] : ends[series]].argmax()
        raise InputError(
            f"Series {describe(ids[series])} jumps {gaps[row]:,} steps of {grid.name}, from "
            f"{describe(times[row])} to {describe(times[row + 1])} in column {times.name!r}, which "
            "leaves the time grid nearly empty. Correct the time, drop the rows on one side of "
            "the jump, or use a coarser frequency."
        )
    gaps[ends] = np.iinfo(gaps.dtype).max
    narrowest = np.minimum.reduceat(gaps, starts)
    coarser = (counts >= 6) & (narrowest > 1) & (widest <= 1.3 * narrowest)
    if coarser.any() and not told:
        series = int(coarser.argmax())
        raise InputError(
            f"Series {describe(ids[series])} has a row every {narrowest[series]} steps of the "
            f"others' frequency, {grid.name}. Forecast each frequency in a call of its own, or "
            "pass freq to treat the steps between as missing."
        )


def _like_history(times: pd.Index, panel: Panel) -> pd.Index:
    model = panel.times(0, np.zeros(1, int))
    zone, own_zone = getattr(model, "tz", None), getattr(times, "tz", None)
    same_kind = type(times) is type(model) or times.dtype.kind == model.dtype.kind == "i"
    other_periods = isinstance(model, pd.PeriodIndex) and times.dtype != model.dtype
    if not same_kind or other_periods or (zone is None) != (own_zone is None):
        raise InputError(
            f"Column {panel.columns.time!r} is {times.dtype} in future but {model.dtype} in the "
            "history. Give both the same type."
        )
    return times if zone is None else times.tz_convert(zone)
