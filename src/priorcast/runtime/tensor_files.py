"""Versioned safetensors files, for weights and checkpoints. Loading one runs no code."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
from torch import Tensor

from priorcast.errors import InputError
from priorcast.runtime.atomic import replacing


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
    metadata = {"priorcast": json.dumps(header)}
    with replacing(path) as temporary:
        temporary.touch()
        if not temporary.is_file():  # a device or a pipe, which `save_file` would replace
            temporary.write_bytes(safetensors.torch.save(on_cpu, metadata))
            return
        mode = temporary.stat().st_mode
        try:
            safetensors.torch.save_file(on_cpu, temporary, metadata)  # with no copy in memory
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error
        temporary.chmod(mode)  # it leaves the file to its owner alone


class Stored(NamedTuple):
    format: str
    version: int
    tensors: dict[str, Any]
    details: dict[str, Any]


def read_tensors(path: Path, *forms: Format, framework: str = "pt") -> Stored:
    """A file in any of `forms`, as the release that wrote it left it.

    The `framework` "np" gives arrays, and takes one copy of the file less in address space.
    """
    versions, kinds = {form.name: form for form in forms}, " or ".join(form.name for form in forms)
    if not path.is_file():
        raise InputError(f"There is no {kinds} file at {path}.")
    try:
        with safetensors.safe_open(path, framework) as file:
            header = json.loads((file.metadata() or {}).get("priorcast", "{}"))
            if header.get("format") not in versions:
                raise InputError(f"{path} is not a priorcast {kinds} file.")
            versions[header["format"]].check(header["version"], str(path))
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
            if framework == "pt":  # these would otherwise change along with the mapped file
                tensors = {name: tensor.clone() for name, tensor in tensors.items()}
            return Stored(header["format"], header["version"], tensors, header["details"])
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is truncated or not a safetensors file: {error}") from error
