import pytest

from priorcast.media.network import ARCHITECTURE
from priorcast.training.config import load_config
from priorcast.training.media import merge_worlds, world_losses
from priorcast.training.objectives import HELD_OUT, draw_batch


def test_padding_worlds_into_one_batch_leaves_their_loss_alone():
    network, config = ARCHITECTURE.load(ARCHITECTURE.shipped), load_config("media")
    batches = [draw_batch(config, HELD_OUT, 0, place) for place in range(3)]
    assert len({batch.present.shape[1] for batch in batches}) > 1
    (merged,) = merge_worlds(batches)
    apart = sum(world_losses(network, batch)[0] * batch.present.sum() for batch in batches)
    total, report = world_losses(network, merged)
    assert float(total) == pytest.approx(float(apart / merged.present.sum()), rel=1e-4)
    assert report["efficiency"] < 0.2  # the prior alone scores about 0.6
