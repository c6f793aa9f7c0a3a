"""The one way to cut a panel at past origins, for backtests and adapters alike."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel

VALUES_A_BATCH = 4_000_000


def cut_in_batches(
    panel: Panel,
    series: np.ndarray,
    visible: np.ndarray,
    h: int,
    mix_cutoffs: bool,
    window: int | None = None,
    values_a_step: int = 64,
) -> Iterator[tuple[np.ndarray, Panel, np.ndarray]]:
    """Positions in `series`, and what `Panel.cut` gives for them, in batches of bounded size.

    The earliest come first, so that even a model that remembers has met nothing later. Without
    `mix_cutoffs` a batch has one cutoff, so that a model may pool its series. Related
    series are never parted: with groups, a batch is all that has one cutoff.
    `values_a_step` is how many numbers the caller will hold for each step that is forecast.
    """
    steps = (panel.origins - panel.lengths)[series] + visible
    cutoffs = panel.grid.advance(panel.anchors[series], steps)
    order = np.argsort(cutoffs, kind="stable")
    rows = np.minimum(visible[order], window or visible.max())
    sizes = (rows + h) * (1 + len(panel.covariates)) + h * values_a_step
    ends = np.diff(np.cumsum(sizes) // VALUES_A_BATCH) > 0
    later = np.diff(cutoffs[order]) > 0
    ends = ends | (later & (not mix_cutoffs)) if panel.groups is None else later
    for batch in np.split(order, np.flatnonzero(ends) + 1):
        yield batch, *panel.cut(series[batch], visible[batch], h, window)


def with_own_codes(seen: Panel) -> Panel:
    """Keep only the categories in a cut's past. The others would tell what turns up later."""
    past, future, covariates = seen.past.copy(), seen.future.copy(), list(seen.covariates)
    for k, (_, _, categories) in enumerate(covariates):
        if categories is not None:
            met = pd.Index(past[:, k]).dropna().unique()
            for column in (past[:, k], future[..., k]):
                codes = met.get_indexer(column.ravel()).reshape(column.shape)
                column[:] = np.where(codes < 0, np.nan, codes)
            covariates[k] = covariates[k]._replace(
                categories=tuple(categories[int(c)] for c in met)
            )
    return replace(seen, covariates=tuple(covariates), past=past, future=future)
