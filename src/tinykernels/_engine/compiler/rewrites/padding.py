"""Folds a PAD into the convolution that reads it, which pads as it stages its input anyway."""

from __future__ import annotations

import dataclasses

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, Node, Tensor
from ...graph.dataflow import Dataflow
from ...lowering.scope import Job
from ...ops.nn._window import BORDER, VALID

CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")


def fold_padding(job: Job, nodes: list[Node | None]) -> None:
    if not any(node is not None and node.op == "PAD" for node in nodes):
        return
    flow = Dataflow(job.network.graphs[0], nodes)
    for index, node in enumerate(nodes):
        if node is None or node.op not in CONVOLUTIONS or node.is_custom or len(node.inputs) < 2:
            continue
        if BORDER in node.options:
            continue
        padded, weights, *rest = node.inputs
        found = flow.producer(padded, "PAD", index)
        if found is None or flow.reads[padded] != 1 or len(found[1].inputs) != 2:
            continue
        x, paddings = found[1].inputs
        if not (x and paddings and padded and weights and flow.is_written_before(x, found[0])):
            continue
        border = _border(x, paddings, padded)
        stored = _as_stored(flow, weights, index)
        if border and adds_nothing(x, padded, stored) and is_reached(border, node, weights):
            options = node.options | {BORDER: border}
            nodes[index] = dataclasses.replace(node, inputs=[x, weights, *rest], options=options)
            nodes[found[0]] = None


def _as_stored(flow: Dataflow, weights: Tensor, index: int) -> Tensor:
    """Returns the constant whose values these weights have, if they are widened or pruned."""
    for op in "DEQUANTIZE", "DENSIFY":
        found = flow.producer(weights, op, index)
        source = found and found[1].input_at(0)
        weights = source if source and source.dtype.kind == "f" else weights
    return weights


def _border(x: Tensor, paddings: Tensor, padded: Tensor) -> list[list[int]] | None:
    """Returns the cells before and after the rows and the columns, if nothing else is padded."""
    if paddings.data is None or paddings.is_variable or paddings.dtype != INT32:
        return None
    if paddings.shape != (4, 2) or x.rank != 4 or not x.size:
        return None
    sides: list[list[int]] = paddings.data.tolist()
    shape = tuple(size + sum(pair) for size, pair in zip(x.shape, sides, strict=True))
    return sides[1:3] if sides[0] == sides[3] == [0, 0] and shape == padded.shape else None


def adds_nothing(x: Tensor, padded: Tensor, weights: Tensor) -> bool:
    """Tells whether a tap on the border equals a tap that is skipped."""
    if (x.dtype, x.scale, x.zero_point) != (padded.dtype, padded.scale, padded.zero_point):
        return False
    if x.dtype == FLOAT32 and weights.dtype.kind == "f":
        stored = (
            weights.sparsity.values if weights.sparsity and weights.data is None else weights.data
        )
        values = None if weights.is_variable else stored
        return values is not None and bool(np.isfinite(values).all())
    return x.dtype in (INT8, INT16) and not padded.special_type


def is_reached(border: list[list[int]], node: Node, weights: Tensor) -> bool:
    """Tells whether every window overlaps the image, as it does with SAME padding."""
    if node.options.get("padding") != VALID or weights.rank != 4:
        return False
    dilations = (node.options.get(f"dilation_{letter}_factor", 1) for letter in "hw")
    return all(
        0 <= min(pair) <= max(pair) <= (taps - 1) * dilation
        for pair, taps, dilation in zip(border, weights.shape[1:3], dilations, strict=True)
    )
