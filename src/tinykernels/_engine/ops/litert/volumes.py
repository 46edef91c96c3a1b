"""CONV_3D and CONV_3D_TRANSPOSE. Follows conv3d.cc and conv3d_transpose.cc in tflite/kernels."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT32, INT32
from ...lowering import Op, Value, litert
from ..nn._product import convolve
from ..nn._weights import check_bias, float_finish
from ..nn._window import Axis, Window, slide
from ..tensor._operands import integers
from ..tensor._strided import Strided, copy
from ._compose import apply
from ._scatter import scatter, transposed


def _axes(op: Op, lengths: tuple[int, ...], weights: Value) -> list[Axis]:
    return [
        slide(length, taps, stride, op.option("padding"), dilation)._replace(stride=stride)
        for length, taps, letter in zip(lengths, weights.shape, "dhw", strict=False)
        for stride in [op.option(f"stride_{letter}", low=1)]
        for dilation in [op.option(f"dilation_{letter}_factor", 1, low=1)]
    ]


def _check_operands(op: Op, x: Value, weights: Value, depth_axis: int) -> None:
    op.check_rank(x, 5)
    op.check_rank(weights, 5)
    if x.shape[4] != weights.shape[depth_axis] or not weights.size:
        op.fail(f"the channels of the input {x} do not fit the weights {weights}")


@litert("CONV_3D")
def conv_3d(op: Op) -> None:
    # For each row of the output, the input rows that it sees are stacked into an image.
    op.check_counts(range(2, 4))
    x, weights, bias = op.input(0, FLOAT32), op.input(1, FLOAT32), op.optional_input(2, FLOAT32)
    _check_operands(op, x, weights, depth_axis=3)
    *_, width, depth, channels = weights.shape
    check_bias(op, bias, channels)
    layers, rows, columns = _axes(op, x.shape[1:4], weights)
    y = op.output(0, (x.shape[0], layers.outputs, rows.outputs, columns.outputs, channels), FLOAT32)
    if not y.size:
        return
    images = _stacked_rows(op, x, layers, rows)
    filters = transposed(op, weights, (4, 0, 1, 2, 3)).view(
        (channels, images.shape[1], width, depth)
    )
    window = Window(Axis(images.shape[1], 1, images.shape[1]), columns)
    convolve(op, images, filters, bias, y, window, float_finish(op))


def _stacked_rows(op: Op, x: Value, layers: Axis, rows: Axis) -> Value:
    border = np.zeros((5, 2), INT32)
    border[1:3] = [(a.before, a.padded_size - a.size - a.before) for a in (layers, rows)]
    padded = Strided.of(apply(op, "PAD", [x, border], FLOAT32))
    batch, layer, row, *pixel = padded.steps
    shape = x.shape[0], layers.outputs, rows.outputs, layers.taps, rows.taps, *x.shape[3:]
    steps = layer * layers.stride, row * rows.stride, layer * layers.dilation, row * rows.dilation
    count = x.shape[0] * layers.outputs * rows.outputs
    images = op.temporary((count, layers.taps * rows.taps, *x.shape[3:]), FLOAT32)
    copy(op, Strided(padded.value, shape, (batch, *steps, *pixel)), Strided.of(images, shape))
    return images


@litert("CONV_3D_TRANSPOSE")
def conv_3d_transpose(op: Op) -> None:
    op.check_counts(range(3, 5))
    shape = tuple(integers(op, 0, count=5))
    weights, x, bias = op.input(1, FLOAT32), op.input(2, FLOAT32), op.optional_input(3, FLOAT32)
    _check_operands(op, x, weights, depth_axis=4)
    y = op.output(0, shape, FLOAT32)
    axes = _axes(op, shape[1:4], weights)
    if (shape[0], *(axis.outputs for axis in axes), shape[4]) != (*x.shape[:4], weights.shape[3]):
        op.fail(f"the input {x} and the weights {weights} do not give shape {list(shape)}")
    scatter(op, x, weights, bias, y, [a._replace(size=a.outputs, outputs=a.size) for a in axes])
