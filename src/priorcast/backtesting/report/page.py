"""A backtest as one HTML page. Its pictures, styles, script and data are all inside it."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import Evaluation
from priorcast.backtesting.report import charts
from priorcast.backtesting.report.series import series_data, time_labels
from priorcast.backtesting.report.verdicts import verdicts
from priorcast.errors import UnusedCovariatesWarning
from priorcast.results.pages import as_address, check_page_path, templates_of, write_page

SERIES_DRAWN = 4
ROWS_SHOWN = 20


def write_report(evaluation: Evaluation, path: Path) -> None:
    check_page_path(path)
    templates = templates_of("priorcast.backtesting.report")
    templates.filters |= {"score": _score, "percent": _percent, "count": _count, "amount": _amount}
    templates.tests["finite"] = math.isfinite
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    # The backtest has already said which covariates a model ignores.
    with warnings.catch_warnings(action="ignore", category=UnusedCovariatesWarning):
        page = templates.get_template("report.html").render(_contents(evaluation))
    write_page(page, path)


def _contents(evaluation: Evaluation) -> dict[str, Any]:
    experiment, panel = evaluation.experiment, evaluation.experiment.panel
    answers = verdicts(evaluation)
    distributions = evaluation.probabilistic
    error = "crps" if distributions else "rmse"
    best = answers[error].best if error in answers else distributions[0]
    by_series = evaluation.scores("series")
    typical = _from_easy_to_hard(by_series[by_series["model"] == best], panel.columns.id)
    pictures = {"windows": charts.plot_windows(evaluation, typical, best)}
    if distributions:
        pictures["totals"] = charts.plot_totals(evaluation, typical[len(typical) // 2], best)
        pictures["calibration"] = charts.plot_calibration(evaluation)
        pictures["steps"] = charts.plot_steps(evaluation)
    if len(evaluation.models) > 1:
        pictures["models"] = charts.plot_skill(evaluation, None)
    related = panel.groups is not None
    cutoffs = experiment.origins.cutoffs(panel)
    # Orders mean nothing for a quantity that can be negative.
    ordered = distributions and not (evaluation.outcomes.truth < 0).any()
    return {
        "experiment": experiment,
        "panel": panel,
        "models": evaluation.models,
        "best": best,
        "verdicts": answers,
        "main": answers.get(error),
        "distributions": distributions,
        "cutoffs": time_labels(panel.grid.to_times(np.array([cutoffs.min(), cutoffs.max()]))),
        "known": [
            c.name for k, c in enumerate(panel.covariates) if c.known or k in experiment.issued
        ],
        "unscaled": int(np.isnan(evaluation.outcomes.scale).sum()),
        "marginal": evaluation.scores().to_dict("records"),
        "joint": evaluation.joint_scores().to_dict("records") if distributions else [],
        "orders": evaluation.orders().to_dict("records") if ordered else [],
        "lead_times": np.unique(experiment.lead_times()[experiment.origins.series]).tolist(),
        "levels": evaluation.scores("level").to_dict("records") if related else [],
        "across": evaluation.cross_scores().to_dict("records") if related and distributions else [],
        "failed_count": len(evaluation.failures),
        "failed": list(evaluation.failures.values())[:ROWS_SHOWN],
        "skipped_count": len(evaluation.skipped),
        "skipped": _first_rows(evaluation.skipped),
        "fallback_count": len(evaluation.fallbacks),
        "fallbacks": _first_rows(evaluation.fallbacks),
        "pictures": {name: as_address(chart) for name, chart in pictures.items()},
        "series": series_data(evaluation, by_series, best),
    }


def _first_rows(windows: pd.DataFrame) -> list[tuple[Any, ...]]:
    first = windows.head(ROWS_SHOWN)
    first = first.assign(cutoff=time_labels(pd.Index(first["cutoff"])))
    return list(first.itertuples(index=False, name=None))


def _from_easy_to_hard(scores: pd.DataFrame, id_column: Any) -> list[Any]:
    """A few ids, evenly spread by rank of CRPS, so that the pictures flatter nobody."""
    ranked = scores.sort_values(["crps", "mase"])[id_column].tolist()
    count = min(SERIES_DRAWN, len(ranked))
    return [ranked[int((k + 0.5) * len(ranked) / count)] for k in range(count)]


def _count(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".strip()


def _score(value: float) -> str:
    if np.isnan(value):
        return "n/a"
    return f"{value:.3f}" if abs(value) < 1000 else f"{value:.3g}"


def _amount(value: float) -> str:
    """In the target's own units, which can be of any size."""
    if np.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:#.3g}"


def _percent(share: float, sign: str = "") -> str:
    return "n/a" if np.isnan(share) else f"{share:{sign}z.1%}"
