"""Writing a file so that an interruption leaves the earlier one whole."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    try:
        yield from _temporary_for(path)
    except OSError as error:  # which would name the temporary file, or none
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _temporary_for(path: Path) -> Iterator[Path]:
    if path.exists() and not path.is_file():  # a device or a pipe must be written, not replaced
        yield path
        return
    path = path.resolve()
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield temporary
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
