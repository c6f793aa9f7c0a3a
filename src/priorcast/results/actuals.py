"""Holding a forecast against what happened. Shapes: S series, h steps."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.closures import closed_ahead
from priorcast.data.panel import Panel
from priorcast.distributions.samplers import Sampler
from priorcast.errors import InputError, quoted
from priorcast.frames.columns import as_numbers
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import with_main_columns
from priorcast.frames.rows import refuse_duplicates
from priorcast.frames.times import on_grid, series_times
from priorcast.results.sums import SumSampler

FALSE_ALARMS = 0.01
ROUNDING = 1e-12  # of a value: so near, it counts as the same


def actual_values(panel: Panel, sampler: Sampler, actuals: Frame, zeros: bool) -> np.ndarray:
    """The values (S, h) in a long frame, NaN where it has none. Other rows are passed over.

    With `zeros`, a step with no row is zero, up to the frame's last time.
    """
    columns, h = panel.columns, sampler.h
    frame = with_main_columns(actuals, columns, "actuals", [columns.time, columns.target])
    codes = _series_of(frame, panel)
    if isinstance(sampler, SumSampler):
        parts = sampler.parts
        if (codes < 0).all() or _series_of(frame, parts.panel).min() >= 0 > codes.min():
            return np.asarray(
                sampler.members @ actual_values(parts.panel, parts.sampler, frame, zeros)
            )
    if columns.id not in frame.columns and len(panel) > 1:
        raise InputError(f"actuals has no column {columns.id!r} to tell the series apart.")
    if (codes < 0).all():
        raise InputError(
            f"None of the ids in actuals, such as {quoted(frame[columns.id].iloc[0])}, is in the "
            f"forecast, which has ids such as {quoted(panel.ids[0])}."
        )
    frame, codes = frame[codes >= 0], codes[codes >= 0]
    times = series_times(frame[columns.time], panel.ids, codes)
    ticks, ahead = on_grid(pd.Series(times), panel, codes), panel.ticks(np.arange(1, h + 1))
    slots = pd.MultiIndex.from_arrays([np.arange(len(panel)).repeat(h), ahead.ravel()])
    places = slots.get_indexer(pd.MultiIndex.from_arrays([codes, ticks]))
    origin, beyond = panel.ticks(np.array([0, h + 1]))[codes].T
    if (between := (places < 0) & (ticks > origin) & (ticks < beyond)).any():
        row = between.argmax()
        raise InputError(
            f"Series {quoted(panel.ids[codes[row]])}: {quoted(times[row])} in actuals lies between "
            f"two steps of the forecast's frequency, {panel.grid.name}. Resample it."
        )
    values = np.where(zeros & (ahead <= ticks.max()), 0.0, np.nan)
    used = places >= 0
    codes, times, repeated = codes[used], times[used], pd.Index(places[used]).duplicated()
    refuse_duplicates(repeated, panel.ids, codes, times, columns.id in frame, " in actuals")
    values.flat[places[used]] = as_numbers(frame[columns.target][used], panel.ids, codes, times)
    values[closed_ahead(panel, h) & (values == 0)] = np.nan
    if np.isnan(values).all():
        first, last = panel.grid.to_times(np.array([ahead.min(), ahead.max()]))
        raise InputError(
            f"actuals has no value at the forecast's steps, {quoted(first)} to {quoted(last)}."
        )
    return values


def _series_of(frame: pd.DataFrame, panel: Panel) -> np.ndarray:
    """Each row's position in the panel, or -1. A file holds as text the ids that were numbers."""
    if panel.columns.id not in frame.columns:
        return np.zeros(len(frame), int)
    ids = frame[panel.columns.id]
    codes = panel.ids.get_indexer(ids)
    if (codes < 0).all() and (spelt := panel.ids.astype(str)).is_unique:
        codes = spelt.get_indexer(ids.astype(str))
    return np.asarray(codes)


def checks(
    panel: Panel, sampler: Sampler, values: np.ndarray, false_alarms: Any
) -> dict[str, np.ndarray]:
    """The PIT of each of `values` (S, h), and whether it is an anomaly."""
    if not isinstance(false_alarms, Real) or not 0 < float(false_alarms) < 1:
        raise InputError(
            f"false_alarms must lie strictly between 0 and 1, such as 0.01; got {false_alarms!r}."
        )
    rate, filled = float(false_alarms), np.nan_to_num(values)
    lowest = sampler.quantiles(np.array([rate / 1000]))[..., 0]
    margin = ROUNDING * np.abs(filled) + 1e-100
    edges = np.stack([filled - margin, filled + margin, lowest], -1)
    below, up_to, at_lowest = np.moveaxis(sampler.cdf(edges), -1, 0)
    # A value with a chance of its own, such as a count, covers a range of levels. Its middle
    # decides the flag. A level drawn within it is uniform, as a PIT must be.
    middle, pit = (below + up_to) / 2, below + _uniforms(panel, sampler.h) * (up_to - below)
    # Where zero is too common to be an anomaly, the whole rate is spent on high values.
    high = np.where(at_lowest > rate, rate, rate / 2)
    return {"pit": pit, "anomaly": ((middle < rate / 2) | (1 - middle < high)) & ~np.isnan(values)}


def _uniforms(panel: Panel, h: int) -> np.ndarray:
    """(S, h), fixed by each step's id and time."""
    names = pd.util.hash_array(np.asarray(panel.ids.astype(str), object))[:, None]
    ticks = panel.ticks(np.arange(1, h + 1)).astype(np.uint64)
    return np.asarray(pd.util.hash_array((names + ticks).ravel()).reshape(-1, h) / 2.0**64)
