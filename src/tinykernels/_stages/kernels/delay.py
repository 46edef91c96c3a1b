"""Delay."""

from __future__ import annotations

from ..._engine.graph import INT16, Node, Shape, Tensor
from ..._engine.runtime.arguments import as_integer
from ..._native import DelayCaller
from .base import StreamKernel, result


class Delay(DelayCaller, StreamKernel):
    """Delays the last axis of int16 or float32 input by `delay_length` samples, from zeros.

    Each position along the leading axes is a stream of its own. Chunks may have any length.
    """

    __module__ = "tinykernels"  # the name that pickles hold

    def __init__(self, delay_length: int) -> None:
        length = as_integer(delay_length, "delay_length")
        super().__init__(Tensor((1,), INT16), delay_length=length)

    def _node(self, x: Tensor) -> Node:
        return Node("SignalDelay", [x], [result(x.dtype)], self._given, is_custom=True)

    def _stream_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], 1)
