"""Ops that add a border."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT32, INT8, INT32, INT64, DType, Shape
from ...lowering import Op, Value, builtin
from ._operands import (
    COMMON_TYPES,
    check_same_quantization,
    check_size,
    declared_shape,
    integers,
    most_axes,
    moved,
)
from ._strided import Strided, copy, fill, give

_REFLECT, _SYMMETRIC = 0, 1


@builtin("PAD", "PADV2")
def pad(op: Op) -> None:
    op.check_counts(range(2, 4))
    x = moved(op, 0, *COMMON_TYPES)
    op.check_rank(x, 0, most_axes(op, 5))
    shape, interior = _padded(op, x)
    element = _pad_value(op, x.dtype)
    if shape == x.shape:
        give(op, 0, Strided.of(x))
        return
    output = op.output(0, shape, x.dtype)
    fill(op, element, output)
    copy(op, Strided.of(x), Strided.of(output).sliced(interior))


def _padded(op: Op, x: Value, *dtypes: DType) -> tuple[Shape, list[range]]:
    """Returns the output's shape, and where the input lies in it."""
    paddings = integers(op, 1, *dtypes, count=2 * x.rank)
    if min(paddings, default=0) < 0:
        op.fail(f"paddings must not be negative, found {paddings}")
    interior = [range(start, start + n) for start, n in zip(paddings[::2], x.shape, strict=True)]
    shape = tuple([r.stop + after for r, after in zip(interior, paddings[1::2], strict=True)])
    return shape, interior


def _pad_value(op: Op, dtype: DType) -> Value:
    given, output = op.optional_input(2, dtype), op.declared()
    if given is None:
        zero = output.zero_point if dtype == INT8 else 0  # TFLM ignores other types' zero points
        if not -128 <= zero <= 127:
            op.fail(f"the zero point of {output} must fit in int8, found {zero}")
        return Value.constant(np.array([zero], dtype))
    check_size(op, given, 1)
    if dtype == INT8:
        check_same_quantization(op, given, output)
    return given


@builtin("MIRROR_PAD")
def mirror_pad(op: Op) -> None:
    op.check_counts(2)
    x, paddings = moved(op, 0, FLOAT32, INT8), op.input(1, INT32, INT64)
    op.check_shape(paddings, (x.rank, 2))
    skip = int(op.option("mode", _SYMMETRIC) == _REFLECT)
    if paddings.data is None:
        shape = declared_shape(op, paddings, x.rank)
    else:
        shape, interior = _padded(op, x, paddings.dtype)
        if any(r.start > max(len(r) - skip, 0) for r in interior):
            op.fail(f"the paddings {paddings.data.tolist()} are wider than {x}, which they mirror")
    op.step(
        "mirror_pad",
        input=x,
        paddings=paddings,
        output=op.output(0, shape, x.dtype),
        rank=x.rank,
        item_bytes=x.dtype.itemsize,
        index_bytes=paddings.dtype.itemsize,
        skip=skip,
        shape=x.shape,
        output_shape=shape,
    )
