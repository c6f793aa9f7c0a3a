"""From arrays of forecasts to darts' series."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from darts import TimeSeries
from darts.utils.likelihood_models.base import Likelihood
from darts.utils.utils import generate_index

from priorcast_darts.panels import Target


def to_series(
    targets: Sequence[Target],
    values: np.ndarray,
    h: int,
    likelihood: Likelihood | None,
    last_points_only: bool,
) -> Iterator[list[TimeSeries]]:
    """For each target, a series for each origin, or one series of every origin's last point.

    `values` is (targets x origins x components, steps, samples). With a `likelihood`, its last
    axis holds quantiles, which become components.
    """
    # pandas builds an index slowly, and most series share theirs.
    indexes: dict[Any, list[pd.Index]] = {}
    quantile_names: dict[tuple[str, ...], pd.Index] = {}
    row = 0
    for target in targets:
        series, origins = target.series, len(target.visible)
        own = values[row : row + origins * series.n_components].astype(series.dtype, copy=False)
        row += len(own)
        # (origins, steps, components, samples)
        own = own.reshape(origins, -1, *own.shape[1:]).swapaxes(1, 2)
        labels = {"components": series.components, "metadata": series.metadata}
        if likelihood is None:
            labels["hierarchy"] = series.hierarchy
        else:
            own = own.reshape(*own.shape[:2], -1, 1)
            if (names := tuple(series.components.tolist())) not in quantile_names:
                quantile_names[names] = pd.Index(likelihood.component_names(series))
            labels["components"] = quantile_names[names]
        times = series._time_index
        last = times[-1] if series.has_range_index else times.values[-1]
        key = (last, times.name, len(series) - target.visible[0], origins)
        if key not in indexes:
            indexes[key] = _indexes(series, target.visible, h, last_points_only)
        blocks = own.swapaxes(0, 1) if last_points_only else own
        statics = series.static_covariates if likelihood is None else None
        yield [
            TimeSeries(
                index,
                block,
                static_covariates=None if statics is None else statics.copy(),
                copy=False,
                **labels,
            )
            for index, block in zip(indexes[key], blocks, strict=True)
        ]


def _indexes(series: TimeSeries, visible: range, h: int, last_points_only: bool) -> list[pd.Index]:
    """The time index of each series that `to_series` makes."""
    times = series._time_index
    steps = visible[-1] - visible[0] + h
    span = generate_index(
        start=times[visible[0] - 1], length=steps + 1, freq=series.freq, name=times.name
    )[1:]
    if last_points_only:
        return [span[h - 1 :: visible.step]]
    return [span[start : start + h] for start in range(0, steps - h + 1, visible.step)]
