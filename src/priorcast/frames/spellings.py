"""Ids and group names that differ only in letter case or spaces, as typed ones come to."""

import warnings
from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from priorcast.errors import InputError


def without_spelling(names: pd.Index) -> np.ndarray:
    return np.array(["".join(str(name).casefold().split()) for name in names], object)


def refuse_twins(
    names: pd.Index, column: Hashable, coincide: Callable[[int, int], bool] | None = None
) -> None:
    """Refuse two of the distinct `names` that may be one, spelled two ways.

    Where `coincide` finds that both have rows for the same times they are two, and get a warning.
    """
    if names.dtype.kind != "O":
        return
    codes = pd.factorize(without_spelling(names))[0]
    firsts = np.unique(codes, return_index=True)[1][codes]
    warning = None
    for twin in np.flatnonzero(firsts != np.arange(len(names))).tolist():
        first = int(firsts[twin])
        pair = (
            f"{names[first]!r} and {names[twin]!r} in column {column!r} differ only in letter "
            "case or spaces."
        )
        if coincide is None or not coincide(first, twin):
            raise InputError(f"{pair} Spell them alike if they are one, or else rename one.")
        warning = warning or f"{pair} They have rows for the same times, so they stay apart."
    if warning:
        warnings.warn(warning, stacklevel=2)
