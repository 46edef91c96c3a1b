"""Builtin nodes, one after another, for the graphs that we export."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._engine.graph import INT32, Array, DType, Node, Shape, Tensor
from .nodes import constant

_WITH_ACTIVATION = ("ADD", "SUB", "MUL", "DIV")


def int32(values: Any) -> Tensor:
    return constant(np.array(values, INT32))


class Nodes(list[Node]):
    """Each method appends a node, and returns its output."""

    def add(self, node: Node) -> Tensor:
        self.append(node)
        return node.outputs[0]

    def op(self, name: str, inputs: Sequence[Tensor], output: Tensor, **options: Any) -> Tensor:
        return self.add(Node(name, list(inputs), [output], options))

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        return x if x.dtype == dtype else self.op("CAST", [x], Tensor(x.shape, dtype))

    def arithmetic(self, name: str, a: Tensor, b: Tensor | Array | float) -> Tensor:
        other = b if isinstance(b, Tensor) else constant(np.array(b, a.dtype))
        options = {"fused_activation_function": 0} if name in _WITH_ACTIVATION else {}
        return self.op(name, [a, other], a.like(), **options)

    def reshape(self, x: Tensor, output: Tensor | Shape) -> Tensor:
        output = output if isinstance(output, Tensor) else x.like(output)
        return self.op("RESHAPE", [x, int32(output.shape)], output)

    def slice(self, x: Tensor, start: int, stop: int, step: int = 1) -> Tensor:
        """Slices the last axis."""
        leading = x.shape[:-1]
        bounds = [0] * len(leading) + [start], [*leading, stop], [1] * len(leading) + [step]
        output = x.like((*leading, len(range(start, stop, step))))
        return self.op("STRIDED_SLICE", [x, *map(int32, bounds)], output, begin_mask=0)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        """Vectors, end to end."""
        whole = parts[0].like((sum(part.size for part in parts),))
        return self.op("CONCATENATION", parts, whole, axis=0)

    def maximum(self, x: Tensor) -> Tensor:
        """Takes the maximum of all values, and keeps the rank."""
        axes = int32(range(x.rank))
        return self.op("REDUCE_MAX", [x, axes], x.like((1,) * x.rank), keep_dims=True)

    def product(self, x: Tensor, matrix: Array) -> Tensor:
        """Multiplies each row of `x` by each row of the matrix."""
        weights = constant(np.ascontiguousarray(matrix, x.dtype))
        output = x.like((x.size // matrix.shape[1], len(matrix)))
        return self.op("FULLY_CONNECTED", [x, weights], output, fused_activation_function=0)
