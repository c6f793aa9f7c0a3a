"""The pictures of one series' media mix, drawn from its tables."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from priorcast.results import plots
from priorcast.results.plots import BLUE, GREY, INK, ORANGE, as_label

LOW, MEDIAN, HIGH = "0.1", "0.5", "0.9"
PAGE_WIDTH, ACROSS = 11.0, 4


class _Amounts(EngFormatter):
    """12k and 3.4M; and 0.5, where an engineer would write 500m."""

    def __call__(self, value: float, pos: int | None = None) -> str:
        return f"{value:.3g}" if abs(value) < 1000 else self.format_eng(value).replace("G", "B")


def plot_returns(roas: pd.DataFrame, marginal: pd.DataFrame, is_revenue: bool) -> Figure:
    chart, (ax,) = plots.new_chart(size=(PAGE_WIDTH, 1.1 + 0.42 * len(roas)))
    rows = np.arange(len(roas))
    kinds = (roas, -0.15, BLUE, "ROAS"), (marginal, 0.15, ORANGE, "marginal ROAS")
    for table, shift, colour, label in kinds:
        ax.hlines(rows + shift, table[LOW], table[HIGH], color=colour, linewidth=5, alpha=0.35)
        ax.plot(table[MEDIAN], rows + shift, "o", color=colour, label=label)
    if is_revenue:
        ax.axvline(1, color=INK, linewidth=0.9, linestyle="--", label="revenue equals spend")
    ax.set_yticks(rows, [as_label(name) for name in roas["channel"]])
    ax.set(xlim=(0, None), ylim=(len(roas) - 0.5, -0.5))
    ax.grid(axis="y", visible=False)
    ax.grid(axis="x", alpha=0.25)
    plots.add_legend(chart, ax)
    return chart


def plot_weeks(times: pd.Index, sales: np.ndarray, means: pd.DataFrame) -> Figure:
    """`means` has a column for each channel, and then the baseline's."""
    chart, (ax,) = plots.new_chart(size=(PAGE_WIDTH, 3.9))
    *channels, baseline = means.columns
    palette = colormaps["tab10" if len(channels) < 8 else "tab20"]
    colours = ["#dde3e9", *(to_hex(palette(k % palette.N)) for k in range(len(channels)))]
    layers, on_axis = means[[baseline, *channels]], plots.on_axis(times)
    areas = ax.stackplot(on_axis, layers.to_numpy().T, colors=colours, linewidth=0)
    plots.draw_history(ax, on_axis, sales, "")
    ax.margins(x=0)
    ax.yaxis.set_major_formatter(_Amounts(sep=""))
    names = [as_label(name) for name in layers.columns]
    chart.legend(areas, names, loc="outside lower center", ncols=6, frameon=False)
    return chart


def plot_curves(table: pd.DataFrame, along: str) -> Figure:
    """A panel for each channel: sales along "spend", or shares along "lag"."""
    by_channel = table.groupby("channel", sort=False)
    across = min(ACROSS, max(len(by_channel), 2)) - (len(by_channel) in (5, 6, 9))
    chart, axes = plots.new_chart(len(by_channel), across, (PAGE_WIDTH / across, 2.2))
    chart.set_figwidth(PAGE_WIDTH)
    for ax, (name, own) in zip(axes, by_channel, strict=True):
        ax.fill_between(own[along], own[LOW], own[HIGH], color=BLUE, alpha=0.2, linewidth=0)
        ax.plot(own[along], own[MEDIAN], color=BLUE)
        ax.set_title(as_label(name), loc="left", fontsize=11)
        ax.set(xlim=(0, own[along].max()), ylim=(0, None))
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=along == "lag"))
        ax.xaxis.set_major_formatter(_Amounts(sep=""))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0) if along == "lag" else _Amounts(sep=""))
        if along == "spend":
            ax.axvline(own.loc[own["multiple"] == 1, along].item(), color=GREY, linestyle="--")
    return chart
