"""Roll."""

from __future__ import annotations

from ...graph import INT32, INT64
from ...lowering import Op, custom
from ._operands import checked_axis, integers


@custom("Roll")
def roll(op: Op) -> None:
    op.check_counts(3)
    x, shifts, axes = op.input(0), op.input(1, INT32, INT64), op.input(2, INT32, INT64)
    op.check_rank(shifts, 0, 1)
    op.check_rank(axes, 0, 1)
    if shifts.size != axes.size:
        op.fail(f"expected a shift for each axis in {axes}, found {shifts}")
    for axis in () if axes.data is None else integers(op, 2, axes.dtype):
        checked_axis(op, axis, x.rank)
    op.step(
        "roll",
        input=x,
        shifts=shifts,
        axes=axes,
        output=op.output(0, x.shape, x.dtype),
        rows=1,
        count=shifts.size,
        shift_bytes=shifts.dtype.itemsize,
        axis_bytes=axes.dtype.itemsize,
        item_bytes=x.dtype.itemsize,
        rank=x.rank,
        shape=x.shape,
    )
