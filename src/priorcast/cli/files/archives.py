"""The content of a compressed file. Its first bytes tell how it is packed, not its name."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

import pyarrow as pa

from priorcast.errors import InputError

ZIP = b"PK\x03\x04"
OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
MOST_BYTES = 2_000_000_000
BYTES_AT_ONCE = 1 << 24
DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpacked(content: bytes, name: str) -> bytes:
    """`content` itself if it is not compressed, or is a workbook."""
    try:
        if content.startswith(ZIP):
            return _only_file(content, name)
        for mark, opener in OPENERS.items():
            if content.startswith(mark):
                return _read(opener(io.BytesIO(content)), name)
    except DAMAGE as error:
        raise InputError(f"{name} is not a readable .xlsx or compressed file: {error}.") from error
    return content


def _only_file(content: bytes, name: str) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if {"[Content_Types].xml", "mimetype"} & {*archive.namelist()}:
        return content
    # macOS adds files of its own.
    files = [one for one in archive.namelist() if not one.endswith(("/", ".DS_Store"))]
    files = [one for one in files if not one.startswith("__MACOSX")]
    if len(files) != 1:
        raise InputError(f"{name} holds the files {files[:12]}. Unpack it, and name one.")
    return _read(archive.open(files[0]), name)


def _read(file: IO[bytes], name: str) -> bytes:
    content = io.BytesIO()
    while block := file.read(BYTES_AT_ONCE):
        if content.write(block) and content.tell() > MOST_BYTES:
            raise InputError(f"{name} unpacks to more than the limit of {MOST_BYTES:,} bytes.")
    return content.getvalue()
