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
    crps = np.column_stack([table.loc[model, "crps"].reindex(ids) for model in models])
    coverage = table.loc[best, "coverage"].reindex(ids).to_numpy()
    windows = np.diff(last, prepend=-1)
    numbers = _listed(np.column_stack([windows, crps, coverage]).round(4))
    order = np.argsort(-crps[:, models.index(best)], kind="stable")

    reach, before = experiment.reach, max(2 * experiment.h, 24)
    drawn = order[: MOST_POINTS_DRAWN // (before + reach + 3 * experiment.h * len(models))]
    seen, after = panel.cut(origins.series[drawn], origins.visible[drawn], reach, before)
    cutoffs = time_labels(panel.grid.to_times(origins.cutoffs(panel)))
    bands = quantiles_at(evaluation.outcomes.quantiles[:, last[drawn]], band_levels([80]))
    rows = [{"id": str(ids[i]), "numbers": numbers[i]} for i in order]
    for place, i in enumerate(drawn):
        actual = np.concatenate([seen.history(place), after[place]])
        sketch = _sketch(actual, bands[:, place].transpose(0, 2, 1))
        rows[place]["sketch"] = sketch | {"cutoff": cutoffs[i]}
    return {"models": models, "best": models.index(best), "reach": reach, "rows": rows}


def time_labels(times: pd.Index) -> list[str]:
    return [quoted(time) for time in times]


def _sketch(actual: np.ndarray, bands: np.ndarray) -> dict[str, Any]:
    """`bands` is (models, median and the two ends, h)."""
    low, high = min(np.nanmin(actual), bands.min()), max(np.nanmax(actual), bands.max())
    span = (high - low) / HEIGHT or 1.0
    return {
        "low": f"{low:.6g}",
        "high": f"{high:.6g}",
        "actual": [None if v != v else round(v) for v in ((actual - low) / span).tolist()],
        "bands": np.rint((bands - low) / span).astype(int).tolist(),
    }


def _listed(values: np.ndarray) -> Any:
    """Nested lists with None where JSON has no number."""
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
