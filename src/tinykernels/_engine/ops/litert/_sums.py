"""Products of int8 whose sums are not requantized as TFLM does it."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT32, INT32
from ...lowering import Op, Value
from ..elementwise._steps import map_pairs
from ..nn._finish import Dequantize, Rescale
from ..nn._product import try_packed
from ..nn._weights import Operands
from ..nn._window import Window
from ..nn.tuned.product import PIXEL
from ._compose import cast

_INT32_RANGE = {"low": -(1 << 31), "high": (1 << 31) - 1}


def hybrid_product(
    op: Op, operands: Operands, y: Value, window: Window, finish: Dequantize
) -> None:
    """Multiplies NHWC images by a matrix, or by weights[channels, height, width, depth]."""
    x, weights, bias = operands
    groups = x.shape[3] // weights.shape[-1]
    if not try_packed(op, x, weights, bias, y, finish, window, x.shape[0], groups):
        sums = _plain_sums(op, x, weights, window, finish.image_zero_points)
        scale_sums(op, cast(op, sums, FLOAT32), bias, y, finish)


def scale_sums(op: Op, sums: Value, bias: Value | None, y: Value, finish: Dequantize) -> None:
    batches, height, width, channels = sums.shape
    fields = finish._asdict()
    del fields["image_zero_points"]
    op.step(
        "scale_sums",
        input=sums,
        bias=bias or np.zeros(channels, FLOAT32),
        output=y,
        batches=batches,
        pixels=height * width,
        channels=channels,
        **fields,
    )


def row_sums(op: Op, x: Value, matrix: Value, bias: Value | None) -> Value:
    """Returns the int32 sums of a dense layer, each operand less its zero point."""
    channels, depth = matrix.shape
    rows, unused = x.size // depth, op.zeros((channels,), INT32)
    sums = op.temporary((rows, 1, 1, channels), INT32)
    finish = Rescale(unused, unused, 0, 0, x.zero_point, matrix.zero_point)
    if not try_packed(op, x, matrix, bias, sums, finish, PIXEL, rows):
        zero_points = op.zeros((rows,), INT32) + x.zero_point
        images = x.view((rows, 1, 1, depth))
        plain = _plain_sums(
            op, images, matrix, PIXEL, Value.constant(zero_points), matrix.zero_point
        )
        term = bias.view((channels,)) if bias else Value.constant(unused)
        map_pairs(op, "add_i32", plain, term, sums, **_INT32_RANGE)
    return sums


def _plain_sums(
    op: Op, x: Value, weights: Value, window: Window, zero_points: Value, weight_zero_point: int = 0
) -> Value:
    channels, depth = weights.shape[0], weights.shape[-1]
    sums = op.temporary((x.shape[0], *window.output_shape, channels), INT32)
    op.step(
        "conv_sums",
        macs=sums.size * weights.size // channels,
        input=x,
        weights=weights,
        output=sums,
        zero_points=zero_points,
        weight_zero_point=weight_zero_point,
        batches=x.shape[0],
        groups=x.shape[3] // depth,
        depth=depth,
        output_channels=channels,
        **window.fields(),
    )
    return sums
