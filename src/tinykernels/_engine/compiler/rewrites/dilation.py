"""Turns SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND into a dilated convolution.

That is how TensorFlow writes one, and its converter often leaves a 1D one so, between reshapes.
"""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ...graph import FLOAT32, INT8, INT32, Array, Node, Shape, Tensor
from ...graph.dataflow import Dataflow
from ...lowering.scope import Job
from ...ops.nn._window import BORDER, VALID
from .padding import CONVOLUTIONS, adds_nothing, is_reached

Edits = dict[int, Node | None]
Placed = tuple[int, Node]


class _Spacing(NamedTuple):
    """What either op relates: an image, and the batches into which a block deals its pixels."""

    image: Tensor
    batches: Tensor
    block: list[int]
    margins: list[list[int]]


def fold_dilation(job: Job, nodes: list[Node | None]) -> None:
    starts = [(i, n) for i, n in enumerate(nodes) if n and n.op == "SPACE_TO_BATCH_ND"]
    if not (starts and can_join_nodes(job)):
        return
    flow = Dataflow(job.network.graphs[0], nodes)
    for index, edited in [edit for start in starts for edit in _edits(flow, *start).items()]:
        nodes[index] = edited


def can_join_nodes(job: Job) -> bool:
    """Tells whether shapes are as declared, and no call can end between two nodes."""
    nodes = (node for graph in job.network.graphs for node in graph.nodes)
    return not job.infer_shapes and all(node.op != "CIRCULAR_BUFFER" for node in nodes)


def _edits(flow: Dataflow, start: int, node: Node) -> Edits:
    # There are none unless all that reads the batches is such a convolution.
    spacing = _spacing(node)
    if spacing is None or not flow.is_written_before(spacing.image, start):
        return {}
    edits: Edits = {start: None}
    image, batches = spacing.image, spacing.batches
    axes = [1, 2]
    if image.rank == 3:
        reshape = flow.only_consumer(batches, "RESHAPE", "EXPAND_DIMS")
        if reshape is None:
            return {}
        (batches,) = reshape[1].outputs
        axes = [2] if batches.shape[1:2] == (1,) else [1]
        if not _is_view(batches, spacing.batches, axes[0]):
            return {}
        image = dataclasses.replace(batches, shape=_as_image(image.shape, axes[0]))
        edits[reshape[0]] = _with_ends(reshape[1], spacing.image, image)
    layers = flow.consumers(batches, *CONVOLUTIONS)
    found = [_dilated(flow, layer, image, spacing, axes) for layer in layers]
    if not (found and all(found)):
        return {}
    return edits | {index: edited for each in found for index, edited in each.items()}


def _dilated(flow: Dataflow, layer: Placed, x: Tensor, before: _Spacing, axes: list[int]) -> Edits:
    """Returns the edits for one convolution and the nodes after it."""
    index, conv = layer
    (result,) = conv.outputs
    reshape = flow.only_consumer(result, "RESHAPE") if len(axes) == 1 else None
    end = flow.only_consumer(reshape[1].outputs[0] if reshape else result, "BATCH_TO_SPACE_ND")
    after = _spacing(end[1]) if end else None
    if not (end and after and after.block == before.block and _is_plain(conv)):
        return {}
    if len(axes) == 1 and not (reshape and _is_view(result, after.batches, axes[0])):
        return {}

    options, border = dict(conv.options), [[0, 0], [0, 0]]
    for axis, size, added, cut in zip(
        axes, after.block, before.margins, after.margins, strict=True
    ):
        name = f"dilation_{'hw'[axis - 1]}_factor"
        options[name] = options.get(name, 1) * size
        border[axis - 1] = [added[0] - cut[0], added[1] - cut[1]]
    if np.any(border):
        options[BORDER] = border
    y = after.image
    if reshape:
        y = dataclasses.replace(result, shape=_as_image(y.shape, axes[0]))
    dilated = dataclasses.replace(_with_ends(conv, x, y), options=options)
    weights = conv.inputs[1]
    if not (weights and is_reached(border, dilated, weights)):
        return {}
    # The margins are zero bytes, whatever the zero point.
    if BORDER in options and (x.zero_point or not adds_nothing(x, x, weights)):
        return {}
    edits: Edits = {index: dilated, end[0]: None}
    return edits | {reshape[0]: _with_ends(reshape[1], y, after.image)} if reshape else edits


def _spacing(node: Node) -> _Spacing | None:
    """Returns the spacing, if the node is well formed and no pixel is left over."""
    if node.is_custom or len(node.inputs) != 3 or len(node.outputs) != 1:
        return None
    (x, block, margins), (y,) = node.inputs, node.outputs
    if not (x and block and margins and x.rank in (3, 4) and x.size and _are_alike(x, y)):
        return None
    sizes, sides = _integers(block, (x.rank - 2,)), _integers(margins, (x.rank - 2, 2))
    if sizes is None or sides is None or sizes.min() < 1 or sides.min() < 0:
        return None
    image, batches = (x, y) if node.op == "SPACE_TO_BATCH_ND" else (y, x)
    spacing = _Spacing(image, batches, sizes.tolist(), sides.tolist())
    if image.rank != batches.rank or not image.size:
        return None
    axes = zip(batches.shape[1:-1], spacing.block, spacing.margins, strict=True)
    lengths = [n * size - sum(pair) for n, size, pair in axes]
    is_whole = image.shape[0] * math.prod(spacing.block) == batches.shape[0]
    return spacing if is_whole and image.shape[1:] == (*lengths, batches.shape[-1]) else None


def _integers(tensor: Tensor, shape: Shape) -> Array | None:
    is_plain = tensor.dtype == INT32 and tensor.shape == shape and not tensor.is_variable
    return tensor.data if is_plain else None


def _are_alike(a: Tensor, b: Tensor) -> bool:
    kinds = {(t.dtype, t.scale, t.zero_point, t.special_type, t.infer_shape) for t in (a, b)}
    is_computed = b.data is None and not (b.special_type or b.infer_shape)
    return len(kinds) == 1 and a.dtype in (FLOAT32, INT8) and is_computed


def _is_plain(conv: Node) -> bool:
    """Tells whether it visits every pixel, pads nothing, and declares the shape that it gives."""
    x, weights, (y,), options = *[*conv.inputs, None][:2], conv.outputs, conv.options
    if not (x and weights and x.rank == weights.rank == y.rank == 4 and BORDER not in options):
        return False
    if [options.get(name) for name in ("padding", "stride_h", "stride_w")] != [VALID, 1, 1]:
        return False
    dilations = [options.get(f"dilation_{letter}_factor", 1) for letter in "hw"]
    axes = zip(x.shape[1:3], weights.shape[1:3], dilations, strict=True)
    return y.shape[:3] == (x.shape[0], *(n - (taps - 1) * step for n, taps, step in axes))


def _as_image(shape: Shape, axis: int) -> Shape:
    """Views a batch of sequences as NHWC, along that axis."""
    return (*shape[: 3 - axis], 1, *shape[3 - axis :])


def _is_view(image: Tensor, sequences: Tensor, axis: int) -> bool:
    return image.shape == _as_image(sequences.shape, axis) and _are_alike(sequences, image)


def _with_ends(node: Node, x: Tensor, y: Tensor) -> Node:
    return dataclasses.replace(node, inputs=[x, *node.inputs[1:]], outputs=[y])
