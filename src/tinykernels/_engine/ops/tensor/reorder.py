"""Ops that put the elements in another order."""

from __future__ import annotations

import math

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, Shape
from ...lowering import Op, Value, builtin
from ._operands import (
    COMMON_TYPES,
    check_size,
    checked_axis,
    declared_shape,
    integers,
    most_axes,
    moved,
)
from ._strided import Strided, give

_SWAP_BLOCK_ROWS_AND_COLUMNS = (0, 1, 3, 2, 4)


@builtin("TRANSPOSE")
def transpose(op: Op) -> None:
    op.check_counts(2)
    x = moved(op, 0, FLOAT32, INT8, INT16)
    op.check_rank(x, 0, most_axes(op, 5))
    order = integers(op, 1)
    if sorted(order) != list(range(x.rank)):
        op.fail(f"{order} is not a permutation of the axes of {x}")
    give(op, 0, Strided.of(x).transposed(order))


@builtin("REVERSE_V2")
def reverse(op: Op) -> None:
    op.check_counts(2)
    x, axes = moved(op, 0, *COMMON_TYPES, INT64, UINT8, BOOL), op.input(1, INT32)
    op.check_rank(axes, 1)
    if not 1 <= axes.size <= x.rank:
        op.fail(f"expected 1 to {x.rank} axes to reverse, found {axes}")
    if axes.data is not None:
        named = sorted(checked_axis(op, axis, x.rank) for axis in integers(op, 1))
        if named != list(range(named[0], named[0] + len(named))):
            op.fail(f"the axes must be distinct neighbours, found {named}")
        ranges = [range(n)[:: -1 if axis in named else 1] for axis, n in enumerate(x.shape)]
        give(op, 0, Strided.of(x).sliced(ranges), any_layout=True)
        return
    op.step(
        "reverse",
        input=x,
        axes=axes,
        output=op.output(0, x.shape, x.dtype, any_layout=True),
        axis_count=axes.size,
        rank=x.rank,
        item_bytes=x.dtype.itemsize,
        shape=x.shape,
    )


@builtin("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def space_and_depth(op: Op) -> None:
    op.check_counts(1)
    x, block = moved(op, 0, FLOAT32, INT8), op.option("block_size", low=1)
    op.check_rank(x, 4)
    batches, height, width, depth = x.shape
    if op.name == "SPACE_TO_DEPTH":
        split = (batches, height // block, block, width // block, block * depth)
        shape = (batches, height // block, width // block, depth * block * block)
    else:
        split = (batches, height, width, block, depth // block)
        shape = (batches, height * block, width * block, depth // (block * block))
    if math.prod(shape) != x.size:
        op.fail(f"{x} does not divide into blocks of {block} by {block}")
    op.overrule_declared_shape(shape)
    give(op, 0, Strided.of(x, split).transposed(_SWAP_BLOCK_ROWS_AND_COLUMNS), shape)


@builtin("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
def space_and_batch(op: Op) -> None:
    op.check_counts(3)
    x, block, margins = moved(op, 0, FLOAT32, INT8), op.input(1, INT32), op.input(2, INT32)
    op.check_rank(x, 3, 4)
    check_size(op, block, x.rank - 2)
    check_size(op, margins, 2 * block.size)
    if block.data is None or margins.data is None:
        shape = declared_shape(op, block if block.data is None else margins, x.rank)[:-1]
    else:
        shape = _rebatched_shape(op, x, integers(op, 1), integers(op, 2))
    op.step(
        op.name.removesuffix("_ND").lower(),
        input=x,
        block=block,
        margins=margins,
        output=op.output(0, (*shape, x.shape[-1]), x.dtype),
        block_rank=block.size,
        pixel_bytes=x.shape[-1] * x.dtype.itemsize,
        input_shape=(*x.shape[:-1], 1)[:3],
        output_shape=(*shape, 1)[:3],
    )


def _rebatched_shape(op: Op, x: Value, block: list[int], margins: list[int]) -> Shape:
    """Returns the new shape without the depth, which stays."""
    if min(block) < 1 or min(margins) < 0:
        op.fail(f"expected a positive block and no negative margin, found {block} and {margins}")
    axes = zip(x.shape[1:-1], block, margins[::2], margins[1::2], strict=True)
    if op.name == "SPACE_TO_BATCH_ND":
        return x.shape[0] * math.prod(block), *((a + n + b) // size for n, size, a, b in axes)
    if x.shape[0] % math.prod(block):
        op.fail(f"the batches of {x} do not make whole blocks of {block}")
    return x.shape[0] // math.prod(block), *(n * size - a - b for n, size, a, b in axes)
