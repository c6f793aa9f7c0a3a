"""Saving and loading the backends' networks."""

import threading
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import torch

from priorcast.devices import usable_device
from priorcast.errors import InputError
from priorcast.series.network import NetworkSize, SeriesNetwork
from priorcast.tabular.network import TabularNetwork, TabularSize
from priorcast.tensor_files import Format, read_tensors, write_tensors
from priorcast.versioned_state import VersionedState

NETWORKS: dict[str, tuple[Any, Any]] = {
    "series": (SeriesNetwork, NetworkSize),
    "tabular": (TabularNetwork, TabularSize),
}
# A version covers the features too: weights mean nothing without the inputs they were fed.
FORMATS = {"series": Format("series weights", 2), "tabular": Format("tabular weights", 1)}

_loading = threading.Lock()


def save_network(path: Path, backend: str, network: Any, training: dict[str, Any]) -> None:
    details = {"network": asdict(network.size), "training": training}
    write_tensors(path, FORMATS[backend], network.state_dict(), details)


def load_network(path: Path, backend: str, device: torch.device) -> Any:
    return _network_of(*read_tensors(path, FORMATS[backend]), backend, str(path)).to(device)


def _network_of(tensors: dict[str, Any], details: dict[str, Any], backend: str, source: str) -> Any:
    build, size = NETWORKS[backend]
    try:
        # On the meta device nothing is initialised, so the caller's generator is not drawn from.
        with torch.device("meta"):
            network = build(size(**details["network"]))
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"The tensors in {source} do not fit the network it describes.") from error
    return network.requires_grad_(False)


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


class Weights(VersionedState):
    """The shipped network or a user's, on a device.

    A pickle holds a user's tensors and their format version, but no class of the network and
    nothing of the shipped one, so it outlives changes to both.
    """

    FORMAT_VERSION = 1

    def __init__(self, backend: str, path: str | Path | None, device: str | torch.device) -> None:
        self.backend, self.device = backend, usable_device(device)
        self._own = None if path is None else load_network(Path(path), backend, self.device)

    @property
    def network(self) -> Any:
        with _loading:  # or each thread of a worker that starts cold would load a copy
            return shipped_network(self.backend, self.device) if self._own is None else self._own

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__() | {"attributes": {"backend": self.backend}}
        if self._own is not None:
            state["weights_version"] = FORMATS[self.backend].version
            state["details"] = {"network": asdict(self._own.size)}
            state["arrays"] = {name: x.cpu().numpy() for name, x in self._own.state_dict().items()}
        return state | {"device": str(self.device)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.device, self._own = torch.device(state["device"]), None
        if "arrays" in state:
            FORMATS[self.backend].check(state["weights_version"], "This saved model")
            tensors = {name: torch.tensor(array) for name, array in state["arrays"].items()}
            network = _network_of(tensors, state["details"], self.backend, "this saved model")
            self._own = network.to(self.device)
