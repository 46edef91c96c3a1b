"""Dynamic-range layers, with float activations and int8 weights: see csrc/litert/hybrid.h.

Follows EvalHybrid and EvalHybridPerChannel in the files of these ops in tflite/kernels.
"""

from __future__ import annotations

import math
from collections.abc import Hashable

import numpy as np

from ...graph import FLOAT32, INT8, INT32, UINT8, Array, DType, Network
from ...lowering import Op, Value, litert, typed
from ...lowering.registry import Condition
from ...numerics.quantization import FLOAT32_MAX, Activation, float_range
from ..nn._finish import Clamp, Dequantize
from ..nn._weights import Operands
from ..nn._window import Axis
from ..nn.conv import conv_output
from ..nn.depthwise_conv import depthwise_output, emit_depthwise
from ..nn.fully_connected import dense_output
from ..nn.transpose_conv import transposed_output
from ..nn.tuned.product import PIXEL
from ._compose import axis_last, cast, has_blocks, takes
from ._scatter import scatter, transposed
from ._sums import hybrid_product, scale_sums

_MOST_TAPS_IN_FLOAT = (1 << 24) // (255 * 128)  # so many products still add up exactly


def _is_hybrid(x_at: int = 0) -> Condition:
    has_floats, has_bytes = takes(FLOAT32, at=x_at), takes(INT8, UINT8, at=1)
    return lambda node: has_floats(node) and has_bytes(node) and not has_blocks(node)


def _operands(op: Op, x_at: int = 0, bias_at: int = 2) -> Operands:
    op.check_counts(range(bias_at, bias_at + 2))
    op.check_type(op.declared(), FLOAT32)
    weights = op.input(1, INT8, UINT8, or_int4=True)
    if weights.dtype == UINT8:  # old converters called the same bytes so
        weights = weights.view(weights.shape, INT8)
    return Operands(op.input(x_at, FLOAT32), weights, op.optional_input(bias_at, FLOAT32))


def _channel_scales(op: Op, weights: Value, channels: int) -> Array:
    found = weights.quantization.scales if weights.quantization else np.zeros(0, FLOAT32)
    if found.size not in (1, channels):
        op.fail(f"expected 1 or {channels} scales for the weights {weights}, found {found.size}")
    scales = op.zeros((channels,), FLOAT32)
    scales[:] = found
    return scales


def quantized(
    op: Op, x: Value, scales: Array, dtype: DType = INT8, symmetric: bool = False
) -> tuple[Value, Dequantize]:
    """Returns each image by its own range. `scales` are those of the output's channels."""
    values, images = op.temporary(x.shape, dtype), x.shape[0]
    finish = Dequantize(
        scales,
        op.temporary((images,), FLOAT32),
        op.temporary((images,), INT32),
        *float_range(op.activation),
    )
    op.step(
        typed("quantize_rows", dtype),
        input=x,
        output=values,
        scales=finish.image_scales,
        zero_points=finish.image_zero_points,
        rows=images,
        length=math.prod(x.shape[1:]),
        output_offset=0,
        symmetric=symmetric,
    )
    return values, finish


def _quantized_rows(_: Network) -> dict[Hashable, tuple[Value, Dequantize]]:
    """Layers that read one input, as those of attention do, share its quantization."""
    return {}


def dense_range(op: Op) -> tuple[float, float]:
    """Returns the bounds of a dense layer, which unlike the others lets infinity pass."""
    if op.activation in (Activation.TANH, Activation.SIGN_BIT):
        op.fail("a hybrid layer takes no fused tanh or sign bit; make it a node of its own")
    low, high = (b * math.inf if abs(b) == FLOAT32_MAX else b for b in float_range(op.activation))
    return low, high


def _multiply(op: Op, x: Value, matrix: Value, bias: Value | None, y: Value) -> None:
    (channels, depth), (low, high) = matrix.shape, dense_range(op)
    symmetric = not op.option("asymmetric_quantize_inputs")
    known = {} if x.is_variable or x.data is not None else op.analysis(_quantized_rows)
    scales, key = _channel_scales(op, matrix, channels), (x, depth, symmetric)
    if key not in known:
        known[key] = quantized(op, x.view((x.size // depth, 1, 1, depth)), scales, INT8, symmetric)
    rows, finish = known[key]
    finish = finish._replace(channel_scales=scales, low=low, high=high)
    hybrid_product(op, Operands(rows, matrix, bias), y, PIXEL, finish)


@litert("FULLY_CONNECTED", when=_is_hybrid())
def fully_connected(op: Op) -> None:
    operands = _operands(op)
    y, matrix = dense_output(op, operands)
    _multiply(op, operands.x, matrix, operands.bias, y)


@litert("BATCH_MATMUL", when=_is_hybrid())
def batch_matmul(op: Op) -> None:
    op.check_counts(2)
    x, weights, _ = _operands(op)
    if min(x.rank, weights.rank) < 2 or not 0 < weights.size == math.prod(weights.shape[-2:]):
        op.fail(f"expected matrices, and one matrix of weights, found {x} and {weights}")
    x = axis_last(op, x, x.rank - 2) if op.option("adj_x") else x
    matrix = weights.view(weights.shape[-2:])
    if not op.option("adj_y"):
        matrix = transposed(op, matrix, (1, 0))
        matrix.quantization = weights.quantization
    if x.shape[-1] != matrix.shape[1]:
        op.fail(f"the inner lengths of {x} and {weights} differ")
    shape = (1,) * (weights.rank - x.rank) + x.shape[:-1] + matrix.shape[:1]
    _multiply(op, x, matrix, None, op.output(0, shape))


@litert("CONV_2D", when=_is_hybrid())
def conv_2d(op: Op) -> None:
    x, weights, bias = operands = _operands(op)
    y, window = conv_output(op, operands)
    scales = _channel_scales(op, weights, y.shape[3])
    is_per_channel = bool((scales[1:] != scales[0]).any()) or x.shape[3] != weights.shape[3]
    x, finish = quantized(op, x, scales, INT8, symmetric=not is_per_channel)
    hybrid_product(
        op, Operands(x, weights, bias), y, window, finish._replace(in_turn=is_per_channel)
    )


@litert("DEPTHWISE_CONV_2D", when=_is_hybrid())
def depthwise_conv_2d(op: Op) -> None:
    # The float kernels give the integer sums exactly, and need no zero point to pad with.
    x, weights, bias = operands = _operands(op)
    y, window = depthwise_output(op, operands)
    scales, weights = _channel_scales(op, weights, y.shape[3]), weights.view(weights.shape)
    if window.rows.taps * window.columns.taps > _MOST_TAPS_IN_FLOAT:
        x, finish = quantized(op, x, scales)
        grouped = Operands(x, transposed(op, weights, (3, 1, 2, 0)), bias)
        hybrid_product(op, grouped, y, window, finish)
        return
    x, finish = quantized(op, x, scales, FLOAT32)
    sums = op.temporary(y.shape, FLOAT32)
    emit_depthwise(op, Operands(x, cast(op, weights, FLOAT32), None), sums, window, Clamp())
    scale_sums(op, sums, bias, y, finish)


@litert("TRANSPOSE_CONV", when=_is_hybrid(x_at=2))
def transpose_conv(op: Op) -> None:
    # LiteRT scales every single product, and adds them up as floats.
    x, weights, bias = operands = _operands(op, x_at=2, bias_at=3)
    y, window = transposed_output(op, operands)
    x, finish = quantized(op, x, _channel_scales(op, weights, y.shape[3]), FLOAT32)
    reals = transposed(op, cast(op, weights.view(weights.shape), FLOAT32), (1, 2, 0, 3))
    scatter(op, x, reals.view((1, *reals.shape)), bias, y, [Axis(1, 1), *window], finish)
