"""Output files that appear whole or not at all, and arrays that grow on disk."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import re
import secrets
import shutil
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from .._engine.graph import Array, DType, Shape
from .errors import reason
from .regular import read_head

SOFTWARE = "tinykernels"  # as a PNG file names its maker

_OUR_STARTS = re.compile(
    rb"\xef\xbb\xbffile,step,time,"
    rb"|\x89PNG.{,200}Software\0tinykernels"
    rb"|/[*/][^\n]* Written by tinykernels\.",
    re.S,
)
_START_BYTES = 4096
_SPOOL_BYTES = 1 << 15
_IGNORES_CASE = sys.platform in ("win32", "darwin")  # as their disks do unless told otherwise
# A device, whatever its suffix; or a character that is refused or, as ":" is, means more.
_RESERVED_ON_WINDOWS = re.compile(
    r'^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)|[<>:"|?*\0-\x1f]', re.I
)


def check_targets(targets: Iterable[Path], sources: Iterable[Path]) -> None:
    """Checks the paths before any work: no target is a source, under any name, or is another
    target.
    """
    protected = {_identity(path) for path in sources if os.path.exists(path)}
    seen = set()
    for target in targets:
        for part in target.parts[bool(target.anchor) :] if os.name == "nt" else ():
            if found := _RESERVED_ON_WINDOWS.search(part):
                raise ValueError(f"{target}: Windows reserves {found[1] or found[0]!r} in names")
        if target.exists() and _identity(target) in protected:
            raise ValueError(f"{target}: it is an input, so it will not be overwritten")
        if target.exists() and not target.is_file():
            raise ValueError(f"{target}: it exists, and is not a regular file")
        resolved = os.path.realpath(target)
        if (resolved := resolved.lower() if _IGNORES_CASE else resolved) in seen:
            raise ValueError(f"{target}: two results would be written to it")
        seen.add(resolved)
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise ValueError(f"{target}: {folder} is not a folder that can be written to")


def is_ours(path: Path) -> bool:
    """Tells whether a file begins as the tables, plots and C source that we write do."""
    return bool(_OUR_STARTS.match(read_head(path, _START_BYTES)))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yields a file that replaces `path` once the block has ended without an error."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".tinykernels-{secrets.token_hex(6)}")
    new_folders = list(itertools.takewhile(lambda folder: not folder.exists(), target.parents))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            if target.exists():  # before any bytes, since the mode may keep them private
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            partial.unlink(missing_ok=True)
            for folder in new_folders:
                folder.rmdir()
        if not isinstance(error, OSError) or error.filename not in (None, str(partial)):
            raise
        cause = reason(error)
        if os.name == "nt" and isinstance(error, PermissionError) and error.filename2:
            cause = "another program has it open, or it is read-only"
        raise OSError(error.errno, f"not written: {cause}", str(path)) from None


class Scratch:
    """A temporary file without a name, opened on first use. Any number of spools can share it."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None

    def store(self, data: bytes | bytearray) -> range:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start, left = self._file.seek(0, os.SEEK_END), memoryview(data)
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            folder = tempfile.gettempdir()
            cause = f"{reason(error)}, for temporary files in {folder}; TMPDIR names another folder"
            raise OSError(error.errno, cause, folder) from None
        return range(start, start + len(data))

    def load(self, place: range) -> bytes:
        assert self._file is not None
        self._file.seek(place.start)
        return self._file.read(len(place))

    def as_file(self) -> IO[bytes]:
        """Returns all that was stored, unbuffered. It closes when this object goes."""
        assert self._file is not None
        return self._file


class Spool:
    """An array [rows, *shape] that is appended to, and held in `scratch` once it is long."""

    def __init__(self, shape: Shape, dtype: DType, scratch: Scratch | None = None) -> None:
        self.shape, self.dtype, self.rows = shape, dtype, 0
        self._scratch = scratch or Scratch()
        self._stored: list[range] = []
        self._newest = bytearray()

    def append(self, rows: Array) -> None:
        self._newest += rows.tobytes()
        self.rows += len(rows)
        if len(self._newest) >= _SPOOL_BYTES:
            self._stored.append(self._scratch.store(self._newest))
            self._newest = bytearray()

    def blocks(self) -> Iterator[Array]:
        if not math.prod(self.shape):
            return iter([np.zeros((self.rows, *self.shape), self.dtype)])
        return (np.frombuffer(data, self.dtype).reshape(-1, *self.shape) for data in self._pieces())

    def whole(self) -> Array:
        return np.concatenate([np.zeros((0, *self.shape), self.dtype), *self.blocks()])

    def moved_to(self, scratch: Scratch) -> Spool:
        """Returns a copy that has all its rows in `scratch`, and none in memory."""
        moved = Spool(self.shape, self.dtype, scratch)
        moved.rows, moved._stored = self.rows, list(map(scratch.store, self._pieces()))
        return moved

    def write_npy(self, file: IO[bytes]) -> None:
        shape = (self.rows, *self.shape)
        header = {"descr": self.dtype.str, "fortran_order": False, "shape": shape}
        npy.write_array_header_1_0(file, header)
        for data in self._pieces():
            file.write(data)

    def _pieces(self) -> Iterator[bytes]:
        yield from map(self._scratch.load, self._stored)
        if self._newest:
            yield bytes(self._newest)


def add_to_npz(archive: zipfile.ZipFile, arrays: Mapping[str, Spool], prefix: str = "") -> None:
    for name, spool in arrays.items():
        with archive.open(f"{prefix}{name}.npy", "w", force_zip64=True) as member:
            spool.write_npy(member)


def save_arrays(path: Path, arrays: Mapping[str, Spool]) -> None:
    """Saves as .npz if that is the suffix, and otherwise the only array as .npy."""
    with replacing(path) as file:
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(file, "w") as archive:
                add_to_npz(archive, arrays)
        else:
            (spool,) = set(arrays.values())  # which may have several names
            spool.write_npy(file)
