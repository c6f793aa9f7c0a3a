"""The prior: the simulator that the networks are trained on. Inference never imports it."""

from priorcast.prior.causal_draws import draw_causal_series, draw_causal_table
from priorcast.prior.draws import draw, plot
from priorcast.prior.settings import PriorSettings, TableSettings

__all__ = [
    "PriorSettings",
    "TableSettings",
    "draw",
    "draw_causal_series",
    "draw_causal_table",
    "plot",
]
