"""Building the frames that results come in."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from priorcast.errors import InputError


def result_frame(columns: list[tuple[Hashable, Any]]) -> pd.DataFrame:
    """A frame of the user's key columns and ours, which must not share a name."""
    names = pd.Index([name for name, _ in columns], dtype=object, tupleize_cols=False)
    if names.has_duplicates:
        clash = names[names.duplicated()][0]
        raise InputError(f"Column {clash!r} has the name of a result column. Rename it.")
    return pd.DataFrame(dict(columns))
