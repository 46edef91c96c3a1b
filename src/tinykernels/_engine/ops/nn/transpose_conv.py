"""TRANSPOSE_CONV. Follows tensorflow/lite/micro/kernels/transpose_conv.cc."""

from __future__ import annotations

from ...graph import FLOAT32, INT8, INT16, INT32, INT64, Shape
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import quantized_range, zero_point_of
from ._finish import Finish, Rescale
from ._weights import Operands, channel_multipliers, check_bias, float_finish, weighted_operands
from ._window import Axis, Window, slide
from .tuned.transpose_conv import emit_tuned

_SHAPE, _WEIGHTS, _INPUT, _BIAS = range(4)
# TFLM would read an int32 bias of 16x8 as int64, past its end.
_BIAS_TYPES = {FLOAT32: (FLOAT32,), INT8: (INT32,), INT16: (INT64, INT16)}


@builtin("TRANSPOSE_CONV")
def transpose_conv(op: Op) -> None:
    op.check_counts(range(3, 5))
    x, weights, _ = weighted_operands(op, _INPUT, _WEIGHTS, bias_at=len(op.node.inputs))
    bias = op.optional_input(_BIAS, *_BIAS_TYPES[x.dtype])
    if weights.special_type:
        op.fail(f"{op.target.title} takes no int4 weights here, found {weights}", wrong_type=True)
    operands = Operands(x, weights, bias)
    y, window = transposed_output(op, operands)
    emit_transposed(op, operands, y, window, _finish(op, x, weights, y))


def transposed_output(op: Op, operands: Operands) -> tuple[Value, Window]:
    x, weights, bias = operands
    op.check_rank(x, 4)
    op.check_rank(weights, 4)
    channels, _, _, depth = weights.shape
    if x.shape[3] != depth:
        op.fail(f"the weights {weights} need {depth} input channels, found {x}")
    if not weights.size:  # their other axes could still drive long loops
        op.fail(f"the weights {weights} are empty")
    check_bias(op, bias, channels)
    height, width = _output_size(op)
    y = op.output(0, (x.shape[0], height, width, channels), x.dtype)
    window = Window(
        _axis(op, x.shape[1], height, weights.shape[1], "stride_h"),
        _axis(op, x.shape[2], width, weights.shape[2], "stride_w"),
    )
    return y, window


def emit_transposed(op: Op, operands: Operands, y: Value, window: Window, finish: Finish) -> None:
    x, weights, bias = operands
    channels, _, _, depth = weights.shape
    if emit_tuned(op, operands, y, window, finish):
        return
    arithmetic = finish._asdict()
    if x.dtype != FLOAT32:
        del arithmetic["wide"]
        arithmetic["bias_is_int16"] = bias is not None and bias.dtype == INT16
    op.step(
        typed("transpose_conv", x.dtype),
        input=x,
        weights=weights,
        bias=bias,
        output=y,
        batches=x.shape[0],
        depth=depth,
        channels=channels,
        macs=x.size * weights.size // max(depth, 1),
        **window.fields(),
        **arithmetic,
    )


def _output_size(op: Op) -> Shape:
    # TFLM goes by the declared output, and ignores the input that holds its shape.
    declared = op.declared()
    if op.infers_shape:
        wanted = op.optional_input(_SHAPE)
        if wanted and wanted.data is not None and wanted.dtype == INT32 and wanted.size == 4:
            return tuple(wanted.data.ravel()[1:3].tolist())
    op.check_rank(declared, 4)
    return declared.shape[1:3]


def _axis(op: Op, inputs: int, outputs: int, taps: int, stride_option: str) -> Axis:
    # The padding is that of the convolution which leads from the output back to the input.
    stride = op.option(stride_option, low=1)
    before = slide(outputs, taps, stride, op.option("padding")).before
    return Axis(inputs, outputs, taps, stride, before=before)


def _finish(op: Op, x: Value, weights: Value, y: Value) -> Finish:
    if x.dtype == FLOAT32:
        return float_finish(op)
    scaling = channel_multipliers(op, x, weights, y, y.shape[3])
    bounds = quantized_range(op.activation, y)
    if x.dtype == INT16:
        return Rescale(*scaling, *bounds, wide=True)  # TFLM ignores the zero points
    return Rescale(*scaling, *bounds, zero_point_of(x), output_zero_point=zero_point_of(y))
