"""Users' columns, treatments and outcomes as numbers, with errors that name what is wrong."""

from collections.abc import Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.api import types

from priorcast.errors import InputError, quoted
from priorcast.frames.columns import NUMBER_OBJECTS, level_codes
from priorcast.frames.kinds import to_pandas

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 200_000, 200, 5_000_000
MOST_LEVELS = 150  # that get a column of their own, over all categorical columns
FEWEST_ROWS = 8
ROWS_A_LEVEL = 3  # a rarer level counts as "other"
UNTREATED = {
    "0",
    "baseline",
    "control",
    "f",
    "false",
    "n",
    "no",
    "none",
    "off",
    "placebo",
    "untreated",
}
TREATED = {"1", "on", "t", "test", "treated", "treatment", "true", "y", "yes"}


def as_table(given: Any, label: str) -> pd.DataFrame:
    """A frame of any kind, or an array of one or two dimensions."""
    if isinstance(nw.from_native(given, pass_through=True), nw.DataFrame | nw.LazyFrame):
        table = to_pandas(given, label)
    elif isinstance(given, pd.Series):
        table = given.to_frame()
    else:
        array = np.asarray(given, object if isinstance(given, list | tuple) else None)
        if array.ndim not in (1, 2):
            raise InputError(f"{label} must be a frame or an array; got {type(given).__name__}.")
        table = pd.DataFrame(array)
    if table.columns.has_duplicates:
        raise InputError(
            f"{label} has two columns named {table.columns[table.columns.duplicated()][0]!r}."
        )
    return table.infer_objects()


def as_column(given: Any, label: str, rows: int | None) -> pd.Series:
    """One value for each of so many `rows`, none of them missing."""
    table = as_table(pd.Series(given) if isinstance(given, pd.Categorical) else given, label)
    if table.shape[1] != 1:
        raise InputError(f"{label} must be one column; it has {table.shape[1]}.")
    if rows is not None and len(table) != rows:
        raise InputError(f"{label} has {len(table):,} rows, where {rows:,} are needed.")
    column = table.iloc[:, 0].rename(label)
    if column.hasnans:
        raise InputError(
            f"{label} is missing in {column.isna().sum():,} rows, first at position "
            f"{column.isna().argmax()}. Drop those rows, unless the treatment made them go missing."
        )
    return column


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biufmM" or types.infer_dtype(column) in NUMBER_OBJECTS


def as_floats(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        zero = pd.Timestamp(0, tz=column.dt.tz) if column.dtype.kind == "M" else pd.Timedelta(0)
        column = (column - zero).dt.total_seconds()
    numbers = (
        pd.to_numeric(column.astype(object), errors="coerce")
        if column.dtype.kind == "O"
        else column
    )
    values: np.ndarray = numbers.to_numpy(float, na_value=np.nan)
    if (wrong := ~np.isfinite(values) & column.notna().to_numpy()).any():
        raise InputError(
            f"Column {column.name!r} holds {quoted(column.iloc[wrong.argmax()])} at position "
            f"{wrong.argmax()}, which is not a finite number."
        )
    return values


def refuse_copies(table: pd.DataFrame, treatment: np.ndarray, outcome: np.ndarray) -> None:
    """With the treatment or the outcome among the features, no effect would be left to find."""
    for label, values in {"t": treatment, "y": outcome}.items():
        for name, column in table.items():
            if is_numeric(column):
                copied = np.ptp(values) > 0 and np.array_equal(as_floats(column), values)
            else:
                codes = pd.factorize(column)[0]
                copied = codes.max() == 1 and np.array_equal(codes, pd.factorize(values)[0])
            if copied:
                raise InputError(f"Column {name!r} of X is the same as {label}. Drop it from X.")


def learn_levels(table: pd.DataFrame, treatment: np.ndarray) -> dict[Hashable, pd.DataFrame]:
    """For each categorical column, its levels' mean treatment and which get a column of their own.

    With too many levels for that, the mean treatment stands in: it holds what confounds.
    """
    if len(table) > MOST_ROWS or table.shape[1] > MOST_COLUMNS or table.size > MOST_CELLS:
        raise InputError(
            f"X has {len(table):,} rows and {table.shape[1]} columns, past the limits of "
            f"{MOST_ROWS:,} rows, {MOST_COLUMNS} columns or {MOST_CELLS:,} cells. Take a sample."
        )
    found = {}
    for name, column in table.items():
        if not is_numeric(column):
            spellings = tuple(sorted(pd.unique(column.dropna().astype(object)), key=str))
            codes = level_codes(column, spellings)
            levels = pd.Series(treatment).groupby(codes).agg(["size", "mean"])
            levels.index = pd.Index(
                [spellings[int(k)] for k in levels.index], object, tupleize_cols=False
            )
            found[name] = levels[levels["size"] >= ROWS_A_LEVEL]
    room = min(MOST_LEVELS, MOST_CELLS // len(table))
    for rank, name in enumerate(sorted(found, key=lambda name: len(found[name]))):
        places = found[name]["size"].rank(method="first", ascending=False)
        found[name] = found[name].assign(own=places <= max(room // (len(found) - rank), 1))
        room -= found[name]["own"].sum()
    return found


def encoded(table: pd.DataFrame, levels: dict[Hashable, pd.DataFrame]) -> np.ndarray:
    """(rows, columns). A blank, and a level that was rare or never seen, is none of the levels."""
    parts = [np.empty((len(table), 0))]
    for name, column in table.items():
        if name not in levels:
            parts.append(as_floats(column)[:, None])
            continue
        known, codes = levels[name], level_codes(column, tuple(levels[name].index))
        parts.append(1.0 * (codes[:, None] == np.flatnonzero(known["own"])))
        if not known["own"].all():
            parts.append(
                np.append(known["mean"], np.nan)[np.nan_to_num(codes, nan=-1).astype(int), None]
            )
    return np.hstack(parts)


def read_treatment(column: pd.Series) -> tuple[np.ndarray, tuple[Any, ...] | None, bool]:
    """Its values; the two arms that 0 and 1 stand for, if so; and whether their order is sure."""
    arms = sorted(
        pd.unique(column.astype(object)).tolist(), key=None if is_numeric(column) else str
    )
    categories = column.cat.categories.tolist() if column.dtype == "category" else []
    if len(arms) == 1:
        empty = [quoted(arm) for arm in categories if arm != arms[0]]
        lacking = f"the arm {empty[0]} has no rows" if empty else "any other arm has no rows"
        raise InputError(
            f"The treatment never varies: t is always {quoted(arms[0])}, so {lacking}."
        )
    numeric = is_numeric(column.astype(object).infer_objects())
    if len(arms) > 2 and numeric:
        return as_floats(column), None, True
    if len(arms) > 2:
        raise InputError(
            f"t has {len(arms)} arms, such as {arms[:5]}. Fit the rows of two arms at a time, or "
            "give a dose as numbers."
        )
    words = [str(arm).strip().casefold() for arm in arms]
    ranks = [(word in TREATED) - (word in UNTREATED) for word in words]
    if numeric:
        ranks = as_floats(pd.Series(arms, name="t")).tolist()
    elif categories and column.cat.ordered:
        ranks = [categories.index(arm) for arm in arms]
    arms = arms[::-1] if ranks[0] > ranks[1] else arms
    return np.asarray(column.astype(object) == arms[1], float), tuple(arms), ranks[0] != ranks[1]
