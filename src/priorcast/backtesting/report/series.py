"""The data behind the report's table of series, kept small enough for a browser."""

from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.evaluation import Evaluation
from priorcast.backtesting.step_scores import quantiles_at
from priorcast.errors import quoted
from priorcast.results.forecast import band_levels

MOST_POINTS_DRAWN = 1_500_000  # about 6 MB of page
HEIGHT = 999  # values are stored as whole numbers from 0 to this


def series_data(evaluation: Evaluation, by_series: pd.DataFrame, best: str) -> dict[str, Any]:
    """A row for each series, hardest first, and its last window for as many as fit."""
    experiment, models = evaluation.experiment, evaluation.models
    panel, last = experiment.panel, experiment.last_windows()
    origins = experiment.origins.take(last)
    ids = panel.ids[origins.series]
    table = by_series.set_index(["model", panel.columns.id])
    # A point model has no CRPS, so it shows the error of its points.
    errors = {model: "crps" if model in evaluation.probabilistic else "mase" for model in models}
    columns = [(f"{name.upper()} of {model}", model, name) for model, name in errors.items()]
    columns += [(f"Bias of {best}", best, "bias"), (f"80% held by {best}", best, "coverage")]
    scores = np.column_stack([table.loc[model, name].reindex(ids) for _, model, name in columns])
    numbers = _listed(np.column_stack([np.diff(last, prepend=-1), scores]).round(4))
    order = np.argsort(-scores[:, models.index(best)], kind="stable")

    reach, before = experiment.reach, max(2 * experiment.h, 24)
    drawn = order[: MOST_POINTS_DRAWN // (before + reach + 3 * experiment.h * len(models))]
    seen, after = panel.cut(origins.series[drawn], origins.visible[drawn], reach, before)
    bands = quantiles_at(evaluation.outcomes.quantiles[:, last[drawn]], band_levels([80]))
    bands = np.where(np.isnan(bands), evaluation.outcomes.means[:, last[drawn], :, None], bands)
    # The first, middle and last step are dated, and then the cutoff.
    lengths = seen.lengths[:, None] + reach
    dated = np.column_stack([0 * lengths, (lengths - 1) // 2, lengths - 1, lengths - 1 - reach])
    labels = time_labels(panel.grid.to_times(seen.ticks(dated + 1 + reach - lengths)))
    rows = [{"id": str(ids[i]), "numbers": numbers[i]} for i in order]
    for place in range(len(drawn)):
        actual = np.concatenate([seen.history(place), after[place]])
        sketch = _sketch(actual, bands[:, place].transpose(0, 2, 1))
        rows[place]["sketch"] = sketch | {"times": labels[4 * place : 4 * place + 4]}
    return {
        "models": models,
        "points": [model not in evaluation.probabilistic for model in models],
        "best": models.index(best),
        "titles": [title for title, *_ in columns],
        "reach": reach,
        "rows": rows,
    }


def time_labels(times: pd.Index) -> list[str]:
    return [quoted(time) for time in times]


def _sketch(actual: np.ndarray, bands: np.ndarray) -> dict[str, Any]:
    """`bands` is (models, median and the two ends, h)."""
    low, high = min(np.nanmin(actual), bands.min()), max(np.nanmax(actual), bands.max())
    span = (high - low or abs(low) or 1.0) / HEIGHT
    return {
        "low": float(low),
        "unit": float(span),
        "actual": [None if v != v else round(v) for v in ((actual - low) / span).tolist()],
        "bands": np.rint((bands - low) / span).astype(int).tolist(),
    }


def _listed(values: np.ndarray) -> Any:
    """Nested lists with None where JSON has no number."""
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
