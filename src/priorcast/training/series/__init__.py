"""The series network's episodes, loss and recipe."""

from priorcast.training.series.episode import draw_episodes, merged
from priorcast.training.series.loss import episode_losses

OBJECTIVE = draw_episodes, merged, episode_losses
