"""Arithmetic on two or more tensors.

Follows add_common.cc, sub_common.cc, mul_common.cc, div.cc, add_n.cc, squared_difference.cc and
prelu_common.cc in tensorflow/lite/micro/kernels.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, INT64
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import (
    FLOAT32_MAX,
    Activation,
    float_range,
    integer_range,
    quantize_multiplier,
    quantized_range,
    scale_of,
    zero_point_of,
)
from ._steps import (
    binary_operands,
    broadcast_shape,
    computed_pairs,
    fractional_multiplier,
    map_elements,
    map_pairs,
    map_quantized_pairs,
    map_quotients,
    requantize,
    require_symmetric,
    scaling,
)

_SUM_HEADROOM = {INT8: 20, INT16: 15}
_SQUARE_HEADROOM = {INT8: 7, INT16: 0}


def _kernel(op: Op, x: Value) -> str:
    return typed(op.name.lower(), x.dtype)


def _unquantized(op: Op, left: Value, right: Value, y: Value, activation: int) -> None:
    low, high = float_range(activation)
    if y.dtype == INT32:
        lowest, highest = integer_range(INT32)
        low = lowest if low == -FLOAT32_MAX else int(low)
        high = highest if high == FLOAT32_MAX else int(high)
    map_pairs(op, _kernel(op, y), left, right, y, low=low, high=high)


def _refuse_quantized_int32(op: Op, *values: Value) -> None:
    for value in values:
        if value.dtype == INT32 and value.quantization is not None:
            op.fail(f"int32 must not be quantized here, but {value} is")


def _product_fields(
    left: Value, right: Value, y: Value, factor: tuple[int, int], activation: int = Activation.NONE
) -> dict[str, int]:
    low, high = quantized_range(activation, y)
    return {
        "left_zero_point": zero_point_of(left),
        "right_zero_point": zero_point_of(right),
        "output_zero_point": zero_point_of(y),
        "multiplier": factor[0],
        "shift": factor[1],
        "low": low,
        "high": high,
    }


def _common_scale_fields(left: float, right: float, headroom: int) -> dict[str, int]:
    # `left` and `right` are the factors that bring each operand to the common scale.
    left_multiplier, left_shift = quantize_multiplier(left)
    right_multiplier, right_shift = quantize_multiplier(right)
    return {
        "headroom": headroom,
        "left_multiplier": left_multiplier,
        "left_shift": left_shift,
        "right_multiplier": right_multiplier,
        "right_shift": right_shift,
    }


def _sum_scaling(op: Op, real: float) -> tuple[int, int]:
    return fractional_multiplier(op, real, "the output's scale is too small for the inputs'")


@builtin("ADD", "SUB")
def add_or_subtract(op: Op) -> None:
    left, right, y = binary_operands(op, FLOAT32, INT8, INT16, INT32)
    activation = op.activation
    if y.dtype not in _SUM_HEADROOM:
        _refuse_quantized_int32(op, left, right, *([y] if op.name == "SUB" else []))
        if y.dtype == INT32 and op.name == "ADD":
            activation = Activation.NONE  # TFLM ignores it
        _unquantized(op, left, right, y, activation)
        return

    headroom = _SUM_HEADROOM[y.dtype]
    common = 2 * max(scale_of(left), scale_of(right))
    reals = [left.scale / common, right.scale / common, common / ((1 << headroom) * scale_of(y))]
    if op.name == "SUB":
        reals = list(map(op.rounded, reals))
    fields = _product_fields(left, right, y, _sum_scaling(op, reals[2]), activation)
    fields |= _common_scale_fields(reals[0], reals[1], headroom)
    map_quantized_pairs(op, _kernel(op, y), left, right, y, **fields)


@builtin("MUL")
def multiply(op: Op) -> None:
    left, right, y = binary_operands(op, FLOAT32, INT8, INT16, INT32)
    if y.dtype in (FLOAT32, INT32):
        _unquantized(op, left, right, y, op.activation)
        return
    require_symmetric(op, left, right, y)
    factor = quantize_multiplier(scale_of(left) * scale_of(right) / scale_of(y))
    fields = _product_fields(left, right, y, factor, op.activation)
    map_quantized_pairs(op, _kernel(op, y), left, right, y, **fields)


@builtin("DIV")
def divide(op: Op) -> None:
    left, right, y = binary_operands(op, FLOAT32, INT8, INT32)
    if y.dtype != INT8:
        _refuse_quantized_int32(op, left, right)
        _unquantized(op, left, right, y, op.activation)
        return
    rounded = op.rounded
    divisor = rounded(scale_of(right) * scale_of(y))
    factor = quantize_multiplier(rounded(scale_of(left) / divisor) if divisor else math.inf)
    fields = _product_fields(left, right, y, factor, op.activation)
    quotients = functools.partial(computed_pairs, op, "div_i8", **fields)
    if not map_quotients(op, left, right, y, right.zero_point, quotients):
        map_pairs(op, "div_i8", left, right, y, **fields)


@builtin("SQUARED_DIFFERENCE")
def squared_difference(op: Op) -> None:
    left, right, y = binary_operands(op, FLOAT32, INT8, INT16, INT32)
    if y.dtype not in _SQUARE_HEADROOM:
        map_pairs(op, _kernel(op, y), left, right, y)
        return
    require_symmetric(op, left, right, y)
    headroom = _SQUARE_HEADROOM[y.dtype]
    common = 2 * max(scale_of(left), scale_of(right))
    factor = quantize_multiplier(common * common / ((1 << 2 * headroom) * scale_of(y)))
    fields = _product_fields(left, right, y, factor)
    fields |= _common_scale_fields(left.scale / common, right.scale / common, headroom)
    map_quantized_pairs(op, _kernel(op, y), left, right, y, **fields)


@builtin("PRELU")
def prelu(op: Op) -> None:
    op.check_counts(2)
    x = op.input(0, FLOAT32, INT8, INT16)
    slopes = op.input(1, FLOAT32 if x.dtype == FLOAT32 else INT8)
    y = op.output(0, broadcast_shape(op, x, slopes), x.dtype)
    if x.dtype == FLOAT32:
        map_pairs(op, "prelu_f32", x, slopes, y)
        return
    factor = quantize_multiplier(scale_of(x) * scale_of(slopes) / scale_of(y))
    fields = _product_fields(x, slopes, y, factor)
    fields["positive_multiplier"], fields["positive_shift"] = quantize_multiplier(x.scale / y.scale)
    map_quantized_pairs(op, _kernel(op, y), x, slopes, y, **fields)


@builtin("MINIMUM", "MAXIMUM")
def extreme(op: Op) -> None:
    # TFLM compares stored values, whatever their quantization.
    left, right, y = binary_operands(op, FLOAT32, INT8, INT16, INT32, INT64)
    map_pairs(op, _kernel(op, y), left, right, y)


@builtin("FLOOR_DIV", "FLOOR_MOD")
def floored_division(op: Op) -> None:
    left, right, y = binary_operands(op, FLOAT32)
    map_pairs(op, _kernel(op, y), left, right, y)


@builtin("ADD_N")
def add_n(op: Op) -> None:
    if len(op.node.inputs) < 2:
        op.fail(f"expected at least 2 inputs, found {len(op.node.inputs)}")
    op.check_counts(len(op.node.inputs))
    first = op.input(0, FLOAT32, INT8)
    terms = op.inputs(first.dtype)
    for term in terms:
        op.check_shape(term, first.shape)
    y = op.output(0, first.shape, first.dtype, any_layout=True)
    if y.dtype == FLOAT32:
        zero = Value.constant(np.zeros((), FLOAT32))  # which turns a sum of -0 into +0
        _add_up(op, [zero, *terms], y, -math.inf, math.inf)
    else:
        _add_n_quantized(op, terms, y)


def _add_up(op: Op, terms: list[Value], y: Value, low: float, high: float) -> None:
    total = terms[0]
    for count, term in enumerate(terms[1:], 2):
        target = y if count == len(terms) else op.temporary(y.shape, y.dtype)
        map_pairs(op, typed("add", y.dtype), total, term, target, low=low, high=high)
        total = target


def _add_n_quantized(op: Op, terms: list[Value], y: Value) -> None:
    scale, zero_point = scale_of(terms[0]), zero_point_of(terms[0])
    widened = []
    for term in terms:
        if (term.scale, term.zero_point) != (scale, zero_point):
            op.fail(f"{term} must have the scale and zero point of {terms[0]}")
        widened.append(op.temporary(y.shape, INT32))
        map_elements(op, "cast_i8_i32", term, widened[-1])
    total = op.temporary(y.shape, INT32)
    _add_up(op, widened, total, *integer_range(INT32))

    # Halving a term that was shifted left is exact, so it can wait until after the sum.
    headroom = _SUM_HEADROOM[INT8]
    real = 2 * scale / ((1 << headroom) * scale_of(y))
    _sum_scaling(op, real)
    fields = scaling(total, y, real)
    # TFLM starts its sum from a stored 0, and so takes the zero point off once too often.
    fields["input_zero_point"] = zero_point * (len(terms) + 1)
    requantize(op, total, y, headroom - 1, **fields)
