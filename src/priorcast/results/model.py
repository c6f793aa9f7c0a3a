"""What a model is."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from priorcast.data.panel import Panel
from priorcast.errors import UnusedCovariatesWarning
from priorcast.results.forecast import Forecast
from priorcast.runtime.compiled import expect

Advance = Callable[[int], Any]
PYTHON_SECONDS_A_STEP, STEPS_READ = 2.5e-4, 4000  # of the features, when they are not compiled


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


def expect_forecast(panel: Panel, h: int) -> None:
    """Say how much work is coming, which decides whether to compile."""
    steps = int(panel.lengths.clip(max=STEPS_READ).sum()) + h * len(panel)
    expect(PYTHON_SECONDS_A_STEP * steps * (1 + len(panel.covariates)))


def warn_of_covariates(panel: Panel, model: str) -> None:
    """For a model that cannot use any."""
    if panel.covariates:
        names = ", ".join(repr(covariate.name) for covariate in panel.covariates)
        message = f"The {model} model cannot use covariates, so it ignores {names}."
        warnings.warn(message, UnusedCovariatesWarning, stacklevel=4)
