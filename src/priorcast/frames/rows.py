"""Each row's series, and the rows in the order of series and time."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from priorcast.data.hierarchy import JOINT
from priorcast.data.panel import Columns
from priorcast.errors import InputError, quoted
from priorcast.frames.alignment import ASK_FOR_RESAMPLE
from priorcast.frames.failures import refuse
from priorcast.frames.spellings import refuse_twins

CLOCKS_GO_BACK = (3, 4, 9, 10, 11)  # the months in which they do, north or south


def series_codes(frame: pd.DataFrame, columns: Columns) -> tuple[np.ndarray, pd.Index]:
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


def joined_ids(parts: pd.DataFrame) -> pd.Series:
    """Several columns as one id, such as "12/milk"."""
    first, *rest = (column.astype("string[pyarrow]") for _, column in parts.items())
    for other in rest:
        first = first + JOINT + other
    return first


def ticks_of(times: pd.Index) -> np.ndarray:
    return np.asarray(times.asi8 if isinstance(times, pd.DatetimeIndex | pd.PeriodIndex) else times)


def sorted_rows(
    frame: pd.DataFrame, wanted: list[Hashable], codes: np.ndarray, times: pd.Index
) -> tuple[pd.DataFrame, np.ndarray, pd.Index]:
    """The rows by series and then time. To save memory, only the `wanted` columns are copied."""
    ticks, moves = ticks_of(times), codes[1:] - codes[:-1]
    if ((moves > 0) | ((moves == 0) & (ticks[1:] >= ticks[:-1]))).all():
        return frame, codes, times
    order = np.lexsort((ticks, codes))
    return frame[wanted].take(order).reset_index(drop=True), codes[order], times[order]


def refuse_duplicates(
    repeated: np.ndarray,
    ids: pd.Index,
    codes: np.ndarray,
    times: pd.Index,
    has_ids: bool,
    where: str = "",
) -> None:
    def explain(row: int) -> str:
        advice = "Keep one." if where else f"Keep one. {ASK_FOR_RESAMPLE}"
        time, is_local = times[row], times.dtype.kind == "M" and times.tz is None
        if is_local and time.hour in (1, 2, 3) and time.month in CLOCKS_GO_BACK:
            advice = "Keep one."
            advice += " If the clocks went back then, give the times their zone (--timezone)."
        elif not has_ids:
            advice += " If these are several series, name their id column with id_col (--id-col)."
        return (
            f"Series {quoted(ids[codes[row]])} has two rows for {quoted(times[row])}{where} "
            f"(column {times.name!r}). {advice}"
        )

    refuse(repeated, ids, codes, explain)


def refuse_split_series(
    ids: pd.Index, column: Hashable, codes: np.ndarray, ticks: np.ndarray
) -> None:
    """Refuse one series under two spellings of its id. The rows are sorted."""

    def coincide(*pair: int) -> bool:
        one, other = (ticks[slice(*np.searchsorted(codes, [i, i + 1]))] for i in pair)
        return 2 * len(np.intersect1d(one, other)) > min(len(one), len(other))

    refuse_twins(ids, column, coincide)
