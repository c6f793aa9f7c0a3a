"""The rows of `future`: the next values of the covariates that are known ahead."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.closures import closed_ahead
from priorcast.data.panel import Covariate, Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.columns import as_numbers, level_codes
from priorcast.frames.failures import refuse
from priorcast.frames.rows import refuse_duplicates
from priorcast.frames.times import like_history, on_grid, series_times


def with_plans(panel: Panel, future: pd.DataFrame, h: int) -> Panel:
    names = [covariate.name for covariate in panel.covariates]
    future, codes, times, places = _rows_ahead(panel, future, h)

    filled = np.full((len(panel) * h, len(names)), np.nan)
    covariates = list(panel.covariates)
    for k, (name, _, categories) in enumerate(covariates):
        if name not in future.columns:
            continue
        covariates[k] = Covariate(name, True, categories)
        if categories is None:
            filled[places, k] = as_numbers(future[name], panel.ids, codes, times, dates=True)
        else:  # a level that the history lacks tells as little as a missing one
            filled[places, k] = level_codes(future[name], categories)
    ahead = filled.reshape(len(panel), h, len(names))
    return replace(panel, covariates=tuple(covariates), future=ahead)


def _rows_ahead(
    panel: Panel, future: pd.DataFrame, h: int
) -> tuple[pd.DataFrame, np.ndarray, pd.Index, np.ndarray]:
    """The rows of `future` within the horizon, with their series, time and place in (S, h)."""
    ids, columns = panel.ids, panel.columns
    codes = np.zeros(len(future), int)
    if columns.id in future.columns:
        codes = ids.get_indexer(future[columns.id])
    if codes.max() < 0:
        raise InputError(
            f"future lacks series {quoted(ids[0])}: none of the ids in its column "
            f"{columns.id!r}, such as {quoted(future[columns.id].iloc[0])}, is in the history."
        )
    future, codes = future[codes >= 0], codes[codes >= 0]
    absent = np.bincount(codes, minlength=len(ids)) == 0
    refuse(absent, ids, None, lambda i: f"future lacks series {quoted(ids[i])}.")
    times = like_history(series_times(future[columns.time], ids, codes), panel)
    like = panel.times(0, np.zeros(1, int))
    # A plan may be in UTC or on the local clock, or in other periods, so neither is guessed.
    if _kind_of_time(times) != _kind_of_time(like):
        raise InputError(
            f"Column {columns.time!r} is {times.dtype} in future but {like.dtype} in the "
            "history. Give both the same type."
        )

    wanted, owners = panel.ticks(np.arange(1, h + 1)).ravel(), np.arange(len(ids)).repeat(h)
    slots = pd.MultiIndex.from_arrays([owners, wanted])
    places = slots.get_indexer(
        pd.MultiIndex.from_arrays([codes, on_grid(pd.Series(times), panel, codes)])
    )
    used = places >= 0
    future, codes, times, places = future[used], codes[used], times[used], places[used]
    refuse_duplicates(
        pd.Index(places).duplicated(), ids, codes, times, columns.id in future, " in future"
    )

    def explain(place: int) -> str:
        time = quoted(panel.grid.to_times(wanted[place : place + 1])[0])
        return f"future lacks {time} for series {quoted(ids[owners[place]])}."

    if (lacking := np.bincount(places, minlength=len(wanted)) == 0).any():
        refuse(lacking & ~closed_ahead(panel, h).ravel(), ids, owners, explain)
    return future, codes, times, places


def _kind_of_time(times: pd.Index) -> Any:
    return getattr(times, "tz", None) is None if times.dtype.kind == "M" else times.dtype
