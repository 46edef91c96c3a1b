"""Buffers, and the values that lie in them."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import Refusal
from ..graph import Array, DType, Shape, Tensor


class Kind(enum.Enum):
    CONSTANT = enum.auto()
    ROWS = enum.auto()  # working memory, with a copy for each row of a block
    SCRATCH = enum.auto()  # working memory that all rows share
    STATE = enum.auto()
    HISTORY = enum.auto()  # like ROWS, with the end of the earlier rows kept in front as state
    PORT = enum.auto()  # an input or output, in the caller's memory


class Buffer:
    def __init__(
        self, kind: Kind, nbytes: int, data: Array | None = None, item_bytes: int = 1
    ) -> None:
        self.kind = kind
        self.nbytes = nbytes  # of one row
        self.data = data  # of a constant
        self.item_bytes = item_bytes
        self.history_bytes = 0
        self.stride = nbytes if kind in _PER_ROW else 0  # less for an input whose rows overlap
        self.is_overwritten = kind is Kind.STATE  # during a row, so that an alias would change too
        self.is_over_read = False  # by a tuned kernel, so that it must be our own memory
        self.region, self.offset = -1, 0  # the planner sets these two


_PER_ROW = (Kind.ROWS, Kind.HISTORY, Kind.PORT)


@dataclass(eq=False, slots=True, repr=False)
class Value(Tensor):
    """A tensor with a place: contiguous bytes of a buffer."""

    buffer: Buffer | None = None  # a constant gets one when a step first reads it
    offset: int = 0
    resource: int | None = None  # the variable that a handle names

    @classmethod
    def of(cls, tensor: Tensor, shape: Shape, **place: Any) -> Value:
        return cls(
            shape,
            tensor.dtype,
            tensor.quantization,
            name=tensor.name,
            special_type=tensor.special_type,
            **place,
        )

    @classmethod
    def constant(cls, data: Array) -> Value:
        return cls(data.shape, data.dtype, data=data)

    def view(self, shape: Shape, dtype: DType | None = None, offset: int = 0) -> Value:
        """Returns some of the same bytes, from `offset` bytes in, under another shape or dtype."""
        dtype = self.dtype if dtype is None else dtype
        end = offset + math.prod(shape) * dtype.itemsize
        if not 0 <= offset <= end <= self.nbytes or offset % dtype.alignment:
            raise Refusal(f"{dtype}{list(shape)} at byte {offset} does not lie within {self}")
        if self.data is not None:
            data = as_bytes(self.data)[offset:end].view(dtype).reshape(shape)
            return Value(shape, dtype, self.quantization, data, self.name)
        part = Value(shape, dtype, self.quantization, name=self.name, resource=self.resource)
        part.buffer, part.offset = self.buffer, self.offset + offset
        return part

    @property
    def home(self) -> Buffer:
        """Returns the buffer of a value that a step has touched."""
        assert self.buffer is not None
        return self.buffer

    @property
    def fills_buffer(self) -> bool:
        return self.buffer is not None and self.offset == 0 and self.nbytes == self.buffer.nbytes


def filled(shape: Shape, dtype: DType, byte: int = 0) -> Array:
    """Returns a read-only array with `byte` everywhere.

    It takes no memory, so its size can be checked.
    """
    return np.ndarray(shape, dtype, bytes([byte & 0xFF]) * dtype.itemsize, 0, (0,) * len(shape))


def as_bytes(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
