"""Cutting a panel at many origins without holding every cut at once."""

from collections.abc import Iterator

import numpy as np

from priorcast.panel import Panel

VALUES_A_BATCH = 4_000_000


def cut_in_batches(
    panel: Panel,
    series: np.ndarray,
    visible: np.ndarray,
    h: int,
    window: int | None = None,
    values_a_step: int = 32,
) -> Iterator[Panel]:
    """What `Panel.cut` lets a model see, in order and in batches of bounded size.

    `values_a_step` is how many numbers the caller will hold for each step that is forecast.
    """
    for batch in bounded_batches(panel, visible, h, window, values_a_step):
        yield panel.cut(series[batch], visible[batch], h, window)[0]


def bounded_batches(
    panel: Panel, visible: np.ndarray, h: int, window: int | None, values_a_step: int
) -> list[np.ndarray]:
    """Positions in `visible`, in order, grouped so that each group's cuts fit in memory."""
    rows = visible if window is None else np.minimum(visible, window)
    sizes = (rows + h) * (1 + len(panel.covariates)) + h * values_a_step
    ends = np.flatnonzero(np.diff(np.cumsum(sizes) // VALUES_A_BATCH)) + 1
    return np.split(np.arange(len(visible)), ends)
