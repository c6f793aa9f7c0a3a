"""A forecast's fan charts, with its mean, its events and what happened."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorcast.data.cycles import DAY
from priorcast.data.panel import Panel
from priorcast.results import plots
from priorcast.results.explanation import COVARIATE, EVENTS, Explanation

RED, GREEN = "#c62828", "#2e7d32"
MOST_EVENT_STEPS = 0.3  # of the horizon; a covariate that acts more often is no event
LEAST_EVENT = 0.01  # of the trend
MARKERS, UNNAMED = "^sDv*PXo", "other event"


class Extras(NamedTuple):
    """Each is (series, h), or None if it is not to be shown."""

    means: np.ndarray | None
    actuals: np.ndarray | None
    anomalies: np.ndarray | None
    events: np.ndarray | None  # their names, and "" at other steps


def plot_fans(
    panel: Panel,
    quantiles: np.ndarray,
    percents: Sequence[float],
    paths: np.ndarray,
    shown: int,
    extras: Extras,
) -> Figure:
    """Each series' last `shown` values, then its fan as `draw_fan` takes it."""
    chart, axes = plots.series_chart(panel)
    present = dict.fromkeys(() if extras.events is None else extras.events.ravel())
    named = [name for name in present if name not in ("", UNNAMED)][: len(MARKERS) - 1]
    for i, ax in enumerate(axes):
        values = panel.history(i)[-shown:]
        times = plots.on_axis(panel.times(i, np.arange(1 - len(values), quantiles.shape[1] + 1)))
        ahead = times[len(values) :]
        plots.draw_history(ax, times[: len(values)], values, "history")
        plots.draw_fan(ax, ahead, quantiles[i], percents, paths[i])
        if extras.means is not None:
            marker = "." if len(ahead) == 1 else ""
            ax.plot(
                ahead,
                extras.means[i],
                "--",
                color=plots.INK,
                marker=marker,
                linewidth=1,
                label="mean",
            )
        if extras.actuals is not None and extras.anomalies is not None:
            actuals, odd = extras.actuals[i], extras.anomalies[i]
            ax.plot(ahead, actuals, ".", color=plots.INK, markersize=5, label="actual")
            ax.plot(ahead[odd], actuals[odd], "o", color=RED, fillstyle="none", label="anomaly")
        if extras.events is not None:
            _draw_events(ax, ahead, extras.events[i], named)
    plots.add_legend(chart, *axes)
    return chart


def event_names(panel: Panel, explanation: Explanation) -> np.ndarray:
    """(series, h) the holiday, other event or rare covariate that moves each step."""
    trend = next(iter(explanation.values())).values
    names = np.full(trend.shape, "", object)
    for name, part in explanation.items():
        moves = np.abs(part.values) > LEAST_EVENT * np.abs(trend)
        if part.kind == COVARIATE:
            names[moves & ((part.values != 0).mean(1, keepdims=True) <= MOST_EVENT_STEPS)] = str(
                name
            )
        elif part.kind == EVENTS:
            names[moves] = UNNAMED
    if panel.holidays and panel.grid.cadence.step_seconds <= DAY:
        for i, own in enumerate(names):
            days = panel.grid.days(int(panel.anchors[i]), int(panel.origins[i]), 1, len(own))
            for name, dates in panel.holidays.items():
                own[np.isin(days, dates) & (own == UNNAMED)] = name
    return names


def _draw_events(ax: Axes, times: np.ndarray, names: np.ndarray, named: list[str]) -> None:
    """A mark under each step of an event. Those that are not `named` share one."""
    names = np.where(np.isin(names, ["", *named]), names, UNNAMED)
    for name, marker in zip([*named, UNNAMED], MARKERS, strict=False):
        if len(steps := times[names == name]):
            style: dict[str, Any] = {"color": GREEN, "transform": ax.get_xaxis_transform()}
            ax.plot(steps, np.full(len(steps), 0.025), marker, label=plots.as_label(name), **style)
