"""The episodes, loss and recipe of the network that learns across a group."""

from priorcast.training.related.episode import draw_panel
from priorcast.training.related.loss import panel_losses

OBJECTIVE = draw_panel, list, panel_losses
