"""Forecasts as files: arrays, and a description in JSON of the objects that hold them.

Reading builds only the classes that the caller lists, so a file runs no code. Their names and
their fields' names are part of the format.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse

from priorcast.distributions.reconciliation import Reconciler
from priorcast.errors import InputError
from priorcast.results.stored_values import from_stored, to_stored
from priorcast.runtime.tensor_files import Format, read_tensors, write_tensors

FORMAT = Format("forecast", 1)
OBJECTS = "objects"  # the tensor that holds the JSON, which may outgrow a header


def write_objects(path: Path, root: Any) -> None:
    writer = _Writer()
    writer.add(root)
    text = json.dumps(writer.nodes).encode()
    arrays = writer.arrays | {OBJECTS: np.frombuffer(text, np.uint8)}
    tensors = {
        name: torch.from_numpy(np.require(one, None, ["C", "W"])) for name, one in arrays.items()
    }
    write_tensors(path, FORMAT, tensors, {"sha256": _checksum(arrays)})


def read_objects(path: Path, classes: Iterable[type]) -> Any:
    stored = read_tensors(path, FORMAT, framework="np")
    arrays, allowed = stored.tensors, {one.__name__: one for one in classes}
    if _checksum(arrays) != stored.details.get("sha256"):
        raise InputError(f"{path} is damaged: its content does not match its checksum.")
    built: list[Any] = []
    try:
        for kind, content in json.loads(arrays[OBJECTS].tobytes()):
            content = _resolved(content, built)
            built.append(_built(kind, content, arrays, allowed))
        return built[-1]
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} holds no forecast that this priorcast reads: {error!r}"
        ) from error


class _Writer:
    """Lists each object once, after those that it holds. `[n]` stands for the n-th of them."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._seen: dict[int, tuple[int, Any]] = {}  # holds the object, or its id could be reused

    def add(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) not in self._seen:
            kind, fields = self._described(value)
            self.nodes.append((kind, {name: self.add(one) for name, one in fields.items()}))
            self._seen[id(value)] = len(self.nodes) - 1, value
        return [self._seen[id(value)][0]]

    def _described(self, value: Any) -> tuple[str, dict[str, Any]]:
        kind = type(value)
        if kind.__module__.startswith("priorcast."):
            if dataclasses.is_dataclass(value):
                names: Iterable[str] = (field.name for field in dataclasses.fields(value))
            else:
                names = getattr(value, "_fields", None) or vars(value)
            return kind.__name__, {name: getattr(value, name) for name in names}
        if kind in (tuple, list):
            return kind.__name__, dict(enumerate(value))  # type: ignore[arg-type]
        if isinstance(value, dict):
            return "dict", {"keys": list(value), "values": list(value.values())}
        if isinstance(value, np.ndarray | np.generic):
            return self._array(value)
        if isinstance(value, sparse.csr_array):
            parts = value.data, value.indices, value.indptr
            return "sparse", {"parts": parts, "shape": tuple(map(int, value.shape))}
        return to_stored(value)

    def _array(self, value: np.ndarray | np.generic) -> tuple[str, dict[str, Any]]:
        array = np.asarray(value)
        if array.dtype.kind in "OU":
            return "objects", {"values": array.tolist(), "scalar": array.ndim == 0}
        # An axis that only repeats its first entry is stored as that entry.
        own = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
        # Tensors in one file may not share memory.
        name, own = str(len(self.arrays)), np.asarray(own) if array.flags.owndata else np.array(own)
        self.arrays[name] = own.view(np.int64) if own.dtype.kind in "mM" else own
        return "array", {"name": name, "dtype": array.dtype.str, "shape": array.shape}


def _resolved(content: dict[str, Any], built: list[Any]) -> dict[str, Any]:
    return {name: built[one[0]] if isinstance(one, list) else one for name, one in content.items()}


def _built(
    kind: str, fields: dict[str, Any], arrays: dict[str, np.ndarray], allowed: dict[str, type]
) -> Any:
    match kind:
        case "tuple" | "list":
            return (tuple if kind == "tuple" else list)(fields.values())
        case "dict":
            return dict(zip(fields["keys"], fields["values"], strict=True))
        case "objects":
            return fields["values"] if fields["scalar"] else np.fromiter(fields["values"], object)
        case "array":
            array, shape = arrays[fields["name"]].view(fields["dtype"]), fields["shape"]
            return array[()] if array.shape == shape else np.broadcast_to(array, shape)
        case "sparse":
            return sparse.csr_array(fields["parts"], fields["shape"])
        case Reconciler.__name__:  # its constructor takes what it was made from, and is not kept
            vars(reconciler := object.__new__(Reconciler)).update(fields)
            return reconciler
    return allowed[kind](**fields) if kind in allowed else from_stored(kind, fields)


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
