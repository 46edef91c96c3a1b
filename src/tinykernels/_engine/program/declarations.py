"""The C kernels as Python sees them: structs to fill, and extents to check (csrc/kernel.h)."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..errors import Refusal
from ..graph import Array, DType
from ..limits import MAX_RANK

_FORMATS = {
    "bool": "?",
    "int8_t": "b",
    "uint8_t": "B",
    "int16_t": "h",
    "uint16_t": "H",
    "int32_t": "i",
    "uint32_t": "I",
    "int64_t": "q",
    "uint64_t": "Q",
    "float": "f",
    "double": "d",
    "tk_rows": "i",
    "tk_stride": "Q" if struct.calcsize("N") == 8 else "I",
    "tk_dims": f"{MAX_RANK}i",
}


def _span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """Returns the elements from the lowest of a strided array to just past its highest."""
    reaches = ((n - 1) * abs(stride) for n, stride in zip(shape, strides, strict=True))
    return 0 if 0 in shape else 1 + sum(reaches)


_EXTENT_SCOPE = {"__builtins__": {}, "min": min, "max": max, "prod": math.prod, "span": _span}
_OPERATORS = str.maketrans(dict.fromkeys("+-*/%()[]<>=!:,", " "))


class Pointer(NamedTuple):
    name: str
    offset: int
    writes: bool
    dtype: DType | None  # None takes any
    counts_bytes: bool
    advances: bool  # with the kernel's tk_rows
    stride_field: str | None


class Kernel:
    """One C function, for one ISA."""

    def __init__(self, name: str, index: int, isa: int) -> None:
        self.name = name
        description = _native.describe_kernel(index, isa)
        self.function, self.is_tuned, self.can_fail, self.args_bytes, fields = description

        # The executor fills in a tk_part.
        self.part_offset = next((at for _, _, kind, _, at in fields if kind == "tk_part"), -1)
        fields = [field for field in fields if field[2] != "tk_part"]
        values = {name: (kind, at) for name, role, kind, _, at in fields if role == "value"}
        self._values = list(values)
        self._dims = [i for i, (kind, _) in enumerate(values.values()) if kind == "tk_dims"][::-1]
        layout = "="
        for kind, at in values.values():
            layout += f"{at - struct.calcsize(layout)}x{_FORMATS[kind]}"
        self._struct = struct.Struct(f"{layout}{self.args_bytes - struct.calcsize(layout)}x")

        self.rows_field = next((n for n, (kind, _) in values.items() if kind == "tk_rows"), None)
        self.rows_offset = values[self.rows_field][1] if self.rows_field else -1
        strides = {name for name, (kind, _) in values.items() if kind == "tk_stride"}
        self.pointers = [self._pointer(*field, strides) for field in fields if field[1] != "value"]
        extents = "".join(f"{field[3]}, " for field in fields if field[1] != "value")
        self._extents = compile(f"({extents})", f"<extents of {name}>", "eval")
        self._operand_names = {*self._extents.co_names, *(p.name for p in self.pointers)}
        # By the promise of tk_rows, such a kernel maps each element by itself.
        advancing = {(p.name, p.writes) for p in self.pointers if p.advances or p.writes}
        self.is_pointwise = (
            advancing == {("input", False), ("output", True)}
            and [field[3] for field in fields if field[0] in ("input", "output")] == ["count"] * 2
            and self.rows_field == "count"
            and not (self.can_fail or strides)
        )
        self._given = {field[0] for field in fields} - strides

    def _pointer(
        self, name: str, role: str, kind: str, extent: str, offset: int, strides: set[str]
    ) -> Pointer:
        return Pointer(
            name,
            offset,
            writes=role == "write",
            dtype=None if kind in ("void", "uint8_t") else np.dtype(_FORMATS[kind]),
            counts_bytes=kind == "uint8_t",
            advances=self.rows_field in extent.translate(_OPERATORS).split(),
            stride_field=f"{name}_stride" if f"{name}_stride" in strides else None,
        )

    def check_names(self, fields: Mapping[str, Any]) -> None:
        if fields.keys() != self._given:
            raise AssertionError(f"{self.name}: missing or unknown {fields.keys() ^ self._given}")

    def counted_pointers(self, fields: Mapping[str, Any]) -> Iterator[tuple[Pointer, int]]:
        # The expressions are from our own header, and Python's integers cannot overflow.
        return zip(self.pointers, eval(self._extents, _EXTENT_SCOPE, fields), strict=True)

    def shapes_operands(self, names: Iterable[str]) -> bool:
        """Tells whether any of these fields is a pointer, or a part of an extent."""
        return not self._operand_names.isdisjoint(names)

    def checked_extent(self, pointer: Pointer, count: int, dtype: DType, nbytes: int) -> int:
        """Returns the bytes of an operand that the kernel may touch. C trusts that they exist."""
        extent = int(count) if pointer.counts_bytes else int(count) * dtype.itemsize
        if pointer.dtype is not None and dtype != pointer.dtype:
            raise Refusal(f"{pointer.name} must be {pointer.dtype}, not {dtype}", wrong_type=True)
        if not 0 <= extent <= nbytes:
            raise Refusal(f"{pointer.name} has {nbytes} bytes, but {extent} are needed")
        return extent

    def dense_stride(self, fields: Mapping[str, Any], extent: int) -> int:
        return extent // max(int(fields[self.rows_field]), 1) if self.rows_field else extent

    def pack(self, fields: Mapping[str, Any]) -> bytes:
        """Returns the struct, with NULL for its pointers."""
        flat = list(map(fields.__getitem__, self._values))
        for at in self._dims:
            flat[at : at + 1] = *flat[at], *(0,) * (MAX_RANK - len(flat[at]))
        try:
            return self._struct.pack(*flat)
        except (struct.error, OverflowError):
            values = ", ".join(f"{name}={fields[name]}" for name in self._values)
            raise Refusal(f"a size or parameter is out of range: {values}") from None

    def unpack(self, args: bytes) -> dict[str, Any]:
        """Returns the values in a struct that has no tk_dims."""
        return dict(zip(self._values, self._struct.unpack(args), strict=True))

    def call(self, args: bytes, pointers: list[tuple[int, Array]]) -> None:
        error = _native.call_kernel(self.function, args, pointers)
        if error is not None:
            raise Refusal(error)


@functools.cache
def _indices() -> dict[str, int]:
    return {name: index for index, name in enumerate(_native.kernel_names())}


@functools.cache
def find_kernel(name: str, isa: str) -> Kernel:
    """Finds a kernel by its name without the tk_ prefix.

    The result's `function` is 0 where the ISA has none.
    """
    return Kernel(name, _indices()[name], _native.built_isas().index(isa))


def compute(name: str, isa: str = "scalar", **fields: Any) -> None:
    """Calls a kernel now, on contiguous arrays: for the tables that preparation fills through C."""
    kernel = find_kernel(name, isa)
    kernel.check_names(fields)
    pointers = []
    for pointer, count in kernel.counted_pointers(fields):
        array, extent = fields[pointer.name], 0
        if array is not None:
            if not pointer.writes:
                # Packing reads just the weights, which may be too large to copy lightly.
                over_reads = kernel.is_tuned and not name.startswith("pack_product")
                array = (
                    _native.with_slack(array) if over_reads else np.require(array, None, ["C", "A"])
                )
            elif not array.flags.carray:
                raise AssertionError(f"{name}: {pointer.name} must be contiguous and writable")
            extent = kernel.checked_extent(pointer, count, array.dtype, array.nbytes)
            pointers.append((pointer.offset, array))
        if pointer.stride_field:
            fields[pointer.stride_field] = kernel.dense_stride(fields, extent)
    kernel.call(kernel.pack(fields), pointers)
