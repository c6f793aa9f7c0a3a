"""priorcast as a darts model."""

from importlib.util import find_spec

if find_spec("darts") is None:
    raise ImportError('priorcast_darts needs darts. Run: pip install "priorcast[darts]"')

from priorcast_darts.boxcox import BoxCox
from priorcast_darts.model import PriorcastModel

__all__ = ["BoxCox", "PriorcastModel"]
