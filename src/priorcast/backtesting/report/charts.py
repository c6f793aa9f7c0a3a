"""The pictures of a backtest."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from priorcast.backtesting.evaluation import POINT_LOSSES, Evaluation
from priorcast.backtesting.experiment import Experiment
from priorcast.backtesting.path_scores import PATH_KINDS, both_kinds
from priorcast.backtesting.predictions import Prediction
from priorcast.backtesting.report.histogram import draw_totals
from priorcast.backtesting.report.verdicts import QUESTIONS
from priorcast.backtesting.step_scores import quantiles_at
from priorcast.errors import InputError
from priorcast.results import plots
from priorcast.results.forecast import DECILES, band_levels
from priorcast.results.plots import BLUE, GREY, INK, ORANGE, as_label

MODEL_COLOURS = (BLUE, ORANGE, "#2a9d6f", "#b0479b", "#c8a200", "#56b4e9", "#7a5230", GREY)
BANDS = (95, 80)
PATHS_SHOWN = 3
IDEAL: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": "--"}
HALF_PAGE = (5.5, 3.3)


def plot_windows(
    evaluation: Evaluation, ids: Sequence[Hashable] | None, model: str | None
) -> Figure:
    model, experiment = evaluation.checked_model(model), _last_windows(evaluation.experiment, ids)
    panel, origins = experiment.panel, experiment.origins
    chart, axes = plots.series_chart(panel.take(origins.series))
    for window, (quantiles, mean, paths, _), _ in _predictions(experiment, model, PATHS_SHOWN):
        series, visible = origins.series[window], origins.visible[window]
        first, end = max(visible - plots.steps_shown(experiment.h), 0), visible + experiment.reach
        values = panel.history(series)[first:end]
        leads = np.arange(first, end) + 1 - panel.lengths[series]
        times = plots.on_axis(panel.times(series, leads))
        plots.draw_history(axes[window], times[: len(values)], values, "actual")
        axes[window].axvline(times[visible - first - 1], label="cutoff", **IDEAL)
        if model not in evaluation.probabilistic:
            axes[window].plot(times[-experiment.h :], mean, ".-", color=BLUE, label="mean")
            continue
        bands = quantiles_at(quantiles, band_levels(BANDS))
        drawn = np.empty((0, experiment.h)) if paths is None else paths
        plots.draw_fan(axes[window], times[-experiment.h :], bands, BANDS, drawn)
    plots.add_legend(chart, axes[0])
    return chart


def plot_totals(evaluation: Evaluation, series: Hashable | None, model: str | None) -> Figure:
    model, scores = evaluation.checked_model(model), evaluation.joint_scores()
    if model not in evaluation.probabilistic:
        raise InputError(f"{model} gives only points, so its totals have no distribution to draw.")
    chart, (example, overall) = plots.new_chart(2, 2, HALF_PAGE)
    ids = None if series is None else [series]
    experiment = _last_windows(evaluation.experiment, ids).take(np.zeros(1, int))
    colours = dict(zip(PATH_KINDS, (BLUE, GREY), strict=True))
    for _, prediction, truth in _predictions(experiment, model, experiment.draws):
        known = ~np.isnan(truth)
        kinds = both_kinds(prediction, experiment.draws, np.random.default_rng(experiment.seed))
        drawn = dict(zip(PATH_KINDS, kinds, strict=True))
        totals = {kind: p[:, known].sum(1) for kind, p in drawn.items() if p is not None}
        draw_totals(example, totals, colours, truth[known].sum())
    name = experiment.panel.ids[experiment.origins.series[0]]
    _titled(example, f"{as_label(model)}: the last total", as_label(name), "paths")

    models = evaluation.probabilistic
    for shift, kind in zip((-0.2, 0.2), PATH_KINDS, strict=True):
        rows = scores[scores["paths"] == kind]
        places = [models.index(own) + shift for own in rows["model"]]
        bars = overall.barh(places, rows["total_coverage"], 0.38, color=colours[kind], alpha=0.7)
        overall.bar_label(bars, fmt="{:.0%}", label_type="center")
    overall.axvline(0.8, **IDEAL)
    overall.set(xlim=(0, 1), ylim=(len(models) - 0.4, -0.6))
    overall.set_yticks(range(len(models)), map(as_label, models))
    overall.xaxis.set_major_formatter(PercentFormatter(1))
    overall.grid(False)
    _titled(overall, "Totals within their 80% interval", "all windows", "")
    plots.add_legend(chart, example)
    return chart


def plot_calibration(evaluation: Evaluation) -> Figure:
    chart, (tenths, below) = plots.new_chart(2, 2, HALF_PAGE)
    shares = evaluation.calibration()[list(map(str, DECILES))].to_numpy()
    for m, own in enumerate(shares):
        if np.isnan(own).all():  # a point model
            continue
        heights = np.diff(own, prepend=0, append=1)
        tenths.stairs(heights, [0, *DECILES, 1], baseline=None, linewidth=1.8, color=_colour(m))
        below.plot(DECILES, own, marker="o", markersize=4, color=_colour(m))
    tenths.axhline(0.1, **IDEAL)
    tenths.set_ylim(bottom=0)
    below.plot([0, 1], [0, 1], **IDEAL)
    _titled(tenths, "Where the truth fell", "quantile of the forecast (PIT)", "share of truths")
    _titled(below, "Truths below each quantile", "quantile of the forecast", "")
    for ax in (tenths, below):
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _with_models(chart, evaluation.models, evaluation.probabilistic)


def plot_steps(evaluation: Evaluation) -> Figure:
    chart, (error, coverage) = plots.new_chart(2, 2, HALF_PAGE)
    for m, (_, own) in enumerate(evaluation.scores("step").groupby("model", sort=False)):
        style: dict[str, Any] = {"color": _colour(m), "marker": "." if len(own) <= 60 else ""}
        error.plot(own["step"], own["crps"], **style)
        coverage.plot(own["step"], own["coverage"], **style)
    error.set_ylim(bottom=0)
    coverage.axhline(0.8, **IDEAL)
    coverage.set_ylim(0, 1.03)
    coverage.yaxis.set_major_formatter(PercentFormatter(1))
    _titled(error, "Error", "steps ahead", "scaled CRPS")
    _titled(coverage, "Truths within the 80% interval", "steps ahead", "")
    for ax in (error, coverage):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _with_models(chart, evaluation.models, evaluation.probabilistic)


def plot_skill(evaluation: Evaluation, baseline: str | None) -> Figure:
    models = evaluation.models
    baseline = evaluation.baseline if baseline is None else evaluation.checked_model(baseline)
    skills = {
        question: evaluation.skill(baseline, score)
        for score, question in QUESTIONS.items()
        if baseline in evaluation.probabilistic or score in POINT_LOSSES
    }
    chart, (ax,) = plots.new_chart(size=(11.0, 1.6 + 0.2 * len(skills) * len(models)))
    for place, table in enumerate(skills.values()):
        for k, (model, _, skill, low, high) in enumerate(table.itertuples(index=False)):
            row = place + 0.7 * ((k + 0.5) / len(table) - 0.5)
            ax.plot([low, high], [row, row], color=_colour(models.index(model)), linewidth=2)
            ax.plot(skill, row, "o", color=_colour(models.index(model)))
    ax.axvline(0, color=_colour(models.index(baseline)), linewidth=1.5)
    ax.set_yticks(range(len(skills)), skills)
    ax.set_ylim(len(skills) - 0.5, -0.5)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    title = f"Error saved against {as_label(baseline)}, with 95% intervals"
    _titled(ax, title, "skill: further right is better", "")
    return _with_models(chart, models, models)


def _last_windows(experiment: Experiment, ids: Sequence[Hashable] | None) -> Experiment:
    last = experiment.last_windows()
    known = experiment.panel.ids[experiment.origins.series[last]]
    return experiment.take(last[plots.series_positions(known, ids)])


def _predictions(
    experiment: Experiment, model: str, draws: int
) -> Iterator[tuple[int, Prediction, np.ndarray]]:
    """Paths are never kept, so the few windows in a picture are forecast again."""
    for windows, seen, truths in experiment.batches():
        outcomes = experiment.predict(model, windows, seen, draws, lambda _: None)
        yield from zip(windows, outcomes, truths, strict=True)


def _colour(model: int) -> str:
    return MODEL_COLOURS[model % len(MODEL_COLOURS)]


def _titled(ax: Axes, title: str, across: str, up: str) -> None:
    ax.set_title(title, loc="left", fontsize=11)
    ax.set(xlabel=across, ylabel=up)


def _with_models(chart: Figure, models: list[str], drawn: list[str]) -> Figure:
    lines = [Line2D([], [], color=_colour(models.index(model)), linewidth=3) for model in drawn]
    # matplotlib drops a label that starts with an underscore.
    labels = [f" {as_label(model)}" for model in drawn]
    chart.legend(lines, labels, loc="outside lower center", ncols=5, frameon=False)
    return chart
