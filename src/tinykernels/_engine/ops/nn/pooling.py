"""Pooling in two and three dimensions.

Follows tensorflow/lite/micro/kernels/pooling_common.cc and l2_pool_2d.cc. The custom 3D ops follow
tensorflow/lite/kernels/pooling3d.cc, and Arm NN's delegate for their activations.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...graph import FLOAT32, INT8, INT16
from ...lowering import Op, Value, builtin, custom, typed
from ...numerics.quantization import (
    Activation,
    f32,
    float_range,
    quantized_range,
    scale_of,
    zero_point_of,
)
from ._window import SAME, VALID, Axis, Window, slide

_KERNELS = {
    "AVERAGE_POOL_2D": "average_pool",
    "MAX_POOL_2D": "max_pool",
    "L2_POOL_2D": "l2_pool",
    "AveragePool3D": "average_pool",
    "MaxPool3D": "max_pool",
}
_ARM_NN_ACTIVATIONS = {
    "kTfLiteActRelu": Activation.RELU,
    "kTfLiteActReluN1To1": Activation.RELU_N1_TO_1,
    "kTfLiteActRelu6": Activation.RELU6,
    "kTfLiteActTanh": Activation.TANH,
    "kTfLiteActSignBit": Activation.SIGN_BIT,
    "kTfLiteActSigmoid": Activation.SIGMOID,
}
_NOT_CLAMPS = (Activation.TANH, Activation.SIGN_BIT, Activation.SIGMOID)
_SCALE_TOLERANCE = 1e-6
_EXACTLY_READ_BYTES = 32  # see csrc/simd/shared/pooling.h


@builtin("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
def pool_2d(op: Op) -> None:
    sizes = [op.option(name, low=1) for name in ("filter_height", "filter_width")]
    strides = [op.option(name, low=1) for name in ("stride_h", "stride_w")]
    activation = op.activation
    if activation in _NOT_CLAMPS:  # TFLM ignores these
        activation = Activation.NONE
    _pool(op, _KERNELS[op.name], sizes, strides, op.option("padding"), activation)


@custom("AveragePool3D", "MaxPool3D")
def pool_3d(op: Op) -> None:
    options = op.node.options
    if options.get("data_format", "NDHWC") != "NDHWC":
        op.fail(f"data_format must be 'NDHWC', found {options['data_format']!r}")
    if options.get("padding") not in ("SAME", "VALID"):
        op.fail(f"padding must be 'SAME' or 'VALID', found {options.get('padding')!r}")
    padding = SAME if options["padding"] == "SAME" else VALID
    # As in Arm NN, any other name means no activation.
    activation = _ARM_NN_ACTIVATIONS.get(str(options.get("activation")), Activation.NONE)
    _pool(
        op, _KERNELS[op.name], _spatial(op, "ksize"), _spatial(op, "strides"), padding, activation
    )


@builtin("tk.average_pool", "tk.max_pool", "tk.l2_pool")
def pool_function(op: Op) -> None:
    _pool(op, op.name.removeprefix("tk."), **op.node.options)


def _spatial(op: Op, name: str) -> list[int]:
    values = op.node.options.get(name)
    is_integers = isinstance(values, list | tuple) and all(isinstance(n, int) for n in values)
    if not (values and is_integers and len(values) == 5 and values[0] == values[4] == 1):
        op.fail(f"{name} must be [1, depth, height, width, 1], found {values!r}")
    return list(values[1:4])


def _pool(
    op: Op, kernel: str, sizes: Sequence[int], strides: Sequence[int], padding: int, activation: int
) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32) if kernel == "l2_pool" else op.input(0, FLOAT32, INT8, INT16)
    op.check_rank(x, len(sizes) + 2)
    batches, *lengths, channels = x.shape
    axes = [slide(*axis, padding) for axis in zip(lengths, sizes, strides, strict=True)]
    shape = (batches, *(axis.outputs for axis in axes), channels)
    if op.name == "L2_POOL_2D":
        op.overrule_declared_shape(shape)
    y = op.output(0, shape, x.dtype)
    low, high = _bounds(op, x, y, activation)
    if not y.size:
        return
    pooled = op.temporary(y.shape, y.dtype) if activation in _NOT_CLAMPS else y
    over_reads = channels * x.dtype.itemsize < _EXACTLY_READ_BYTES
    layers, rows, columns = (Axis(1, 1), *axes)[-3:]
    op.step(
        typed(kernel, x.dtype),
        over_reads,
        other_work=y.size * math.prod(min(axis.taps, axis.size) for axis in axes),
        input=x,
        output=pooled,
        batches=batches,
        channels=channels,
        input_depth=layers.size,
        output_depth=layers.outputs,
        filter_depth=layers.taps,
        stride_depth=layers.stride,
        pad_front=layers.before,
        **Window(rows, columns).fields(),
        low=low,
        high=high,
    )
    if pooled is not y:
        op.step(
            typed("pool_activation", y.dtype),
            input=pooled,
            output=y,
            count=y.size,
            activation=activation,
            scale=1.0 if y.dtype == FLOAT32 else scale_of(y),
            zero_point=0 if y.dtype == FLOAT32 else y.zero_point,
        )


def _bounds(op: Op, x: Value, y: Value, activation: int) -> tuple[float, float]:
    if x.dtype == FLOAT32:
        return float_range(activation)
    if not abs(f32(x.scale - y.scale)) <= _SCALE_TOLERANCE or x.zero_point != zero_point_of(y):
        op.fail(
            f"the input {x} has scale {x.scale} and zero point {x.zero_point}, and the output "
            f"must too; found {y.scale} and {y.zero_point}"
        )
    return quantized_range(activation, y)
