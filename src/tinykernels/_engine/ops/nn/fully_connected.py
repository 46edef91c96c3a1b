"""FULLY_CONNECTED. Follows tensorflow/lite/micro/kernels/fully_connected_common.cc."""

from __future__ import annotations

from ...graph import FLOAT32, Tensor
from ...lowering import Op, Value, builtin
from ...numerics.quantization import quantize_multiplier, quantized_range, scale_of, zero_point_of
from ._product import Rescale, multiply
from ._weights import (
    Operands,
    channel_multipliers,
    check_bias,
    float_finish,
    has_wide_sums,
    weighted_operands,
)

_BIAS_SCALE_TOLERANCE = 0.02  # in steps of the output


@builtin("FULLY_CONNECTED")
def fully_connected(op: Op) -> None:
    op.check_counts(range(2, 4))
    x, _, bias = operands = weighted_operands(op)
    y, matrix = dense_output(op, operands)
    is_float = x.dtype == FLOAT32
    finish = float_finish(op) if is_float else _rescale(op, operands, y)
    multiply(op, x, matrix, bias, y, finish)


def dense_output(op: Op, operands: Operands) -> tuple[Value, Value]:
    """Returns the output, and the weights as a matrix."""
    x, weights, bias = operands
    if weights.rank < 2 or not 0 < weights.size == weights.shape[-2] * weights.shape[-1]:
        op.fail(f"expected weights of shape [output channels, depth], found {weights}")
    channels, depth = weights.shape[-2:]
    if x.size % depth:
        op.fail(f"the input {x} is no whole number of rows for the weights {weights}")
    check_bias(op, bias, channels)

    keeps_axes = op.option("keep_num_dims") and x.shape[-1:] == (depth,)
    leading = x.shape[:-1] if keeps_axes else (x.size // depth,)
    y = op.output(0, (*leading, channels), any_layout=True)
    declared = op.declared()
    if (declared.shape or (1,))[-1] != channels and not op.infers_shape:
        op.fail(f"the weights {weights} give {channels} channels, but the output is {declared}")
    return y, weights if weights.rank == 2 else weights.view((channels, depth))


def _rescale(op: Op, operands: Operands, y: Tensor) -> Rescale:
    x, weights, bias = operands
    is_per_tensor = weights.quantization is not None and weights.quantization.scales.size == 1
    if weights.special_type and not (is_per_tensor or op.target.is_litert):
        op.fail(f"TFLM takes only one scale for the int4 weights {weights}")
    multipliers, shifts = (
        _tensor_multiplier(op, operands, y)
        if is_per_tensor
        else channel_multipliers(op, x, weights, y, y.shape[-1])
    )
    return Rescale(
        multipliers,
        shifts,
        *quantized_range(op.activation, y),
        input_zero_point=zero_point_of(x),
        weight_zero_point=zero_point_of(weights) if is_per_tensor else 0,
        output_zero_point=zero_point_of(y),
        wide=has_wide_sums(op, x, bias),
    )


def _tensor_multiplier(op: Op, operands: Operands, y: Tensor) -> tuple[int, int]:
    x, weights, bias = operands
    scale = scale_of(x) * weights.scale
    if scale < 0:
        op.fail(f"the weights {weights} have a negative scale")
    if bias is not None and not abs(scale - bias.scale) / scale_of(y) <= _BIAS_SCALE_TOLERANCE:
        op.fail(
            f"the scale of the bias {bias} must be that of the input times that of the weights, "
            f"{scale:g}, found {bias.scale:g}"
        )
    return quantize_multiplier(op.rounded(scale) / scale_of(y))
