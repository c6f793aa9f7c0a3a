"""Saving and loading the backends' networks."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import torch

from priorcast.errors import InputError
from priorcast.series.network import NetworkSize, SeriesNetwork
from priorcast.tabular.network import TabularNetwork, TabularSize
from priorcast.tensor_files import Format, read_tensors, write_tensors

NETWORKS: dict[str, tuple[Any, Any]] = {
    "series": (SeriesNetwork, NetworkSize),
    "tabular": (TabularNetwork, TabularSize),
}
# A version covers the features too: weights mean nothing without the inputs they were fed.
FORMATS = {"series": Format("series weights", 1), "tabular": Format("tabular weights", 1)}


def save_network(path: Path, backend: str, network: Any, training: dict[str, Any]) -> None:
    details = {"network": asdict(network.size), "training": training}
    write_tensors(path, FORMATS[backend], network.state_dict(), details)


def load_network(path: Path, backend: str, device: torch.device) -> Any:
    tensors, details = read_tensors(path, FORMATS[backend])
    build, size = NETWORKS[backend]
    try:
        # On the meta device nothing is initialised, so the caller's generator is not drawn from.
        with torch.device("meta"):
            network = build(size(**details["network"]))
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"The tensors in {path} do not fit the network it describes.") from error
    return network.requires_grad_(False).to(device)


def backend_of(path: Path) -> str:
    """Whose weights a file holds. Loading a file that holds neither's says what is wrong."""
    try:
        read_tensors(path, FORMATS["tabular"])
    except InputError:
        return "series"
    return "tabular"


def shipped_weights(backend: str) -> Path:
    return Path(__file__).parent / backend / "weights.safetensors"


@cache
def shipped_network(backend: str, device: torch.device) -> Any:
    """Loaded once a process, and shared."""
    return load_network(shipped_weights(backend), backend, device)
