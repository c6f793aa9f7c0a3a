"""Forecasting darts' series from their origins, in batches."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from darts import TimeSeries
from darts.utils.likelihood_models.base import Likelihood

from priorcast.backends import resolve_model
from priorcast.data.cuts import cut_in_batches
from priorcast.data.holiday_calendar import with_holidays
from priorcast.data.panel import Panel
from priorcast.errors import InputError
from priorcast.related.totals import predict_with_totals
from priorcast.results.model import Advance, is_independent
from priorcast.runtime.progress import progress_bar
from priorcast_darts.groups import HIERARCHY, with_darts_groups
from priorcast_darts.panels import Target, grouped_by_grid, min_max_shifts, to_panel
from priorcast_darts.results import to_series

if TYPE_CHECKING:
    from priorcast_darts.model import PriorcastModel


class Request(NamedTuple):
    h: int
    num_samples: int
    seed: int | None
    likelihood: Likelihood | None  # given, the forecasts are the model's quantiles
    last_points_only: bool
    skips_unbegun: bool  # whether a history with no value gives NaN, and not an error


def forecast_targets(
    settings: "PriorcastModel", targets: Sequence[Target], request: Request, verbose: bool
) -> list[list[TimeSeries]]:
    """For each target, its forecasts after each of its `visible` numbers of steps."""
    grids = grouped_by_grid(targets)
    if len(grids) > 1 and settings.groups not in (None, HIERARCHY):
        first, second = (group[0].position for group in grids[:2])
        raise InputError(
            f"Related series must share a grid, but those at positions {first} and "
            f"{second} have different frequencies."
        )
    forecasts: dict[int, list[TimeSeries]] = {}
    total = sum(len(target.visible) * target.series.n_components for target in targets)
    with progress_bar(total, "Forecasting", verbose) as bar:
        for group in grids:
            drawn = _forecast_grid(settings, group, request, bar.update)
            results = to_series(
                group, drawn, request.h, request.likelihood, request.last_points_only
            )
            forecasts.update(zip([target.position for target in group], results, strict=True))
    return [forecasts[position] for position in range(len(targets))]


def _forecast_grid(
    settings: "PriorcastModel", targets: Sequence[Target], request: Request, advance: Advance
) -> np.ndarray:
    """The values that `to_series` takes."""
    h, samples, model = request.h, request.num_samples, resolve_model(settings.model)
    panel = to_panel(targets, h, settings.bounds, settings.season_length)
    panel, sums = with_darts_groups(
        with_holidays(panel, settings.holidays), targets, settings.groups
    )
    series, visible = _cuts(targets)
    levels = [0.5] if request.likelihood is None else settings.quantiles
    steps = 1 if request.last_points_only else h
    drawn = np.full((len(series), steps, len(levels) if samples == 1 else samples), np.nan)
    kept = np.arange(len(series))
    if request.skips_unbegun:
        kept = kept[_has_values(panel, series, visible, settings.context_length)]
        advance(len(series) - len(kept))
        if not len(kept):
            return drawn
    cuts, mixed = (series[kept], visible[kept]), is_independent(model)
    for batch, seen, _ in cut_in_batches(
        panel, *cuts, h, mixed, settings.context_length, 32 + samples
    ):
        seen.observed_rows(1)  # refuses a series with no value, by its readable id
        shifts = min_max_shifts(seen) * (settings.groups is None)  # sums have no scaler
        seen = replace(seen, values=seen.values + shifts.repeat(seen.lengths))
        seen = seen if samples == 1 else _named_by_history(seen)
        own = None if sums is None else sums[cuts[0][batch]][:, cuts[0][batch]]
        forecast = predict_with_totals(model, seen, h, own, advance)
        if samples > 1:
            values = forecast.paths(samples, request.seed).swapaxes(1, 2)
        elif request.likelihood is None and settings.point == "mean":
            values = forecast.mean_array()[..., None]
        else:
            values = forecast.quantile_array(levels)
        drawn[kept[batch]] = values[:, -steps:] - shifts[:, None, None]
    return drawn


def _has_values(
    panel: Panel, series: np.ndarray, visible: np.ndarray, window: int | None
) -> np.ndarray:
    """Which cuts show an observed value."""
    observed, starts = np.append(0, np.cumsum(~np.isnan(panel.values))), panel.offsets[series]
    first = 0 if window is None else np.maximum(visible - window, 0)
    return np.asarray(observed[starts + visible] > observed[starts + first])


def _cuts(targets: Sequence[Target]) -> tuple[np.ndarray, np.ndarray]:
    """The panel's series and its visible steps for each target, origin and component in turn."""
    cuts, first = [], 0
    for target in targets:
        components = range(first, first := first + target.series.n_components)
        cuts += [(series, visible) for visible in target.visible for series in components]
    series, visible = np.array(cuts).T
    return series, visible


def _named_by_history(seen: Panel) -> Panel:
    """Name each series by its component, origin and values, since its name seeds its paths.

    A position in the list would not do: darts' loop passes each series alone, and with one seed
    for all origins. This way batches equal the loop, and series and origins draw independently.
    """
    origins = seen.ticks(np.zeros(1, int))[:, 0]
    names = [
        f"{name.partition(':')[2]} {origins[i]} {zlib.crc32(seen.history(i).tobytes())}"
        for i, name in enumerate(seen.ids)
    ]
    return replace(seen, ids=pd.Index(names))
