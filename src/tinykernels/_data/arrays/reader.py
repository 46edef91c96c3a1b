"""Arrays in .npy, .npz and raw files, read a block of steps at a time."""

from __future__ import annotations

import contextlib
import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, NamedTuple, cast

import numpy as np
from numpy.lib import format as npy

from ..._engine.graph import Array, DType, Shape, Tensor
from ..._engine.limits import MAX_HELD_BYTES
from ..notes import caution

Block = tuple[Array, ...]  # for each input, [steps, *shape]

ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError
_BLOCK_BYTES = 1 << 20
_MOST_HEADER_BYTES = 10_000  # as NumPy has it


class StoredArray(NamedTuple):
    """An open file, at the first value of an array in C order."""

    file: IO[bytes]
    shape: Shape
    dtype: DType

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def whole(self) -> Array:
        """Returns all values, in native byte order. The caller judges `nbytes` first."""
        values = np.empty(math.prod(self.shape), self.dtype.newbyteorder("="))
        count = max(_BLOCK_BYTES // self.dtype.itemsize, 1)
        for position, block in enumerate(self.blocks((), count)):
            values[position * count :][:count] = block
        return values.reshape(self.shape)

    def blocks(self, shape: Shape, rows: int) -> Iterator[Array]:
        """Yields the values as rows of `shape`, so many at a time, in native byte order."""
        size = math.prod(shape)
        total = math.prod(self.shape) // size
        for start in range(0, total, rows):
            wanted = min(rows, total - start) * size * self.dtype.itemsize
            with _damage_reported():
                data = self.file.read(wanted)
            if len(data) < wanted:
                raise ValueError("the file is cut short")
            values = np.frombuffer(data, self.dtype).reshape(-1, *shape)
            yield values.astype(self.dtype.newbyteorder("="))

    def steps_for(self, port: Tensor) -> int:
        """Checks that the array is one value of `port` or many."""
        self.check_dtype(port)
        return self.count_steps(port)

    def check_dtype(self, port: Tensor) -> None:
        if self.dtype.name != port.dtype.name:
            raise ValueError(f"expected {port.dtype.name} for {port}, found {self}")

    def count_steps(self, port: Tensor) -> int:
        size = math.prod(self.shape)
        if not size or not port.size or size % port.size or not _fits(self.shape, port):
            raise ValueError(f"expected one or more steps of {port}, found {self}")
        return size // port.size

    def __str__(self) -> str:
        return f"{self.dtype.name}{list(self.shape)}"


class _Memory(io.RawIOBase):
    """Reads an array's bytes, without the copy of them all that io.BytesIO would make."""

    def __init__(self, array: Array) -> None:
        self._left = np.ascontiguousarray(array).reshape(-1).view(np.uint8)

    def read(self, size: int = -1) -> bytes:
        taken, self._left = self._left[:size], self._left[size:]
        return taken.tobytes()


def in_memory(array: Array) -> StoredArray:
    if array.dtype.kind not in "biuf":
        raise ValueError(f"expected an array of numbers, found {array.dtype}{list(array.shape)}")
    return StoredArray(cast(IO[bytes], _Memory(array)), array.shape, array.dtype)


def _fits(shape: Shape, port: Tensor) -> bool:
    """Axes of 1 may come and go, and axes may be merged or split, but not swapped."""
    found, wanted = (
        {math.prod(axes[start:]) for start in range(len(axes) + 1)} for axes in (shape, port.shape)
    )
    inner = {stride for stride in found if stride % port.size}
    is_split = wanted <= found and not any(port.size % stride for stride in inner)
    return inner <= wanted or is_split


@contextlib.contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (*ZIP_ERRORS, tokenize.TokenError) as error:
        raise ValueError(f"the file is damaged: {error}") from None


def open_npy(file: IO[bytes], takes_text: bool = False) -> StoredArray:
    with _damage_reported():
        shape, is_fortran, dtype = _read_header(file)
    if takes_text and dtype.kind == "O":
        raise ValueError("it holds pickled objects, which are not opened; save its astype(str)")
    is_text = takes_text and dtype.kind in "US" and dtype.itemsize
    if not (dtype.kind in "biuf" or is_text) or min(shape, default=0) < 0:
        raise ValueError(f"expected an array of numbers, found {dtype}{list(shape)}")
    array = StoredArray(file, shape, dtype)
    if not is_fortran:
        return array
    if array.nbytes > MAX_HELD_BYTES:
        raise ValueError(
            f"{array} is past the limit of {MAX_HELD_BYTES:,} bytes for Fortran order; "
            "save np.ascontiguousarray of it"
        )
    values = array._replace(shape=shape[::-1]).whole().T
    return StoredArray(io.BytesIO(values.tobytes()), shape, values.dtype)


def _read_header(file: IO[bytes]) -> tuple[Shape, bool, DType]:
    # NumPy would read all that the header claims before it judged the length.
    is_old = npy.read_magic(file) == (1, 0)
    length = file.read(2 if is_old else 4)
    if (nbytes := int.from_bytes(length, "little")) > _MOST_HEADER_BYTES:
        raise ValueError(f"its header is past the limit of {_MOST_HEADER_BYTES:,} bytes")
    header = io.BytesIO(length + file.read(nbytes))
    return npy.read_array_header_1_0(header) if is_old else npy.read_array_header_2_0(header)


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Opens a member, unless it is bzip2 or LZMA, of which zipfile may unpack gigabytes at once."""
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is compressed by another method than Deflate; zip it again with that")
    return archive.open(name)


class Archive:
    """An .npz file. Its members close with the file."""

    def __init__(self, file: IO[bytes], ignored: Collection[str] = ()) -> None:
        with _damage_reported():
            self._zip = zipfile.ZipFile(file)
        names = (name[:-4] for name in self._zip.namelist() if name.endswith(".npy"))
        self.names = [name for name in names if name not in ignored]

    def open(self, name: str, takes_text: bool = False) -> StoredArray:
        with _damage_reported():
            return open_npy(open_member(self._zip, f"{name}.npy"), takes_text)

    def inputs(self, ports: Sequence[Tensor]) -> list[StoredArray]:
        arrays = []
        # All by the signature or none, since Keras may call the first input "input_1".
        is_numbered = all(f"input_{position}" in self.names for position in range(len(ports)))
        if not is_numbered and all(port.signature_name in self.names for port in ports):
            return [self.open(port.signature_name) for port in ports]
        if "arr_1" in self.names and (doubt := doubt_about_order(ports)):
            caution(doubt)
        for position, port in enumerate(ports):
            names = [f"input_{position}", port.name, f"arr_{position}"]
            if len(ports) == len(self.names) == 1:
                names += self.names
            if (name := next((name for name in names if name in self.names), None)) is None:
                raise ValueError(
                    f"expected an array named 'input_{position}' for {port}, found {self.names[:8]}"
                )
            arrays.append(self.open(name))
        return arrays


def doubt_about_order(ports: Sequence[Tensor]) -> str | None:
    """For arrays without names, since the converter may have shuffled inputs that look alike."""
    names = [port.signature_name for port in ports]
    if not all(names) or names == sorted(names) or len({p.size for p in ports}) == len(ports):
        return None
    return f"the model has its inputs in the order {', '.join(names)}; give the arrays those names"


def rows_per_block(ports: Sequence[Tensor]) -> int:
    return max(_BLOCK_BYTES // max(sum(port.nbytes for port in ports), 1), 1)


def rebatched(blocks: Iterable[Block], rows: int) -> Iterator[Block]:
    """Yields the same steps, at most `rows` at a time."""
    for block in blocks:
        for start in range(0, len(block[0]), rows):
            yield tuple(array[start : start + rows] for array in block)


def open_raw(file: IO[bytes], nbytes: int, ports: Sequence[Tensor]) -> StoredArray:
    # Each step is a record, with the little-endian bytes of every port in turn.
    step = np.dtype([("", port.dtype.newbyteorder("<"), port.shape) for port in ports])
    if not nbytes or not step.itemsize or nbytes % step.itemsize:
        raise ValueError(
            f"as raw data, it must be a multiple of {step.itemsize} bytes, for "
            f"{', '.join(map(str, ports))}, but it has {nbytes}"
        )
    return StoredArray(file, (nbytes // step.itemsize,), step)


def read_raw_steps(file: IO[bytes], nbytes: int, ports: Sequence[Tensor]) -> Iterator[Block]:
    stored = open_raw(file, nbytes, ports)
    for block in stored.blocks((), rows_per_block(ports)):
        yield tuple(np.ascontiguousarray(block[name]) for name in stored.dtype.names or ())
