"""A backtest's forecasts beside their truths, as frames."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from priorcast.backtesting.experiment import Experiment
from priorcast.backtesting.outcomes import Outcomes
from priorcast.backtesting.splits import split_keys
from priorcast.backtesting.step_scores import quantiles_at
from priorcast.frames.result_frames import result_frame
from priorcast.results.forecast import band_levels


def long_frame(
    experiment: Experiment, outcomes: Outcomes, values: dict[str, np.ndarray]
) -> pd.DataFrame:
    """A row for each model and step, with `values` (M, W, h)."""
    models, size = np.array(list(experiment.predictors), object), outcomes.truth.size
    steps = np.tile(np.arange(size), len(models))
    keys: dict[Any, Any] = {name: key[steps] for name, key in _keys(experiment, outcomes).items()}
    columns = {name: array.ravel() for name, array in values.items()}
    return pd.DataFrame({"model": models.repeat(size), **keys, **columns})


def forecast_frame(experiment: Experiment, outcomes: Outcomes) -> pd.DataFrame:
    levels = experiment.quantiles
    quantiles = np.moveaxis(quantiles_at(outcomes.quantiles, levels, experiment.kept_levels), -1, 0)
    named = dict(zip(map(str, levels), quantiles, strict=True))
    return long_frame(experiment, outcomes, {"mean": outcomes.means, **named})


def wide_frame(
    experiment: Experiment, outcomes: Outcomes, percents: Sequence[float]
) -> pd.DataFrame:
    """As from StatsForecast's `cross_validation`: a row a step, and columns for each model."""
    keys, names = _keys(experiment, outcomes), experiment.panel.columns
    columns = [(name, keys[name]) for name in (names.id, names.time, "cutoff", names.target)]
    sides = [f"{side}-{percent:g}" for percent in percents for side in ("lo", "hi")]
    for m, (model, predictor) in enumerate(experiment.predictors.items()):
        columns.append((model, outcomes.means[m].ravel()))
        if predictor.has_quantiles:
            kept = outcomes.quantiles[m]
            bands = quantiles_at(kept, band_levels(percents), experiment.kept_levels)[..., 1:]
            columns += [(f"{model}-{side}", bands[..., k].ravel()) for k, side in enumerate(sides)]
    return result_frame(columns)


def _keys(experiment: Experiment, outcomes: Outcomes) -> dict[Hashable, Any]:
    panel = experiment.panel
    return {
        **split_keys(experiment, ["series", "origin"], by_step=True),
        panel.columns.time: panel.grid.to_times(experiment.origins.ticks(panel, experiment.leads)),
        panel.columns.target: outcomes.truth.ravel(),
    }
