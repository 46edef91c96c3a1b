"""Ops that join tensors along an axis."""

from __future__ import annotations

from ...graph import BOOL, INT8, INT16, INT64
from ...lowering import Op, Value, builtin
from ._operands import (
    COMMON_TYPES,
    check_same_quantization,
    check_size,
    checked_axis,
    most_axes,
    moved,
)
from ._strided import Strided, copy


@builtin("CONCATENATION")
def concatenation(op: Op) -> None:
    parts, axis = _concatenation_operands(op)
    first, length = parts[0], sum(part.shape[axis] for part in parts)
    shape = (*first.shape[:axis], length, *first.shape[axis + 1 :])
    output, start = Strided.of(op.output(0, shape, first.dtype)), 0
    for part in parts:
        stop = start + part.shape[axis]
        copy(op, Strided.of(part), output.along(axis, range(start, stop)))
        start = stop


def _concatenation_operands(op: Op) -> tuple[list[Value], int]:
    """Returns the checked inputs, and the axis counted from the front."""
    op.check_counts(len(op.node.inputs) if op.target.is_litert else range(1, 11))
    first, output = moved(op, 0, *COMMON_TYPES, INT64, BOOL), op.declared()
    op.check_rank(first, 1, most_axes(op, 6))
    parts = op.inputs(first.dtype)
    if op.activation:
        op.fail(f"{op.target.title} takes no fused activation here")
    axis = checked_axis(op, op.option("axis"), first.rank)
    others = first.shape[:axis] + first.shape[axis + 1 :]
    for part in parts:
        if part.rank != first.rank or part.shape[:axis] + part.shape[axis + 1 :] != others:
            op.fail(f"{first} and {part} may differ only along axis {axis}")
        if first.dtype == INT8:
            check_same_quantization(op, part, output)
    for tensor in (*parts, output) if first.dtype == INT16 else ():
        if tensor.zero_point:
            op.fail(f"{tensor} must have zero point 0, found {tensor.zero_point}")
    return parts, axis


@builtin("PACK")
def pack(op: Op) -> None:
    first = moved(op, 0, *COMMON_TYPES, INT64)
    op.check_counts(op.option("values_count"))
    parts, axis = op.inputs(first.dtype), checked_axis(op, op.option("axis"), first.rank + 1)
    before, after = first.shape[:axis], first.shape[axis:]
    shape = (*before, len(parts), *after)
    if not op.infers_shape:
        op.check_shape(op.declared(), shape)  # TFLM interleaves by it, so even its 1s count
    output = Strided.of(op.output(0, shape, first.dtype))
    for index, part in enumerate(parts):
        check_size(op, part, first.size)
        place = output.along(axis, range(index, index + 1))
        copy(op, Strided.of(part, place.shape), place)
