"""`Request`: what sktime has stored and now asks for, as a `Panel` and the steps wanted of it."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sktime.forecasting.base import ForecastingHorizon

from priorcast import limits
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.panels import to_panel, with_future
from priorcast.frames.times import as_ticks
from priorcast_sktime.layout import COLUMNS, Layout


@dataclass(frozen=True)
class Request:
    layout: Layout
    panel: Panel  # every series ends at the cutoff
    leads: np.ndarray  # the steps after the cutoff that are wanted; 0 is the cutoff
    times: pd.Index  # of those steps
    sums: sparse.csr_array | None = None  # with groups, if y holds totals

    @property
    def h(self) -> int:
        return int(self.panel.future.shape[1])


def make_request(
    y: pd.DataFrame,
    X: pd.DataFrame | None,
    known: Sequence[Hashable],
    cutoff: pd.Index,
    fh: ForecastingHorizon,
    **options: Any,
) -> Request:
    """Only the `known` columns of `X` are read after the cutoff. `options` go to `to_panel`."""
    layout, codes, times, values = _history(y, cutoff)
    past = None
    if X is not None:
        index = layout.index(codes, times)
        if (X.index.get_indexer(index) < 0).all():
            raise InputError("X has no row at the times and instances of y.")
        past = X.reindex(index)
    panel = to_panel(
        layout.long_frame(codes, times, values, past),
        COLUMNS,
        known=known,
        absent="missing",
        **options,
    )
    leads = _leads(panel, fh, cutoff)
    h = limits.checked_horizon(max(int(leads.max()), 1))
    panel.grid.check_reach(panel.anchors, h)
    times, future = _times(panel, leads), None
    if X is not None and known and leads.max() > 0:
        wanted = layout.grid_index(times[leads > 0])
        if (absent := X.index.get_indexer(wanted) < 0).any():
            raise InputError(
                f"X has no row for {quoted(wanted[absent.argmax()])}. Pass X for every step of "
                "fh, or name the columns that are not known ahead in past_only."
            )
        # The steps that a gapped horizon skips may be absent, and are then missing.
        ahead = layout.grid_index(panel.times(0, np.arange(1, h + 1)))
        codes = np.arange(len(layout)).repeat(h)
        future = layout.long_frame(
            codes, ahead.get_level_values(-1), None, X[list(known)].reindex(ahead)
        )
    return Request(layout, with_future(panel, future, h), leads, times)


def _history(y: pd.DataFrame, cutoff: pd.Index) -> tuple[Layout, np.ndarray, pd.Index, np.ndarray]:
    """The instance, time and values of each row up to the cutoff, which every instance reaches.

    sktime gives a ragged panel one cutoff, so the steps after an instance's end are missing.
    """
    times = y.index.get_level_values(-1)
    if (later := times > cutoff[0]).any():
        y, times = y[~later], times[~later]
    layout, codes = Layout.of(y)
    values = y.to_numpy(float, na_value=np.nan)
    ended = np.setdiff1d(np.arange(len(layout)), codes[times == cutoff[0]])
    if len(ended):
        codes, times = np.append(codes, ended), times.append(cutoff.repeat(len(ended)))
        values = np.vstack([values, np.full((len(ended), y.shape[1]), np.nan)])
    return layout, codes, times, values


def _leads(panel: Panel, fh: ForecastingHorizon, cutoff: pd.Index) -> np.ndarray:
    """Counted on the core's grid: sktime's own dates drift at a change of the clocks."""
    wanted = fh.to_pandas()
    if fh.is_relative and wanted.dtype.kind in "iu":
        return np.asarray(wanted, np.int64)
    if fh.is_relative:
        wanted = fh.to_absolute_index(cutoff)
    ticks = as_ticks(pd.Series(wanted, name="fh"), panel)
    leads = panel.grid.steps_between(panel.anchors[:1], ticks) - panel.origins[0]
    if (strays := panel.grid.to_ticks(panel.times(0, leads)) != ticks).any():
        raise InputError(
            f"fh holds {quoted(wanted[strays.argmax()])}, which is off the grid of y "
            f"(frequency {panel.grid.name})."
        )
    return np.asarray(leads)


def _times(panel: Panel, leads: np.ndarray) -> pd.Index:
    times = panel.times(0, leads)
    if isinstance(times, pd.DatetimeIndex):
        with suppress(ValueError, TypeError):  # a gapped horizon or a fiscal calendar has none
            times.freq = panel.grid.freq
    return times
