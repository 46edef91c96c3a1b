"""Builds the nodes that take the place of others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..._engine.errors import Refusal
from ..._engine.graph import INT8, INT32, Array, DType, Node, Quantization, Shape, Tensor
from ..._engine.numerics.quantization import quantize_multiplier

MOST_JOINED = 10  # by one CONCATENATION of TFLM's


def constant(values: Any, dtype: DType = INT32, quantization: Quantization | None = None) -> Tensor:
    data: Array = np.array(values, dtype, order="C")
    return Tensor(data.shape, dtype, quantization, data)


def in_int8(tensor: Tensor) -> Tensor:
    """Returns a new int8 tensor for the real values of a uint8 one."""
    return Tensor(tensor.shape, INT8, Quantization.of(tensor.scale or 1, tensor.zero_point - 128))


def activation_of(node: Node) -> int:
    return int(node.options.get("fused_activation_function", 0))


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return *shape[:axis], length, *shape[axis + 1 :]


class Draft:
    """Collects nodes. Each method adds those for one step, and returns its result."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def add(
        self, op: str, inputs: Sequence[Tensor | None], output: Tensor, **options: Any
    ) -> Tensor:
        self.nodes.append(Node(op, list(inputs), [output], options))
        return output

    def again(
        self, node: Node, inputs: Sequence[Tensor | None], output: Tensor, **changes: Any
    ) -> Tensor:
        """Adds a copy of a node with other operands, and perhaps other options."""
        options = node.options | changes
        self.nodes.append(replace(node, inputs=list(inputs), outputs=[output], options=options))
        return output

    def pairwise(self, op: str, left: Tensor, right: Tensor | float) -> Tensor:
        """Adds an elementwise op whose result is of the left operand's kind."""
        if not isinstance(right, Tensor):
            right = constant(right, left.dtype, left.quantization)
        options = {"fused_activation_function": 0} if op in ("ADD", "DIV", "MUL", "SUB") else {}
        output = left.like(np.broadcast_shapes(left.shape, right.shape))
        return self.add(op, [left, right], output, **options)

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        return self.add("CAST", [x], Tensor(x.shape, dtype))

    def requantize(self, x: Tensor, multiplier: float, y: Tensor) -> Tensor:
        """Scales int32 values as a layer scales its sums, into a tensor like `y`."""
        # One float32 scale cannot hold the multiplier, but the ratio of two can.
        mantissa, exponent = math.frexp(multiplier)
        ratio = Fraction(mantissa).limit_denominator(1 << 24)
        if quantize_multiplier(math.ldexp(ratio, exponent)) != quantize_multiplier(multiplier):
            raise Refusal("no two scales give its multiplier")
        above = Quantization.of(math.ldexp(ratio.numerator, exponent))
        below = Quantization.of(ratio.denominator, y.zero_point)
        sums = self.copy(x, Tensor(x.shape, INT32, above))
        return self.copy(self.add("QUANTIZE", [sums], Tensor(x.shape, y.dtype, below)), y.like())

    def clamp(self, x: Tensor, low: float, high: float) -> Tensor:
        return self.pairwise("MINIMUM", self.pairwise("MAXIMUM", x, low), high)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return x if x.shape == tuple(shape) else self.copy(x, x.like(shape))

    def copy(self, x: Tensor, output: Tensor) -> Tensor:
        """Gives the same bytes to a tensor with another shape or quantization."""
        return self.add("RESHAPE", [x, constant(output.shape)], output)

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        return self.add(
            "TRANSPOSE", [x, constant(order)], x.like([x.shape[axis] for axis in order])
        )

    def slice(self, x: Tensor, axis: int, kept: range) -> Tensor:
        if len(kept) == x.shape[axis]:
            return x
        shape, starts = (
            with_length(x.shape, axis, len(kept)),
            with_length((0,) * x.rank, axis, kept.start),
        )
        return self.add("SLICE", [x, constant(starts), constant(shape)], x.like(shape))

    def pad(self, x: Tensor, margins: Sequence[Sequence[int]]) -> Tensor:
        """Pads with the value that stands for zero."""
        if not np.any(margins):
            return x
        shape = [length + sum(ends) for length, ends in zip(x.shape, margins, strict=True)]
        return self.add("PAD", [x, constant(margins)], x.like(shape))

    def join(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        if len(parts) == 1:
            return parts[0]
        if len(parts) > MOST_JOINED:
            starts = range(0, len(parts), MOST_JOINED)
            return self.join([self.join(parts[k : k + MOST_JOINED], axis) for k in starts], axis)
        shape = with_length(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
        return self.add("CONCATENATION", parts, parts[0].like(shape), axis=axis)

    def gather(self, table: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
        shape = *table.shape[:axis], *indices.shape, *table.shape[axis + 1 :]
        return self.add("GATHER", [table, indices], table.like(shape), axis=axis)

    def ending_in(self, results: Sequence[Tensor], outputs: Sequence[Tensor]) -> list[Node]:
        """Returns the nodes, changed so that they write these outputs in place of the results."""
        for result, output in zip(results, outputs, strict=True):
            last = self.nodes[-1] if self.nodes else None
            is_own = last and last.outputs == [result] and results.count(result) == 1
            if last and is_own and result.shape == output.shape:
                self.nodes[-1] = replace(last, outputs=[output])
            else:
                self.copy(result, output)
        return self.nodes
