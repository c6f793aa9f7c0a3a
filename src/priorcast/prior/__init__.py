"""The prior: the simulator that the networks are trained on. Inference never imports it."""

from priorcast.prior.draws import draw, plot
from priorcast.prior.settings import PriorSettings, TableSettings

__all__ = ["PriorSettings", "TableSettings", "draw", "plot"]
