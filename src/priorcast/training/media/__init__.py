"""The episodes, loss and recipe of the media-mix network."""

from priorcast.training.media.episode import draw_worlds, merge_worlds
from priorcast.training.media.loss import world_losses

OBJECTIVE = draw_worlds, merge_worlds, world_losses
