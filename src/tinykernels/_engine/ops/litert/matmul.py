"""BATCH_MATMUL of int16 by int8, and by weights with a scale for each column.

Follows tflite/kernels/batch_matmul.cc, which takes several scales for a scale of zero. Here each
column gets what LiteRT gives for that column and its scale alone.
"""

from __future__ import annotations

import math

import numpy as np

from ...graph import INT8, INT16, INT32, Node
from ...lowering import Op, Value, litert
from ..elementwise._steps import require_symmetric
from ._compose import again, apply, axis_last, cast, give_all, is_per_channel, takes

_MOST_MATRICES = 1024


def _is_mixed(node: Node) -> bool:
    has_scales = takes(INT8)(node) and is_per_channel(node.input_at(1))
    return takes(INT8, at=1)(node) and (has_scales or takes(INT16)(node))


@litert("BATCH_MATMUL", when=_is_mixed)
def by_int8(op: Op) -> None:
    op.check_counts(2)
    left, right = op.input(0), op.input(1)
    op.check_rank(left, 2, 5)
    op.check_rank(right, 2, 5)
    require_symmetric(op, left, op.declared())
    if right.quantization and right.quantization.zero_points.any():
        op.fail(f"the zero point of {right} must be 0")
    is_one_constant = right.data is not None and 0 < right.size == math.prod(right.shape[-2:])
    if is_one_constant or is_per_channel(right):
        op.alias(0, _as_dense_layers(op, left, right))
        return
    wide = cast(op, right.view(right.shape), INT16)
    wide.quantization = right.quantization
    give_all(op, again(op, [left, wide]))


def _as_dense_layers(op: Op, left: Value, right: Value) -> Value:
    weights, column_axis = op.constant(1), right.rank - 1 - bool(op.option("adj_y"))
    if is_per_channel(right) and right.quantization and right.quantization.axis != column_axis:
        op.fail(f"the scales of {right} must lie along its columns, axis {column_axis}")
    weights = np.moveaxis(weights, column_axis, -2)
    x = axis_last(op, left, left.rank - 2) if op.option("adj_x") else left
    (rows, depth), columns = x.shape[-2:], weights.shape[-2]
    if depth != weights.shape[-1] or not weights.size:
        op.fail(f"the inner lengths of {left} and {right} differ, or are 0")
    try:
        stack = np.broadcast_shapes(x.shape[:-2], weights.shape[:-2])
    except ValueError:
        op.fail(f"the leading axes of {left} and {right} do not broadcast")

    def product(part: Value, place: tuple[int, ...]) -> Value:
        op.reserve(depth * columns)
        matrix = Value.constant(np.broadcast_to(weights, (*stack, columns, depth))[place].copy())
        part.quantization, matrix.quantization = left.quantization, right.quantization
        return apply(op, "FULLY_CONNECTED", [part, matrix], op.declared())

    if not 0 < math.prod(stack) <= (_MOST_MATRICES if weights.size > depth * columns else math.inf):
        op.fail(f"expected 1 to {_MOST_MATRICES} products of {left} and {right}")
    if weights.size == depth * columns:
        return product(x.view(x.shape), (0,) * len(stack)).view((*stack, rows, columns))
    spread = apply(op, "BROADCAST_TO", [x, np.array((*stack, rows, depth), INT32)], x)
    size = np.array((*[1] * len(stack), rows, depth), INT32)
    parts = [
        product(apply(op, "SLICE", [spread, np.array((*place, 0, 0), INT32), size], x), place)
        for place in np.ndindex(stack)
    ]
    joined = apply(op, "PACK", parts, op.declared(), values_count=len(parts))
    return joined.view((*stack, rows, columns))
