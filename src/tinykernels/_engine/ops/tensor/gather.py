"""Ops that pick parts of a tensor by index."""

from __future__ import annotations

import math

from ...graph import FLOAT32, INT8, INT32, Shape
from ...lowering import Op, Value, builtin
from ._operands import checked_axis, moved


@builtin("GATHER")
def gather(op: Op) -> None:
    op.check_counts(2)
    x, indices = moved(op, 0, FLOAT32, INT8), op.input(1, INT32)
    axis, batch_dims = checked_axis(op, op.option("axis"), x.rank), op.option("batch_dims")
    if batch_dims < 0:
        batch_dims += indices.rank
    if not 0 <= batch_dims <= axis or x.shape[:batch_dims] != indices.shape[:batch_dims]:
        op.fail(f"{x} and {indices} do not share {batch_dims} batch axes before axis {axis}")
    shape = x.shape[:axis] + indices.shape[batch_dims:] + x.shape[axis + 1 :]
    _gather(op, x, indices, _output(op, shape, x), axis, batch_dims)


@builtin("EMBEDDING_LOOKUP")
def embedding_lookup(op: Op) -> None:
    op.check_counts(2)
    indices, table = op.input(0, INT32), op.input(1, FLOAT32, INT8)
    op.check_rank(indices, 1)
    if table.rank < 2:
        op.fail(f"expected a float32 or int8 table of at least 2 axes, found {table}")
    shape = indices.shape + table.shape[1:]
    if (table.dtype, op.declared().dtype) != (INT8, FLOAT32):
        _gather(op, table, indices, _output(op, shape, table))
        return
    if table.zero_point:
        op.fail(f"{table} must have zero point 0, found {table.zero_point}")
    _gather(op, table, indices, found := op.temporary(shape, INT8))
    op.overrule_declared_shape(shape)
    output = op.output(0, shape)
    # TFLM takes the first scale, even where each row has its own.
    op.step("scale_embeddings", input=found, output=output, count=found.size, scale=table.scale)


@builtin("GATHER_ND")
def gather_nd(op: Op) -> None:
    op.check_counts(2)
    x, indices = moved(op, 0, FLOAT32, INT8), op.input(1, INT32)
    if not x.rank or not indices.rank or indices.shape[-1] > min(x.rank, 5):
        op.fail(f"the last axis of {indices} must hold at most 5 coordinates in {x}")
    depth = indices.shape[-1]
    op.step(
        "gather_nd",
        input=x,
        indices=indices,
        output=_output(op, indices.shape[:-1] + x.shape[depth:], x),
        count=math.prod(indices.shape[:-1]),
        run_bytes=math.prod(x.shape[depth:]) * x.dtype.itemsize,
        rank=depth,
        shape=x.shape[:depth],
    )


def _output(op: Op, shape: Shape, x: Value) -> Value:
    op.overrule_declared_shape(shape)
    return op.output(0, shape, x.dtype)


def _gather(
    op: Op, x: Value, indices: Value, output: Value, axis: int = 0, batch_dims: int = 0
) -> None:
    length = x.shape[axis]
    if indices.data is not None and indices.size:
        for index in indices.data.min(), indices.data.max():
            if not 0 <= index < length:
                op.fail(f"index {index} is out of range for axis {axis} of {x}")
    op.step(
        "gather",
        input=x,
        indices=indices,
        output=output,
        rows=1,
        batches=math.prod(x.shape[:batch_dims]),
        outer=math.prod(x.shape[batch_dims:axis]),
        length=length,
        count=math.prod(indices.shape[batch_dims:]),
        run_bytes=math.prod(x.shape[axis + 1 :]) * x.dtype.itemsize,
    )
