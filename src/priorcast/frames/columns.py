"""Reading one column as numbers or a covariate, with errors that name the cell."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api import types

from priorcast.errors import InputError, quoted
from priorcast.frames.failures import refuse

NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def as_numbers(
    column: pd.Series, ids: pd.Index, codes: np.ndarray, times: pd.Index, dates: bool = False
) -> np.ndarray:
    """Finite floats, NaN where missing. With `dates`, timestamps and durations count as seconds."""
    if column.dtype.kind in "mM" and dates:
        start = pd.Timestamp(0, tz=column.dt.tz) if column.dtype.kind == "M" else pd.Timedelta(0)
        column = (column - start).dt.total_seconds()
    if column.dtype.kind in "mMc":
        raise InputError(f"Column {column.name!r} must hold real numbers, not {column.dtype}.")
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        wrong = np.isinf(numbers)
    else:
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
        wrong = ~np.isfinite(numbers) & column.notna().to_numpy()

    def explain(row: int) -> str:
        cause = "infinite" if np.isinf(numbers[row]) else "not a number"
        return (
            f"Series {quoted(ids[codes[row]])}: the value {quoted(column.iloc[row])} in column "
            f"{column.name!r} at {quoted(times[row])} is {cause}. Correct it or leave it empty."
        )

    refuse(wrong, ids, codes, explain)
    return np.asarray(numbers)


def as_covariate(
    column: pd.Series, ids: pd.Index, codes: np.ndarray, times: pd.Index
) -> tuple[np.ndarray, tuple[Hashable, ...] | None]:
    """Numbers and no categories or, for text and categoricals, codes and what they stand for."""
    if column.dtype.kind in "biufmMc" or holds_numbers(column):
        return as_numbers(column, ids, codes, times, dates=True), None
    try:
        spellings = pd.unique(column.dropna().astype(object))
    except TypeError as error:
        raise InputError(
            f"Column {column.name!r} must hold numbers, booleans, text or categories."
        ) from error
    firsts = {_level(spelling): spelling for spelling in spellings[::-1]}
    categories = tuple(
        firsts[level] for level in dict.fromkeys(map(_level, spellings)) if level != ""
    )
    return level_codes(column, categories), categories


def level_codes(column: pd.Series, categories: tuple[Hashable, ...]) -> np.ndarray:
    """Each value's place among `categories`; NaN for a blank, and for a level that they lack."""
    places = {_level(category): place for place, category in enumerate(categories)}
    codes, spellings = pd.factorize(column)
    return np.asarray(
        np.take([*(places.get(_level(one), np.nan) for one in spellings), np.nan], codes)
    )


def _level(spelling: Hashable) -> Hashable:
    return spelling.strip().casefold() if isinstance(spelling, str) else spelling


def holds_numbers(column: pd.Series) -> bool:
    """Also if a few cells are words, which are then reported, not taken for categories."""
    kind = types.infer_dtype(column)
    if kind in ("mixed", "mixed-integer"):
        return bool(column.dropna().map(types.is_float).mean() > 0.5)
    return kind in NUMBER_OBJECTS
