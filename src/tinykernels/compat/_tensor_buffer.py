"""LiteRT's `TensorBuffer`, in the host's memory."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from .._engine.graph import Array, DType

_TYPES = frozenset(map(np.dtype, ("bool", "int8", "uint8", "int32", "int64", "float16", "float32")))


class TensorBuffer:
    """It is read and written as bytes, from the start, whatever its own type and shape."""

    def __init__(self, array: Array) -> None:
        self._memory: Array | None = array

    @classmethod
    def create_from_host_memory(cls, data_array: Array) -> Self:
        """Shares the array's memory, unless that is read-only."""
        _check_type(_checked_array(data_array).dtype)
        if not data_array.flags.c_contiguous:
            raise ValueError("data_array must be C-contiguous, since its memory is shared")
        return cls(np.require(data_array, requirements=["A", "W", "E"]).reshape(-1))

    def write(self, data_array: Array) -> None:
        source, array = _checked_array(data_array), self._array
        if source.shape == array.shape and source.dtype == array.dtype:
            array[...] = source
        else:
            self._front(source.size, source.dtype)[...] = source.reshape(-1)

    def read(self, num_elements: int, output_dtype: Any) -> Array:
        try:
            dtype = np.dtype(output_dtype)
        except TypeError:
            raise ValueError(f"Unsupported dtype: {output_dtype}") from None
        return self._front(num_elements, dtype).copy()

    def get_tensor_details(self) -> dict[str, Any]:
        return {"dtype": self._array.dtype.name, "shape": list(self._array.shape)}

    def destroy(self) -> None:
        self._memory = None

    @property
    def _array(self) -> Array:
        if self._memory is None:
            raise RuntimeError("the TensorBuffer has been destroyed")
        return self._memory

    def _front(self, count: int, dtype: DType) -> Array:
        array = self._array
        if count < 0:
            raise ValueError(f"the number of elements is negative: {count}")
        if dtype != array.dtype:
            _check_type(dtype)
        if (nbytes := count * dtype.itemsize) > array.nbytes:
            raise RuntimeError(f"the TensorBuffer has {array.nbytes} bytes, and not {nbytes}")
        return np.ndarray(count, dtype, array)


def _checked_array(value: object) -> Array:
    if not isinstance(value, np.ndarray):
        raise ValueError(f"data_array must be a NumPy array, found {type(value).__name__}")
    return value


def _check_type(dtype: DType) -> None:
    if dtype not in _TYPES:
        raise ValueError(f"Unsupported dtype: {dtype}")
