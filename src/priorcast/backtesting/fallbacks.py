"""Windows on which a model failed, and is scored on the seasonal naive forecast instead."""

import warnings

import pandas as pd

from priorcast.backtesting.experiment import Experiment, first_reasons
from priorcast.errors import InputError

ModelFailures = dict[tuple[str, int], Exception]  # by model and window


class FallbackWarning(UserWarning):
    """A model failed on some windows of a backtest. `Backtest.fallbacks` lists them."""


def fallback_frame(experiment: Experiment, failures: ModelFailures) -> pd.DataFrame:
    """Model, id, cutoff and reason."""
    models = list(experiment.predictors)
    keys = sorted(failures, key=lambda key: (models.index(key[0]), key[1]))
    panel, windows = experiment.panel, [window for _, window in keys]
    reasons = [f"{type(failures[key]).__name__}: {failures[key]}" for key in keys]
    return pd.DataFrame(
        {
            "model": pd.array([model for model, _ in keys], object),
            panel.columns.id: panel.ids[experiment.origins.series[windows]],
            "cutoff": panel.grid.to_times(experiment.origins.cutoffs(panel)[windows]),
            "reason": pd.array(reasons, object),
        }
    )


def report_fallbacks(fallbacks: pd.DataFrame, windows: int, cause: Exception | None = None) -> None:
    """Warns of each model that failed somewhere, and refuses one that failed everywhere."""
    for model, own in fallbacks.groupby("model", sort=False):
        examples = first_reasons(own.drop(columns="model"))
        if len(own) >= windows:
            raise InputError(f"{model} failed on every window. {examples}") from cause
        message = (
            f"{model} failed on {len(own):,} of {windows:,} windows, and is scored there on the "
            f"seasonal naive forecast. {examples}"
        )
        warnings.warn(message, FallbackWarning, stacklevel=4)
