"""A node's operands and window as TFLM's kernels see them, without judging either."""

from __future__ import annotations

from typing import NamedTuple

from .._engine.errors import Refusal
from .._engine.graph import OPAQUE, Node, Tensor
from .._engine.ops.nn._window import SAME, slide

_ABSENT = Tensor((0,), OPAQUE)


def operand(node: Node, index: int) -> Tensor:
    # An input that is left out counts as empty, and as of no type.
    return node.input_at(index) or _ABSENT


def result(node: Node) -> Tensor:
    return node.outputs[0] if node.outputs else _ABSENT


def dimension(tensor: Tensor, axis: int) -> int:
    return tensor.shape[axis] if -tensor.rank <= axis < tensor.rank else 1


def scale_count(tensor: Tensor) -> int:
    return 0 if tensor.quantization is None else len(tensor.quantization.scales)


class KernelAxis(NamedTuple):
    size: int  # of the input
    outputs: int
    taps: int
    stride: int
    dilation: int
    pad: int  # cells in front

    def reach(self, outputs: range) -> range:
        """Returns the cells that these outputs' windows cover, counting the padding."""
        last = outputs[-1] * self.stride + (self.taps - 1) * self.dilation
        return range(outputs[0] * self.stride - self.pad, last + 1 - self.pad)

    @property
    def excess(self) -> int:
        """Returns the cells of padding in all, without dilation.

        Negative if some input is left over.
        """
        return (self.outputs - 1) * self.stride + self.taps - self.size


class Convolution(NamedTuple):
    """The window of a convolution or a pool."""

    rows: KernelAxis
    columns: KernelAxis
    batches: int
    depth: int  # of the input
    filter_depth: int
    output_depth: int

    @classmethod
    def of(cls, node: Node) -> Convolution:
        is_transposed = node.op == "TRANSPOSE_CONV"
        image, weights = operand(node, 2 if is_transposed else 0), operand(node, 1)

        def along(axis: int, letter: str) -> KernelAxis:
            size, outputs, taps = (dimension(t, axis) for t in (image, result(node), weights))
            taps = node.options.get("filter_height" if axis == 1 else "filter_width", taps)
            stride = max(node.options.get(f"stride_{letter}", 1), 1)
            dilation = max(node.options.get(f"dilation_{letter}_factor", 1), 1)
            covered, padding = outputs if is_transposed else size, node.options.get("padding", SAME)
            try:
                pad = slide(covered, taps, stride, padding, dilation).before
            except Refusal:  # the survey reports it
                pad = 0
            return KernelAxis(size, outputs, taps, stride, dilation, pad)

        depths = (dimension(tensor, 3) for tensor in (image, weights, result(node)))
        return cls(along(1, "h"), along(2, "w"), dimension(image, 0), *depths)

    @property
    def taps(self) -> int:
        return self.rows.taps * self.columns.taps

    @property
    def is_dilated(self) -> bool:
        return (self.rows.dilation, self.columns.dilation) != (1, 1)

    @property
    def is_padded(self) -> bool:
        return bool(self.rows.pad or self.columns.pad)


def with_more_axes(most: int, node: Node) -> Tensor | None:
    """Returns an operand or a result that has more than this many axes, if there is one."""
    return next((t for t in (*node.inputs, *node.outputs) if t and t.rank > most), None)
