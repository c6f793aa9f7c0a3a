"""Compiled code on disk. A cache that is missing, damaged, full or read-only costs only time.

numba's own cache fails at each of these, and cannot be asked what it holds without importing numba.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, cast

from priorcast.runtime.atomic import replacing

PACKAGE = Path(__file__).parents[1]
CHECKSUM_BYTES = 32


class CodeCache:
    """One function's code, a file for each signature, behind the methods that numba calls.

    `on_miss` hears before each compilation whether the result can be kept.
    """

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[bool], None]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}".removeprefix("priorcast.")
        self._stamp, self._on_miss = _stamp(Path(function.__code__.co_filename)), on_miss

    @property
    def has_code(self) -> bool:
        return f"{self._name}-{self._stamp}" in _held()

    @property
    def cache_path(self) -> Path | None:
        return _writable_folder()

    def load_overload(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult

        context.refresh()
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(Exception):  # whatever is wrong with the file, compiling replaces it
                content = (folder / name).read_bytes()
                checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
                if hashlib.sha256(code).digest() == checksum:  # damaged machine code would crash
                    return cast(Any, CompileResult)._rebuild(context, *pickle.loads(code))
        self._on_miss(self.cache_path is not None)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        from numba.core.serialize import dumps

        # Dynamic globals are addresses, which hold only in this process.
        if (folder := self.cache_path) is None or result.library.has_dynamic_globals:
            return
        code = cast(Any, dumps)(result._reduce())
        with suppress(OSError):
            for path in folder.glob(f"{self._name}-*"):
                if not path.name.startswith(f"{self._name}-{self._stamp}"):
                    path.unlink(missing_ok=True)
            with replacing(folder / self._file_name(signature, result.codegen)) as path:
                path.write_bytes(hashlib.sha256(code).digest() + code)

    def _file_name(self, signature: Any, generator: Any) -> str:
        """The same folder may serve machines with different processors."""
        variant = _digest(str((signature, generator.magic_tuple())))
        return f"{self._name}-{self._stamp}-{variant}.nbc"


@cache
def _stamp(source: Path) -> str:
    """What the code of a function in the file `source` depends on."""
    return _digest(_package_digest(), source.read_bytes() if source.is_file() else b"")


@cache
def _package_digest() -> str:
    """Compiled code holds its callees and its constants, from whichever file they come."""
    versions = " ".join(metadata.version(name) for name in ("numba", "numpy"))
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")) if path.is_file())
    return _digest(versions, b"".join(sources))


def _digest(text: str, content: bytes = b"") -> str:
    return hashlib.sha256(os.fsencode(text) + content).hexdigest()[:12]


@cache
def _folders() -> list[Path]:
    """Where to look, best first. A read-only one still serves what it holds."""
    python = sys.implementation.cache_tag
    own = f"priorcast-{python}-{_digest(str(PACKAGE))}"  # one for each installation
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen).absolute() / own]
    folders = [PACKAGE / "__pycache__" / f"compiled-{python}"]
    with suppress(RuntimeError):  # there may be no home
        folders.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / own)
    return folders


@cache
def _held() -> set[str]:
    """The name and stamp of each function that had code when the process first asked."""
    held: set[str] = set()
    for folder in _folders():
        with suppress(OSError):
            held.update(path.name.rpartition("-")[0] for path in folder.iterdir())
    return held


@cache
def _writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None
