"""What a model is, and the names of the built-in ones."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from priorcast.errors import InputError, UnusedCovariatesWarning
from priorcast.forecasts import Forecast
from priorcast.panel import Panel

Advance = Callable[[int], Any]


@runtime_checkable
class Model(Protocol):
    name: str

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        """Forecast each series `h` steps on, calling `advance` with each count of series done."""


def resolve_model(model: str | Model) -> Model:
    if isinstance(model, Model) and not isinstance(model, type):
        return model
    # The backends import this module for its types.
    from priorcast.auto import Auto
    from priorcast.series.model import SeriesPFN
    from priorcast.tabular.model import TabularPFN

    for backend in (Auto, SeriesPFN, TabularPFN):
        if model == backend.name:
            return backend()
    raise InputError(
        f"model must be 'auto', 'series', 'tabular' or a model such as SeriesPFN(); got {model!r}."
    )


def warn_of_covariates(panel: Panel, model: str) -> None:
    """For a model that cannot use any."""
    if panel.covariates:
        names = ", ".join(repr(covariate.name) for covariate in panel.covariates)
        message = f"The {model} model cannot use covariates, so it ignores {names}."
        warnings.warn(message, UnusedCovariatesWarning, stacklevel=4)
