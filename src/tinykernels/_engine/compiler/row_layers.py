"""The nodes that make each row of their output from a few neighbouring rows of their inputs.

A tensor's rows lie along its first axis that is longer than 1. None of these ops can fail.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..graph import INT32, Node, Shape, Tensor
from ..lowering.remedies import is_hybrid
from ..ops.nn._window import BORDER, VALID, Axis, slide

RESHAPES = "EXPAND_DIMS", "RESHAPE", "SQUEEZE"
_WINDOWED = "AVERAGE_POOL_2D", "CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D"
_BY_LAST_AXIS = "FULLY_CONNECTED", "L2_NORMALIZATION", "SOFTMAX"
_BY_ELEMENT = (
    "ABS ADD CAST DEQUANTIZE ELU EXP GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC MAXIMUM MINIMUM MUL "
    "NEG PRELU QUANTIZE RELU RELU6 SQUARE SQUARED_DIFFERENCE SUB TANH"
)


class RowLayer(NamedTuple):
    node: Node
    sources: list[Tensor]  # the inputs that are no constants
    place: int  # of the axis that holds the rows
    axis: Axis
    across: Axis | None = None  # an image's other axis

    def rows_for(self, outputs: range) -> range:
        """Returns the rows that these outputs read. Those outside the input are padding."""
        start = outputs.start * self.axis.stride - self.axis.before
        return range(start, start + self.axis._replace(outputs=len(outputs)).reach)

    def rows_within(self, inputs: range) -> range:
        """Returns the outputs that read only these rows."""
        axis, first = self.axis, self.rows_for(range(1))
        start = -((first.start - inputs.start) // axis.stride)
        end = min((inputs.stop - first.stop) // axis.stride + 1, axis.outputs)
        if self.node.op == "PAD":  # so that an edge is never made of padding alone
            return range(start + (start > 0), end - (end < axis.outputs))
        return range(start, end)

    def shape_of(self, tensor: Tensor, batches: int, rows: int) -> Shape:
        if self.node.op in _BY_LAST_AXIS:
            return batches, rows, tensor.shape[-1]
        return batches, *tensor.shape[1 : self.place], rows, *tensor.shape[self.place + 1 :]

    def on(self, inputs: list[Tensor], output: Tensor, padding: tuple[int, int]) -> Node:
        """Returns the node for other tensors, with so many rows of padding at each end."""
        node, new = self.node, dict(zip(self.sources, inputs, strict=True))
        operands, options = [t and new.get(t, t) for t in node.inputs], dict(node.options)
        extra = output.rank - node.outputs[0].rank
        if self.across is not None:
            sides = (
                self.across.before,
                self.across.padded_size - self.across.before - self.across.size,
            )
            options |= {"padding": VALID, BORDER: (padding, sides)[:: 1 if self.place == 1 else -1]}
        elif node.op == "PAD":
            margins = np.array(_margins(node), INT32)
            margins[self.place] = padding
            operands[1] = Tensor(margins.shape, INT32, data=margins)
        elif node.op == "FULLY_CONNECTED":
            options["keep_num_dims"] = True
        elif node.op == "CONCATENATION":
            options["axis"] = options.get("axis", 0) % node.outputs[0].rank + extra
        return replace(node, inputs=operands, outputs=[output], options=options)


def row_layer(node: Node, sources: list[Tensor]) -> RowLayer | None:
    x, y = sources[0], node.outputs[0] if len(node.outputs) == 1 else None
    if node.is_custom or y is None or is_hybrid(node) or x.size < 2 or not y.size:
        return None
    place = next(k for k, length in enumerate(x.shape) if length > 1)
    rows, is_first = x.shape[place], sources == node.inputs[:1]
    if node.op in _BY_LAST_AXIS and is_first and x.rank > 1:
        rows, weights = x.size // x.shape[-1], node.input_at(1)
        is_by_rows = y.size == rows * y.shape[-1] and (weights or x).shape[-1] == x.shape[-1]
        return RowLayer(node, sources, 1, Axis(rows, rows)) if is_by_rows else None
    if y.rank != x.rank:
        return None
    if node.op in _WINDOWED and is_first and place in (1, 2):
        axes = [_axis_of(node, x, k, letter) for k, letter in ((1, "h"), (2, "w"))]
        fits = y.shape[1:3] == tuple(axis.outputs for axis in axes) and y.shape[place] > 1
        return RowLayer(node, sources, place, axes[place - 1], axes[2 - place]) if fits else None
    if node.op == "PAD" and is_first and place and (margins := _margins(node)):
        axis = Axis(rows, y.shape[place], before=margins[place][0])
        return None if np.any(margins[:place]) else RowLayer(node, sources, place, axis)
    if node.op == "CONCATENATION" or node.op in _BY_ELEMENT.split():
        leading, constants = (
            y.shape[: place + 1],
            [t for t in node.inputs if t and t not in sources],
        )
        are_alike = all(t.rank == y.rank and t.shape[: place + 1] == leading for t in sources)
        repeats = all(set(t.shape[: max(t.rank - y.rank + place + 1, 0)]) <= {1} for t in constants)
        if are_alike and repeats:
            return RowLayer(node, list(dict.fromkeys(sources)), place, Axis(rows, rows))
    return None


def _margins(node: Node) -> list[list[int]]:
    given = node.input_at(1)
    return [] if given is None or given.data is None else given.data.reshape(-1, 2).tolist()


def _axis_of(node: Node, x: Tensor, place: int, letter: str) -> Axis:
    option = node.options.get
    taps = option(("filter_height", "filter_width")[place - 1]) or node.input_shape(1)[place]
    stride, dilation = option(f"stride_{letter}", 1), option(f"dilation_{letter}_factor", 1)
    return slide(x.shape[place], taps, stride, option("padding", 0), dilation)
