"""The chart of an effect: both outcomes, their difference, and its running total."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from priorcast.data.panel import Panel
from priorcast.results import plots
from priorcast.results.forecast import band_levels

TITLES = ("with the change, and the fan without it", "effect", "running total")


def plot_effects(
    panel: Panel, baseline: np.ndarray, changed: np.ndarray, percents: Sequence[float], shown: int
) -> Figure:
    """A row of three axes for each series, from its paths (series, draws, h)."""
    chart, axes = plots.new_chart(len(TITLES) * len(panel), len(TITLES), (4.4, 2.8))
    levels, h = band_levels(percents), baseline.shape[2]
    for i, name in enumerate(panel.ids):
        row, values = axes[len(TITLES) * i : len(TITLES) * (i + 1)], panel.history(i)[-shown:]
        times = plots.on_axis(panel.times(i, np.arange(1 - len(values), h + 1)))
        past, ahead, effect = times[: len(values)], times[len(values) :], changed[i] - baseline[i]
        drawn = baseline[i], effect, np.nancumsum(effect, 1)
        for ax, title, paths in zip(row, TITLES, drawn, strict=True):
            ax.set_title(f"{plots.as_label(name)}: {title}", loc="left", fontsize=10)
            if ax is row[0]:
                plots.draw_history(ax, past, values, "history")
            else:  # no effect up to the origin
                plots.draw_history(ax, past[-1:], np.zeros(1), "history")
                ax.axhline(0, color=plots.GREY, linewidth=0.8)
            plots.draw_fan(ax, ahead, np.quantile(paths, levels, axis=0).T, percents, paths[:0])
        marker = "." if h == 1 else ""
        outcome = np.median(changed[i], axis=0)
        row[0].plot(ahead, outcome, color=plots.ORANGE, marker=marker, label="with the change")
        row[0].set_ylabel(plots.as_label(panel.columns.target))
    plots.add_legend(chart, axes[0])
    return chart
