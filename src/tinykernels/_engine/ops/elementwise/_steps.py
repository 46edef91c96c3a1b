"""How unary and binary ops become steps."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...graph import INT8, INT16, UINT8, Array, DType, Shape, Tensor
from ...lowering import Op, Value, typed
from ...numerics.quantization import integer_range, quantize_multiplier, zero_point_of
from ...program.maps import every_value

# A constant operand is broadcast ahead of time if it then has at most this many elements.
_SMALL_OUTPUT = 256
# From so many elements on, a table of 65,536 entries is worth the time to fill it.
_WORTH_A_WIDE_TABLE = 512
_TIME_FOR_AN_ENTRY = 8  # as the bytes that it takes from a file's allowance

_BYTES = np.arange(256, dtype=UINT8)
_TABLE_INPUTS = {dtype: _BYTES.view(dtype).astype(INT16) for dtype in (INT8, UINT8)}


def unary_operands(op: Op, *dtypes: DType) -> tuple[Value, Value]:
    """Returns the input, and an output of the same type."""
    op.check_counts(1)
    x = op.input(0, *dtypes)
    return x, op.output(0, x.shape, x.dtype, any_layout=True)


def binary_operands(
    op: Op, *dtypes: DType, gives: DType | None = None
) -> tuple[Value, Value, Value]:
    """Returns two inputs of one type, and the output, by default of that type too."""
    op.check_counts(2)
    left = op.input(0, *dtypes)
    right = op.input(1, left.dtype)
    shape = broadcast_shape(op, left, right)
    return left, right, op.output(0, shape, left.dtype if gives is None else gives, any_layout=True)


def broadcast_shape(op: Op, *operands: Value) -> Shape:
    shape = operands[0].shape
    for operand in operands[1:]:
        if operand.shape != shape:
            rank = max(len(shape), operand.rank)
            pairs = list(zip(_padded(shape, rank), _padded(operand.shape, rank), strict=True))
            if any(a != b and 1 not in (a, b) for a, b in pairs):
                op.fail(f"the shapes of {' and '.join(map(str, operands))} do not broadcast")
            shape = tuple(b if a == 1 else a for a, b in pairs)
    return shape


def require_symmetric(op: Op, *values: Value | Tensor) -> None:
    # Most int16 kernels of TFLM take no zero points.
    for value in values:
        if value.dtype == INT16 and value.zero_point:
            op.fail(f"the zero point of {value} must be 0, found {value.zero_point}")


def fractional_multiplier(op: Op, real: float, cause: str) -> tuple[int, int]:
    """Returns a multiplier that TFLM requires to lie between 0 and 1."""
    multiplier, shift = quantize_multiplier(real)
    if real <= 0 or shift > 0:
        op.fail(f"{cause}: it gives a multiplier of {real:.6g}, which must be between 0 and 1")
    return multiplier, shift


def scaling(x: Value, y: Value, real: float) -> dict[str, int]:
    """Returns the fields of a unary kernel that multiplies by `real` and saturates."""
    multiplier, shift = quantize_multiplier(real)
    low, high = integer_range(y.dtype)
    return {
        "input_zero_point": zero_point_of(x),
        "output_zero_point": zero_point_of(y),
        "multiplier": multiplier,
        "shift": shift,
        "low": low,
        "high": high,
    }


def map_elements(op: Op, kernel: str, x: Value, y: Value, **fields: Any) -> None:
    op.step(kernel, input=x, output=y, count=x.size, **fields)


def map_quantized(op: Op, kernel: str, x: Value, y: Value, **fields: Any) -> None:
    """Applies a kernel from int16 to int16: directly, or to 8-bit values through a table."""
    if x.dtype == INT16:
        map_elements(op, kernel, x, y, **fields)
        return
    entries = np.empty(256, INT16)
    op.compute(kernel, input=_TABLE_INPUTS[x.dtype], output=entries, count=256, **fields)
    map_elements(op, "lookup", x, y, table=entries.astype(UINT8))


def map_slow_function(op: Op, kernel: str, x: Value, y: Value, least: int, **fields: Any) -> bool:
    """Applies a kernel through a table, if that pays. Values below `least` count as that."""
    if x.dtype != INT8 and x.size < _WORTH_A_WIDE_TABLE:
        return False
    entries = op.zeros((1 << 8 * x.itemsize,), x.dtype)
    op.reserve(_TIME_FOR_AN_ENTRY * entries.size)
    values = np.maximum(every_value(x.itemsize).view(x.dtype), least)
    op.compute(kernel, input=values, output=entries, count=entries.size, **fields)
    map_elements(op, "lookup" if x.dtype == INT8 else "wide_lookup", x, y, table=entries)
    return True


def map_quotients(
    op: Op, left: Value, right: Value, y: Value, zero: int, divide: Callable[[Array, Array], Array]
) -> bool:
    """Divides int8 through a table, if that pays. `zero` is the stored value of a zero divisor."""
    if y.dtype != INT8 or y.size < _WORTH_A_WIDE_TABLE:
        return False
    op.step("check_divisors_i8", input=right, count=right.size, zero_point=zero)
    every_byte = _BYTES.view(INT8)
    is_number = right.data is not None and right.size == 1
    divisors = right.data.reshape(1) if right.data is not None and is_number else every_byte
    divisors = np.where(divisors == zero, np.int8(zero ^ 1), divisors)
    op.reserve(_TIME_FOR_AN_ENTRY * divisors.size * every_byte.size)
    table = divide(np.tile(every_byte, divisors.size), divisors.repeat(every_byte.size))
    if is_number:
        map_elements(op, "lookup", left, y, table=table)
    else:
        map_pairs(op, "pair_lookup", left, right, y, table=table)
    return True


def computed_pairs(op: Op, kernel: str, left: Array, right: Array, /, **fields: Any) -> Array:
    """Calls a binary kernel now, whose results have the left operand's type."""
    results = np.empty(max(left.size, right.size), left.dtype)
    axes = _axes(left.shape, right.shape, results.shape)
    op.compute(kernel, left=left, right=right, output=results, **axes, **fields)
    return results


def requantize(op: Op, x: Value, y: Value, headroom: int = 0, **fields: int) -> None:
    if x.dtype.itemsize == y.dtype.itemsize == 1:
        map_quantized(op, "requantize_i16_i16", x, y, headroom=headroom, **fields)
    else:
        kernel = typed("requantize", x.dtype, y.dtype)
        map_elements(op, kernel, x, y, headroom=headroom, **fields)


def map_pairs(op: Op, kernel: str, left: Value, right: Value, y: Value, **fields: Any) -> None:
    a, b = _spread_if_small(left, y), _spread_if_small(right, y)
    op.step(kernel, left=a, right=b, output=y, **_axes(a.shape, b.shape, y.shape), **fields)


def map_quantized_pairs(
    op: Op, kernel: str, left: Value, right: Value, y: Value, **fields: Any
) -> None:
    """Does what map_pairs does, for quantized operands.

    With one constant number, an int8 op is unary, and so a table.
    """
    every_byte = _BYTES.view(INT8)
    if y.dtype == INT8 and right.data is not None and right.size == 1:
        x, a, b = left, every_byte, right.data.reshape(1)
    elif y.dtype == INT8 and left.data is not None and left.size == 1:
        x, a, b = right, left.data.reshape(1), every_byte
    else:
        map_pairs(op, kernel, left, right, y, **fields)
        return
    map_elements(op, "lookup", x, y, table=computed_pairs(op, kernel, a, b, **fields))


def spread(op: Op, x: Value, shape: Shape) -> Value:
    """Returns `x`, broadcast to `shape`."""
    if x.size == math.prod(shape):
        return x
    y = op.temporary(shape, x.dtype)
    axes = _axes(x.shape, x.shape, shape)
    op.step("spread", left=x, right=x, output=y, element_bytes=x.dtype.itemsize, **axes)
    return y


def _spread_if_small(operand: Value, y: Value) -> Value | Array:
    if operand.data is None or not operand.size < y.size <= _SMALL_OUTPUT:
        return operand
    data = np.empty(y.shape, operand.dtype)
    data[...] = operand.data
    return data


def _padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _axes(left: Shape, right: Shape, output: Shape) -> dict[str, Any]:
    """Returns the fields of TK_BINARY_FIELDS, with neighbouring axes merged where both operands
    allow.
    """
    size = math.prod(output)
    if size == 0 or math.prod(left) == math.prod(right) == size:
        return {"rows": 1, "rank": 1, "shape": (size,), "left_steps": (1,), "right_steps": (1,)}
    shape: list[int] = []
    left_steps: list[int] = []
    right_steps: list[int] = []
    left_size = right_size = 1
    previous = None
    rank = len(output)
    for a, b, length in zip(*(_padded(s, rank)[::-1] for s in (left, right, output)), strict=True):
        if length == 1:
            continue
        if (a == 1, b == 1) == previous:
            shape[-1] *= length
        else:
            shape.append(length)
            left_steps.append(0 if a == 1 else left_size)
            right_steps.append(0 if b == 1 else right_size)
        previous = a == 1, b == 1
        left_size *= a
        right_size *= b
    return {
        "rows": 1,
        "rank": len(shape),
        "shape": shape,
        "left_steps": left_steps,
        "right_steps": right_steps,
    }
