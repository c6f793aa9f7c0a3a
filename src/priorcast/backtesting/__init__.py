"""Rolling-origin backtests: cut the data at past origins, forecast, and score against the truth."""

from priorcast.backtesting.api import backtest
from priorcast.backtesting.custom_models import Window
from priorcast.backtesting.result import Backtest
from priorcast.backtesting.trial import SkippedWindowsWarning

__all__ = ["Backtest", "SkippedWindowsWarning", "Window", "backtest"]
