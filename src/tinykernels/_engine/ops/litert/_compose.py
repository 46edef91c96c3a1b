"""The means to pick nodes by their types, and to make an op of other ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...graph import Array, DType, Node, Quantization, Tensor
from ...lowering import Op, Value, function_for
from ...lowering.registry import Condition, OpFunction
from .. import register


def takes(*dtypes: DType, at: int = 0) -> Condition:
    return lambda node: (tensor := node.input_at(at)) is not None and tensor.dtype in dtypes


def gives(*dtypes: DType) -> Condition:
    return lambda node: any(tensor.dtype in dtypes for tensor in node.outputs)


def has_blocks(node: Node) -> bool:
    return (weights := node.input_at(1)) is not None and weights.blocks is not None


def is_per_channel(tensor: Tensor | None) -> bool:
    return bool(
        tensor and not tensor.blocks and tensor.quantization and tensor.quantization.scales.size > 1
    )


def retyped(tensor: Tensor, dtype: DType, quantization: Quantization | None = None) -> Tensor:
    """Returns an output like the one that is declared."""
    return Tensor(
        tensor.shape, dtype, quantization, name=tensor.name, shape_signature=tensor.shape_signature
    )


def _results(op: Op, node: Node, function: OpFunction | None) -> list[Value]:
    register(node.op)
    part = op.for_node(node)
    function = function or function_for(node, op.target)
    assert function is not None
    function(part)
    if len(part.results) != len(node.outputs):
        op.fail(f"expected {len(part.results)} outputs, found {len(node.outputs)}")
    return [
        Value.of(tensor, value.shape, data=value.data, buffer=value.buffer, offset=value.offset)
        for tensor, (_, value) in zip(node.outputs, sorted(part.results.items()), strict=True)
    ]


def apply(
    op: Op, name: str, inputs: Sequence[Value | Array], y: Tensor | DType, **options: Any
) -> Value:
    """Returns the result of another builtin, with the type and quantization of `y`."""
    values = [x if isinstance(x, Value) else Value.constant(np.asarray(x)) for x in inputs]
    output = y if isinstance(y, Tensor) else Tensor((), y)
    return _results(op, Node(name, list(values), [output], options), None)[0]


def again(
    op: Op,
    inputs: Sequence[Tensor | None] | None = None,
    outputs: Sequence[Tensor] | None = None,
    function: OpFunction | None = None,
) -> list[Value]:
    """Returns the results of this node with other tensors, from `function` or whichever takes
    those.
    """
    node = op.node
    inputs = node.inputs if inputs is None else inputs
    outputs = node.outputs if outputs is None else outputs
    return _results(
        op, Node(node.op, list(inputs), list(outputs), node.options, node.is_custom), function
    )


def give_all(op: Op, values: Sequence[Value]) -> None:
    for index, value in enumerate(values):
        op.alias(index, value)


def cast(op: Op, x: Value, dtype: DType) -> Value:
    # A constant integer stays a constant.
    if x.dtype == dtype:
        return x
    if x.data is not None and x.dtype.kind in "iub":
        op.reserve(x.size * dtype.itemsize)
        return Value.constant(x.data.astype(dtype))
    return apply(op, "CAST", [x], dtype)


def axis_last(op: Op, x: Value, *axes: int) -> Value:
    """Moves these axes behind the others."""
    order = [axis for axis in range(x.rank) if axis not in axes] + list(axes)
    return apply(op, "TRANSPOSE", [x, np.array(order, np.int32)], x)
