"""Reading the two sources of outside variation: instruments, and randomised rows."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from priorcast.causal.tables import reading
from priorcast.errors import InputError, quoted


def read_instruments(
    table: pd.DataFrame, given: Any, treatment: np.ndarray
) -> tuple[np.ndarray, list[Hashable]]:
    """Their values (rows, instruments), and the columns of `table` that they were taken from."""
    if given is None:
        return np.empty((len(table), 0)), []
    names = _names(table, given, "instruments")
    own = table[names] if names is not None else reading.as_table(given, "instruments")
    if len(own) != len(table):
        raise InputError(f"instruments has {len(own):,} rows, where {len(table):,} are needed.")
    if constant := [name for name, column in own.items() if column.nunique() < 2]:
        raise InputError(f"The instrument {constant[0]!r} never varies.")
    # Held fixed as a feature, an instrument could tell nothing.
    names = names or [name for name in own.columns if isinstance(name, str) and name in table]
    return reading.encoded(own, reading.learn_levels(own, treatment)), names


def read_randomised(
    table: pd.DataFrame, given: Any, treatment: pd.Series
) -> tuple[np.ndarray, list[Hashable]]:
    """Which rows were, and the column of `table` that says so."""
    if given is None or isinstance(given, bool | np.bool_):
        return np.full(len(table), bool(given)), []
    names = _names(table, given, "randomised")
    column = reading.as_column(given if names is None else table[names], "randomised", len(table))
    if not column.isin([0, 1]).all():
        raise InputError("randomised must be true or false in each row.")
    rows = column.to_numpy(bool)
    if rows.any() and (own := treatment[rows]).nunique() < 2:
        raise InputError(
            f"The treatment never varies among the randomised rows: t is always "
            f"{quoted(own.iloc[0])} there, so any other arm has no rows."
        )
    return rows, names or []


def _names(table: pd.DataFrame, given: Any, label: str) -> list[Hashable] | None:
    """The columns that `given` names; None if it holds values."""
    names = [given] if np.isscalar(given) else given
    if not isinstance(names, list | tuple | pd.Index) or len(names) == len(table):
        return None
    if unknown := [name for name in names if not np.isscalar(name) or name not in table.columns]:
        raise InputError(
            f"{label} must name columns of X, or have a value for each of its {len(table):,} rows; "
            f"X has no column {unknown[0]!r}."
        )
    return list(names)
