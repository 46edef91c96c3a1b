"""Pooling in two and three dimensions.

Follows tensorflow/lite/micro/kernels/pooling_common.cc and l2_pool_2d.cc. The custom 3D ops follow
tensorflow/lite/kernels/pooling3d.cc, and Arm NN's delegate for their activations.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...graph import FLOAT32, INT8, INT16, Array, Shape
from ...lowering import Op, Value, builtin, custom, typed
from ...numerics.quantization import (
    Activation,
    f32,
    float_range,
    quantized_range,
    scale_of,
    zero_point_of,
)
from ._window import BORDER, SAME, VALID, Axis, Window, slide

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
_ONE_LAYER, _NO_BORDERS = Axis(1, 1), ((0, 0),) * 3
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
    borders = _NO_BORDERS if op.node.is_custom else op.node.options.get(BORDER, _NO_BORDERS)
    shape, geometry = pool_geometry(x.shape, sizes, strides, padding, borders)
    if op.name == "L2_POOL_2D":
        op.overrule_declared_shape(shape)
    y = op.output(0, shape, x.dtype)
    low, high = _bounds(op, x, y, activation)
    if not y.size:
        return
    pooled = op.temporary(y.shape, y.dtype) if activation in _NOT_CLAMPS else y
    cells = math.prod(map(min, sizes, x.shape[1:-1]))
    fields = {"input": x, "output": pooled, "low": low, "high": high, **geometry}
    op.step(typed(kernel, x.dtype), over_reads(x), other_work=y.size * cells, **fields)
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


def over_reads(x: Value | Array) -> bool:
    return x.shape[-1] * x.dtype.itemsize < _EXACTLY_READ_BYTES


def pool_geometry(
    shape: Shape,
    sizes: Sequence[int],
    strides: Sequence[int],
    padding: int,
    borders: Sequence[Sequence[int]] = _NO_BORDERS,
) -> tuple[Shape, dict[str, Any]]:
    """Returns the output's shape, and the fields of tk_pool_args that depend on the input's."""
    axes = list(map(slide, shape[1:-1], sizes, strides, (padding,) * 3, (1, 1, 1), borders))
    layers = axes[0] if len(axes) == 3 else _ONE_LAYER
    fields = Window(*axes[-2:]).fields()
    fields.update(
        batches=shape[0],
        channels=shape[-1],
        input_depth=layers.size,
        output_depth=layers.outputs,
        filter_depth=layers.taps,
        stride_depth=layers.stride,
        pad_front=layers.before,
    )
    return (shape[0], *[axis.outputs for axis in axes], shape[-1]), fields


def _bounds(op: Op, x: Value, y: Value, activation: int) -> tuple[float, float]:
    if x.dtype == FLOAT32:
        return float_range(activation)
    if not abs(f32(x.scale - y.scale)) <= _SCALE_TOLERANCE or x.zero_point != zero_point_of(y):
        op.fail(
            f"the input {x} has scale {x.scale} and zero point {x.zero_point}, and the output "
            f"must too; found {y.scale} and {y.zero_point}"
        )
    return quantized_range(activation, y)
