"""What the CMSIS-NN kernels ask for, built by GCC and for speed, as is TFLM's default.

Follows tensorflow/lite/micro/kernels/cmsis_nn, and CMSIS-NN's arm_*_get_buffer_sizes_*.c.
"""

from __future__ import annotations

import math

from ..._engine.graph import FLOAT32, INT8, INT16
from ..geometry import Convolution, KernelAxis, dimension, scale_count
from . import reference
from .requests import Kernels, Requests
from .structs import aligned

KERNELS = Kernels()

_MVE_CHANNEL_BLOCK = 124
_DEEPEST_UNREVERSED = 16


def _has_mve(ask: Requests) -> bool:
    return ask.vectors == "MVE"


def _column_bytes(ask: Requests, conv: Convolution) -> int:
    """Windows of an int8 image, laid out as columns: four of int8 with MVE, else two of int16."""
    return 4 * aligned(conv.taps * conv.depth, 16 if _has_mve(ask) else 4)


def _padded_row_bytes(columns: KernelAxis, depth: int) -> int | None:
    """Returns the scratch for a one-row image with MVE.

    None if the padded windows at the two ends overlap.
    """
    odd = int(math.fmod(columns.excess, 2))  # -1 where input is left over, as in C
    left, right = (
        max(1, -(-pad // columns.stride)) if pad else 0 for pad in (columns.pad, columns.pad + odd)
    )
    if left + right > columns.outputs:
        return None
    return depth * (columns.taps + max(columns.pad, (right if odd else columns.pad) - 1))


def is_pointwise(conv: Convolution) -> bool:
    is_plain = not (conv.is_padded or conv.is_dilated)
    return conv.taps == 1 and conv.depth == conv.filter_depth and is_plain


def runs_as_one_row(conv: Convolution) -> bool:
    """Tells whether an int8 CONV_2D takes the path that has a kernel of its own with MVE."""
    rows, columns = conv.rows, conv.columns
    is_one_row = (rows.size, rows.taps, columns.dilation) == (1, 1, 1)
    is_aligned = conv.depth == conv.filter_depth and columns.stride * conv.depth % 4 == 0
    return is_one_row and is_aligned and not is_pointwise(conv)


def _int8_convolution_bytes(ask: Requests, conv: Convolution) -> int:
    if is_pointwise(conv):
        return 0
    if _has_mve(ask) and runs_as_one_row(conv):
        return _padded_row_bytes(conv.columns, conv.depth) or _column_bytes(ask, conv)
    return _column_bytes(ask, conv)


def prepare_convolution(ask: Requests) -> Convolution:
    reference.prepare_convolution(ask)
    if ask.input(0).dtype == FLOAT32:
        ask.kept_by_prepare.clear()
    return Convolution.of(ask.node)


@KERNELS.of("CONV_2D")
def _conv(ask: Requests) -> None:
    conv = prepare_convolution(ask)
    if ask.input(0).dtype == INT8:
        ask.scratch_if_any(_int8_convolution_bytes(ask, conv))
    elif ask.input(0).dtype == INT16:  # Prepare looks for the bias among the outputs, in vain
        window = conv.taps * conv.depth
        ask.scratch_if_any(8 * aligned(window, 8) if _has_mve(ask) else 4 * window)


@KERNELS.of("DEPTHWISE_CONV_2D")
def _depthwise_conv(ask: Requests) -> None:
    conv = prepare_convolution(ask)
    if ask.input(0).dtype != INT8:
        return
    is_int4 = ask.input(1).special_type == "int4"
    if _has_mve(ask) and not is_int4 and conv.depth == 1 < conv.output_depth:
        # It runs as a convolution, on a transposed copy of the weights. Prepare leaves the stride
        # unset, so either of that op's buffers may be asked for.
        plain = conv._replace(filter_depth=1, columns=conv.columns._replace(stride=1))
        padded_row = conv.columns.taps + conv.columns.pad + 1 if conv.rows.size == 1 else 0
        ask.scratch.append(max(_int8_convolution_bytes(ask, plain), padded_row) + ask.input(1).size)
    elif conv.depth == conv.output_depth and conv.batches == 1 and not conv.is_dilated:
        is_3x3 = conv.rows.taps == conv.columns.taps == 3 and not is_int4
        if _has_mve(ask):
            ask.scratch_if_any(4 * _MVE_CHANNEL_BLOCK * conv.taps)
        elif is_int4 or (ask.vectors == "DSP" and not is_3x3):
            ask.scratch_if_any(2 * conv.depth * conv.taps)


@KERNELS.of("FULLY_CONNECTED")
def _fully_connected(ask: Requests) -> None:
    reference.prepare_fully_connected(ask)
    weights, units = ask.input(1), dimension(ask.output, -1)
    if ask.input(0).dtype != INT8 or weights.special_type:
        return
    if runs_as_convolution(ask.output.rank, dimension(weights, -1)):
        if scale_count(weights) <= 1:
            ask.scratch.append(8 * units)
    elif _has_mve(ask):  # the sum of each row of weights
        if all(tensor is None or tensor.data is not None for tensor in ask.node.inputs[1:]):
            ask.keep(4 * units)
        else:
            ask.scratch_if_any(4 * units)


def runs_as_convolution(output_rank: int, depth: int) -> bool:
    """Tells whether an int8 FULLY_CONNECTED runs as a 1x1 convolution."""
    return output_rank > 2 and depth % 4 == 0


def runs_reversed(conv: Convolution) -> bool:
    """Tells whether an int8 TRANSPOSE_CONV runs as a convolution with reversed weights."""
    return max(conv.rows.stride, conv.columns.stride) <= 2 and conv.depth > _DEEPEST_UNREVERSED


@KERNELS.of("TRANSPOSE_CONV")
def _transpose_conv(ask: Requests) -> None:
    reference.prepare_transpose_conv(ask)
    if ask.input(2).dtype != INT8:
        return
    conv = Convolution.of(ask.node)
    rows, columns = conv.rows, conv.columns
    if runs_reversed(conv):
        ask.scratch += [_column_bytes(ask, conv), ask.input(1).size]
    else:  # the stride of the rows counts for the width too
        width = (columns.size - 1) * columns.stride + max(columns.taps, rows.stride)
        sums = max(rows.taps, rows.stride) * width * conv.output_depth
        ask.scratch += [4 * sums, 0]


@KERNELS.of("AVERAGE_POOL_2D")
def _average_pool(ask: Requests) -> None:
    ask.opened *= 2
    if ask.input(0).dtype != FLOAT32 and ask.vectors == "DSP":
        ask.scratch_if_any(4 * dimension(ask.output, 3))


@KERNELS.of("BATCH_MATMUL")
def _batch_matmul(ask: Requests) -> None:
    reference.batch_matmul(ask)
    if ask.input(0).dtype == INT8 and _has_mve(ask):
        ask.scratch_if_any(4 * dimension(ask.output, -1))


@KERNELS.of("SVDF")
def _svdf(ask: Requests) -> None:
    reference.svdf(ask)
    if ask.input(0).dtype == INT8 and _has_mve(ask):
        ask.keep(4 * dimension(ask.input(1), 0))


@KERNELS.of("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm(ask: Requests) -> None:
    reference.lstm(ask)
    if (dtype := ask.input(0).dtype) != FLOAT32:
        ask.scratch.pop()
        ask.keep(4 * dtype.itemsize * dimension(ask.input(18), 1), times=8)
