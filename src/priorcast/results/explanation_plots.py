"""An explanation as a chart: the median beside its trend, and the parts between the two."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorcast.data.panel import Panel
from priorcast.results import plots
from priorcast.results.explanation import TREND, Explanation

MOST_PARTS = 9  # the rest are drawn as one
MOST_BARS = 120  # past so many steps, areas are quicker to draw and as clear
COLOURS = [matplotlib.colormaps["tab10"](k) for k in (0, 1, 2, 3, 4, 5, 6, 8, 9, 7)]


def plot_explanations(panel: Panel, explanation: Explanation, shown: int) -> Figure:
    """A row for each series, with its last `shown` values."""
    trend = explanation[TREND].values
    parts = {str(name): one.values for name, one in explanation.items() if name != TREND}
    medians, parts = trend + sum(parts.values()), _largest(parts)
    chart, axes = plots.new_chart(2 * len(panel), 2, (5.5, 3.0 if len(panel) > 1 else 3.8))
    marker = "." if trend.shape[1] == 1 else ""
    for i, (whole, apart) in enumerate(zip(axes[::2], axes[1::2], strict=True)):
        values = panel.history(i)[-shown:]
        times = plots.on_axis(panel.times(i, np.arange(1 - len(values), trend.shape[1] + 1)))
        ahead = times[len(values) :]
        whole.set_title(plots.as_label(panel.ids[i]), loc="left", fontsize=11)
        whole.set_ylabel(plots.as_label(panel.columns.target))
        plots.draw_history(whole, times[: len(values)], values, "history")
        whole.plot(
            ahead, medians[i], color=plots.BLUE, linewidth=1.6, marker=marker, label="median"
        )
        whole.plot(ahead, trend[i], "--", color=plots.GREY, marker=marker, label="level and trend")
        apart.set_title("what each part adds to the trend", loc="left", fontsize=10)
        step = np.diff(plots.on_axis(panel.times(i, np.arange(trend.shape[1] + 1)))).min()
        drawn = _stack(apart, ahead, step, [one[i] for one in parts.values()])
        plots.label_dates(apart, ahead)
        if not any(one[i].any() for one in parts.values()):
            apart.set_title("the trend is the whole forecast", loc="left", fontsize=10)
            apart.set_axis_off()
    handles, labels = axes[0].get_legend_handles_labels()
    labels += map(plots.as_label, parts)
    chart.legend(handles + drawn, labels, loc="outside lower center", ncols=6, frameon=False)
    return chart


def _largest(parts: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    sizes = {name: np.abs(values).sum() for name, values in parts.items() if values.any()}
    smaller = sorted(sizes, key=sizes.__getitem__, reverse=True)[MOST_PARTS:]
    kept = {name: parts[name] for name in sizes if name not in smaller}
    others = {f"{len(smaller)} others": np.sum([parts[name] for name in smaller], 0)}
    return kept | (others if smaller else {})


def _stack(ax: Axes, times: np.ndarray, step: np.ndarray, parts: list[np.ndarray]) -> list[Any]:
    """Gains upwards from zero, and losses downwards."""
    above, below = np.zeros((2, len(times)))
    drawn: list[Any] = []
    ax.axhline(0, color=plots.INK, linewidth=0.8)
    ax.set_xlim(times[0] - step, times[-1] + step)
    ax.use_sticky_edges = False
    for values, colour in zip(parts, COLOURS, strict=False):
        start = np.where(values > 0, above, below)
        if len(times) <= MOST_BARS:
            drawn.append(ax.bar(times, values, 0.8 * step, start, color=colour))
        else:
            drawn.append(
                ax.fill_between(times, start, start + values, step="mid", color=colour, linewidth=0)
            )
        above, below = above + values.clip(0), below + values.clip(max=0)
    return drawn
