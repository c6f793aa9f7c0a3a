"""The state that a killed run resumes from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from torch.nn import Module
from torch.optim import Optimizer

from priorcast.backends import architecture_of
from priorcast.errors import InputError
from priorcast.runtime.tensor_files import Format, read_tensors, write_tensors
from priorcast.training.config import TrainingConfig, stored_config

CHECKPOINT_FORMAT = Format("checkpoint", 3)
CHECKPOINT_NAME = "checkpoint.safetensors"


@dataclass
class Progress:
    step: int = 0
    episodes: int = 0
    seconds: float = 0.0


def save_checkpoint(
    path: Path,
    config: TrainingConfig,
    network: Module,
    optimisers: Sequence[Optimizer],
    progress: Progress,
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    details = {"config": config.as_dict(), "progress": asdict(progress)}
    write_tensors(path, CHECKPOINT_FORMAT, tensors, details)


def config_of_run(folder: str | Path) -> TrainingConfig | None:
    """The settings that the run in `folder` began with, whatever the shipped recipe is now."""
    path = Path(folder) / CHECKPOINT_NAME
    if not path.exists():
        return None
    return stored_config(read_tensors(path, CHECKPOINT_FORMAT).details["config"])


def restore_checkpoint(
    path: Path, config: TrainingConfig, network: Module, optimisers: Sequence[Optimizer]
) -> Progress:
    _, _, tensors, details = read_tensors(path, CHECKPOINT_FORMAT)
    saved = stored_config(details["config"]).as_dict()
    changed = [key for key, value in config.as_dict().items() if saved[key] != value]
    if changed := [key for key in changed if key != "steps"]:
        raise InputError(
            f"{path} belongs to a run with other settings ({', '.join(changed)}). "
            "Restore them to resume it, or train into another folder."
        )
    tensors = architecture_of(config.backend).migrated(tensors)
    stored = {name: tensors.get(f"network/{name}") for name in network.state_dict()}
    # Layers that an earlier release lacked keep their fresh start, and have no place in its count.
    network.load_state_dict({name: x for name, x in stored.items() if x is not None}, strict=False)
    had = {id(x) for name, x in network.named_parameters() if stored[name] is not None}
    places = [
        [k for k, x in enumerate(optimiser.param_groups[0]["params"]) if id(x) in had]
        for optimiser in optimisers
    ]
    states = [optimiser.state_dict() for optimiser in optimisers]
    for key, tensor in tensors.items():
        if not key.startswith("network/"):
            number, index, name = key.split("/")
            place = places[int(number)][int(index)]
            states[int(number)]["state"].setdefault(place, {})[name] = tensor
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return Progress(**details["progress"])
