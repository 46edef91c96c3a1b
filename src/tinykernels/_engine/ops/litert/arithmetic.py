"""Binary ops, and types of them, that TFLM lacks.

Follows add.cc, floor_div.cc, pow.cc, comparisons.cc and select.cc in tflite/kernels.
"""

from __future__ import annotations

import numpy as np

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32, Array, Node
from ...lowering import Op, Value, litert, typed
from ...numerics.quantization import FLOAT32_MAX, float_range, scale_of
from ..elementwise._steps import (
    binary_operands,
    broadcast_shape,
    computed_pairs,
    map_pairs,
    map_quotients,
    requantize,
    scaling,
)
from ._compose import again, apply, cast, give_all, takes

COMPARISONS = "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"


@litert("ADD", "SUB", "MUL", when=takes(INT64))
@litert(
    "ADD",
    when=lambda node: takes(INT32)(node) and bool(node.options.get("fused_activation_function")),
)
@litert("FLOOR_DIV", "FLOOR_MOD", when=takes(INT8, INT16, INT32, INT64))
def integer_arithmetic(op: Op) -> None:
    """Computes in int64. TFLM ignores the activation of an int32 ADD."""
    op.check_counts(2)
    left = op.input(0, INT8, INT16, INT32, INT64)
    right = op.input(1, left.dtype)
    kernel, y = (
        typed(op.name.lower(), INT64),
        op.temporary(broadcast_shape(op, left, right), left.dtype),
    )

    def divide(a: Array, b: Array) -> Array:
        return computed_pairs(op, kernel, a.astype(INT64), b.astype(INT64)).astype(INT8)

    if not map_quotients(op, left, right, y, 0, divide):
        wide = op.temporary(y.shape, INT64)
        map_pairs(op, kernel, cast(op, left, INT64), cast(op, right, INT64), wide)
        y = cast(op, wide, left.dtype)
    for name, bound in zip(("MAXIMUM", "MINIMUM"), float_range(op.activation), strict=True):
        if abs(bound) != FLOAT32_MAX:
            y = apply(op, name, [y, np.array(bound, y.dtype)], y.dtype)
    op.alias(0, y)


@litert("POW")
def power(op: Op) -> None:
    base, exponent, y = binary_operands(op, FLOAT32, INT32)
    is_lone = y.dtype == FLOAT32 and exponent.size == 1 and exponent.shape != base.shape
    map_pairs(op, typed("pow_by_squares" if is_lone else "pow", y.dtype), base, exponent, y)


@litert("ATAN2")
def arctangent(op: Op) -> None:
    map_pairs(op, "atan2_f32", *binary_operands(op, FLOAT32))


@litert(*COMPARISONS, when=takes(INT8, UINT8, INT16))
def compare_narrow(op: Op) -> None:
    """Compares as TFLM compares int8, but at any scale.

    LiteRT orders int16 by the stored values.
    """
    op.check_counts(2)
    operands = op.inputs(op.input(0).dtype)
    orders_int16 = operands[0].dtype == INT16 and op.name not in ("EQUAL", "NOT_EQUAL")
    if orders_int16 or all(x.quantization is None for x in operands):
        give_all(op, again(op, [cast(op, x, INT32) for x in operands]))
    else:
        give_all(op, again(op, [_with_eight_fraction_bits(op, x) for x in operands]))


def _with_eight_fraction_bits(op: Op, x: Value) -> Value:
    real = op.temporary(x.shape, INT32)
    fields = scaling(x, real, scale_of(x))
    if x.dtype == UINT8:
        x = apply(op, "CAST", [x], INT16)
    requantize(op, x, real, headroom=8, **fields)
    return real


@litert("SELECT")
def select(op: Op) -> None:
    # A condition of one axis picks whole rows.
    op.check_counts(3)
    condition, if_true, if_false = op.input(0, BOOL), op.input(1), op.input(2)
    if condition.rank == 1 < if_true.rank:
        condition = condition.view(condition.shape + (1,) * (if_true.rank - 1))
    op.alias(0, apply(op, "SELECT_V2", [condition, if_true, if_false], op.declared()))


def _selects_other_type(node: Node) -> bool:
    return takes(BOOL, UINT8, INT32, UINT32, INT64, at=1)(node)


@litert("SELECT_V2", when=_selects_other_type)
def select_bytes(op: Op) -> None:
    # TFLM's kernels only move the elements, so any type passes as one of theirs.
    op.check_counts(3)
    condition, if_true = op.input(0, BOOL), op.input(1)
    if_false, dtype = op.input(2, if_true.dtype), if_true.dtype
    shape = broadcast_shape(op, condition, if_true, if_false)
    piece = INT8 if dtype.itemsize == 1 else FLOAT32
    pieces = [
        x.view((*x.shape, dtype.itemsize // piece.itemsize), piece) for x in (if_true, if_false)
    ]
    y = apply(op, "SELECT_V2", [condition.view((*condition.shape, 1)), *pieces], piece)
    op.alias(0, y.view(shape, dtype))
