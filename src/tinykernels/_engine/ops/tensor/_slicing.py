"""What a STRIDED_SLICE selects. Follows kernels/internal/strided_slice_logic.h."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...errors import Refusal
from ...graph import Shape


class Selection(NamedTuple):
    ranges: tuple[range, ...]  # for each axis of the input: start, stop and step, within bounds
    shape: Shape  # of the output, which lacks the axes that shrink


def resolve_strided_slice(
    shape: Shape,
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int],
    options: Mapping[str, Any],
) -> Selection:
    """Takes Python integers. Like TFLM, it ignores ellipsis_mask, new_axis_mask and offset."""
    if min(len(begin), len(end), len(strides)) < len(shape):
        raise Refusal(
            f"begin, end and strides need an entry for each of {len(shape)} axes, "
            f"found {len(begin)}, {len(end)} and {len(strides)}"
        )
    begin_mask, end_mask = options.get("begin_mask", 0), options.get("end_mask", 0)
    shrink_mask = options.get("shrink_axis_mask", 0)
    ranges, kept = [], []
    for axis, length in enumerate(shape):
        if strides[axis] == 0:
            raise Refusal(f"the stride of axis {axis} is zero")
        start = None if begin_mask >> axis & 1 else begin[axis]
        stop = None if end_mask >> axis & 1 else end[axis]
        indices = range(length)[start : stop : strides[axis]]
        if shrink_mask >> axis & 1:
            # In both cases TFLM copies nothing, and leaves the output unwritten.
            if strides[axis] < 0:
                raise Refusal(f"axis {axis} shrinks, so its stride must be positive")
            if indices.start >= length:
                raise Refusal(f"index {start} is past the end of axis {axis}, of length {length}")
            indices = range(indices.start, indices.start + 1)
        else:
            kept.append(len(indices))
        ranges.append(indices)
    return Selection(tuple(ranges), tuple(kept))
