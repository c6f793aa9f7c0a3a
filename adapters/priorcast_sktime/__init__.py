"""priorcast as an sktime forecaster."""

from importlib.util import find_spec

if find_spec("sktime") is None or find_spec("skpro") is None:
    raise ImportError(
        'priorcast_sktime needs sktime and skpro. Run: pip install "priorcast[sktime]"'
    )

from priorcast_sktime.forecaster import PriorcastForecaster

__all__ = ["PriorcastForecaster"]
