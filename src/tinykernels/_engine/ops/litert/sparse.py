"""DENSIFY, which expands pruned weights when the model is loaded.

Follows tflite/kernels/internal/utils/sparsity_format_converter.cc.
"""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT16, FLOAT32, INT8, Array, Shape, Sparsity
from ...lowering import Op, litert


@litert("DENSIFY")
def densify(op: Op) -> None:
    op.check_counts(1)
    tensor = op.node.inputs[0]
    if tensor is None or tensor.sparsity is None:
        op.fail("its input is no sparse constant")
    op.check_type(tensor, FLOAT32, FLOAT16, INT8)
    op.check_type(op.declared(), tensor.dtype)
    sparsity, dense = tensor.sparsity, op.zeros(tensor.shape, tensor.dtype)
    traversed = _in_traversal_order(op, dense, sparsity)
    positions = _positions(op, traversed.shape, sparsity)
    if positions.size > sparsity.values.size:
        op.fail(f"{tensor} needs {positions.size} values, but has {sparsity.values.size}")
    traversed.flat[positions] = sparsity.values[: positions.size]
    op.alias(0, dense)


def _in_traversal_order(op: Op, dense: Array, sparsity: Sparsity) -> Array:
    """Returns a view with an axis for each level.

    Axes from the tensor's rank on lie within a block.
    """
    order, blocked, rank = sparsity.traversal_order, sparsity.block_map, dense.ndim
    if sorted(order) != list(range(rank + len(blocked))) or len(order) != len(sparsity.levels):
        op.fail(f"the traversal order {order} does not fit the axes and the levels")
    if len(set(blocked).intersection(range(rank))) != len(blocked):
        op.fail(f"the block map {blocked} must name different axes of the tensor")
    shape: list[int] = []
    outer, inner = [], {}
    for axis, length in enumerate(dense.shape):
        outer.append(len(shape))
        if axis in blocked:
            level = sparsity.levels[order.index(rank + blocked.index(axis))]
            if not isinstance(level, int) or level < 1 or length % level:
                op.fail(f"axis {axis} of {length} is not made of whole, dense blocks")
            inner[axis] = len(shape) + 1
            shape += [length // level, level]
        else:
            shape.append(length)
    axes = outer + [inner[axis] for axis in blocked]
    return dense.reshape(shape).transpose([axes[axis] for axis in order])


def _positions(op: Op, shape: Shape, sparsity: Sparsity) -> Array:
    """Returns where in `shape` each stored value lies, as a flat index."""
    positions = np.zeros(1, np.int64)
    for length, level in zip(shape, sparsity.levels, strict=True):
        if isinstance(level, int):
            if level != length:
                op.fail(f"a dense level has {level} entries, but its axis {length}")
            op.reserve(2 * positions.nbytes * length)
            positions = (positions[:, None] * length + np.arange(length)).reshape(-1)
            continue
        segments, indices = (array.astype(np.int64) for array in level)
        counts = np.diff(segments)
        is_whole = counts.size == positions.size and (segments[0], segments[-1]) == (
            0,
            indices.size,
        )
        if not is_whole or (counts < 0).any() or ((indices < 0) | (indices >= length)).any():
            op.fail("a sparse level's segments or indices are out of range")
        positions = np.repeat(positions, counts.astype(np.intp)) * length + indices
    return positions
