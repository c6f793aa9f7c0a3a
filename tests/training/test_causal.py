import numpy as np
import torch

from priorcast import DoPFN
from priorcast.causal.network import CausalNetwork
from priorcast.training.causal import OBJECTIVE
from priorcast.training.config import load_config
from priorcast.training.trainer import train

TINY = {"batches_per_step": 1, "tokens_per_batch": 100, "network": {"width": 16, "layers": 1}}


def test_trained_weights_run_in_the_estimator(tmp_path):
    weights = train(load_config("causal", steps=2, **TINY), tmp_path)
    t, noise = np.random.default_rng(0).normal(size=(2, 300))
    own, shipped = (DoPFN("none", weights=w).fit(None, t, t + noise).ate() for w in (weights, None))
    assert own != shipped and abs(own - 1) < 0.3


def test_every_head_learns_from_merged_batches():
    draw, merge, losses = OBJECTIVE
    config = load_config("causal", **TINY)
    batches = [draw(np.random.default_rng(seed), "W", config) for seed in range(3)]
    (batch,) = merge(batches)
    assert len(batch.targets) == sum(len(one.targets) for one in batches)
    network = CausalNetwork(config.network)
    losses(network, batch)[0].backward()
    assert all(torch.any(head.output.weight.grad != 0) for head in network.children())
