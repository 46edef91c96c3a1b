"""The uint8 layers of classic models. Follows their reference kernels in tflite/kernels.

A uint8 less 128 is an int8, so a node runs as its int8 twin between two tables that flip the top
bit. Between two such nodes the compiler joins those tables, and nothing is left of them.
"""

from __future__ import annotations

import math

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, UINT8, Node, Quantization, Tensor
from ...lowering import Op, Value, litert
from ...lowering.registry import Decorator, OpFunction
from ...numerics.quantization import (
    f32,
    quantize_multiplier,
    quantized_range,
    scale_of,
    zero_point_of,
)
from ..elementwise._steps import map_elements, requantize, scaling
from ..nn._finish import Rescale
from ..nn._product import convolve
from ..nn._weights import Operands
from ..nn.conv import conv_output
from ..nn.depthwise_conv import depthwise_output, emit_depthwise
from ..nn.fully_connected import dense_output
from ..nn.resize import resize
from ..nn.transpose_conv import emit_transposed, transposed_output
from ..tensor.join import concatenation
from ._compose import again, apply, give_all, gives, retyped, takes
from ._sums import row_sums
from .functions import rounded

_FLIP = np.arange(256, dtype=UINT8) ^ 0x80
# In int8 these compute the same, but for the offset.
_TWINS = """
    ADD ARG_MAX ARG_MIN DIV HARD_SWISH LEAKY_RELU LOG_SOFTMAX MAXIMUM MAX_POOL_2D
    MEAN MINIMUM MUL PAD PADV2 PRELU REDUCE_MAX REDUCE_MIN RELU RELU6 SOFTMAX SUB SUM
    SPACE_TO_BATCH_ND
""".split()  # noqa: SIM905


def _shifted(tensor: Tensor) -> Quantization:
    # Without a scale there is still a zero point, to pad with.
    zero_point = zero_point_of(tensor) - 128
    return Quantization.of(tensor.quantization.scales if tensor.quantization else 0, zero_point)


def _flipped(op: Op, x: Value) -> Value:
    dtype = INT8 if x.dtype == UINT8 else UINT8
    if x.data is not None:
        op.reserve(x.nbytes)
        return Value.constant(np.asarray(x.data.view(UINT8) ^ _FLIP[0]).view(dtype))
    map_elements(op, "lookup", x, y := op.temporary(x.shape, dtype), table=_FLIP)
    return y


def _signed_input(op: Op, index: int) -> Tensor | None:
    tensor = op.node.inputs[index]
    if tensor is None or tensor.dtype != UINT8:
        return tensor
    signed = _flipped(op, op.input(index))
    signed.name, signed.quantization = tensor.name, _shifted(tensor)
    return signed


def _as_signed(op: Op, function: OpFunction | None = None) -> None:
    tensors = [t for t in (*op.node.inputs, *op.node.outputs) if t is not None]
    if op.name != "QUANTIZE" and (mixed := [t for t in tensors if t.dtype == INT8]):
        op.fail(f"expected uint8, found {mixed[0]}", wrong_type=True)
    inputs = [_signed_input(op, index) for index in range(len(op.node.inputs))]
    outputs = [retyped(y, INT8, _shifted(y)) if y.dtype == UINT8 else y for y in op.node.outputs]
    results = zip(op.node.outputs, again(op, inputs, outputs, function), strict=True)
    give_all(op, [_flipped(op, value) if y.dtype == UINT8 else value for y, value in results])


def _unsigned(*names: str, at: int = 0) -> Decorator:
    def register(function: OpFunction) -> OpFunction:
        litert(*names, when=takes(UINT8, at=at))(lambda op: _as_signed(op, function))
        return function

    return register


@litert(*_TWINS, when=takes(UINT8))
@litert("QUANTIZE", when=lambda node: takes(UINT8)(node) or gives(UINT8)(node))
def twin(op: Op) -> None:
    _as_signed(op)


def _operands(op: Op, x_at: int = 0, bias_at: int = 2) -> Operands:
    op.check_counts(range(bias_at, bias_at + 2))
    op.check_type(op.declared(), INT8)
    return Operands(op.input(x_at, INT8), op.input(1, INT8), op.optional_input(bias_at, INT32))


def _rescale(op: Op, operands: Operands, y: Value) -> Rescale:
    # Up to version 2.14, tflite_runtime rounded the product of the scales to float32.
    x, weights, _ = operands
    factor = quantize_multiplier(op.rounded(scale_of(x) * scale_of(weights)) / scale_of(y))
    multipliers, shifts = (np.full(y.shape[3], each, INT32) for each in factor)
    zero_points = x.zero_point, weights.zero_point, y.zero_point
    return Rescale(multipliers, shifts, *quantized_range(op.activation, y), *zero_points)


@_unsigned("CONV_2D")
def conv_2d(op: Op) -> None:
    operands = _operands(op)
    y, window = conv_output(op, operands)
    convolve(op, *operands, y, window, _rescale(op, operands, y))


@_unsigned("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(op: Op) -> None:
    operands = _operands(op)
    y, window = depthwise_output(op, operands)
    emit_depthwise(op, operands, y, window, _rescale(op, operands, y))


@_unsigned("TRANSPOSE_CONV", at=2)
def transpose_conv(op: Op) -> None:
    operands = _operands(op, x_at=2, bias_at=3)
    y, window = transposed_output(op, operands)
    emit_transposed(op, operands, y, window, _rescale(op, operands, y))


@_unsigned("FULLY_CONNECTED")
def fully_connected(op: Op) -> None:
    # LiteRT scales these sums in double, and rounds once.
    x, weights, bias = operands = _operands(op)
    if op.option("weights_format"):
        op.fail("its weights are shuffled; convert the model with the default format")
    y, matrix = dense_output(op, operands)
    sums = row_sums(op, x, matrix, bias)
    low, high = quantized_range(op.activation, y)
    scale = scale_of(x) * scale_of(weights) / scale_of(y)
    map_elements(
        op, "round_sums", sums, y, scale=scale, zero_point=y.zero_point, low=low, high=high
    )


@_unsigned("AVERAGE_POOL_2D")
def average_pool(op: Op) -> None:
    """Ties round up, as they do in TFLM's int16 kernel where no value is negative."""
    op.check_counts(1)
    x, declared = op.input(0, INT8), op.declared()
    op.check_type(declared, INT8)
    wide = Quantization.of(declared.scale, declared.zero_point + 128)
    raised = op.temporary(x.shape, INT16)
    requantize(op, x, raised, **scaling(raised, raised, 1) | {"output_zero_point": 128})
    raised.quantization = wide
    (means,) = again(op, [raised], [retyped(declared, INT16, wide)])
    y = op.output(0, means.shape)
    requantize(op, means, y, **scaling(means, y, 1))


@_unsigned("RESIZE_BILINEAR")
def resize_bilinear(op: Op) -> None:
    if op.option("align_corners") and op.option("half_pixel_centers"):
        op.fail("align_corners and half_pixel_centers cannot both be set")
    resize(op, op.input(0, INT8), "bilinear_taps_f32", "resize_bilinear_shifted")


@_unsigned("L2_NORMALIZATION")
def l2_normalization(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, INT8)
    op.check_rank(x, 1, 4)
    op.step(
        "l2_normalization_shifted",
        input=x,
        output=op.output(0, x.shape, INT8),
        rows=math.prod(x.shape[:-1]),
        depth=x.shape[-1],
        input_zero_point=x.zero_point,
    )


@_unsigned("CONCATENATION")
def concatenate(op: Op) -> None:
    # Unlike int8 parts, these may have their own scales.
    parts = [_rescaled(op, part, op.declared()) for part in op.inputs(INT8)]
    give_all(op, again(op, parts, function=concatenation))


def _rescaled(op: Op, x: Value, y: Tensor) -> Value:
    if (x.scale, x.zero_point) == (y.scale, y.zero_point):
        return x
    with np.errstate(all="ignore"):
        factor = f32(scale_of(x) * f32(1 / scale_of(y)))
        steps = rounded(_FLIP.astype(FLOAT32) * factor - f32((x.zero_point + 128) * factor))
        table = np.clip(np.nan_to_num(steps) + y.zero_point, -128, 127).astype(INT8)
    result = op.temporary(x.shape, INT8)
    map_elements(op, "lookup", x, result, table=table)
    result.quantization = y.quantization
    return result


def _has_quantized_input(node: Node) -> bool:
    return any(takes(UINT8, INT8, at=index)(node) for index in range(len(node.inputs)))


@litert("TFLite_Detection_PostProcess", when=_has_quantized_input, is_custom=True)
def detection_postprocess(op: Op) -> None:
    reals = [
        x if x.dtype == FLOAT32 else apply(op, "DEQUANTIZE", [x], FLOAT32) for x in op.inputs()
    ]
    give_all(op, again(op, reals))
