"""Reads a model's file, but never past the limit on its size."""

from __future__ import annotations

import io
import os

from ..errors import ModelError
from ..limits import MAX_MEMORY_BYTES

_CHUNK_BYTES = 1 << 20


def read_file(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        if nbytes := os.fstat(file.fileno()).st_size:
            check_length(nbytes)
            if file.seekable():
                return file.read(nbytes)
        # A pipe or a device does not tell its size, and may never end.
        content = io.BytesIO()
        while chunk := file.read(_CHUNK_BYTES):
            check_length(content.tell() + len(chunk))
            content.write(chunk)
        return content.getvalue()


def check_length(nbytes: int) -> None:
    if nbytes > MAX_MEMORY_BYTES:
        raise ModelError(f"the file is past the memory limit of {MAX_MEMORY_BYTES} bytes")
