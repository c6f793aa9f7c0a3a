"""From darts' series to a `Panel`, in which every component is a series of its own."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from darts import TimeSeries

from priorcast import limits
from priorcast.data.panel import Columns, Covariate, Panel
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import InputError, quoted
from priorcast.frames.frequency import grid_for

COVARIATE_ROLES = ("past_covariates", "future_covariates")


class Target(NamedTuple):
    """One series to forecast, with its covariates."""

    position: int  # in the user's list
    series: TimeSeries
    past_covariates: TimeSeries | None
    future_covariates: TimeSeries | None
    visible: range  # for each forecast, the number of steps before it


def grouped_by_grid(targets: Sequence[Target]) -> list[list[Target]]:
    """darts lets one list mix frequencies, but a panel has one."""
    groups = defaultdict(list)
    for target in targets:
        groups[target.series.freq].append(target)
    return list(groups.values())


def to_panel(targets: Sequence[Target], h: int, bounds: Any, season_length: Any) -> Panel:
    """The targets' components in order, each with `h` empty steps after its end.

    Those steps carry the covariates. The panel holds all that the user gave, so it must be cut
    before a model sees it.
    """
    series = [target.series for target in targets]
    grid = grid_for(series[0]._time_index, np.zeros(0, bool), series[0].freq)
    anchors = _ticks(grid, series, 0)
    lengths = np.array([len(one) for one in series]) + h
    grid.check_reach(_ticks(grid, series, -1), h)
    widths = [one.n_components for one in series]
    offsets = np.concatenate([[0], np.cumsum(np.repeat(lengths, widths))])
    first_rows = offsets[np.cumsum([0, *widths[:-1]])]

    values = np.full(offsets[-1], np.nan)
    for target, row, length, width in zip(targets, first_rows, lengths, widths, strict=True):
        block = values[row : row + width * length].reshape(width, length)
        block[:, :-h] = _numbers(target, "series").T

    covariates = _covariates(targets)
    table = np.full((offsets[-1], len(covariates)), np.nan)
    for role in COVARIATE_ROLES:
        if getattr(targets[0], role) is None:
            continue
        known = role == "future_covariates"
        columns = [covariate.known == known for covariate in covariates]
        starts = _aligned_starts(targets, role, grid, anchors, h if known else 0)
        for target, row, length, width, start in zip(
            targets, first_rows, lengths, widths, starts, strict=True
        ):
            shared = _numbers(target, role)[max(-start, 0) : length - start]
            cells = table[row : row + width * length].reshape(width, length, -1)
            cells[:, max(start, 0) : max(start, 0) + len(shared), columns] = shared

    names = [(t.position, name) for t in targets for name in t.series.components.tolist()]
    return Panel(
        ids=pd.Index([f"{position}:{name}" for position, name in names]),
        values=values,
        offsets=offsets,
        grid=grid,
        anchors=np.repeat(anchors, widths),
        origins=np.repeat(lengths - 1, widths),
        covariates=covariates,
        past=table,
        future=np.empty((len(names), 0, len(covariates))),
        columns=Columns(target="series"),
        bounds=limits.checked_bounds(bounds),
        periods=limits.checked_periods(season_length),
    )


def min_max_shifts(seen: Panel) -> np.ndarray:
    """What to add to each series, so that one from darts' `Scaler` is not taken for a share.

    Such a series just touches 0 and 1, which only mark its extremes so far. Below zero, it has
    no bounds.
    """
    starts, (lower, _, whole) = seen.offsets[:-1], seen.support()
    zeros = np.add.reduceat(seen.values == 0, starts)
    scaled = (lower == 0) & ~whole & (zeros > 0) & (zeros <= 1 + 0.02 * seen.lengths)
    scaled &= np.abs(np.fmax.reduceat(seen.values, starts) - 1) < 1e-4
    return np.where(scaled & (seen.bounds is None), -2.0, 0.0)


def _ticks(grid: TimeGrid, series: Sequence[TimeSeries], position: int) -> np.ndarray:
    """The tick of one step of each series. The public `time_index` would copy each index."""
    if series[0].has_range_index:
        return np.array([one._time_index[position] for one in series])
    times = np.array([one._time_index.values[position] for one in series], "datetime64[us]")
    return grid.to_ticks(pd.DatetimeIndex(times))


def _numbers(target: Target, role: str) -> np.ndarray:
    """The values (steps, components) of the target's series, or of one kind of its covariates."""
    series = getattr(target, role)
    if series.is_stochastic:
        raise InputError(
            f"{role} at position {target.position} has {series.n_samples} samples, but a history "
            "has one. Reduce it first, for example with .median(axis=2)."
        )
    values: np.ndarray = series.all_values(copy=False)[..., 0]
    if np.isinf(values).any():
        step, component = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{role} at position {target.position}: component {series.components[component]!r} "
            f"is infinite at {quoted(series.time_index[step])}. Correct it or make it NaN."
        )
    return values


def _covariates(targets: Sequence[Target]) -> tuple[Covariate, ...]:
    """As everywhere in darts, the covariates of a list are matched by position, not by name."""
    covariates = []
    for role in COVARIATE_ROLES:
        if (first := getattr(targets[0], role)) is None:
            continue
        if len({getattr(target, role).n_components for target in targets}) > 1:
            raise InputError(f"{role} must have the same number of components for every series.")
        covariates += [Covariate(name, role == "future_covariates") for name in first.components]
    limits.whole_number("covariates", len(covariates), 0, limits.MOST_COVARIATES)
    return tuple(covariates)


def _aligned_starts(
    targets: Sequence[Target], role: str, grid: TimeGrid, anchors: np.ndarray, ahead: int
) -> np.ndarray:
    """The step of each series at which its covariates start; negative if they start earlier.

    They must cover every origin and the `ahead` steps after it. Earlier steps may be absent.
    """
    given = [getattr(target, role) for target in targets]
    integer_time = targets[0].series.has_range_index
    if any(one.has_range_index != integer_time for one in given):
        raise InputError(f"{role} must have the same kind of index, dates or integers, as series.")
    ticks = np.stack([_ticks(grid, given, 0), _ticks(grid, given, -1)])
    first, last = steps = grid.steps_between(anchors[None], ticks)
    off_grid = (grid.advance(anchors[None], steps) != ticks).any(0)
    off_grid |= last - first + 1 != [len(one) for one in given]
    if off_grid.any():
        raise InputError(
            f"{role} at position {targets[off_grid.argmax()].position} must lie on the time grid "
            f"of its series, which has frequency {grid.name}."
        )
    needed = np.array([(t.visible[0] - 1, t.visible[-1] - 1 + ahead) for t in targets])
    if (short := (first > needed[:, 0]) | (last < needed[:, 1])).any():
        i = short.argmax()
        start, end = grid.to_times(grid.advance(anchors[i : i + 1], needed[i]))
        raise InputError(
            f"{role} at position {targets[i].position} must cover {quoted(start)} to "
            f"{quoted(end)}, but runs from {quoted(given[i].start_time())} to "
            f"{quoted(given[i].end_time())}."
        )
    return np.asarray(first)
