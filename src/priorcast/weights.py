"""Saving and loading networks. Those of earlier releases become today's here, once."""

import threading
import warnings
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import torch

from priorcast.errors import InputError
from priorcast.runtime.devices import usable_device
from priorcast.runtime.tensor_files import Format, Stored, read_tensors, write_tensors
from priorcast.runtime.versioned_state import VersionedState

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Architecture:
    """What it takes to build one backend's network, and to store it."""

    name: str
    network: Any  # a module's class, called with a `size`
    size: Any
    version: int  # it covers the features too: weights mean nothing without their inputs
    renamed: dict[str, str]  # parts of tensors' names in earlier versions, and today's
    # Parts of the names of tensors that came later, and their first version. They start at zero.
    added: dict[str, int] = field(default_factory=dict)

    @property
    def format(self) -> Format:
        return Format(f"{self.name} weights", self.version)

    @property
    def shipped(self) -> Path:
        return Path(__file__).parent / self.name / "weights.safetensors"

    def save(self, path: Path, network: Any, training: dict[str, Any]) -> None:
        details = {"network": asdict(network.size), "training": training}
        write_tensors(path, self.format, network.state_dict(), details)

    def load(self, path: Path) -> Any:
        return self.build(read_tensors(path, self.format), str(path))

    def build(self, stored: Stored, source: str) -> Any:
        try:
            # Not on the meta device, whose first use imports torch's compiler for over a second.
            with torch.random.fork_rng(devices=[]), torch.device("cpu"):
                network = self.network(self.size(**stored.details["network"]))
            tensors = {
                name: torch.zeros(tensor.shape, dtype=torch.float32)
                for name, tensor in network.state_dict().items()
                if any(
                    part in name and stored.version < first for part, first in self.added.items()
                )
            }
            network.load_state_dict(tensors | self.migrated(stored.tensors), assign=True)
        except (RuntimeError, KeyError, TypeError) as error:
            raise InputError(f"The tensors in {source} do not fit its network.") from error
        return network.requires_grad_(False).eval()

    def migrated(self, tensors: dict[str, Any]) -> dict[str, Any]:
        for old, new in self.renamed.items():
            tensors = {name.replace(old, new): tensor for name, tensor in tensors.items()}
        return tensors


@cache
def shipped_network(architecture: Architecture, device: torch.device) -> Any:
    """Loaded once a process, and shared."""
    return architecture.load(architecture.shipped).to(device)


class Weights(VersionedState):
    """The shipped network or a user's, on a device.

    A pickle holds a user's tensors and their format version, but no class of the network and
    nothing of the shipped one, so it outlives changes to both. Its owner calls `restore`.
    """

    FORMAT_VERSION = 1

    def __init__(
        self, architecture: Architecture, path: str | Path | None, device: str | torch.device
    ) -> None:
        self.architecture, self.device = architecture, usable_device(device)
        self._own = None if path is None else architecture.load(Path(path)).to(self.device)

    @property
    def network(self) -> Any:
        with _loading:  # or each thread of a worker that starts cold would load a copy
            return self._own or shipped_network(self.architecture, self.device)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__() | {"attributes": {"backend": self.architecture.name}}
        if self._own is not None:
            state["weights_version"] = self.architecture.version
            state["details"] = {"network": asdict(self._own.size)}
            state["arrays"] = {name: x.cpu().numpy() for name, x in self._own.state_dict().items()}
        return state | {"device": str(self.device)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._pickled = state

    def restore(self, architecture: Architecture) -> None:
        if (state := vars(self).pop("_pickled", None)) is None:  # shared with another owner
            return
        self.architecture, self.device, self._own = architecture, torch.device("cpu"), None
        try:
            self.device = usable_device(state["device"])
        except InputError as error:
            warnings.warn(f"{error}. This saved model runs on the CPU.", stacklevel=3)
        if "arrays" in state:
            architecture.format.check(version := state["weights_version"], "This saved model")
            tensors = {name: torch.tensor(array) for name, array in state["arrays"].items()}
            stored = Stored(architecture.format.name, version, tensors, state["details"])
            self._own = architecture.build(stored, "this saved model").to(self.device)
