"""The options of custom ops, which are flexbuffer maps.

The `flatbuffers` library writes them. Its reader checks no offsets and follows cycles, so we read
them ourselves.
"""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from ..errors import ModelError
from .flatbuffer import Budget

_NULL, _INT, _UINT, _FLOAT, _KEY, _STRING = range(6)
_INDIRECT_INT, _INDIRECT_FLOAT, _MAP, _VECTOR, _VECTOR_INT, _VECTOR_STRING = 6, 8, 9, 10, 11, 15
_VECTOR_INT2, _VECTOR_FLOAT4, _BLOB, _BOOL, _VECTOR_BOOL = 16, 24, 25, 26, 36
_WIDTHS = (1, 2, 4, 8)
_MAX_DEPTH = 16


def _damaged(cause: str) -> ModelError:
    return ModelError(f"the custom options are damaged: {cause}")


class _Decoder:
    def __init__(self, data: bytes, budget: Budget) -> None:
        self._data = data
        self._budget = budget

    def _bytes(self, start: int, size: int) -> bytes:
        if start < 0 or size < 0 or start + size > len(self._data):
            raise _damaged("an offset or a length points outside them")
        self._budget.spend(size)
        return self._data[start : start + size]

    def _uint(self, at: int, width: int) -> int:
        return int.from_bytes(self._bytes(at, width), "little")

    def value(self, at: int, width: int, packed_type: int, depth: int) -> Any:
        """Decodes the `width` bytes at `at`: a number, or the distance back to something larger."""
        self._budget.spend(0, items=1)
        kind = packed_type >> 2
        if kind == _NULL:
            return None
        if kind in (_INT, _UINT):
            return int.from_bytes(self._bytes(at, width), "little", signed=kind == _INT)
        if kind == _BOOL:
            return self._uint(at, width) != 0
        if kind == _FLOAT:
            if width < 4:
                raise _damaged(f"a float has {8 * width} bits")
            return struct.unpack("<f" if width == 4 else "<d", self._bytes(at, width))[0]
        if depth > _MAX_DEPTH:
            raise _damaged(f"they nest more than {_MAX_DEPTH} deep")
        return self._object(at - self._uint(at, width), _WIDTHS[packed_type & 3], kind, depth + 1)

    def _object(self, at: int, width: int, kind: int, depth: int) -> Any:
        if kind == _KEY:
            return self._bytes(at, self._data.find(0, at) - at).decode(errors="backslashreplace")
        if _INDIRECT_INT <= kind <= _INDIRECT_FLOAT:
            return self.value(at, width, (kind - _INDIRECT_INT + _INT) << 2, depth)
        if _VECTOR_INT2 <= kind <= _VECTOR_FLOAT4:
            extra, element = divmod(kind - _VECTOR_INT2, 3)
            return self._typed_vector(at, width, 2 + extra, _INT + element, depth)
        count = self._uint(at - width, width)
        if kind == _BLOB:
            return self._bytes(at, count)
        if kind == _STRING:
            return self._bytes(at, count).decode(errors="backslashreplace")
        if kind == _VECTOR_BOOL:
            return self._typed_vector(at, width, count, _BOOL, depth)
        if _VECTOR_INT <= kind <= _VECTOR_STRING:  # whose strings are read as keys
            return self._typed_vector(at, width, count, min(kind - _VECTOR_INT + _INT, _KEY), depth)
        if kind not in (_MAP, _VECTOR):
            raise _damaged(f"a value has the unknown type {kind}")
        types = self._bytes(at + count * width, count)
        values = [self.value(at + k * width, width, t, depth) for k, t in enumerate(types)]
        if kind == _VECTOR:
            return values
        keys_at = at - 3 * width - self._uint(at - 3 * width, width)
        keys_width = self._uint(at - 2 * width, width)
        keys = self._typed_vector(keys_at, keys_width, count, _KEY, depth)
        return dict(zip(keys, values, strict=True))

    def _typed_vector(self, at: int, width: int, count: int, kind: int, depth: int) -> list[Any]:
        if width not in _WIDTHS:
            raise _damaged(f"a vector has items of {width} bytes")
        return [self.value(at + k * width, width, kind << 2, depth) for k in range(count)]


def read_custom_options(data: bytes, budget: Budget | None = None) -> dict[str, Any]:
    """Decodes a flexbuffer map, keeping the order of its keys. Anything else reads as empty."""
    if len(data) < 3 or data[-1] not in _WIDTHS or data[-2] >> 2 != _MAP:
        return {}
    decoder = _Decoder(bytes(data), budget or Budget(len(data)))
    options: dict[str, Any] = decoder.value(len(data) - 2 - data[-1], data[-1], data[-2], 0)
    return options


def write_custom_options(options: dict[str, Any]) -> bytes:
    from flatbuffers import flexbuffers

    builder = flexbuffers.Builder()

    def add(value: Any) -> None:
        if isinstance(value, dict):
            with builder.Map():
                for key, item in value.items():
                    builder.Key(key)
                    add(item)
        elif isinstance(value, list | tuple | np.ndarray):
            items = [item.item() if isinstance(item, np.generic) else item for item in value]
            is_typed = {type(item) for item in items} in ({int}, {float}, {bool})
            with builder.TypedVector() if is_typed else builder.Vector():
                for item in items:
                    add(item)
        elif isinstance(value, int) and value >= 1 << 63:
            builder.UInt(value)
        elif isinstance(value, np.generic):
            add(value.item())
        else:
            builder.Add(value)

    add(options)
    return bytes(builder.Finish())
