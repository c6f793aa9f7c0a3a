"""priorcast as a StatsForecast model."""

from importlib.util import find_spec

if find_spec("statsforecast") is None:
    raise ImportError(
        'priorcast_statsforecast needs StatsForecast. Run: pip install "priorcast[statsforecast]"'
    )

from priorcast_statsforecast.model import Priorcast

__all__ = ["Priorcast"]
