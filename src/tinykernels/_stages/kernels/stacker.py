"""Stacker."""

from __future__ import annotations

from ..._engine.graph import BOOL, INT16, Node, Tensor
from ..._engine.runtime.arguments import as_integer
from .base import StreamKernel, result


class Stacker(StreamKernel):
    """Stacks int16 or float32 frames with their neighbours in time, giving `(stacked, ready)`.

    A stack holds `left_context + 1 + right_context` frames of `num_channels`, flat and oldest
    first; the first frame stands in for those before it. The first stack is ready once its right
    context has arrived, and another every `step` frames. Otherwise `stacked` is zero.
    """

    __module__ = "tinykernels"  # the name that pickles hold

    def __init__(
        self, num_channels: int, left_context: int = 0, right_context: int = 0, step: int = 1
    ) -> None:
        channels = as_integer(num_channels, "num_channels")
        super().__init__(
            Tensor((max(channels, 1),), INT16),
            num_channels=channels,
            left_context=as_integer(left_context, "left_context"),
            right_context=as_integer(right_context, "right_context"),
            step=as_integer(step, "step"),
        )

    def _node(self, x: Tensor) -> Node:
        options = {
            name if name == "num_channels" else f"stacker_{name}": value
            for name, value in self._given.items()
        }
        return Node("SignalStacker", [x], [result(x.dtype), result(BOOL)], options, is_custom=True)
