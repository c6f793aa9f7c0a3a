"""The causal network's episodes, loss and recipe."""

from priorcast.training.causal.episode import draw_episodes, merged
from priorcast.training.causal.loss import causal_losses

OBJECTIVE = draw_episodes, merged, causal_losses
