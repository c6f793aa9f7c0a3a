"""Placing rows on the time grid, and refusing times that are off it or far astray."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import quoted
from priorcast.frames.failures import refuse
from priorcast.frames.snapping import snapped
from priorcast.frames.spacing import ASK_FOR_FREQ

FEWEST_TO_JUDGE = 6  # rows of a series, before its spacing means anything
ROWS_AT_ONCE = 250_000  # bounds the memory that calendar arithmetic takes
ASK_FOR_RESAMPLE = (
    "If the rows are a log of events or of uneven readings, take their sum or their mean by period "
    "with priorcast.resample (--resample and --how on the command line)."
)


class _Rows(NamedTuple):
    grid: TimeGrid
    times: pd.Index
    ids: pd.Index
    codes: np.ndarray
    starts: np.ndarray  # each series' first row
    ends: np.ndarray  # and its last


def place_on_grid(
    grid: TimeGrid,
    times: pd.Index,
    ids: pd.Index,
    codes: np.ndarray,
    covariates: int,
    told: bool,
    absent: str | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each series' anchor, each row's steps from it, and each series' first and last step.

    The rows are sorted by series and time. `told` says that the user gave the frequency.
    """
    edges = np.searchsorted(codes, np.arange(len(ids) + 1))
    rows = _Rows(grid, times, ids, codes, edges[:-1], edges[1:] - 1)
    ticks = grid.to_ticks(times)
    anchors, steps, strays = _placed(rows, ticks)
    if strays.any():
        ticks = ticks.copy()
        for series in np.unique(codes[strays]):
            own = slice(edges[series], edges[series + 1])
            ticks[own] = snapped(grid, ticks[own])
        anchors, steps, strays = _placed(rows, ticks)
    gaps = np.append(steps[1:] - steps[:-1], 1)
    gaps[rows.ends] = 1
    # Two instants that the local clock shows as one leave no gap.
    if strays.any() or (strays := gaps < 1).any():
        _refuse_strays(rows, strays, told)
    if gaps.max() > 1:
        _refuse_jumps(rows, gaps, covariates, told, absent == "zero")
        if not told and absent is None:
            _refuse_coarser(rows, gaps)
    return anchors, steps, steps[rows.starts], steps[rows.ends]


def _placed(rows: _Rows, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each series' anchor, each row's steps from it, and whether the row lies between steps."""
    grid = rows.grid
    anchors = grid.anchors_of(ticks, rows.starts, rows.ends)
    steps, strays = np.empty_like(ticks), np.empty(len(ticks), bool)
    for start in range(0, len(ticks), ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        own = anchors[rows.codes[block]]
        steps[block] = grid.steps_between(own, ticks[block])
        strays[block] = grid.advance(own, steps[block]) != ticks[block]
    return anchors, steps, strays


def _refuse_strays(rows: _Rows, strays: np.ndarray, told: bool) -> None:
    grid, times, ids, codes, starts, ends = rows
    advice = ASK_FOR_RESAMPLE + ("" if told else f" Is the frequency another? {ASK_FOR_FREQ}")
    # If nearly all rows miss the anchor's grid, the anchor is the stray.
    misled = np.add.reduceat(strays, starts, dtype=int) > 0.75 * (ends - starts + 1)
    refuse(
        strays != misled[codes],
        ids,
        codes,
        lambda row: (
            f"Series {quoted(ids[codes[row]])}: {quoted(times[row])} in column {times.name!r} "
            f"is off the grid of frequency {grid.name}. Correct it. {advice}"
        ),
    )
    refuse(
        misled,
        ids,
        None,
        lambda i: (
            f"Series {quoted(ids[i])}: its times in column {times.name!r}, such as "
            f"{quoted(times[starts[i]])}, are off the grid of frequency {grid.name}. {advice}"
        ),
    )


def _refuse_jumps(rows: _Rows, gaps: np.ndarray, covariates: int, told: bool, sparse: bool) -> None:
    """Refuse a grid that is mostly empty, as a mistyped year leaves it, before it is built."""
    grid, times, ids, _, starts, ends = rows
    counts, widest = ends - starts + 1, np.maximum.reduceat(gaps, starts)
    spans = np.add.reduceat(gaps, starts, dtype=float)
    suspect = widest > np.maximum(limits.LONGEST_GAP, limits.LONGEST_GAP_PER_ROW * counts)
    if not told:
        at_an_end = (gaps[starts] == widest) | (gaps[ends - 1] == widest)
        if sparse:  # any gap may then be real, but one late row would add zeros to every series
            latest = times[ends] == times.max()
            at_an_end = (gaps[ends - 1] == widest) & latest & (latest.sum() == 1)
        far = np.maximum(
            limits.LONGEST_GAP_AT_AN_END, limits.LONGEST_GAP_PER_SPAN * (spans - widest)
        )
        suspect |= at_an_end & (widest > far) & (counts >= FEWEST_TO_JUDGE)
    most_empty = max(limits.EMPTY_VALUES / (1 + covariates), limits.EMPTY_PER_FILLED * len(gaps))
    if not suspect.any() and spans.sum() - len(gaps) > most_empty:
        suspect = spans - counts > limits.EMPTY_PER_FILLED * counts

    def explain(series: int) -> str:
        row = starts[series] + gaps[starts[series] : ends[series]].argmax()
        return (
            f"Series {quoted(ids[series])} jumps {gaps[row]:,} steps of {grid.name}, from "
            f"{quoted(times[row])} to {quoted(times[row + 1])} in column {times.name!r}, which "
            "leaves the time grid nearly empty. Correct the time, or drop the rows on one side "
            f"of the jump. {ASK_FOR_RESAMPLE}"
        )

    refuse(suspect, ids, None, explain)


def _refuse_coarser(rows: _Rows, gaps: np.ndarray) -> None:
    """Refuse a series that is evenly spaced at a coarser frequency than the others."""
    grid, _, ids, _, starts, ends = rows
    widest, within = np.maximum.reduceat(gaps, starts), gaps.copy()
    within[ends] = widest
    narrowest = np.minimum.reduceat(within, starts)
    refuse(
        (ends - starts + 1 >= FEWEST_TO_JUDGE) & (narrowest > 1) & (widest <= 1.3 * narrowest),
        ids,
        None,
        lambda i: (
            f"Series {quoted(ids[i])} has a row every {narrowest[i]} steps of the others' "
            f"frequency, {grid.name}. Forecast each frequency in a call of its own, or say what "
            "the steps between are, with absent='zero' or 'missing' (--absent on the command line)."
        ),
    )
