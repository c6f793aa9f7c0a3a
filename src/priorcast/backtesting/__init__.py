"""Rolling-origin backtests: cut the data at past origins, forecast, and score against the truth."""

from priorcast.backtesting.custom_models import Window
from priorcast.backtesting.experiment import SkippedWindowsWarning
from priorcast.backtesting.fallbacks import FallbackWarning
from priorcast.backtesting.result import Backtest

__all__ = ["Backtest", "FallbackWarning", "SkippedWindowsWarning", "Window"]
