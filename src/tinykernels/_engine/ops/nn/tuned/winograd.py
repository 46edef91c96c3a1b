"""Plans the convolution of csrc/nn/winograd.h, where it is quicker than the packed product."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ....graph import INT8, INT16, INT32
from ....lowering import Op, Value
from ....numerics import rounded_up
from ....program.declarations import compute
from .._finish import Rescale
from .packing import Product

_POINTS = 36
_TILES_TOGETHER, _MOST_TILES = 4, 16
_CACHED_WEIGHTS = 128 << 10  # with more, a pass over them should serve more tiles
_MAX_WEIGHTS = 1 << 20  # more would come from beyond the L2 cache, which costs more than it saves
_MAX_WEIGHT_SUM = (1 << 25) // 255
_LEAST_GAIN = 1.2  # to repay its larger weights
# In instructions for a tile: for a vector of its outputs, and for one of its inputs.
_FINISHING_COST, _TRANSFORMING_COST = 300, 200


@functools.cache
def _layout(isa: str) -> tuple[int, int]:
    """Returns the channels of a panel, and the `direct_cost`."""
    lanes, cost = np.zeros((2, 1), INT32)
    compute("winograd_layout", isa, lanes=lanes, direct_cost=cost)
    return int(lanes[0]), int(cost[0])


def _is_quicker(isa: str, product: Product) -> bool:
    rows, columns = product.window
    channels, depth = len(product.weights), product.weights.shape[3]
    lanes, direct_cost = _layout(isa)
    panels, steps = -(-channels // lanes), _POINTS * rounded_up(depth, 8)
    tiles = product.batches * -(-rows.outputs // 4) * -(-columns.outputs // 4)
    cost = rounded_up(tiles, _TILES_TOGETHER) * panels * steps
    cost += tiles * (panels * _FINISHING_COST + -(-depth // (2 * lanes)) * _TRANSFORMING_COST)
    # Where channels are few, the packed product takes several pixels with a wider filter.
    per_pixel = panels if 2 * channels > lanes else 4 / 3 * channels / lanes
    direct = (
        product.batches * rows.outputs * columns.outputs * per_pixel * 9 * depth * direct_cost / 4
    )
    return cost * _LEAST_GAIN < direct and panels * lanes * steps <= _MAX_WEIGHTS


def suits_winograd(op: Op, x: Value, y: Value, product: Product) -> bool:
    """Tells whether Winograd's transform pays for a product that can be packed."""
    if any((axis.taps, axis.stride, axis.dilation) != (3, 1, 1) for axis in product.window):
        return False
    if product.weight_zero_point:
        return False
    if not (x.dtype == y.dtype == INT8 and product.groups == 1 and _is_quicker(op.isa, product)):
        return False
    magnitudes = np.abs(product.weights, dtype=INT16).sum(axis=(1, 2, 3), dtype=INT32)
    return bool(magnitudes.max() <= _MAX_WEIGHT_SUM)


def emit_winograd(op: Op, x: Value, y: Value, product: Product) -> None:
    weights, bias, finish, (rows, columns), batches, *_ = product
    assert isinstance(finish, Rescale)
    channels, depth = len(weights), weights.shape[3]
    lanes, _ = _layout(op.isa)
    panels, padded_depth = -(-channels // lanes), rounded_up(depth, 8)
    shared: dict[str, Any] = {
        "packed": op.zeros((panels * lanes * _POINTS * padded_depth,), INT16),
        "headers": op.zeros((panels * lanes * 8,), INT32),
        "depth": depth,
        "padded_depth": padded_depth,
        "output_channels": channels,
        "panels": panels,
        "lanes": lanes,
        "rectifies": finish.rectifies,
    }
    op.compute(
        "pack_winograd",
        weights=weights,
        bias=bias,
        multipliers=finish.multipliers,
        shifts=finish.shifts,
        **shared,
    )
    words = 2 * lanes  # in a vector, of which a line has one to spare
    line_words = rounded_up((rounded_up(columns.outputs, 4) + 2) * depth, words) + words
    pitch = rounded_up(depth, words)
    chunk_tiles = _MOST_TILES if shared["packed"].size > _CACHED_WEIGHTS else _TILES_TOGETHER
    op.step(
        "winograd",
        macs=y.size * 9 * depth,
        input=x,
        output=y,
        blank=np.full(columns.size * depth, finish.input_zero_point, INT8),
        lines=op.scratch((6 * line_words,), INT16),
        transformed=op.scratch((chunk_tiles * _POINTS * pitch,), INT16),
        products=op.scratch((_TILES_TOGETHER * 2 * _POINTS * lanes,), INT32),
        batches=batches,
        input_height=rows.size,
        input_width=columns.size,
        output_height=rows.outputs,
        output_width=columns.outputs,
        pad_top=rows.before,
        pad_left=columns.before,
        line_words=line_words,
        pitch=pitch,
        chunk_tiles=chunk_tiles,
        input_zero_point=finish.input_zero_point,
        output_offset=0,
        output_zero_point=finish.output_zero_point,
        low=finish.low,
        high=finish.high,
        **shared,
    )
