"""BATCH_MATMUL. Follows tensorflow/lite/micro/kernels/batch_matmul.cc."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...graph import FLOAT32, INT8, INT16, Shape
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import integer_range, quantize_multiplier, scale_of, zero_point_of
from ..elementwise._steps import require_symmetric
from ..tensor._strided import Strided, copy, dense_steps
from ._product import Clamp, Rescale, multiply

_RANK = 5
_SWAP_LAST_AXES = (0, 1, 2, 4, 3)
_PAIRED = "batch_matmul_paired_i8"
_TILE_COLUMNS = 32  # of that kernel, on the widest ISA


@builtin("BATCH_MATMUL")
def batch_matmul(op: Op) -> None:
    op.check_counts(2)
    left, right = op.input(0), op.input(1)
    op.check_type(left, FLOAT32, INT8, INT16)
    if right.dtype != left.dtype:
        op.fail(f"{op.target.title} cannot multiply these types: {left} and {right}")
    a, b = _matrices(op, left, "adj_x"), _matrices(op, right, "adj_y")
    (rows, depth), columns = a.shape[3:], b.shape[4]
    if b.shape[3] != depth:
        op.fail(f"the inner lengths of {left} and {right} differ: {depth} and {b.shape[3]}")
    pairs = list(zip(a.shape[:3], b.shape[:3], strict=True))
    if any(m != n and 1 not in (m, n) for m, n in pairs):
        op.fail(f"the leading axes of {left} and {right} do not broadcast")
    stack = tuple([n if m == 1 else m for m, n in pairs])
    shape = (*stack, rows, columns)[-max(left.rank, right.rank) :]
    y = op.output(0, shape, left.dtype, any_layout=True)
    op.overrule_declared_shape(shape)  # which had only to be as large
    arithmetic = {} if left.dtype == FLOAT32 else _requantization(op, left, right, y)
    if not y.size:
        return
    has_tuned_kernels = op.has_kernel(_PAIRED)
    is_one_constant = right.data is not None and right.size == depth * columns > 0
    is_like_weights = is_one_constant and right.dtype != INT16 and not right.zero_point
    if has_tuned_kernels and is_like_weights:
        _multiply_by_weights(op, a, right, y, arithmetic)
        return
    kernel = typed("batch_matmul", left.dtype)
    scratch: dict[str, Any] = {}
    if has_tuned_kernels and left.dtype == INT8 and arithmetic["shift"] <= 31:
        kernel = _PAIRED
        scratch["left_pairs"] = op.scratch((rows * (depth + 1) + _TILE_COLUMNS,), INT16)
        scratch["right_pairs"] = op.scratch((depth + 1, _TILE_COLUMNS), INT16)
    op.step(
        kernel,
        left=left,
        right=_in_order(op, b),
        output=y,
        stack=stack,
        left_strides=_strides(a.shape, a.steps, left.dtype.itemsize),
        right_strides=_strides(b.shape, dense_steps(b.shape, 1), 1)[:3],
        rows=rows,
        depth=depth,
        columns=columns,
        macs=y.size * depth,
        **arithmetic,
        **scratch,
    )


def _multiply_by_weights(
    op: Op, a: Strided, right: Value, y: Value, arithmetic: dict[str, int]
) -> None:
    assert right.data is not None
    weights = right.data.reshape(right.shape[-2:])
    finish: Clamp | Rescale = Clamp()
    if arithmetic:
        finish = Rescale(
            arithmetic["multiplier"],
            arithmetic["shift"],
            *integer_range(INT8),
            input_zero_point=arithmetic["left_zero_point"],
            output_zero_point=arithmetic["output_zero_point"],
        )
    by_column = weights if op.option("adj_y") else np.ascontiguousarray(weights.T)
    multiply(op, _in_order(op, a), by_column, None, y, finish)


def _matrices(op: Op, operand: Value, adjoint_option: str) -> Strided:
    op.check_rank(operand, 2, _RANK)
    view = Strided.of(operand, (1,) * (_RANK - operand.rank) + operand.shape)
    return view.transposed(_SWAP_LAST_AXES) if op.option(adjoint_option) else view


def _strides(shape: Shape, steps: Shape, itemsize: int) -> Shape:
    """Returns the strides in elements, with zero along the axes that broadcast."""
    return tuple([step // itemsize * (n > 1) for n, step in zip(shape, steps, strict=True)])


def _in_order(op: Op, view: Strided) -> Value:
    if view.is_contiguous:
        return view.value
    ordered = op.temporary(view.shape, view.value.dtype)
    copy(op, view, Strided.of(ordered))
    return ordered


def _requantization(op: Op, left: Value, right: Value, y: Value) -> dict[str, int]:
    require_symmetric(op, left, right, y)
    rounded = op.rounded
    multiplier, shift = quantize_multiplier(rounded(scale_of(left) * scale_of(right)) / scale_of(y))
    return {
        "left_zero_point": zero_point_of(left),
        "right_zero_point": zero_point_of(right),
        "output_zero_point": zero_point_of(y),
        "multiplier": multiplier,
        "shift": shift,
    }
