"""Plans the 3x3 depthwise convolution of csrc/nn/sliding_depthwise.h, and packs its weights."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from ....graph import INT8, INT32
from ....lowering import Op, Value
from ....numerics import rounded_up
from ....program.declarations import compute
from .._finish import Rescale
from .._window import Axis
from .depthwise import Filter

_BAND_BYTES = 16 << 10  # a band should stay in the L1 cache
_LEAST_BAND_ROWS = 8  # since each column of a band starts with two rows that give no output
_STAGING_SLACK = 256
_MOST_SLOTS_IN_A_GROUP = 4
_MAX_PADDING_FACTOR = 16


class _SlidingLayout(NamedTuple):
    """A tk_sliding_layout."""

    lanes: int
    tap_bytes: int
    slot_words: int
    pairs_bytes: int


def _kernel(layer: Filter) -> str:
    return "sliding_depthwise_offset" if layer.weight_zero_point else "sliding_depthwise"


@functools.cache
def _layout(isa: str, kernel: str) -> _SlidingLayout:
    words = np.zeros(len(_SlidingLayout._fields), INT32)
    compute(f"{kernel}_layout", isa, layout=words)
    return _SlidingLayout(*words.tolist())


def sliding_group(op: Op, x: Value, layer: Filter) -> int:
    """Returns the pixels to compute as one, or 0 if the kernel does not suit the layer."""
    weights, _, finish, (rows, columns) = layer
    if not (x.dtype == INT8 and isinstance(finish, Rescale) and finish.fits_lanes):
        return 0
    if (rows.taps, rows.dilation, columns.taps, columns.dilation) != (3, 1, 3, 1):
        return 0
    if rows.outputs == 1 or rows.stride > 2 or not op.has_kernel("sliding_depthwise"):
        return 0
    if columns.reach > _MAX_PADDING_FACTOR * columns.size:
        return 0
    layout = _layout(op.isa, _kernel(layer))
    if layout.pairs_bytes and (weights == -128).sum(axis=(0, 1, 2)).max() > 1:
        return 0
    return _best_group(weights.shape[3], rows.stride, columns, layout)


@functools.lru_cache(256)
def _best_group(channels: int, stride_down: int, columns: Axis, layout: _SlidingLayout) -> int:
    def slots_in_a_row(group: int) -> int:
        return -(-columns.outputs // group) * -(-group * channels // layout.lanes)

    def is_possible(group: int) -> bool:
        if group == 1 or columns.stride == 1:
            return group * channels >= layout.lanes
        are_words = channels * layout.tap_bytes % INT32.itemsize == 0
        return are_words and stride_down == columns.stride == 2 and group * channels == layout.lanes

    most = min(max(_MOST_SLOTS_IN_A_GROUP * layout.lanes // channels, 1), columns.outputs)
    return min(filter(is_possible, range(1, most + 1)), key=slots_in_a_row, default=0)


def emit_sliding(op: Op, x: Value, y: Value, layer: Filter, group: int) -> None:
    weights, bias, finish, window = layer
    assert isinstance(finish, Rescale)
    (rows, columns), channels, layout = window, y.shape[3], _layout(op.isa, _kernel(layer))
    slots = -(-group * channels // layout.lanes)
    shared: dict[str, Any] = {
        "packed": op.zeros((slots * layout.slot_words,), INT32),
        "group": group,
        "slots": slots,
        "slot_words": layout.slot_words,
        "input_zero_point": finish.input_zero_point,
        "rectifies": finish.rectifies,
    }
    op.compute(
        f"pack_{_kernel(layer)}",
        weights=weights,
        bias=bias,
        multipliers=finish.multipliers,
        shifts=finish.shifts,
        weight_zero_point=layer.weight_zero_point,
        channels=channels,
        **shared,
    )
    line_bytes = rounded_up(columns.reach * channels, layout.lanes) * layout.tap_bytes
    bands = -(-rows.outputs // max(_BAND_BYTES // line_bytes // rows.stride, _LEAST_BAND_ROWS))
    band_rows = -(-rows.outputs // bands)
    staged_bytes = ((band_rows - 1) * rows.stride + 3) * line_bytes + _STAGING_SLACK
    op.step(
        _kernel(layer),
        macs=y.size * 9,
        input=x,
        output=y,
        batches=y.shape[0],
        input_channels=channels,
        output_channels=channels,
        staged=op.scratch((staged_bytes,), INT8),
        band_rows=band_rows,
        line_bytes=line_bytes,
        output_offset=0,
        output_zero_point=finish.output_zero_point,
        low=finish.low,
        high=finish.high,
        **window.fields(),
        **shared,
    )
