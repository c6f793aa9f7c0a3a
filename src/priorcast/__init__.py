"""Probabilistic forecasts and joint sample paths, with no fitting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from priorcast.api import forecast
    from priorcast.backtesting import Backtest, SkippedWindowsWarning, backtest
    from priorcast.errors import InputError, UnusedCovariatesWarning
    from priorcast.forecasts import Forecast
    from priorcast.series.model import SeriesPFN
    from priorcast.thresholds import Threshold

__version__ = "0.1.0"
__all__ = [
    "Backtest",
    "Forecast",
    "InputError",
    "SeriesPFN",
    "SkippedWindowsWarning",
    "Threshold",
    "UnusedCovariatesWarning",
    "backtest",
    "forecast",
]

# Names load on first use, so that `priorcast --help` does not wait for torch.
_MODULES = {
    "Backtest": "backtesting",
    "Forecast": "forecasts",
    "InputError": "errors",
    "SeriesPFN": "series.model",
    "SkippedWindowsWarning": "backtesting",
    "Threshold": "thresholds",
    "UnusedCovariatesWarning": "errors",
    "backtest": "backtesting",
    "forecast": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'priorcast' has no attribute {name!r}")
    return getattr(import_module(f"priorcast.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
