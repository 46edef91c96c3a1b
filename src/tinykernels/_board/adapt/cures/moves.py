"""Cures for ops that only move values, and for nodes with more axes than a kernel takes."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import numpy as np

from ...._engine.graph import FLOAT32, Node, Tensor
from ...geometry import operand, result
from ..draft import MOST_JOINED, Draft, constant
from ..editing import computed, is_constant
from . import cure

_MOST_INDICES = 1 << 16  # in a table, which takes four bytes of flash for each
_ELEMENTWISE = (
    "ABS ADD DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND "
    "LOGICAL_OR LOGISTIC MAXIMUM MINIMUM MUL NOT_EQUAL PRELU RELU RELU6 SELECT_V2 "
    "SQUARED_DIFFERENCE SUB TANH"
)


@cure("TILE", "a CONCATENATION")
def tile_by_joining(draft: Draft, node: Node) -> Tensor:
    x = operand(node, 0)
    for axis, length in enumerate(result(node).shape):
        x = draft.join([x] * (length // x.shape[axis]), axis)
    return x


@cure("CONCATENATION", "joins of at most ten tensors")
def joined_in_groups(draft: Draft, node: Node) -> Tensor | None:
    parts = [tensor for tensor in node.inputs if tensor and tensor.size]
    if not parts or (len(parts) == len(node.inputs) <= MOST_JOINED):
        return None
    return draft.join(parts, node.options.get("axis", 0) % result(node).rank)


@cure("CAST EXPAND_DIMS SQUEEZE", "a RESHAPE")
def as_reshape(draft: Draft, node: Node) -> Tensor | None:
    return operand(node, 0) if operand(node, 0).dtype == result(node).dtype else None


@cure("PACK", "a CONCATENATION")
def pack_by_joining(draft: Draft, node: Node) -> Tensor:
    shape = result(node).shape
    outer = math.prod(shape[: node.options.get("axis", 0) % len(shape)])
    return draft.join([draft.reshape(t, (outer, t.size // outer)) for t in node.inputs if t], 1)


@cure("SPLIT SPLIT_V UNPACK", "slices")
def split_by_slicing(draft: Draft, node: Node) -> list[Tensor] | None:
    x, given = (
        operand(node, 1 if node.op == "SPLIT" else 0),
        operand(node, 0 if node.op == "SPLIT" else 2).data,
    )
    if given is None and node.op != "UNPACK":
        return None
    outer = math.prod(
        x.shape[: (node.options.get("axis", 0) if given is None else given.item()) % x.rank]
    )
    rows = draft.reshape(x, (outer, x.size // outer))
    edges = itertools.accumulate((tensor.size // outer for tensor in node.outputs), initial=0)
    return [draft.slice(rows, 1, range(*ends)) for ends in itertools.pairwise(edges)]


@cure("SLICE", "a STRIDED_SLICE")
def as_strided_slice(draft: Draft, node: Node) -> Tensor | None:
    starts, y = operand(node, 1).data, result(node)
    if starts is None:
        return None
    bounds = starts, starts + y.shape, np.ones(y.rank)
    return draft.add(
        "STRIDED_SLICE", [node.inputs[0], *map(constant, bounds)], y.like(), begin_mask=0
    )


@cure("EMBEDDING_LOOKUP", "a GATHER")
def look_up_by_gathering(draft: Draft, node: Node) -> Tensor | None:
    indices, table, y = operand(node, 0), operand(node, 1), result(node)
    if table.dtype != y.dtype:
        if table.data is None:
            return None
        every = replace(
            node, inputs=[indices.like(table.shape[:1]), table], outputs=[y.like(table.shape)]
        )
        table = constant(
            computed(every, np.arange(len(table.data), dtype=indices.dtype))[0], y.dtype
        )
    return draft.gather(table, indices)


@cure("SPACE_TO_BATCH_ND", "a PAD and one without padding")
def batches_padded_first(draft: Draft, node: Node) -> Tensor | None:
    x, margins = operand(node, 0), operand(node, 2).data
    if margins is None or not margins.any():
        return None
    if x.zero_point != result(node).zero_point:  # the padding stands for the output's zero
        x = draft.copy(x, result(node).like(x.shape))
    padded = draft.pad(x, [[0, 0], *margins.reshape(-1, 2).tolist(), [0, 0]])
    return draft.again(node, [padded, node.inputs[1], constant(0 * margins)], result(node).like())


@cure("RESIZE_NEAREST_NEIGHBOR", "a GATHER of rows and one of columns")
def resize_by_gathering(draft: Draft, node: Node) -> Tensor | None:
    x = operand(node, 0)
    if not is_constant(operand(node, 1)):
        return None
    places = np.moveaxis(np.indices(x.shape[1:3], FLOAT32), 0, -1)[None].copy()
    ends = Tensor(places.shape, FLOAT32), Tensor((1, *result(node).shape[1:3], 2), FLOAT32)
    (picked,) = computed(replace(node, inputs=[ends[0], node.inputs[1]], outputs=[ends[1]]), places)
    rows = draft.gather(x, constant(picked[0, :, 0, 0]), axis=1)
    return draft.gather(rows, constant(picked[0, 0, :, 1]), axis=2)


@cure("GATHER_ND REVERSE_V2 STRIDED_SLICE TRANSPOSE", "a GATHER")
def move_by_gathering(draft: Draft, node: Node) -> Tensor | None:
    """The node itself shows where each value goes, when it is run on their numbers."""
    x, y = operand(node, 0), result(node)
    if (
        y.size > _MOST_INDICES
        or x.size > 1 << 24
        or not all(t and is_constant(t) for t in node.inputs[1:])
    ):
        return None
    on_numbers = replace(
        node,
        inputs=[Tensor(x.shape, FLOAT32), *node.inputs[1:]],
        outputs=[Tensor(y.shape, FLOAT32)],
    )
    (places,) = computed(on_numbers, np.arange(x.size, dtype=FLOAT32).reshape(x.shape))
    return draft.gather(draft.reshape(x, (x.size,)), constant(places.ravel()))


@cure("LOG_SOFTMAX SOFTMAX", "one on two axes")
def softmax_of_rows(draft: Draft, node: Node) -> Tensor | None:
    x = operand(node, 0)
    shape = x.size // x.shape[-1], x.shape[-1]
    return (
        draft.again(node, [draft.reshape(x, shape)], result(node).like(shape))
        if x.rank > 2
        else None
    )


@cure(_ELEMENTWISE, "one with fewer axes")
def with_merged_axes(draft: Draft, node: Node) -> Tensor | None:
    """Neighbouring axes become one where each operand either has both or broadcasts over both."""
    y, operands = result(node), [tensor for tensor in node.inputs if tensor]
    shapes = [(1,) * (y.rank - tensor.rank) + tensor.shape for tensor in (*operands, y)]
    axes = [lengths for lengths in zip(*shapes, strict=True) if lengths[-1] != 1]
    runs = [list(run) for _, run in itertools.groupby(axes, lambda each: [n == 1 for n in each])]
    if not 0 < len(runs) < y.rank:
        return None
    *merged, shape = zip(*(np.prod(run, axis=0).tolist() for run in runs), strict=True)
    return draft.again(node, list(map(draft.reshape, operands, merged)), y.like(shape))


@cure("MEAN REDUCE_MAX SUM", "one with fewer axes")
def reduced_with_merged_axes(draft: Draft, node: Node) -> Tensor | None:
    x, given = operand(node, 0), operand(node, 1).data
    if given is None or not x.rank:
        return None
    reduced = set((given.ravel() % x.rank).tolist())
    groups = itertools.groupby(range(x.rank), reduced.__contains__)
    runs = [(is_reduced, math.prod(x.shape[k] for k in run)) for is_reduced, run in groups]
    if len(runs) == x.rank:
        return None
    axes = constant([k for k, (is_reduced, _) in enumerate(runs) if is_reduced])
    output = result(node).like([length for is_reduced, length in runs if not is_reduced])
    return draft.again(
        node, [draft.reshape(x, [length for _, length in runs]), axes], output, keep_dims=False
    )
