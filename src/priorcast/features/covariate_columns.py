"""A series' covariates as numeric columns. Both backends read them, in training and inference."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from priorcast.data.panel import Covariate
from priorcast.features.context import Timeline
from priorcast.features.decomposition import Decomposition, decompose
from priorcast.features.lags import (
    carried_forward,
    innovations,
    lag_strengths,
    leading_lags,
    link_strength,
)

MOST_LEVELS = 16  # of a categorical covariate; rarer ones count as one
# In standard errors of a covariate's correlation with the target. Below it, reading the
# covariates would cost time and change nothing.
LEAST_SIGNAL = 2.3


class CovariateColumn(NamedTuple):
    name: str
    values: np.ndarray  # (steps,) standardised on the history, with gaps filled
    fill_variance: (
        np.ndarray
    )  # (steps,) the share of the column's variance left in a filled-in value
    signal: float  # its link to the target, in standard errors


class Design(NamedTuple):
    """A timeline made ready for a regression, once for all the backends that read it."""

    timeline: Timeline
    parts: Decomposition
    columns: list[CovariateColumn]
    signal: float  # the strongest column's


def design_of(timeline: Timeline) -> Design:
    """Known covariates as they are, and any covariate at the lags where it leads the target."""
    parts = decompose(timeline.context, timeline.delay + timeline.h, compress=False)
    remainder, length = parts.remainder, len(parts.remainder)
    target_innovations = innovations(remainder, 1.0)
    columns = []
    for name, known, values in numeric_views(timeline.covariates, timeline.values, length):
        scaled, varies = standardised(values[:, None], length)
        if not varies[0]:
            continue
        filled, fill_variance = carried_forward(scaled[:, 0], length)
        strengths = lag_strengths(target_innovations, innovations(scaled[:length, 0], 1.0))
        if known:
            signal = max(strengths[0], link_strength(remainder, scaled[:length, 0]))
            columns.append(CovariateColumn(name, filled, fill_variance, signal))
        for lag in leading_lags(strengths, 1 if known else 2):
            late = np.pad(filled[:-lag], (lag, 0))
            late_variance = np.pad(fill_variance[:-lag], (lag, 0), constant_values=1)
            columns.append(CovariateColumn(f"{name}_lag{lag}", late, late_variance, strengths[lag]))
    return Design(timeline, parts, columns, max((one.signal for one in columns), default=0.0))


def standardised(inputs: np.ndarray, context: int) -> tuple[np.ndarray, np.ndarray]:
    """Columns with mean 0 and variance 1 over the first `context` rows, and which of them vary."""
    seen = ~np.isnan(inputs[:context])
    count = np.maximum(seen.sum(0), 1)
    # Offsets from a value of the column keep a constant exactly zero and a high level precise.
    offsets = inputs - np.fmax.reduce(inputs[:context], axis=0)
    size = np.nan_to_num(-np.fmin.reduce(offsets[:context], axis=0))
    varies = size > 0
    offsets = offsets / np.where(varies, size, 1)
    centred = offsets - np.nansum(offsets[:context], axis=0) / count
    spread = np.sqrt(np.nansum(centred[:context] ** 2, axis=0) / count)
    return np.where(varies, centred / np.where(varies, spread, 1), 0), varies


def tamed(scaled: np.ndarray) -> np.ndarray:
    """A value far outside the context is evidence of little, so its pull grows only slowly."""
    inside = scaled.clip(-4, 4)
    return np.asarray(inside + np.sign(scaled) * np.log1p(np.abs(scaled - inside)))


def numeric_views(
    covariates: tuple[Covariate, ...], table: np.ndarray, length: int
) -> Iterator[tuple[str, bool, np.ndarray]]:
    """Each covariate as numbers: itself, or an indicator for each level that the history has."""
    for (name, known, categories), values in zip(covariates, table.T, strict=True):
        if categories is None:
            yield str(name), known, values
            continue
        past = values[:length][~np.isnan(values[:length])]
        levels, first, counts = np.unique(past, return_index=True, return_counts=True)
        # Ties go by first appearance, because codes may depend on rows outside the context.
        for level in levels[np.lexsort((first, -counts))][:MOST_LEVELS]:
            indicator = np.where(np.isin(values, levels), values == level, np.nan)
            yield f"{name}={categories[int(level)]}", known, indicator
