"""Probabilistic forecasts and joint sample paths, with no fitting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from priorcast.api import forecast, time_table
    from priorcast.auto import Auto
    from priorcast.backtesting import Backtest, SkippedWindowsWarning, backtest
    from priorcast.errors import InputError, UnusedCovariatesWarning
    from priorcast.forecasts import Forecast
    from priorcast.ruler import ExactRuler
    from priorcast.scenarios import Scenarios
    from priorcast.series.model import SeriesPFN
    from priorcast.tabular.estimator import PFNRegressor as PFNRegressor
    from priorcast.tabular.model import TabularPFN
    from priorcast.thresholds import Threshold

__version__ = "0.2.0"
__all__ = [
    "Auto",
    "Backtest",
    "ExactRuler",
    "Forecast",
    "InputError",
    "Scenarios",
    "SeriesPFN",
    "SkippedWindowsWarning",
    "TabularPFN",
    "Threshold",
    "UnusedCovariatesWarning",
    "backtest",
    "forecast",
    "time_table",
]

# Names load on first use, so that `priorcast --help` does not wait for torch.
_MODULES = {
    "Auto": "auto",
    "Backtest": "backtesting",
    "ExactRuler": "ruler",
    "Forecast": "forecasts",
    "InputError": "errors",
    "PFNRegressor": "tabular.estimator",
    "Scenarios": "scenarios",
    "SeriesPFN": "series.model",
    "SkippedWindowsWarning": "backtesting",
    "TabularPFN": "tabular.model",
    "Threshold": "thresholds",
    "UnusedCovariatesWarning": "errors",
    "backtest": "backtesting",
    "forecast": "api",
    "time_table": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'priorcast' has no attribute {name!r}")
    return getattr(import_module(f"priorcast.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
