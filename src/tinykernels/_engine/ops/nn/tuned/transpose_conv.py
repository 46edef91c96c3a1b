"""A transposed convolution as ordinary ones.

With stride s, the outputs at every s-th position (a phase) meet every s-th tap. So each phase is a
convolution of stride 1, with the same terms in the same order, and the phases are then interleaved.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ....graph import INT16, INT64, Array
from ....lowering import Op, Value
from ...tensor._strided import Strided, copy
from .._finish import Finish, Rescale
from .._product import convolve
from .._weights import Operands
from .._window import Axis, Window


class _Phases(NamedTuple):
    """Along one axis, phases that one convolution computes, as further output channels."""

    indices: range
    axis: Axis


class _Split(NamedTuple):
    """One axis as `periods` runs of `stride` phases, of which the output is the part `kept`."""

    periods: int
    stride: int
    kept: range
    groups: list[_Phases]


def split_into_phases(axis: Axis, may_add_zero_taps: bool) -> _Split:
    stride = axis.taps if axis.size == 1 else axis.stride  # a lone input takes no stride
    first_period, skipped = divmod(axis.before, stride)
    periods = -(-(skipped + axis.outputs) // stride)

    def group(indices: range) -> _Phases:
        taps = len(range(indices.start, axis.taps, stride))
        return _Phases(indices, Axis(axis.size, periods, taps, before=taps - 1 - first_period))

    longer = 0 if may_add_zero_taps else axis.taps % stride  # phases with one more tap
    groups = [group(indices) for indices in (range(longer), range(longer, stride)) if indices]
    return _Split(periods, stride, range(skipped, skipped + axis.outputs), groups)


def emit_tuned(op: Op, operands: Operands, y: Value, window: Window, finish: Finish) -> bool:
    """Emits nothing, and says so, unless the weights are constant and every phase has a tap."""
    x, weights, bias = operands
    if op.isa == "scalar" or weights.data is None or not (x.size and y.size):
        return False
    if (bias and bias.data is None) or any(a.size > 1 and a.stride > a.taps for a in window):
        return False
    # A float tap of zero would turn an infinite input into NaN.
    may_add_zero_taps = isinstance(finish, Rescale) and not finish.weight_zero_point
    rows, columns = (split_into_phases(axis, may_add_zero_taps) for axis in window)
    batches, channels = y.shape[0], y.shape[3]
    shape = batches, rows.periods, rows.stride, columns.periods, columns.stride, channels
    whole = batches, rows.periods * rows.stride, columns.periods * columns.stride, channels
    interleaved = y if whole == y.shape else op.temporary(whole, y.dtype)
    by_phase = Strided.of(interleaved, shape).transposed((0, 1, 3, 2, 4, 5))
    taps = taps_by_phase(weights.data, rows, columns)

    for down, across in itertools.product(rows.groups, columns.groups):
        count = len(down.indices) * len(across.indices)
        target = by_phase.along(3, down.indices).along(4, across.indices)
        result = op.temporary((*target.shape[:3], count * channels), y.dtype)
        own = taps[down.indices][:, across.indices, :, -down.axis.taps :, -across.axis.taps :]
        convolve(
            op,
            x,
            np.ascontiguousarray(own).reshape(-1, *own.shape[3:]),
            _repeated_bias(bias, count),
            result,
            Window(down.axis, across.axis),
            _repeated_finish(finish, count),
        )
        copy(op, Strided.of(result, target.shape), target)
    if interleaved is not y:
        copy(op, Strided.of(interleaved).along(1, rows.kept).along(2, columns.kept), Strided.of(y))
    return True


def taps_by_phase(weights: Array, rows: _Split, columns: _Split) -> Array:
    """Returns [row phase, column phase, channel, height, width, depth], flipped and padded."""
    channels, height, width, depth = weights.shape
    down, across = rows.groups[0].axis.taps, columns.groups[0].axis.taps
    padded = np.zeros((channels, down * rows.stride, across * columns.stride, depth), weights.dtype)
    padded[:, :height, :width] = weights
    split = padded.reshape(channels, down, rows.stride, across, columns.stride, depth)
    return split[:, ::-1, :, ::-1].transpose(2, 4, 0, 1, 3, 5)


def _repeated_bias(bias: Value | None, count: int) -> Array | None:
    if bias is None or bias.data is None:
        return None
    return np.tile(bias.data.ravel().astype(INT64 if bias.dtype == INT16 else bias.dtype), count)


def _repeated_finish(finish: Finish, count: int) -> Finish:
    if not isinstance(finish, Rescale):
        return finish
    return finish._replace(
        multipliers=np.tile(finish.multipliers, count), shifts=np.tile(finish.shifts, count)
    )
