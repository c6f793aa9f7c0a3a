"""Covariates that come as forecasts: each origin sees the latest that was issued by then."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from priorcast.backtesting.origins import Origins
from priorcast.data.panel import Panel
from priorcast.errors import InputError
from priorcast.frames.columns import as_numbers, level_codes
from priorcast.frames.times import as_ticks, on_grid

ISSUED_AT = "issued_at"
UNKNOWN_LEVEL = -1.0  # it was issued, so it is not reported as missing


def latest_issued(
    issued: pd.DataFrame, panel: Panel, origins: Origins, reach: int
) -> dict[int, np.ndarray]:
    """For each covariate in `issued`, by position: its values (W, reach) as each window saw them.

    A step that nothing was issued for stays missing. It never falls back on the realised value.
    """
    names = _covariates_in(issued, panel)
    has_ids = panel.columns.id in issued.columns
    series = np.zeros(len(issued), int)
    if has_ids:
        series = panel.ids.get_indexer(issued[panel.columns.id]).astype(int)
    issued, series = issued[series >= 0], series[series >= 0]
    if issued.empty:
        raise InputError("issued has no row for any series in the data.")
    times = issued[panel.columns.time]
    # A time is issued again and again, but `on_grid` takes each once.
    pairs = np.stack([series, as_ticks(times, panel)])
    _, firsts, places = np.unique(pairs, axis=1, return_index=True, return_inverse=True)
    ticks = on_grid(times.iloc[firsts], panel, series[firsts])[places.ravel()]
    at = as_ticks(issued[ISSUED_AT], panel)
    offered = pd.DataFrame({"series": series, "tick": ticks, "at": at})
    if (twice := offered.duplicated()).any():
        row = issued.iloc[twice.argmax()]
        raise InputError(
            f"issued has two rows for {row[panel.columns.time]} issued at {row[ISSUED_AT]}"
            + (f" for series {row[panel.columns.id]!r}." if has_ids else ".")
        )
    wanted = pd.DataFrame(
        {
            "series": np.repeat(origins.series * has_ids, reach),
            "tick": origins.ticks(panel, np.arange(1, reach + 1)).ravel(),
            "at": np.repeat(origins.cutoffs(panel), reach),
        }
    ).sort_values("at")
    latest = {}
    for k, (name, _, categories) in enumerate(panel.covariates):
        if name not in names:
            continue
        if categories is None:
            values = as_numbers(issued[name], panel.ids, series, pd.Index(times), dates=True)
        else:
            values = level_codes(issued[name], categories)
        stated = offered.assign(value=np.nan_to_num(values, nan=UNKNOWN_LEVEL))[
            issued[name].notna().to_numpy()
        ].sort_values("at")
        found = pd.merge_asof(wanted, stated, on="at", by=["series", "tick"])["value"]
        seen = found.set_axis(wanted.index).sort_index().to_numpy(float).reshape(-1, reach)
        _report_missing(name, seen)
        latest[k] = seen if categories is None else np.where(seen == UNKNOWN_LEVEL, np.nan, seen)
    return latest


def _covariates_in(issued: pd.DataFrame, panel: Panel) -> list[Hashable]:
    for name in (panel.columns.time, ISSUED_AT):
        if name not in issued.columns:
            raise InputError(f"issued has no column {name!r}; it has {list(issued.columns[:20])}.")
    keys = (panel.columns.id, panel.columns.time, ISSUED_AT)
    names = [name for name in issued.columns if name not in keys]
    covariates = [covariate.name for covariate in panel.covariates]
    if not names:
        raise InputError(f"issued has no covariate column. The data's are {covariates}.")
    if unknown := [name for name in names if name not in covariates]:
        raise InputError(
            f"issued has the column {unknown[0]!r}, which is not a covariate of the data. "
            f"They are {covariates}."
        )
    return names


def _report_missing(name: Hashable, seen: np.ndarray) -> None:
    missing = np.isnan(seen)
    if missing.all():
        raise InputError(
            f"issued holds no forecast of {name!r} that was issued by a cutoff for a step after "
            f"it. Check its times and {ISSUED_AT!r}."
        )
    if missing.any():
        message = (
            f"{missing.sum():,} of {missing.size:,} steps had no forecast of {name!r} issued by "
            "their cutoff, so it is missing there."
        )
        warnings.warn(message, stacklevel=4)
