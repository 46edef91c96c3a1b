"""Counts how often each loop of a node's kernel runs, from its shapes alone.

A board's cost of a node is a sum of products of these counts. The kernels unroll their loops, so
a count is also given in whole turns and what is left: `depth/4` and `depth%4`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._engine.graph import FLOAT32, INT8, Node
from .arena import cmsis_nn
from .geometry import Convolution, KernelAxis, dimension, operand, result
from .rules import is_per_channel

Counts = dict[str, float]


class Work(NamedTuple):
    path: str  # the op, its type, and the way that the kernel takes
    counts: Counts


_Counter = Callable[[Node], tuple[str, Counts]]
_COUNTERS: dict[str, _Counter] = {}
_DATA_AT = {
    "ASSIGN_VARIABLE": 1,
    "EMBEDDING_LOOKUP": 1,
    "SELECT_V2": 1,
    "SPLIT": 1,
    "TRANSPOSE_CONV": 2,
}
_WRITES_ITS_TYPE = ("FILL", "READ_VARIABLE", "VAR_HANDLE")
_WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")
_SOFTMAX_REACH = 16  # how far below the largest logit TFLM still takes an exponential
_CONVERSIONS = ("CAST", "DEQUANTIZE", "QUANTIZE")


def work_of(node: Node, is_rectified: bool) -> Work:
    """Returns the node's path and counts. After a ReLU, half of its inputs are taken for zero."""
    output = result(node)
    source = output if node.op in _WRITES_ITS_TYPE else operand(node, _DATA_AT.get(node.op, 0))
    outputs = sum(tensor.size for tensor in node.outputs)
    counts: Counts = {
        "inputs": source.size,
        "outputs": outputs,
        "axes": max(source.rank, output.rank),
        "operands": len(node.inputs) + len(node.outputs),
        "lines": outputs // max(dimension(output, -1), 1),
    }
    way, own = _COUNTERS[node.op](node) if node.op in _COUNTERS else ("", {})
    if source.dtype == FLOAT32:  # without an FPU, a product with zero is quicker
        counts["nonzero"] = (0.5 if is_rectified else 1) * _share_of_nonzero_weights(node)
    types = [source.type_name, output.type_name] if node.op in _CONVERSIONS else [source.type_name]
    return Work(" ".join(filter(None, [node.op, *types, way])), counts | own)


def _share_of_nonzero_weights(node: Node) -> float:
    weights = operand(node, 1).data if node.op in _WEIGHTED else None
    return 1 if weights is None else np.count_nonzero(weights) / max(weights.size, 1)


def _counts(ops: str) -> Callable[[_Counter], _Counter]:
    def register(counter: _Counter) -> _Counter:
        _COUNTERS.update(dict.fromkeys(ops.split(), counter))
        return counter

    return register


def _unrolled(name: str, count: int, *turns: int) -> Counts:
    counts: Counts = {name: count}
    for turn in turns:
        counts |= {f"{name}/{turn}": count // turn, f"{name}%{turn}": count % turn}
    return counts


def _taps_inside(axis: KernelAxis) -> float:
    """Returns how many taps of a window lie on the image, on average."""
    inside, reach = 0, (axis.outputs - 1) * axis.stride
    # A window may be far wider than the image, so only the taps that can meet it are visited.
    first_tap = max((axis.pad - reach) // axis.dilation, 0)
    for tap in range(first_tap, min((axis.pad + axis.size) // axis.dilation + 1, axis.taps)):
        start = tap * axis.dilation - axis.pad
        first, end = max(-(start // axis.stride), 0), -((start - axis.size) // axis.stride)
        inside += max(min(end, axis.outputs) - first, 0)
    return inside / max(axis.outputs, 1)


def _window_counts(conv: Convolution) -> Counts:
    rows, columns = conv.rows, conv.columns
    inside = _taps_inside(rows) * _taps_inside(columns)
    return {
        "images": conv.batches,
        "rows": conv.batches * rows.outputs,
        "tap_rows": rows.taps,
        "tap_rows_inside": _taps_inside(rows),
        "taps_inside": inside,
        "taps_outside": conv.taps - inside,
        **_unrolled("taps", conv.taps, 2),
        **_unrolled("pixels", conv.batches * rows.outputs * columns.outputs, 2),
    }


@_counts("CONV_2D")
def _convolution(node: Node) -> tuple[str, Counts]:
    conv = Convolution.of(node)
    counts = _window_counts(conv) | _unrolled("channels", conv.output_depth, 2)
    counts |= _unrolled("window", conv.taps * conv.filter_depth, 4, 16)
    counts |= _unrolled("depth", conv.filter_depth, 4) | _alignment(conv.filter_depth)
    if result(node).dtype != INT8:
        is_long = conv.taps * conv.filter_depth >= 512 or conv.is_dilated
        return "long" if is_long and result(node).dtype != FLOAT32 else "", counts
    if not cmsis_nn.is_pointwise(conv):
        groups = conv.depth // max(conv.filter_depth, 1)
        return ("grouped", counts | {"groups": groups}) if groups > 1 else ("", counts)
    if conv.rows.stride == conv.columns.stride == 1:
        return "pointwise", counts
    return "strided pointwise", counts | _unrolled("columns", conv.columns.outputs, 2)


@_counts("DEPTHWISE_CONV_2D")
def _depthwise(node: Node) -> tuple[str, Counts]:
    conv = Convolution.of(node)
    counts = _window_counts(conv) | _unrolled("channels", conv.output_depth, 4)
    counts["depth"] = conv.depth
    if result(node).dtype != INT8:
        return "", counts
    if conv.batches > 1 or conv.is_dilated:
        return "dilated" if conv.is_dilated else "general", counts
    if conv.depth != conv.output_depth:
        return "general" if conv.output_depth % max(4 * conv.depth, 1) else "in fours", counts
    is_3x3 = all(axis.taps == 3 and axis.pad <= 1 for axis in (conv.rows, conv.columns))
    return "3x3" if is_3x3 else "", counts


@_counts("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D")
def _pool(node: Node) -> tuple[str, Counts]:
    conv = Convolution.of(node)
    return "", _window_counts(conv) | _unrolled("channels", conv.depth, 4) | _alignment(conv.depth)


@_counts("TRANSPOSE_CONV")
def _transposed(node: Node) -> tuple[str, Counts]:
    conv = Convolution.of(node)
    rows, columns = (axis._replace(size=axis.outputs, outputs=axis.size) for axis in conv[:2])
    counts = _window_counts(conv._replace(rows=rows, columns=columns))
    counts |= _unrolled("channels", conv.output_depth, 2) | _unrolled("depth", conv.depth, 4)
    return "reversed" if result(node).dtype == INT8 and cmsis_nn.runs_reversed(conv) else "", counts


@_counts("FULLY_CONNECTED")
def _fully_connected(node: Node) -> tuple[str, Counts]:
    output, depth = result(node), dimension(operand(node, 1), -1)
    units = max(dimension(output, -1), 1)
    counts = _unrolled("rows", output.size // units, 2) | _unrolled("units", units, 2, 3)
    counts |= _unrolled("depth", depth, 4, 16)
    if output.dtype == INT8 and cmsis_nn.runs_as_convolution(output.rank, depth):
        return "pointwise", counts
    return "per channel" if output.dtype == INT8 and is_per_channel(node) else "", counts


@_counts("BATCH_MATMUL")
def _batch_matmul(node: Node) -> tuple[str, Counts]:
    left, right, turns_left = operand(node, 0), operand(node, 1), node.options.get("adj_x")
    turns_right = not node.options.get("adj_y") and right.data is None
    turned = (left.size if turns_left else 0) + (right.size if turns_right else 0)
    return "", {"turned": turned} | _unrolled("depth", dimension(left, -2 if turns_left else -1), 4)


@_counts("SVDF")
def _svdf(node: Node) -> tuple[str, Counts]:
    filters, memory = dimension(operand(node, 2), 0), dimension(operand(node, 2), 1)
    batches = dimension(operand(node, 0), 0)
    counts = _unrolled("depth", dimension(operand(node, 0), 1), 4) | _unrolled("memory", memory, 2)
    return f"{operand(node, 4).type_name} state", counts | {"filters": batches * filters}


@_counts("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm(node: Node) -> tuple[str, Counts]:
    depth, units = dimension(operand(node, 0), -1), dimension(result(node), -1)
    return "", _unrolled("depth", depth, 4, 16) | _unrolled("units", units, 4, 16)


@_counts(
    "ADD DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND "
    "LOGICAL_OR "
    "MAXIMUM MINIMUM MUL NOT_EQUAL PRELU SELECT_V2 SQUARED_DIFFERENCE SUB"
)
def _binary(node: Node) -> tuple[str, Counts]:
    # A broadcast walks its innermost run of axes in one go, and the others by their indices.
    output = result(node)
    left, right = (
        (1,) * (output.rank - t.rank) + t.shape for t in (operand(node, 0), operand(node, 1))
    )
    if left == right:
        return "", _unrolled("outputs", output.size, 4)
    axes = [
        (a == 1, b == 1, n) for a, b, n in zip(left, right, output.shape, strict=False) if n > 1
    ]
    run = 1
    for *pattern, length in reversed(axes):
        if pattern != list(axes[-1][:2]):
            break
        run *= length
    planes = math.prod(output.shape[:-2])
    return "broadcast", {"runs": output.size // run, "planes": planes}


@_counts("CONCATENATION PACK SPLIT SPLIT_V UNPACK")
def _join_or_split(node: Node) -> tuple[str, Counts]:
    # Each part is copied in runs, one for each index in front of the axis.
    if node.op in ("CONCATENATION", "PACK"):
        whole, parts = result(node), [tensor for tensor in node.inputs if tensor]
    else:
        whole, parts = operand(node, _DATA_AT.get(node.op, 0)), node.outputs
    given = operand(node, 0 if node.op == "SPLIT" else 2).data if "SPLIT" in node.op else None
    axis = node.options.get("axis", 0) if given is None else int(given.ravel()[:1].sum())
    outer = max(math.prod(whole.shape[:axis]), 1)
    counts: Counts = {"runs": outer * len(parts)}
    return "", counts | _alignment(*(part.nbytes // outer for part in parts))


@_counts("MEAN")
def _mean(node: Node) -> tuple[str, Counts]:
    source, axes = operand(node, 0), operand(node, 1).data
    is_image = source.rank == 4 and axes is not None and sorted(axes.ravel().tolist()) == [1, 2]
    is_special = source.dtype == FLOAT32 and is_image and node.options.get("keep_dims")
    return "of an image" if is_special else "", {}


@_counts("SOFTMAX")
def _softmax(node: Node) -> tuple[str, Counts]:
    # With a coarse scale, most int8 logits are so far from the largest that they are skipped.
    logits = operand(node, 0)
    spread = 128 * logits.scale if logits.dtype == INT8 else 0
    return "", {"near_the_top": logits.size * (_SOFTMAX_REACH / max(spread, _SOFTMAX_REACH)) ** 2}


@_counts("GATHER")
def _gather(node: Node) -> tuple[str, Counts]:
    table = operand(node, 0)
    run = max(math.prod(table.shape[node.options.get("axis", 0) :][1:]), 1)
    return "", {"runs": result(node).size // run} | _alignment(run * table.itemsize)


@_counts("PAD PADV2 SLICE STRIDED_SLICE TRANSPOSE")
def _walk(node: Node) -> tuple[str, Counts]:
    # These have a loop for each axis of the output.
    source, output = operand(node, 0), result(node)
    counts: Counts = {"planes": math.prod(output.shape[:-2]), "cubes": math.prod(output.shape[:-3])}
    counts["runs"] = source.size // max(dimension(source, -1), 1)
    lines = (dimension(tensor, -1) * tensor.itemsize for tensor in (source, output))
    return "", counts | _alignment(*lines)


@_counts("SignalIrfft SignalRfft")
def _fourier(node: Node) -> tuple[str, Counts]:
    length = node.options.get("fft_length", 1)
    return "", {"butterflies": length * math.log2(max(length, 1))}


def _alignment(*run_bytes: int) -> Counts:
    # The C library copies by words, but may copy a short or unaligned run by bytes.
    by_bytes = any(size % 4 or size < 16 for size in run_bytes)
    return {"by_bytes": by_bytes, "by_words": not by_bytes}
