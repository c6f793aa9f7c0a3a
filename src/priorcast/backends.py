"""The one table of backends. A row imports its backend only when asked, so `--help` is quick."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorcast.errors import InputError

if TYPE_CHECKING:
    from priorcast.results.model import Model
    from priorcast.weights import Architecture

# Each folder, and the class in its `model` module.
BACKENDS = {"series": "SeriesPFN", "tabular": "TabularPFN"}
MODEL_NAMES = ("auto", *BACKENDS)
RELATED = "related"  # no model of its own: it weighs another model's forecasts of related series
NETWORKS = (*BACKENDS, RELATED, "causal", "media")


def architecture_of(backend: str) -> "Architecture":
    if backend not in NETWORKS:
        raise InputError(f"backend must be one of {', '.join(NETWORKS)}; got {backend!r}.")
    architecture: Architecture = import_module(f"priorcast.{backend}.network").ARCHITECTURE
    return architecture


def backend_of(weights: str | Path) -> str:
    """Whose weights a file holds."""
    from priorcast.runtime.tensor_files import read_tensors

    forms = [architecture_of(backend).format for backend in NETWORKS]
    return read_tensors(Path(weights), *forms).format.removesuffix(" weights")


def resolve_model(
    model: Any, weights: dict[str, str] | None = None, device: str = "cpu"
) -> "Model":
    """A model itself, or the built-in one of that name. `weights` are files, by backend."""
    from priorcast.auto import Auto
    from priorcast.related.model import Related
    from priorcast.results.model import Model

    if isinstance(model, Model) and not isinstance(model, type):
        return model
    if not isinstance(model, str) or model not in MODEL_NAMES:
        names = ", ".join(map(repr, MODEL_NAMES))
        raise InputError(f"model must be {names} or a model such as SeriesPFN(); got {model!r}.")

    def built(name: str) -> Any:
        kind = getattr(import_module(f"priorcast.{name}.model"), BACKENDS[name])
        return kind((weights or {}).get(name), device=device)

    found: Model = Auto(*map(built, Auto.PARTS)) if model == Auto.name else built(model)
    return Related(found, weights[RELATED]) if weights and RELATED in weights else found
