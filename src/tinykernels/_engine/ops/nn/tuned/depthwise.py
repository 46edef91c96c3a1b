"""Plans the tuned depthwise convolution of csrc/nn/staged_depthwise.h, and packs its weights."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from ....graph import FLOAT32, INT8, INT16, INT32, UINT32, Array, DType
from ....lowering import Op, Value, typed
from ....program.declarations import compute
from .._finish import Clamp, Finish, Rescale
from .._window import Axis, Window

_HEADER_VECTORS = 8
_STAGED_WORDS = 6 << 10  # a band should stay in the L1 cache
_LEAST_BAND = 4  # windows high, since the rows that two bands share are staged twice
_MAX_STAGED_FACTOR = 32  # times the operands: beyond it, a window is mostly gaps and padding
_MAX_TAPS_IN_INT32 = 511  # products of int16 and int8
_MAX_GROUP_ELEMENTS = 128


class Filter(NamedTuple):
    weights: Array  # [1, height, width, channels]
    bias: Array | None
    finish: Finish
    window: Window

    @property
    def weight_zero_point(self) -> int:
        return self.finish.weight_zero_point if isinstance(self.finish, Rescale) else 0


@functools.cache
def _layout(isa: str, dtype: DType) -> tuple[int, int]:
    """Returns the words in a vector, and the filter rows in a word."""
    lanes, rows = np.zeros((2, 1), INT32)
    compute("depthwise_layout", isa, lanes=lanes, int8_rows_per_word=rows)
    return int(lanes[0]), int(rows[0]) if dtype == INT8 else INT32.itemsize // dtype.itemsize


def suits_direct(op: Op, channels: int, window: Window) -> bool:
    """Tells whether tk_direct_depthwise_f32 takes this layer, and keeps most of its lanes busy."""
    if not op.has_kernel("direct_depthwise_f32"):
        return False
    columns, (lanes, _) = window.columns, _layout(op.isa, FLOAT32)
    fits = columns.taps in (3, 5) and columns.stride <= (2 if columns.dilation == 1 else 1)
    is_wide = min(columns.outputs, columns.size) >= 4 * columns.dilation
    return fits and is_wide and 3 * (-channels % lanes) <= channels and channels >= lanes


def can_stage(op: Op, x: Value, layer: Filter) -> bool:
    weights, _, finish, (rows, columns) = layer
    if not op.has_kernel(typed("staged_depthwise", x.dtype)):
        return False
    cells = rows.size * columns.size + rows.taps * columns.taps
    if rows.reach * columns.reach > _MAX_STAGED_FACTOR * cells:
        return False
    if not isinstance(finish, Rescale):
        return not (rows.is_padded or columns.is_padded) or bool(np.isfinite(weights).all())
    if x.dtype == INT16:
        return rows.taps * columns.taps <= _MAX_TAPS_IN_INT32
    return finish.fits_lanes


def emit_staged(op: Op, x: Value, y: Value, layer: Filter) -> None:
    weights, bias, finish, (rows, columns) = layer
    channels = y.shape[3]
    lanes, rows_per_word = _layout(op.isa, INT16 if layer.weight_zero_point else x.dtype)
    name = "depthwise_offset" if layer.weight_zero_point else typed("depthwise", x.dtype)
    if rows == Axis(1, 1) and channels >= lanes:
        rows, columns = columns, rows  # the same memory, with the filter where words span it
    steps = -(-rows.taps // rows_per_word)
    group = _best_group(channels, columns.outputs, lanes)
    slots = -(-group * channels // lanes)
    scaling = finish if isinstance(finish, Rescale) else None
    zero_point = scaling.input_zero_point if scaling else 0
    shared: dict[str, Any] = {
        "packed": op.zeros((slots * (_HEADER_VECTORS + columns.taps * steps) * lanes,), INT32),
        "lanes": lanes,
        "group": group,
        "slots": slots,
        "steps": steps,
        "input_zero_point": zero_point,
        "rectifies": scaling is not None and scaling.rectifies,
    }
    op.compute(
        f"pack_{name}",
        weights=weights,
        bias=bias,
        multipliers=scaling.multipliers if scaling else None,
        shifts=scaling.shifts if scaling else None,
        weight_zero_point=layer.weight_zero_point,
        channels=channels,
        filter_height=rows.taps,
        filter_width=columns.taps,
        **shared,
    )
    window = Window(rows, columns)
    op.reserve(columns.size * channels * x.dtype.itemsize)  # the blank row
    is_fused = isinstance(finish, Clamp) and finish.fused
    op.step(
        "staged_depthwise_fused_f32" if is_fused else f"staged_{name}",
        macs=y.size * rows.taps * columns.taps,
        input=x,
        output=y,
        batches=y.shape[0],
        input_channels=channels,
        output_channels=channels,
        blank=np.full(columns.size * channels, zero_point, x.dtype),
        tap_offsets=op.scratch((columns.taps * steps,), UINT32),
        output_offset=0,
        output_zero_point=scaling.output_zero_point if scaling else 0,
        low=finish.low,
        high=finish.high,
        **window.fields(),
        **_staging(op, window, channels, group, lanes),
        **shared,
    )


@functools.lru_cache(256)
def _best_group(channels: int, width: int, lanes: int) -> int:
    """Returns the pixels to compute as one, for the fewest vectors in a row."""

    def vectors(group: int) -> int:
        return -(-width // group) * -(-group * channels // lanes)

    most = min(width, lanes, max(_MAX_GROUP_ELEMENTS // channels, 1))
    return min(range(1, most + 1), key=vectors)


def _staging(op: Op, window: Window, channels: int, group: int, lanes: int) -> dict[str, Any]:
    rows, columns = window
    phases = columns.stride if group > 1 else 1
    phase_columns = -(-columns.reach // phases)
    taps = range(0, columns.taps * columns.dilation, columns.dilation)
    offsets = [(tap % phases * phase_columns + tap // phases) * channels for tap in taps]
    row_words = phases * phase_columns * channels
    extent = (rows.taps - 1) * rows.dilation + 1
    staged_rows = max(_STAGED_WORDS // row_words, min(_LEAST_BAND * extent, rows.reach))
    return {
        "staged": op.scratch((staged_rows * row_words + lanes,), INT32),
        "places": op.scratch((2 * staged_rows * columns.outputs,), UINT32),
        "staged_rows": staged_rows,
        "phases": phases,
        "phase_columns": phase_columns,
        "column_offsets": np.array(offsets, INT32),
    }
