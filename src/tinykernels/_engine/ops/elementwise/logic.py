"""Comparisons, logic and SELECT_V2. Follows tensorflow/lite/micro/kernels/comparisons.cc."""

from __future__ import annotations

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, INT64
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import scale_of
from ._steps import (
    binary_operands,
    broadcast_shape,
    fractional_multiplier,
    map_elements,
    map_pairs,
    requantize,
    scaling,
    spread,
    unary_operands,
)

_ORDERED = FLOAT32, INT8, INT32, INT64
# For each op: its kernel, whether that takes the operands swapped, and the types that TFLM takes.
_COMPARISONS = {
    "EQUAL": ("equal", False, (*_ORDERED, BOOL)),
    "NOT_EQUAL": ("not_equal", False, (*_ORDERED, BOOL)),
    "LESS": ("less", False, _ORDERED),
    "LESS_EQUAL": ("less_equal", False, _ORDERED),
    "GREATER": ("less", True, (*_ORDERED, INT16)),
    "GREATER_EQUAL": ("less_equal", True, _ORDERED),
}


@builtin(*_COMPARISONS)
def compare(op: Op) -> None:
    kernel, is_swapped, dtypes = _COMPARISONS[op.name]
    left, right, y = binary_operands(op, *dtypes, gives=BOOL)
    if left.dtype == INT16:
        # TFLM never sets the multipliers for int16. In a zeroed arena, all values compare as zero.
        op.copy(None, y)
        return
    if left.dtype == INT8:
        left, right = _comparable(op, left), _comparable(op, right)
    if is_swapped:
        left, right = right, left
    map_pairs(op, typed(kernel, left.dtype), left, right, y)


def _comparable(op: Op, x: Value) -> Value:
    """Returns the real value, rounded to 8 fraction bits."""
    fractional_multiplier(op, scale_of(x), "an input's scale is too large")
    real = op.temporary(x.shape, INT32)
    requantize(op, x, real, headroom=8, **scaling(x, real, x.scale))
    return real


@builtin("LOGICAL_AND", "LOGICAL_OR")
def combine(op: Op) -> None:
    map_pairs(op, typed(op.name.lower(), BOOL), *binary_operands(op, BOOL))


@builtin("LOGICAL_NOT")
def negate(op: Op) -> None:
    map_elements(op, "logical_not_bool", *unary_operands(op, BOOL))


@builtin("SELECT_V2")
def select(op: Op) -> None:
    op.check_counts(3)
    condition, if_true = op.input(0, BOOL), op.input(1, FLOAT32, INT8, INT16)
    if_false = op.input(2, if_true.dtype)
    y = op.output(0, broadcast_shape(op, condition, if_true, if_false), if_true.dtype)
    op.step(
        typed("select", y.dtype),
        condition=spread(op, condition, y.shape),
        if_true=spread(op, if_true, y.shape),
        if_false=spread(op, if_false, y.shape),
        output=y,
        count=y.size,
    )
