"""Fan charts. User text stays text, and no window or backend is needed."""

import io
import math
from collections.abc import Hashable, Sequence
from typing import Any

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorcast import limits
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted

INK, BLUE, ORANGE, GREY = "#1f2933", "#1f6fb2", "#d9730d", "#8793a0"
SERIES_SHOWN = 6
MOST_SERIES = 60
LONGEST_LABEL = 60
# For ticks a year, month, day, hour, minute and second apart. By default days would be bare
# numbers under the month of the last tick alone.
DATE_LABELS = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
    "offset_formats": ["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y %H:%M"],
}


class Chart(Figure):
    """A figure that a notebook shows without pyplot, which would keep it alive for good."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_chart(
    panels: int = 1, across: int = 1, size: tuple[float, float] = (6.0, 3.0)
) -> tuple[Chart, list[Axes]]:
    """A grid of `panels` axes, each of `size` inches."""
    across = min(across, panels)
    down = math.ceil(panels / across)
    chart = Chart((size[0] * across, size[1] * down), dpi=110, layout="constrained")
    axes = [chart.add_subplot(down, across, place + 1) for place in range(panels)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(axis="y", alpha=0.25)
        ax.set_axisbelow(True)
    return chart, axes


def series_chart(panel: Panel) -> tuple[Chart, list[Axes]]:
    """Titled axes for each series."""
    chart, axes = new_chart(len(panel), 2, (5.5, 2.8) if len(panel) > 1 else (11.0, 4.0))
    for ax, series in zip(axes, panel.ids, strict=True):
        ax.set_title(as_label(series), loc="left", fontsize=11)
        ax.set_ylabel(as_label(panel.columns.target))
    return chart, axes


def steps_shown(h: int) -> int:
    """How much history a fan chart shows by default."""
    return max(4 * h, 48)


def checked_history(history: int | None, h: int) -> int:
    return limits.whole_number("history", steps_shown(h) if history is None else history)


def as_label(value: Hashable) -> str:
    """Text that matplotlib prints as it is: it would read $...$ as a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    if len(text) > LONGEST_LABEL:
        text = text[: LONGEST_LABEL - 1] + "…"
    return text.replace("$", r"\$")


def series_positions(known: pd.Index, ids: Sequence[Hashable] | None) -> np.ndarray:
    """Where `ids` lie in `known`; by default the first few."""
    if ids is None:
        return np.arange(min(len(known), SERIES_SHOWN))
    wanted: list[Any] = list(ids) if pd.api.types.is_list_like(ids) else [ids]
    if not 0 < len(wanted) <= MOST_SERIES:
        raise InputError(f"A plot holds 1 to {MOST_SERIES} series; ids names {len(wanted)}.")
    positions: np.ndarray = known.get_indexer(wanted)
    if positions.min() < 0:
        raise InputError(f"There is no series {quoted(wanted[positions.argmin()])} to plot.")
    return positions


def on_axis(times: pd.Index) -> np.ndarray:
    """Times as matplotlib takes them, on the local clock."""
    if isinstance(times, pd.PeriodIndex):
        times = times.to_timestamp()
    return np.asarray(times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times)


def draw_history(ax: Axes, times: np.ndarray, values: np.ndarray, label: str) -> None:
    # A line leaves out a value that has a gap on either side, so those get a dot.
    missing = np.pad(np.isnan(values), 1, constant_values=True)
    alone = (missing[:-2] & missing[2:]).tolist()
    ax.plot(times, values, color=INK, linewidth=1.1, marker=".", markevery=alone, label=label)
    label_dates(ax, times)


def label_dates(ax: Axes, times: np.ndarray) -> None:
    if times.dtype.kind == "M":
        dates: Any = matplotlib.dates
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, **DATE_LABELS))


def draw_fan(
    ax: Axes,
    times: np.ndarray,
    quantiles: np.ndarray,
    percents: Sequence[float],
    paths: np.ndarray,
) -> None:
    """Bands and median from `quantiles` (h, band_levels), under `paths` (draws, h)."""
    for k, percent in enumerate(percents):
        low, high = quantiles[:, 2 * k + 1], quantiles[:, 2 * k + 2]
        style: dict[str, Any] = {"color": BLUE, "alpha": 0.62 - 0.005 * percent}
        if len(times) == 1:  # one step has no area to fill
            ax.vlines(times, low, high, linewidth=8, label=f"{percent:g}%", **style)
        else:
            ax.fill_between(times, low, high, linewidth=0, label=f"{percent:g}%", **style)
    marker = "." if len(times) == 1 else ""
    for path in paths:
        ax.plot(times, path, color=ORANGE, linewidth=0.7, alpha=0.75, marker=marker, label="paths")
    ax.plot(times, quantiles[:, 0], color=BLUE, linewidth=1.6, marker=marker, label="median")


def add_legend(chart: Figure, *axes: Axes) -> None:
    """One entry for each label in `axes`, under the chart."""
    pairs = (pair for ax in axes for pair in zip(*ax.get_legend_handles_labels(), strict=True))
    entries = {label: handle for handle, label in pairs}
    chart.legend(entries.values(), entries, loc="outside lower center", ncols=6, frameon=False)
