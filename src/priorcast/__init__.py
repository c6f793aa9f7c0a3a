"""Probabilistic forecasts and joint sample paths, with no fitting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from priorcast.api import backtest as backtest
    from priorcast.api import forecast as forecast
    from priorcast.api import time_table as time_table
    from priorcast.auto import Auto as Auto
    from priorcast.backtesting import Backtest as Backtest
    from priorcast.backtesting import FallbackWarning as FallbackWarning
    from priorcast.backtesting import SkippedWindowsWarning as SkippedWindowsWarning
    from priorcast.causal.launches.impact import detectable_effect as detectable_effect
    from priorcast.causal.launches.impact import impact as impact
    from priorcast.causal.levers.intervene import intervene as intervene
    from priorcast.causal.tables.estimator import DoPFN as DoPFN
    from priorcast.errors import InputError as InputError
    from priorcast.errors import UnusedCovariatesWarning as UnusedCovariatesWarning
    from priorcast.frames.resampling import resample as resample
    from priorcast.loading import load as load
    from priorcast.media.allocation import Allocation as Allocation
    from priorcast.media.mix import MediaMix as MediaMix
    from priorcast.media.model import media_mix as media_mix
    from priorcast.related.model import Related as Related
    from priorcast.results.effect import Effect as Effect
    from priorcast.results.forecast import Forecast as Forecast
    from priorcast.results.scenarios import Scenarios as Scenarios
    from priorcast.results.thresholds import Threshold as Threshold
    from priorcast.ruler import ExactRuler as ExactRuler
    from priorcast.series.model import SeriesPFN as SeriesPFN
    from priorcast.tabular.estimator import PFNRegressor as PFNRegressor
    from priorcast.tabular.model import TabularPFN as TabularPFN

__version__ = "0.2.0"

# Names load on first use, so that `priorcast --help` does not wait for torch.
_MODULES = {
    "Allocation": "media.allocation",
    "Auto": "auto",
    "Backtest": "backtesting",
    "DoPFN": "causal.tables.estimator",
    "Effect": "results.effect",
    "ExactRuler": "ruler",
    "FallbackWarning": "backtesting",
    "Forecast": "results.forecast",
    "InputError": "errors",
    "MediaMix": "media.mix",
    "PFNRegressor": "tabular.estimator",
    "Related": "related.model",
    "Scenarios": "results.scenarios",
    "SeriesPFN": "series.model",
    "SkippedWindowsWarning": "backtesting",
    "TabularPFN": "tabular.model",
    "Threshold": "results.thresholds",
    "UnusedCovariatesWarning": "errors",
    "backtest": "api",
    "detectable_effect": "causal.launches.impact",
    "forecast": "api",
    "impact": "causal.launches.impact",
    "intervene": "causal.levers.intervene",
    "load": "loading",
    "media_mix": "media.model",
    "resample": "frames.resampling",
    "time_table": "api",
}
__all__ = [name for name in _MODULES if name not in ("DoPFN", "PFNRegressor")]  # need an extra


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'priorcast' has no attribute {name!r}")
    return getattr(import_module(f"priorcast.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
