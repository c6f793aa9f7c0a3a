"""The tabular network's episodes, loss and recipe."""

from priorcast.training.tabular.episode import draw_tables
from priorcast.training.tabular.loss import table_losses

OBJECTIVE = draw_tables, list, table_losses
