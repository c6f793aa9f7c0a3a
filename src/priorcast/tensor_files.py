"""Versioned safetensors files, for weights and checkpoints. Loading one runs no code."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
from torch import Tensor

from priorcast.atomic import replacing
from priorcast.errors import InputError


class Format(NamedTuple):
    name: str
    version: int

    def check(self, version: int, source: str) -> None:
        if version > self.version:
            raise InputError(
                f"{source} has format version {version}, and this priorcast reads up to "
                f"{self.version}. Upgrade priorcast."
            )


def write_tensors(
    path: Path, form: Format, tensors: dict[str, Tensor], details: dict[str, Any]
) -> None:
    header = {"format": form.name, "version": form.version, "details": details}
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(on_cpu, {"priorcast": json.dumps(header)}))


def read_tensors(path: Path, form: Format) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"There is no {form.name} file at {path}.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("priorcast", "{}"))
            if header.get("format") != form.name:
                raise InputError(f"{path} is not a priorcast {form.name} file.")
            form.check(header["version"], str(path))
            # Copies, because the tensors would otherwise change along with the mapped file.
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, header["details"]
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is truncated or not a safetensors file: {error}") from error
