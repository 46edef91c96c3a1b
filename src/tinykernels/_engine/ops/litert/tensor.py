"""Ops that make or move elements, where TFLM lacks them or gets a case wrong.

Follows the files of their names in tflite/kernels.
"""

from __future__ import annotations

import math

import numpy as np

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, Node
from ...limits import MAX_MEMORY_BYTES, MAX_RANK
from ...lowering import Op, Value, litert, typed
from ...numerics.quantization import f32
from ..elementwise._steps import map_pairs
from ..tensor._operands import checked_axis, integers
from ..tensor._slicing import resolve_strided_slice
from ..tensor._strided import Strided, copy, give
from ..tensor.reorder import space_and_batch
from ._compose import again, apply, cast, give_all, gives, is_per_channel, takes


@litert("SHAPE", when=gives(INT64))
def wide_shape(op: Op) -> None:
    op.check_counts(1)
    op.alias(0, np.array(op.input(0).shape, INT64))


@litert("RANK")
def rank(op: Op) -> None:
    op.check_counts(1)
    op.alias(0, np.array(op.input(0).rank, INT32))


@litert("RANGE")
def range_(op: Op) -> None:
    op.check_counts(3)
    dtype = op.input(0, INT32, INT64, FLOAT32).dtype
    start, limit, delta = (integers(op, index, dtype, count=1)[0] for index in range(3))
    if not (delta and (limit - start) * delta >= 0):
        op.fail(f"steps of {delta} do not lead from {start} to {limit}")
    if dtype == FLOAT32:
        count = math.ceil(min(MAX_MEMORY_BYTES, abs(f32(f32(limit - start) / delta))))
    else:
        count = -((start - limit) // delta)
    values = op.zeros((count,), dtype)
    values[:1], values[1:] = start, delta
    with np.errstate(all="ignore"):
        op.alias(0, np.add.accumulate(values, dtype=dtype, out=values))


@litert("TILE")
def tile(op: Op) -> None:
    op.check_counts(2)
    x = op.input(0)
    multiples = integers(op, 1, count=x.rank)
    if min(multiples, default=0) < 0:
        op.fail(f"the multiples must not be negative, found {multiples}")
    for axis in reversed(range(x.rank)):
        if multiples[axis] != 1:
            outer, inner = math.prod(x.shape[:axis]), math.prod(x.shape[axis:])
            shape = (*x.shape[:axis], x.shape[axis] * multiples[axis], *x.shape[axis + 1 :])
            repeated = Strided.of(x, (outer, 1, inner)).broadcast((outer, multiples[axis], inner))
            x = op.temporary(shape, x.dtype)
            copy(op, repeated, Strided.of(x, repeated.shape))
    op.alias(0, x)


@litert("ONE_HOT")
def one_hot(op: Op) -> None:
    op.check_counts(4)
    indices, (depth,) = op.input(0, INT32, INT64), integers(op, 1, count=1)
    axis = checked_axis(op, op.option("axis"), indices.rank + 1)
    before, after = indices.shape[:axis], indices.shape[axis:]
    classes = op.zeros((depth, *[1] * len(after)), INT32)
    classes.reshape(-1)[:] = np.arange(depth, dtype=INT32)
    wanted = cast(op, indices, INT32).view((*before, 1, *after))
    is_on = apply(op, "EQUAL", [wanted, classes], BOOL)
    on, off = op.input(2).view(()), op.input(3).view(())
    op.alias(0, apply(op, "SELECT_V2", [is_on, on, off], op.declared()))


@litert("MATRIX_DIAG")
def matrix_of_diagonal(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0)
    op.check_rank(x, 1, MAX_RANK)
    is_on = op.zeros((x.shape[-1],) * 2, BOOL)
    np.fill_diagonal(is_on, True)
    choices = x.view((*x.shape, 1)), np.zeros((), x.dtype)
    op.alias(0, apply(op, "SELECT_V2", [is_on, *choices], op.declared()))


@litert("SCATTER_ND")
def scatter_nd(op: Op) -> None:
    op.check_counts(3)
    indices, shape = op.input(0, INT32), tuple(integers(op, 2))
    updates = op.input(1, FLOAT32, BOOL, INT8, UINT8, INT32, INT64)
    op.check_rank(indices, 1, MAX_RANK)
    *leading, rank = indices.shape
    if not 0 < rank <= len(shape) or updates.shape != (*leading, *shape[rank:]):
        op.fail(f"the indices {indices} and the updates {updates} do not fit shape {list(shape)}")
    sums = op.temporary(shape, FLOAT32 if updates.dtype == FLOAT32 else INT64)
    op.step(
        typed("scatter_nd", sums.dtype),
        indices=indices,
        updates=cast(op, updates.view(updates.shape), sums.dtype),
        output=sums,
        count=math.prod(leading),
        runs=math.prod(shape[:rank]),
        run_length=math.prod(shape[rank:]),
        rank=rank,
        shape=shape[:rank],
    )
    op.alias(0, cast(op, sums, updates.dtype))


@litert("STRIDED_SLICE")
def strided_slice(op: Op) -> None:
    # TFLM ignores an ellipsis, new axes and `offset`, and needs an entry for each axis.
    op.check_counts(4)
    x, begin = op.input(0), integers(op, 1)
    end, strides = integers(op, 2), integers(op, 3)
    if min(len(end), len(strides)) < len(begin):
        op.fail(f"end and strides need as many entries as begin, {len(begin)}")
    if op.option("offset"):
        end = [start + length for start, length in zip(begin, end, strict=False)]
    shape, entries = _sliced_axes(op, x, len(begin))
    masks = {
        name: sum(
            (name != "shrink_axis_mask" if entry is None else op.option(name) >> entry & 1) << axis
            for axis, entry in enumerate(entries)
        )
        for name in ("begin_mask", "end_mask", "shrink_axis_mask")
    }
    begin, end, strides = (
        [1 if entry is None else given[entry] for entry in entries]
        for given in (begin, end, strides)
    )
    ranges, kept = resolve_strided_slice(shape, begin, end, strides, masks)
    give(op, 0, Strided.of(x, shape).sliced(ranges), kept)


def _sliced_axes(op: Op, x: Value, count: int) -> tuple[tuple[int, ...], list[int | None]]:
    """Returns the input's shape with its new axes, and for each axis the entry that slices it, if
    any.
    """
    ellipsis, new_axes = op.option("ellipsis_mask"), op.option("new_axis_mask")
    named = sum(not (ellipsis | new_axes) >> entry & 1 for entry in range(count))
    left, skipped = list(x.shape), max(x.rank - named, 0)
    axes: list[tuple[int, int | None]] = []
    for entry in range(count):
        if ellipsis >> entry & 1:
            axes += [(length, None) for length in left[:skipped]]
            left, skipped = left[skipped:], 0
        elif new_axes >> entry & 1:
            axes.append((1, None))
        elif left:
            axes.append((left.pop(0), entry))
    axes += [(length, None) for length in left]
    return tuple(length for length, _ in axes), [entry for _, entry in axes]


@litert("GATHER", "GATHER_ND", when=takes(INT16, INT64, at=1))
def gather_by_other_indices(op: Op) -> None:
    op.check_counts(2)
    indices = op.input(1)
    if indices.dtype == INT64:  # an index that is out of range must stay so
        for name, bound in ("MAXIMUM", -1), ("MINIMUM", (1 << 31) - 1):
            indices = apply(op, name, [indices, np.array(bound, INT64)], INT64)
    give_all(op, again(op, [op.node.inputs[0], cast(op, indices, INT32)]))


@litert(
    "EMBEDDING_LOOKUP", when=lambda node: is_per_channel(node.input_at(1)) and gives(FLOAT32)(node)
)
def look_up_scaled_rows(op: Op) -> None:
    # TFLM takes the first row's scale for all.
    op.check_counts(2)
    indices, table = op.input(0, INT32), op.input(1, INT8, or_int4=True)
    assert table.quantization is not None
    scales = table.quantization.scales
    if table.rank < 2 or scales.size != table.shape[0]:
        op.fail(f"expected a scale for each row of {table}, found {scales.size}")
    rows = cast(op, apply(op, "GATHER", [table.view(table.shape), indices], INT8), FLOAT32)
    own = apply(op, "GATHER", [scales.reshape(-1, *[1] * (table.rank - 1)), indices], FLOAT32)
    map_pairs(op, "mul_f32", rows, own, op.output(0, rows.shape), low=-np.inf, high=np.inf)


def _pads_with_zero_point(node: Node) -> bool:
    margins = node.input_at(2)
    is_padded = (
        margins is not None and margins.data is not None and bool(np.count_nonzero(margins.data))
    )
    return is_padded and takes(INT8)(node) and any(y.zero_point for y in node.outputs)


@litert("SPACE_TO_BATCH_ND", when=_pads_with_zero_point)
def space_to_batch(op: Op) -> None:
    # TFLM pads with zero bytes, which stand for another number.
    op.check_counts(3)
    x = op.input(0)
    op.check_rank(x, 3, 4)
    margins = np.array(integers(op, 2, INT32, count=2 * (x.rank - 2)), INT32).reshape(-1, 2)
    padded = apply(op, "PAD", [x, np.pad(margins, ((1, 1), (0, 0)))], op.declared())
    inputs = padded, op.node.inputs[1], Value.constant(np.zeros_like(margins))
    give_all(op, again(op, inputs, function=space_and_batch))
