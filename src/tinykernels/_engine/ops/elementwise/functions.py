"""Functions of one number, the activations among them.

Follows elementwise.cc, activations_common.cc, leaky_relu_common.cc, hard_swish_common.cc,
logistic_common.cc and tanh.cc in tensorflow/lite/micro/kernels.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from ...graph import FLOAT32, INT8, INT16, DType
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import (
    f32,
    integer_range,
    quantize_multiplier,
    round_half_away,
    scale_of,
    zero_point_of,
)
from ._steps import (
    map_elements,
    map_quantized,
    map_slow_function,
    requantize,
    require_symmetric,
    scaling,
    unary_operands,
)

Quantized = Callable[[Op, Value, Value], None]


def _float_or(names: str, *dtypes: DType) -> Callable[[Quantized], Quantized]:
    """Registers ops whose float kernel has their name. The function prepares the other types."""

    def register(quantized: Quantized) -> Quantized:
        @builtin(*names.split())
        def prepare(op: Op) -> None:
            x, y = unary_operands(op, FLOAT32, *dtypes)
            if x.dtype == FLOAT32:
                map_elements(op, typed(op.name.lower(), FLOAT32), x, y)
            else:
                quantized(op, x, y)

        return quantized

    return register


@builtin("CEIL", "COS", "EXP", "FLOOR", "LOG", "NEG", "ROUND", "SIN", "SQRT", "SQUARE")
def float_function(op: Op) -> None:
    map_elements(op, typed(op.name.lower(), FLOAT32), *unary_operands(op, FLOAT32))


def _scale_ratio(op: Op, x: Value, y: Value) -> float:
    return op.rounded(scale_of(x) / scale_of(y))


@_float_or("ABS", INT8, INT16)
def absolute(op: Op, x: Value, y: Value) -> None:
    if x.dtype == INT16 and x.quantization is None:
        map_elements(op, "wrapping_abs_i16", x, y)
    else:
        require_symmetric(op, x, y)
        map_quantized(op, "abs_i16", x, y, **scaling(x, y, _scale_ratio(op, x, y)))


@_float_or("RSQRT", INT8, INT16)
def rsqrt(op: Op, x: Value, y: Value) -> None:
    require_symmetric(op, x, y)
    rounded = op.rounded
    divisor = rounded(rounded(math.sqrt(scale_of(x))) * scale_of(y))
    fields = scaling(x, y, 1 / divisor if divisor else math.inf)
    kernel, zero = typed("rsqrt", x.dtype), x.zero_point
    if not map_slow_function(op, kernel, x, y, zero, **fields):
        map_elements(op, kernel, x, y, **fields)
    elif zero > integer_range(x.dtype)[0]:
        op.step(typed("check_radicands", x.dtype), input=x, count=x.size, zero_point=zero)


@_float_or("RELU", INT8, INT16)
def relu(op: Op, x: Value, y: Value) -> None:
    require_symmetric(op, x, y)
    requantize(op, x, y, **scaling(x, y, _scale_ratio(op, x, y)) | {"low": y.zero_point})


@_float_or("RELU6", INT8, INT16)
def relu6(op: Op, x: Value, y: Value) -> None:
    # TFLM clamps the stored values, and ignores the output's quantization.
    zero, steps = zero_point_of(x), f32(6 / scale_of(x))
    if zero + steps >= 1 << 31:
        op.fail(f"the scale of {x} is too small for its activation")
    six = min(zero + round_half_away(steps), integer_range(x.dtype)[1])
    requantize(op, x, y, **scaling(x, x, 1) | {"low": zero, "high": six})


@builtin("LEAKY_RELU")
def leaky_relu(op: Op) -> None:
    x, y = unary_operands(op, FLOAT32, INT8, INT16)
    slope = f32(op.node.options.get("alpha", 0.0))
    if x.dtype == FLOAT32:
        map_elements(op, "leaky_relu_f32", x, y, slope=slope)
        return
    rounded = op.rounded
    multiplier, shift = quantize_multiplier(rounded(rounded(scale_of(x) * slope) / scale_of(y)))
    fields = scaling(x, y, _scale_ratio(op, x, y))
    fields |= {"slope_multiplier": abs(multiplier), "slope_shift": shift}
    map_quantized(op, "leaky_relu_i16", x, y, slope_sign=-1 if slope < 0 else 1, **fields)


@_float_or("ELU", INT8)
def elu(op: Op, x: Value, y: Value) -> None:
    scales = {"input_scale": scale_of(x), "output_scale": scale_of(y)}
    zero_points = {"input_zero_point": zero_point_of(x), "output_zero_point": zero_point_of(y)}
    map_quantized(op, "elu_entries", x, y, **scales, **zero_points)


@_float_or("HARD_SWISH", INT8)
def hard_swish(op: Op, x: Value, y: Value) -> None:
    rounded, fine_scale = op.rounded, f32(scale_of(x) / 128)
    fields = scaling(x, y, rounded(fine_scale / scale_of(y)))
    if fields["shift"] > 0:
        op.fail(f"the scale of {y} must be more than 1/128 of the input's")
    gate_multiplier, fields["gate_shift"] = quantize_multiplier(rounded(fine_scale / (3 / 32768)))
    fields |= {"multiplier": _q15(fields["multiplier"]), "gate_multiplier": _q15(gate_multiplier)}
    map_quantized(op, "hard_swish_entries", x, y, **fields)


def _q15(multiplier: int) -> int:
    return min((multiplier + (1 << 15)) >> 16, 32767)


@_float_or("LOGISTIC TANH", INT8, INT16)
def sigmoid(op: Op, x: Value, y: Value) -> None:
    if x.dtype == INT16:
        _sigmoid_int16(op, x, y)
        return
    # The output's scale is taken to be 1/256 for LOGISTIC and 1/128 for TANH, whatever it says.
    if op.name == "LOGISTIC" and y.zero_point != -128:
        op.fail(f"the zero point of {y} must be -128, found {y.zero_point}")
    multiplier, shift = quantize_multiplier(scale_of(x) * (1 << 27))
    fields = {"multiplier": multiplier, "shift": shift, "radius": (15 << 27) >> (shift & 63)}
    map_quantized(op, f"{op.name.lower()}_entries", x, y, zero_point=zero_point_of(x), **fields)


def _sigmoid_int16(op: Op, x: Value, y: Value) -> None:
    require_symmetric(op, x, y)
    if _nearly_exact_log2(scale_of(y)) != -15:
        op.fail(f"the scale of {y} must be 1/32768, found {y.scale}")
    exponent = _nearly_exact_log2(scale_of(x))
    if exponent == -12 or (exponent == -11 and op.name == "TANH"):
        multiplier, shift = 3 << exponent + 12, 0
    else:
        real, shift = x.scale * 4096 * 3, 0
        while real <= 32767 / 2 and shift <= 30:
            real, shift = 2 * real, shift + 1
        if not 1 <= real < 1 << 31:
            op.fail(f"the scale of {x}, {x.scale}, is out of range")
        multiplier = int(real)
    map_elements(op, typed(op.name.lower(), INT16), x, y, multiplier=multiplier, shift=shift)


def _nearly_exact_log2(scale: float) -> int | None:
    # TFLM takes a scale for a power of two if its logarithm is within a thousandth.
    log2 = f32(f32(math.log(scale)) * f32(1 / f32(math.log(2))))
    return round(log2) if abs(log2 - round(log2)) < f32(1e-3) else None
