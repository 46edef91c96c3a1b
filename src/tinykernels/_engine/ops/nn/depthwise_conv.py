"""DEPTHWISE_CONV_2D. Follows tensorflow/lite/micro/kernels/depthwise_conv_common.cc."""

from __future__ import annotations

from typing import Any

from ...graph import FLOAT32, INT8, INT16, INT64
from ...lowering import Op, Value, builtin, typed
from ..tensor._strided import Strided, copy
from ._finish import Clamp, Finish
from ._product import convolve
from ._weights import Operands, check_bias, filter_finish, weighted_operands
from ._window import Window, window_of
from .tuned.depthwise import Filter, can_stage, emit_staged, suits_direct
from .tuned.sliding_depthwise import emit_sliding, sliding_group

_KERNELS = {
    FLOAT32: "depthwise_conv_f32",
    INT8: "depthwise_conv_i8",
    INT16: "depthwise_conv_i16_wide",
}


@builtin("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(op: Op) -> None:
    op.check_counts(range(2, 4))
    x, weights, bias = operands = weighted_operands(op)
    if x.dtype == INT16 and bias is not None:
        op.check_type(bias, INT64)  # TFLM would read an int32 bias as int64, past its end
    y, window = depthwise_output(op, operands)
    finish = filter_finish(op, x, y, weights, wide=x.dtype == INT16)
    emit_depthwise(op, operands, y, window, finish)


def depthwise_output(op: Op, operands: Operands) -> tuple[Value, Window]:
    x, weights, bias = operands
    op.check_rank(weights, 4)
    count, height, width, channels = weights.shape
    window = window_of(op, x, height, width)
    if op.target.is_litert:  # which ignores the option
        multiplier = max(channels // max(x.shape[3], 1), 1)
    else:
        multiplier = op.option("depth_multiplier", low=1)
    if count != 1 or not channels or channels != x.shape[3] * multiplier:
        op.fail(
            f"the input {x} and a depth multiplier of {multiplier} need weights of shape "
            f"[1, height, width, {x.shape[3] * multiplier}], found {weights}"
        )
    check_bias(op, bias, channels)
    return op.output(0, (x.shape[0], *window.output_shape, channels)), window


def emit_depthwise(op: Op, operands: Operands, y: Value, window: Window, finish: Finish) -> None:
    x, weights, bias = operands
    _, height, width, channels = weights.shape
    multiplier = channels // x.shape[3]
    if not y.size:
        return
    kernel = _KERNELS[x.dtype]
    if isinstance(finish, Clamp) and multiplier == 1 and suits_direct(op, channels, window):
        kernel = "direct_depthwise_fused_f32" if finish.fused else "direct_depthwise_f32"
    elif weights.data is not None and (bias is None or bias.data is not None):
        layer = Filter(weights.data, bias.data if bias else None, finish, window)
        if x.shape[3] == 1 < multiplier and op.has_kernel(typed("product", x.dtype)):
            convolve(op, x, weights.data.transpose(3, 1, 2, 0), bias, y, window, finish)
            return
        if group := sliding_group(op, x, layer):
            emit_sliding(op, _repeat_channels(op, x, multiplier), y, layer, group)
            return
        if can_stage(op, x, layer):
            emit_staged(op, _repeat_channels(op, x, multiplier), y, layer)
            return
    fields: dict[str, Any] = finish._asdict()
    fields.pop("wide", None)
    op.step(
        kernel,
        False,
        macs=y.size * height * width,
        input=x,
        weights=weights,
        bias=bias,
        output=y,
        batches=x.shape[0],
        input_channels=x.shape[3],
        output_channels=channels,
        **window.fields(),
        **fields,
    )


def _repeat_channels(op: Op, x: Value, times: int) -> Value:
    if times == 1:
        return x
    repeated = op.temporary((x.size, times), x.dtype)
    copy(op, Strided.of(x, (x.size, 1)).broadcast(repeated.shape), Strided.of(repeated))
    return repeated
