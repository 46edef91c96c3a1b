"""What the ops with weights and a bias share: their types, and how their sums become outputs.

Follows PopulateConvolutionQuantizationParams in tensorflow/lite/kernels/kernel_util.cc.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, INT64, Array, Node, Tensor
from ...lowering import Op, Value
from ...numerics.quantization import (
    float_range,
    quantize_multipliers,
    quantized_range,
    scale_of,
    zero_point_of,
)
from ._finish import Clamp, Finish, Rescale

_BIAS_TYPES = {FLOAT32: (FLOAT32,), INT8: (INT32,), INT16: (INT32, INT64)}
_SCHEMA_INT32 = 2

_BYTES_PER_MULTIPLIER = 64  # while they are derived


class Operands(NamedTuple):
    x: Value
    weights: Value
    bias: Value | None


def weighted_operands(op: Op, x_at: int = 0, weights_at: int = 1, bias_at: int = 2) -> Operands:
    """Returns the inputs at these positions, if TFLM takes their types: float32, int8 or 16x8."""
    x = op.input(x_at, FLOAT32, INT8, INT16)
    weights = op.input(weights_at, FLOAT32, INT8, or_int4=True)
    refuse_hybrid(op, x, weights)
    if weights.special_type and x.dtype != INT8:
        op.fail(f"the weights {weights} need an int8 input, found {x}", wrong_type=True)
    op.check_type(op.declared(), x.dtype)
    return Operands(x, weights, op.optional_input(bias_at, *_BIAS_TYPES[x.dtype]))


def refuse_hybrid(op: Op, x: Tensor, weights: Tensor) -> None:
    if (x.dtype == FLOAT32) != (weights.dtype == FLOAT32):
        lack = "no such form of this op" if op.target.is_litert else "no hybrid models"
        op.fail(
            f"the input is {x} but the weights are {weights}, and {op.target.title} runs {lack}"
        )


def check_bias(op: Op, bias: Tensor | None, channels: int) -> None:
    if bias is not None and bias.size != channels:
        op.fail(f"expected a bias for each of {channels} output channels, found {bias}")


def asks_for_int32_bias(node: Node) -> bool:
    return bool(node.options.get("quantized_bias_type") == _SCHEMA_INT32)


def has_wide_sums(op: Op, x: Tensor, bias: Tensor | None) -> bool:
    """Tells whether sums are int64, which also rounds them differently (tk_requantize_wide)."""
    if x.dtype != INT16:
        return False
    if bias is None:
        return not asks_for_int32_bias(op.node)
    return bias.dtype == INT64


def channel_multipliers(
    op: Op, x: Tensor, weights: Tensor, y: Tensor, channels: int
) -> tuple[Array, Array]:
    """Returns each output channel's multiplier and shift, from weights with one scale
    or one each.
    """
    if weights.quantization is None:
        op.fail(f"the weights {weights} need a quantization scale, found none")
    scales = weights.quantization.scales
    if scales.size not in (1, channels):
        op.fail(f"expected 1 or {channels} scales for the weights {weights}, found {scales.size}")
    op.reserve(_BYTES_PER_MULTIPLIER * channels)
    reals = np.empty(channels)
    with np.errstate(invalid="ignore"):  # widening a signalling NaN; it is refused below
        reals[:] = scales
    return quantize_multipliers(reals * scale_of(x) / scale_of(y))


def float_finish(op: Op) -> Clamp:
    return Clamp(*float_range(op.activation), op.target.fused)


def filter_finish(op: Op, x: Tensor, y: Tensor, weights: Tensor, wide: bool) -> Finish:
    """Returns how a convolution's sums become outputs.

    TFLM ignores the weights' zero point and axis, and int16's zero points.
    """
    if x.dtype == FLOAT32:
        return float_finish(op)
    has_zero_points = x.dtype == INT8
    return Rescale(
        *channel_multipliers(op, x, weights, y, y.shape[3]),
        *quantized_range(op.activation, y),
        input_zero_point=zero_point_of(x) if has_zero_points else 0,
        output_zero_point=zero_point_of(y) if has_zero_points else 0,
        wide=wide,
    )
