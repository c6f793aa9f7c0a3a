"""The histogram of a window's totals, on an axis that a long tail cannot squash."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from priorcast.results.plots import INK

BINS = 30
FENCE = 3  # Tukey's, for far outliers, in interquartile ranges


def draw_totals(
    ax: Axes, totals: dict[str, np.ndarray], colours: dict[str, str], actual: float
) -> None:
    """What lies off the axis is told in words."""
    pooled = np.concatenate(list(totals.values()))
    whole = bool((pooled == np.rint(pooled)).all())
    edges = _edges(pooled, whole)
    for kind, values in totals.items():
        ax.hist(values, edges.tolist(), color=colours[kind], alpha=0.55, label=f"{kind} paths")
    ax.axvline(actual, color=INK, label="actual total")
    span, notes = edges[-1] - edges[0], []
    near = edges[0] - span <= actual <= edges[-1] + span
    ends = [*edges[[0, -1]], *([actual] if near else [])]
    ax.set_xlim(min(ends) - 0.03 * span, max(ends) + 0.03 * span)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=whole, min_n_ticks=1))
    if (beyond := np.mean((pooled < edges[0]) | (pooled > edges[-1]))) > 0.015:
        notes.append(f"{beyond:.0%} of paths lie beyond the bars")
    if not near:
        notes.append(f"the actual total, {actual:,.6g}, is off the axis")
    if notes:
        ax.set_ylim(top=ax.get_ylim()[1] * (1 + 0.08 * len(notes)))
        style: dict[str, Any] = {"ha": "right", "va": "top", "fontsize": 9, "backgroundcolor": "w"}
        ax.text(0.99, 0.98, "\n".join(notes), transform=ax.transAxes, **style)


def _edges(totals: np.ndarray, whole: bool) -> np.ndarray:
    low, first, third, high = np.quantile(totals, [0.005, 0.25, 0.75, 0.995])
    if third == first:  # most totals are the same, as when little sells
        first, third = np.quantile(totals, [0.05, 0.95])
    if third > first:
        reach = FENCE * (third - first)
        low, high = max(low, first - reach), min(high, third + reach)
    if whole:  # each bar holds the same number of whole values
        low, high = np.floor(low), np.ceil(high)
        width = np.ceil((high - low + 1) / BINS)
        return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
    margin = 0 if high - low > 1e-9 * abs(low) else max(0.01 * abs(low), 0.5)
    return np.linspace(low - margin, high + margin, BINS + 1)
