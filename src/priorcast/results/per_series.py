"""Arguments that are one value for all series, or one for each id."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorcast.errors import InputError, quoted


def numbers_by_id(given: Any, ids: pd.Index, argument: str, noun: str) -> np.ndarray:
    """A finite number for each of `ids`, from one number, a dict or a pandas Series."""
    if isinstance(given, Mapping | pd.Series):
        if absent := [name for name in ids if name not in given]:
            raise InputError(f"{argument} has no {noun} for series {quoted(absent[0])}.")
        values = [given[name] for name in ids]
    else:
        values = [given] * len(ids)
    for name, value in zip(ids, values, strict=True):
        if not (pd.api.types.is_number(value) and np.isfinite(float(value))):
            raise InputError(
                f"The {argument} of series {quoted(name)} must be a finite number; got {value!r}."
            )
    return np.array(values, float)


def lead_times(given: Any, ids: pd.Index, h: int) -> np.ndarray:
    """How many of its first steps each series' total holds. None stands for all."""
    if given is None:
        return np.full(len(ids), h)
    steps = numbers_by_id(given, ids, "lead_time", "value")
    if (wrong := (steps % 1 > 0) | (steps < 0) | (steps > h)).any():
        raise InputError(
            f"The lead_time of series {quoted(ids[wrong.argmax()])} must be a whole number of "
            f"steps, from 0 to the horizon of {h}; got {steps[wrong.argmax()]:g}."
        )
    return steps.astype(int)
