"""What a model is."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from priorcast.data.panel import Panel
from priorcast.errors import UnusedCovariatesWarning
from priorcast.results.forecast import Forecast

Advance = Callable[[int], Any]


@runtime_checkable
class Model(Protocol):
    name: str

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        """Forecast each series `h` steps on, calling `advance` with each count of series done."""


def is_independent(model: Any) -> bool:
    """Whether the model's own class says that no series' forecast draws on another series.

    Only then may a backtest batch several cutoffs. A subclass may pool, so it must say so itself.
    """
    return "independent_series" in vars(type(model)) and bool(model.independent_series)


def warn_of_covariates(panel: Panel, model: str) -> None:
    """For a model that cannot use any."""
    if panel.covariates:
        names = ", ".join(repr(covariate.name) for covariate in panel.covariates)
        message = f"The {model} model cannot use covariates, so it ignores {names}."
        warnings.warn(message, UnusedCovariatesWarning, stacklevel=4)
