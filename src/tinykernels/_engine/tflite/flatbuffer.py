"""Reads flatbuffer tables, vectors and strings from bytes that cannot be trusted."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..errors import ModelError
from ..graph import Array, DType, Shape
from ..limits import MAX_NODES, MAX_RANK
from . import schema

Table = dict[str, Any]
_Unpack = Callable[[bytes, int], tuple[Any, ...]]

_MAX_ITEMS = 16 * MAX_NODES
_MAX_VTABLE_BYTES = 128  # no table has so many fields
_FORMATS = {
    "Bool": "?",
    "Int8": "b",
    "Uint8": "B",
    "Int16": "h",
    "Uint16": "H",
    "Int32": "i",
    "Uint32": "I",
    "Int64": "q",
    "Uint64": "Q",
    "Float32": "f",
    "Float64": "d",
    schema.REFERENCE: "I",
}
_UNPACK = {kind: struct.Struct("<" + code).unpack_from for kind, code in _FORMATS.items()}
_SHAPES = [struct.Struct(f"<{rank}i").unpack_from for rank in range(MAX_RANK + 1)]
_uint16, _int32, _uint32 = _UNPACK["Uint16"], _UNPACK["Int32"], _UNPACK["Uint32"]


class Budget:
    """Bounds the work of decoding by the size of the input.

    Offsets may point to one large object any number of times, so a small file can describe an
    enormous model. Honest files share little.
    """

    def __init__(self, input_bytes: int) -> None:
        self._bytes_left = 2 * input_bytes + (1 << 16)
        self._items_left = _MAX_ITEMS

    def spend(self, nbytes: int, items: int = 0) -> None:
        # `items` counts what becomes a Python object, which costs far more than its bytes.
        self._bytes_left -= nbytes
        self._items_left -= items
        if self._bytes_left < 0:
            raise ModelError("the file is damaged: it refers to the same data over and over")
        if self._items_left < 0:
            raise ModelError(f"the model has over {_MAX_ITEMS} tables, indices and option values")


@cache
def _defaults(table: str) -> Table:
    return {name: field.default for name, field in schema.fields(table).items()}


@lru_cache(512)
def _layout_of(name: str, size: int, vtable: bytes) -> list[tuple[str, int, _Unpack, bool]]:
    """Files from one converter have the same few."""
    return [
        (field, offset, _UNPACK[kind], kind == schema.REFERENCE)
        for field, (slot, kind, _, _) in schema.fields(name).items()
        if slot < size // 2 - 2 and (offset := _uint16(vtable, 4 + 2 * slot)[0])
    ]


class Flatbuffer:
    """Objects are named by position. Position 0 is an absent one, and reads as empty."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.budget = Budget(len(data))
        self._layouts: dict[tuple[str, int], list[tuple[str, int, _Unpack, bool]]] = {}

    def root(self, name: str) -> Table:
        return self.table(name, int.from_bytes(self.data[:4], "little"))

    def table(self, name: str, position: int) -> Table:
        """Returns every field of the table: numbers by value, and everything else by position."""
        data, values = self.data, _defaults(name).copy()
        if not position:
            return values
        try:
            key = name, position - _int32(data, position)[0]
            layout = self._layouts.get(key)
            if layout is None:
                layout = self._layouts[key] = self._layout(*key)
            for field, offset, unpack, is_reference in layout:
                at = position + offset
                values[field] = unpack(data, at)[0] + at if is_reference else unpack(data, at)[0]
        except (struct.error, OverflowError):  # the second where positions exceed 32 bits
            raise self._outside(f"the {name} table", position) from None
        return values

    def _layout(self, name: str, vtable: int) -> list[tuple[str, int, _Unpack, bool]]:
        if vtable < 0:  # which `struct` would count from the end
            raise struct.error
        size = min(_uint16(self.data, vtable)[0], _MAX_VTABLE_BYTES)
        return _layout_of(name, size, self.data[vtable : vtable + size])

    def length(self, position: int, itemsize: int = 1) -> int:
        """Returns the length of a vector, whose items start at `position + 4` and lie within the
        file.
        """
        if not position:
            return 0
        room = len(self.data) - position - 4
        if room >= 0:
            count: int = _uint32(self.data, position)[0]
            if count * itemsize <= room:
                return count
        raise self._outside("a vector", position)

    def positions(self, position: int, what: str, limit: int) -> list[int]:
        """Returns the positions in a vector of tables."""
        count = self.length(position, 4)
        if count > limit:
            raise ModelError(f"the model has too many {what}")
        self.budget.spend(4 * count, count)
        offsets = struct.unpack_from(f"<{count}I", self.data, position + 4)
        return [position + 4 + 4 * k + offset for k, offset in enumerate(offsets)]

    def shape(self, position: int) -> Shape:
        rank = self.length(position, 4)
        if rank > MAX_RANK:
            raise ModelError(f"it has {rank} dimensions, and the limit is {MAX_RANK}")
        return _SHAPES[rank](self.data, position + 4)

    def numbers(self, position: int, dtype: DType) -> list[Any]:
        count = self.length(position, dtype.itemsize)
        self.budget.spend(count * dtype.itemsize, count)
        return list(np.ndarray(count, dtype, self.data, position + 4).tolist())

    def array(self, position: int, dtype: DType) -> Array:
        count = self.length(position, dtype.itemsize)
        self.budget.spend(count * dtype.itemsize)
        return np.ndarray(count, dtype, self.data, position + 4)

    def string(self, position: int) -> str:
        return self.copy(position + 4, self.length(position)).decode("utf-8", "backslashreplace")

    def extent(self, vector: int, offset: int, size: int) -> tuple[int, int]:
        """Returns the start and size of bytes kept in a vector or, in large files, after the
        flatbuffer.
        """
        if vector or offset <= 1:  # converters write 1 as a placeholder
            return vector + 4, self.length(vector)
        if offset + size > len(self.data):
            raise self._outside("a buffer", offset)
        return offset, size

    def copy(self, start: int, size: int) -> bytes:
        self.budget.spend(size)
        return self.data[start : start + size]

    def _outside(self, what: str, position: int) -> ModelError:
        return ModelError(
            f"the file is truncated or damaged: {what} at byte {position} "
            f"does not lie within its {len(self.data)} bytes"
        )
