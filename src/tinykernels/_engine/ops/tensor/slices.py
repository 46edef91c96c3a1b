"""Ops that take parts of a tensor."""

from __future__ import annotations

from typing import Any

from ...graph import BOOL, INT32, INT64
from ...lowering import Op, Value, builtin
from ._operands import COMMON_TYPES, checked_axis, declared_shape, integers, most_axes, moved
from ._slicing import resolve_strided_slice
from ._strided import Strided, give


@builtin("STRIDED_SLICE")
def strided_slice(op: Op) -> None:
    op.check_counts(4)
    x = moved(op, 0, *COMMON_TYPES, BOOL)
    op.check_rank(x, 0, most_axes(op, 4))
    begin, end, strides = integers(op, 1), integers(op, 2), integers(op, 3)
    ranges, shape = resolve_strided_slice(x.shape, begin, end, strides, op.node.options)
    give(op, 0, Strided.of(x).sliced(ranges), shape)


@builtin("SPLIT")
def split(op: Op) -> None:
    x, count = moved(op, 1, *COMMON_TYPES), len(op.node.outputs)
    axis = checked_axis(op, integers(op, 0, count=1)[0], x.rank)
    if not count or x.shape[axis] % count:
        op.fail(f"axis {axis} of {x} does not split into {count} equal parts")
    _split(op, x, axis, [x.shape[axis] // count] * count)


@builtin("SPLIT_V")
def split_v(op: Op) -> None:
    # TFLM goes by the outputs' declared shapes; only a resized model needs the sizes given.
    outputs = op.node.outputs
    op.check_counts(3, len(outputs))
    x = moved(op, 0, *COMMON_TYPES)
    axis = checked_axis(op, integers(op, 2, count=1)[0], x.rank)
    if op.infers_shape and (op.input(1).data is not None or not op.keeps_declared_shape):
        lengths = integers(op, 1, op.input(1).dtype, count=len(outputs))
        if lengths.count(-1) == 1:
            lengths[lengths.index(-1)] = x.shape[axis] - sum(lengths) - 1
    else:
        for output in outputs:
            op.check_rank(output, x.rank)
        lengths = [output.shape[axis] for output in outputs]
    if sum(lengths) != x.shape[axis] or min(lengths) < 0:
        op.fail(f"axis {axis} of {x} does not split into parts of {lengths}")
    _split(op, x, axis, lengths)


def _split(op: Op, x: Value, axis: int, lengths: list[int]) -> None:
    whole, start = Strided.of(x), 0
    for index, length in enumerate(lengths):
        give(op, index, whole.along(axis, range(start, start + length)))
        start += length


@builtin("UNPACK")
def unpack(op: Op) -> None:
    x = moved(op, 0, *COMMON_TYPES)
    axis, count = checked_axis(op, op.option("axis"), x.rank), op.option("num")
    op.check_counts(1, count)
    if x.shape[axis] != count:
        op.fail(f"axis {axis} of {x} does not have {count} parts")
    whole, shape = Strided.of(x), x.shape[:axis] + x.shape[axis + 1 :]
    for index in range(count):
        give(op, index, whole.along(axis, range(index, index + 1)), shape, any_layout=True)


@builtin("SLICE")
def slice_(op: Op) -> None:
    op.check_counts(3)
    x, starts = moved(op, 0, *COMMON_TYPES, BOOL), op.input(1, INT32, INT64)
    sizes = op.input(2, starts.dtype)
    op.check_rank(x, 0, most_axes(op, 5))
    op.check_shape(starts, (x.rank,))
    op.check_shape(sizes, (x.rank,))
    if starts.data is not None and sizes.data is not None:
        ranges = _slice_ranges(op, x, starts.data.tolist(), sizes.data.tolist())
        give(op, 0, Strided.of(x).sliced(ranges), any_layout=True)
        return
    if sizes.data is None or -1 in sizes.data:
        shape = declared_shape(op, starts if starts.data is None else sizes, x.rank)
    else:
        shape = tuple(sizes.data.tolist())
    output = op.output(0, shape, x.dtype, any_layout=True)
    op.step("slice", sizes=sizes, output=output, **_window_fields(op, x, starts, output))


def _slice_ranges(op: Op, x: Value, starts: list[int], sizes: list[int]) -> list[range]:
    ranges = []
    for start, size, length in zip(starts, sizes, x.shape, strict=True):
        stop = length if size == -1 else start + size
        if not 0 <= start <= stop <= length:
            op.fail(f"the slice of size {sizes} at {starts} does not lie within {x}")
        ranges.append(range(start, stop))
    return ranges


@builtin("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(op: Op) -> None:
    op.check_counts(3)
    x = moved(op, 0, *COMMON_TYPES)
    update, starts = op.input(1, x.dtype), op.input(2, INT32, INT64)
    op.check_shape(starts, (x.rank,))
    op.check_rank(update, x.rank)
    output = op.output(0, x.shape, x.dtype, any_layout=True)
    op.step("update_slice", update=update, output=output, **_window_fields(op, x, starts, update))


def _window_fields(op: Op, x: Value, starts: Value, window: Value) -> dict[str, Any]:
    if any(part > whole for part, whole in zip(window.shape, x.shape, strict=True)):
        op.fail(f"{window} does not fit within {x}")
    return {
        "input": x,
        "starts": starts,
        "rank": x.rank,
        "item_bytes": x.dtype.itemsize,
        "index_bytes": starts.dtype.itemsize,
        "shape": x.shape,
        "window_shape": window.shape,
    }
