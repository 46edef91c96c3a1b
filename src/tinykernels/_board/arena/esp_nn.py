"""What the ESP-NN kernels ask for.

Follows tensorflow/lite/micro/kernels/esp_nn in esp-tflite-micro, and ESP-NN's
esp_nn_get_*_scratch_size functions. Only the S3's convolutions need scratch.
"""

from __future__ import annotations

import math

from ..._engine.graph import INT8
from ..geometry import Convolution, KernelAxis, dimension
from . import reference
from .requests import Kernels, Requests
from .structs import aligned

KERNELS, S3_KERNELS = Kernels(), Kernels()

_LARGEST_PADDED_COPY = 40 * 1024  # beyond these, an image is taken a strip at a time
_LARGEST_WIDENED_COPY = 48 * 1024


def _overhang(axis: KernelAxis) -> int:
    return axis.outputs * axis.stride + axis.taps - 1 - axis.size


def gathers_windows(conv: Convolution) -> bool:
    """Tells whether a CONV_2D copies each window by itself, rather than padding the image."""
    return conv.columns.taps * conv.depth < 16 <= conv.taps * conv.depth


def _is_3x3(conv: Convolution) -> bool:
    return conv.rows.taps == conv.columns.taps == 3


def is_fast_depthwise(conv: Convolution) -> bool:
    """Tells whether a DEPTHWISE_CONV_2D is sized for the 3x3 kernel that works in 8 bits."""
    return _is_3x3(conv) and conv.depth == conv.output_depth and conv.depth % 16 == 0


def padded_size(conv: Convolution) -> tuple[int, int]:
    height, width = (
        axis.size + (2 * axis.pad if conv.is_padded else _overhang(axis))
        for axis in (conv.rows, conv.columns)
    )
    return height, width


def needs_copy(conv: Convolution) -> bool:
    return padded_size(conv) != (conv.rows.size, conv.columns.size)


def asks_for_strip(conv: Convolution) -> bool:
    """Tells whether the fast depthwise kernel gets scratch for three padded rows only."""
    return needs_copy(conv) and math.prod(padded_size(conv)) * conv.depth > _LARGEST_PADDED_COPY


def widens_in_strips(conv: Convolution) -> bool:
    """Tells whether a DEPTHWISE_CONV_2D turns its image into int16 a few rows at a time."""
    is_plain = conv.depth == conv.output_depth and conv.depth % 8 == 0 and not _is_3x3(conv)
    widened = 2 * conv.depth * (conv.taps + conv.rows.size * conv.columns.size)
    return is_plain and widened > _LARGEST_WIDENED_COPY


def is_pointwise(conv: Convolution) -> bool:
    return conv.taps == conv.rows.stride == conv.columns.stride == 1 and not conv.is_padded


def pointwise_bytes(conv: Convolution) -> int:
    pixels = conv.rows.size * conv.columns.size
    copied = (pixels if conv.depth % 8 else 0) + (16 if pixels >= 8 else 0)
    return aligned(conv.depth, 8) * (conv.output_depth + copied)


def _conv_bytes(conv: Convolution) -> int:
    """Returns the scratch, without the 64 bytes that every case gets for alignment."""
    rows, columns, depth, filters = conv.rows, conv.columns, conv.depth, conv.output_depth
    if is_pointwise(conv):
        return pointwise_bytes(conv)
    if gathers_windows(conv):
        return (filters + 1) * aligned(conv.taps * depth) + 4 * filters + 32
    pixels = 0
    if conv.is_padded:
        pixels += (rows.size + 2 * rows.pad) * (columns.size + 2 * columns.pad)
    below, right = max(_overhang(rows), 0), max(_overhang(columns), 0)
    if below or right:
        pixels += (rows.size + below) * (columns.size + right)
    per_filter = conv.taps * aligned(depth) + rows.taps * aligned(columns.taps * depth) + 4
    return pixels * depth + per_filter * filters


def _depthwise_3x3_bytes(conv: Convolution) -> int:
    """Returns the scratch for a depth that is a multiple of 8, from 16 on."""
    axes, depth = (conv.rows, conv.columns), aligned(conv.depth)
    if conv.depth % 16:
        height, width = (axis.size + 2 * axis.pad + max(_overhang(axis), 0) for axis in axes)
        return depth * (9 + height * width + conv.rows.outputs * conv.columns.outputs) + 64
    height, width = padded_size(conv)
    copied = (3 if asks_for_strip(conv) else height) * width if needs_copy(conv) else 0
    return depth * (9 + copied) + 16


def _depthwise_bytes(conv: Convolution, multiplier: int) -> int:
    rows, columns, depth = conv.rows, conv.columns, conv.depth
    pixels = rows.size * columns.size
    widened = 2 * depth * (conv.taps * multiplier + pixels)  # weights and image as int16
    if multiplier == 1 and depth % 8 == 0:
        if _is_3x3(conv):
            return _depthwise_3x3_bytes(conv) if depth > 8 else widened + 32
        strip = 2 * depth * (conv.taps + rows.taps * columns.size)
        return (strip if widens_in_strips(conv) else widened) + 32
    if multiplier == 1 and depth > 3:
        depth = aligned(depth, 8)
        output = aligned(rows.outputs * columns.outputs * depth)
        return 2 * depth * (conv.taps + pixels) + output + 12 * depth + 16
    return (0 if multiplier % 4 else widened) + 32


@KERNELS.of("CONV_2D DEPTHWISE_CONV_2D")
def convolution(ask: Requests) -> None:
    reference.prepare_convolution(ask)
    reference.unpack_weights(ask)


@S3_KERNELS.of("CONV_2D DEPTHWISE_CONV_2D")
def _convolution_on_s3(ask: Requests) -> None:
    convolution(ask)
    if ask.input(0).dtype == INT8:
        conv = Convolution.of(ask.node)
        if ask.node.op == "CONV_2D":
            ask.scratch_if_any(_conv_bytes(conv) + 64)
        else:
            ask.scratch_if_any(_depthwise_bytes(conv, ask.option("depth_multiplier")))


@KERNELS.of("FULLY_CONNECTED")
def _fully_connected(ask: Requests) -> None:
    reference.prepare_fully_connected(ask)
    reference.unpack_weights(ask)


@KERNELS.of("SOFTMAX")
def _softmax(ask: Requests) -> None:
    reference.softmax(ask)
    if ask.input(0).dtype == ask.output.dtype == INT8:
        ask.scratch_if_any(4 * dimension(ask.input(0), 1))  # not the last axis, which it sums
