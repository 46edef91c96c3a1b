"""Ops that compute a shape, or fill one."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, INT64
from ...lowering import Op, builtin
from ._operands import integers, most_axes, moved
from ._strided import Strided, fill, give


@builtin("SHAPE")
def shape_of(op: Op) -> None:
    op.check_counts(1)
    op.alias(0, np.array(op.input(0).shape, INT32))


@builtin("BROADCAST_ARGS")
def broadcast_args(op: Op) -> None:
    op.check_counts(2)
    a = op.input(0, INT32, INT64)
    b = op.input(1, a.dtype)
    op.check_rank(a, 1)
    op.check_rank(b, 1)
    op.step(
        "broadcast_shapes",
        a=a,
        b=b,
        output=op.output(0, (max(a.size, b.size),), a.dtype),
        a_rank=a.size,
        b_rank=b.size,
        index_bytes=a.dtype.itemsize,
    )


@builtin("BROADCAST_TO")
def broadcast_to(op: Op) -> None:
    op.check_counts(2)
    x, shape = op.input(0), tuple(integers(op, 1, INT32, INT64))
    if len(shape) > (most := most_axes(op, 5)):
        op.fail(f"expected at most {most} axes, found {list(shape)}")
    pairs = zip(x.shape[::-1], shape[::-1], strict=False)
    if x.rank > len(shape) or any(length not in (1, wanted) for length, wanted in pairs):
        op.fail(f"{x} does not broadcast to {list(shape)}")
    give(op, 0, Strided.of(x).broadcast(shape))


@builtin("FILL")
def fill_shape(op: Op) -> None:
    op.check_counts(2)
    element = moved(op, 1, FLOAT32, INT8, INT32)
    op.check_rank(element, 0)
    fill(op, element, op.output(0, integers(op, 0, INT8, INT16, INT32, INT64), element.dtype))


@builtin("ZEROS_LIKE")
def zeros_like(op: Op) -> None:
    """Writes zero bytes, whatever the zero point."""
    op.check_counts(1)
    x = moved(op, 0, FLOAT32, INT8, INT32, INT64)
    op.copy(None, op.output(0, x.shape, x.dtype, any_layout=True))
