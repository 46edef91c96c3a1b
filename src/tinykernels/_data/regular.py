"""Opens files, but no pipe or device, which could block for ever and cannot be read twice."""

from __future__ import annotations

import os
import stat
from typing import BinaryIO


def open_regular(path: str | os.PathLike[str]) -> BinaryIO:
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        raise ValueError("expected a file, found a pipe or a device")
    return open(path, "rb", buffering=0)


def read_head(path: str | os.PathLike[str], nbytes: int) -> bytes:
    with open_regular(path) as file:
        return file.read(nbytes)
