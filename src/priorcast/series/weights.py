"""Saving and loading the series network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from priorcast.errors import InputError
from priorcast.series.network import NetworkSize, SeriesNetwork
from priorcast.tensor_files import Format, read_tensors, write_tensors

# The version covers the features too: weights mean nothing without the inputs they were fed.
WEIGHTS_FORMAT = Format("series weights", 1)
SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")


def save_network(path: Path, network: SeriesNetwork, training: dict[str, Any]) -> None:
    details = {"network": asdict(network.size), "training": training}
    write_tensors(path, WEIGHTS_FORMAT, network.state_dict(), details)


def load_network(path: Path) -> SeriesNetwork:
    tensors, details = read_tensors(path, WEIGHTS_FORMAT)
    try:
        # On the meta device nothing is initialised, so the caller's generator is not drawn from.
        with torch.device("meta"):
            network = SeriesNetwork(NetworkSize(**details["network"]))
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"The tensors in {path} do not fit the network it describes.") from error
    return network.eval()
