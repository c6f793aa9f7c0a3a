"""darts' `BoxCox`, with an inverse for the forecasts that lie outside its range."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from darts import TimeSeries
from darts.dataprocessing import Pipeline, transformers

from priorcast.errors import InputError


class BoxCox(transformers.BoxCox):  # type: ignore[misc]
    """A transformed series ends at -1 / lambda, which a forecast's tail can pass.

    darts turns such values into NaN. Here they become zero if that end is the lower one, and
    otherwise the highest of the forecast's other values.
    """

    @staticmethod
    def ts_inverse_transform(
        series: TimeSeries, params: Mapping[str, Any], *args: Any, **kwargs: Any
    ) -> TimeSeries:
        restored = transformers.BoxCox.ts_inverse_transform(series, params, *args, **kwargs)
        values, given = restored.all_values(), series.all_values(copy=False)
        for k, power in enumerate(params["fitted"]):
            own = values[:, k]
            valid = np.isfinite(own)
            if (outside := ~valid & ~np.isnan(given[:, k])).any():
                if power <= 0 and not valid.any():
                    raise InputError(
                        f"Undoing BoxCox with lambda={power:.3g} makes the whole forecast of "
                        f"{series.components[k]!r} infinite. Leave BoxCox out, or set lmbda=0."
                    )
                own[outside] = 0 if power > 0 else own[valid].max()
        return restored.with_values(values)


def with_our_boxcox(transformer: Any) -> Any:
    """A transformer or pipeline, with each of darts' `BoxCox` copied as ours, fitted or not."""
    if type(transformer) is Pipeline:
        return Pipeline([with_our_boxcox(step) for step in transformer])
    if type(transformer) is transformers.BoxCox:
        transformer = copy.copy(transformer)
        transformer.__class__ = BoxCox
    return transformer
