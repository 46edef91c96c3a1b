"""The order in which kernels read and write, which decides how their tensors may overlap.

Each order was read in the kernel's source, and then run with the tightest overlap that it allows.
A kernel that is not here may overlap nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._engine.graph import FLOAT32, INT8, INT16, Node, Tensor
from .arena.cmsis_nn import is_pointwise, runs_as_convolution
from .board import Board
from .geometry import Convolution, dimension, operand, result
from .op_facts import IN_ORDER, facts_of

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
_POOLS = ("AVERAGE_POOL_2D", "MAX_POOL_2D")
_RESHAPES = ("EXPAND_DIMS", "RESHAPE", "SQUEEZE")
# Every library has integer kernels of its own for these.
_IN_LIBRARIES = (
    "ADD",
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "FULLY_CONNECTED",
    "MUL",
    "SOFTMAX",
    *_POOLS,
)


class Copy(NamedTuple):
    """A node copies all of `part` from or to these bytes of `whole`."""

    part: Tensor
    whole: Tensor
    start: int


def views(node: Node) -> Iterator[Copy]:
    """Yields the copies that change nothing if the part already lies at its place in the whole."""
    source, output = operand(node, 0), result(node)
    if node.is_custom:
        return
    if node.op in _RESHAPES:
        yield from (Copy(source, output, 0), Copy(output, source, 0))
    elif node.op == "CONCATENATION":
        yield from _pieces([tensor for tensor in node.inputs if tensor], output)
    elif node.op in ("SPLIT", "SPLIT_V"):
        yield from _pieces(node.outputs, operand(node, 1 if node.op == "SPLIT" else 0))
    elif node.op in ("SLICE", "STRIDED_SLICE") and (start := _slice_start(node)) is not None:
        yield Copy(output, source, start)


def _pieces(parts: list[Tensor], whole: Tensor) -> Iterator[Copy]:
    """Parts follow each other in memory if they are cut along the first axis that is not 1."""
    axis = next((k for k, length in enumerate(whole.shape) if length != 1), 0)
    if all(part.shape[axis + 1 :] == whole.shape[axis + 1 :] for part in parts):
        start = 0
        for part in parts:
            yield Copy(part, whole, start)
            start += part.nbytes


def _slice_start(node: Node) -> int | None:
    """Returns the first byte of a slice that takes whole rows, one after another."""
    source, output = operand(node, 0), result(node)
    begins = operand(node, 1).data
    strides = operand(node, 3).data if node.op == "STRIDED_SLICE" else np.ones(1)
    axis = next((k for k, length in enumerate(source.shape) if length != 1), None)
    if begins is None or strides is None or axis is None or (strides != 1).any():
        return None
    if begins.size != source.rank or output.shape[axis + 1 :] != source.shape[axis + 1 :]:
        return None
    if output.rank != source.rank:
        return None
    is_masked = node.options.get("begin_mask", 0) >> axis & 1
    first = slice(0 if is_masked else int(begins.flat[axis]), None).indices(source.shape[axis])[0]
    return first * source.nbytes // source.shape[axis]


def least_lead(node: Node, source: Tensor, board: Board) -> int | None:
    """Returns how many bytes the output must start before an input that it overwrites.

    It is None where no overlap is known to be safe.
    """
    output = result(node)
    in_library = board.loops != "reference" and node.op in _IN_LIBRARIES
    in_library &= output.dtype != FLOAT32
    if node.is_custom or len(node.outputs) != 1 or not (source.size and output.size):
        return None
    is_known = output.dtype == INT8 or (output.dtype == INT16 and node.op in _CONVOLUTIONS)
    if in_library and (board.loops is None or not is_known):
        return None
    if IN_ORDER in facts_of(node).habits:
        # A compiler may reorder the reads and writes of two types, unless one is a byte.
        may_alias = source.dtype == output.dtype or 1 in (source.itemsize, output.itemsize)
        is_whole = source.size == output.size
        return max(output.nbytes - source.nbytes, 0) if may_alias and is_whole else None
    if source is not operand(node, 0) or source in node.inputs[1:] or source.dtype != output.dtype:
        return None
    # CMSIS-NN's int16 convolutions go pixel by pixel, as the reference kernels do.
    is_cmsis_nn = in_library and board.loops == "CMSIS-NN" and output.dtype == INT8
    if node.op in ("PAD", "PADV2"):
        lead = _pad_lead(node)
    elif node.op == "FULLY_CONNECTED":
        lead = _dense_lead(node, is_cmsis_nn)
    elif node.op in (*_CONVOLUTIONS, *_POOLS):
        lead = _window_lead(node, is_cmsis_nn)
    else:
        return None
    return None if lead is None else lead * output.itemsize


def _pad_lead(node: Node) -> int | None:
    # The last value of the input moves the furthest.
    source, output, margins = operand(node, 0), result(node), operand(node, 1).data
    if margins is None or margins.size != 2 * output.rank:
        return None
    behind = margins.reshape(-1, 2)[:, 1].tolist()
    trailing = sum(count * math.prod(output.shape[k + 1 :]) for k, count in enumerate(behind))
    return int(output.size - trailing - source.size)


def _dense_lead(node: Node, is_cmsis_nn: bool) -> int | None:
    # Each row of the input is read again for every unit.
    depth, units = dimension(operand(node, 1), -1), dimension(result(node), -1)
    if is_cmsis_nn and runs_as_convolution(result(node).rank, depth):
        return None
    rows = result(node).size // units
    return units + max(units - depth, 0) * (rows - 1)


def _window_lead(node: Node, is_cmsis_nn: bool) -> int | None:
    # These kernels go pixel by pixel, so an output may overwrite what no later window reads.
    conv = Convolution.of(node)
    channels = conv.output_depth
    if node.op == "CONV_2D":
        # CMSIS-NN takes a pointwise layer a channel at a time, and a grouped one a group at a time.
        if is_cmsis_nn and (is_pointwise(conv) or conv.depth != conv.filter_depth):
            return None
        ahead = channels - 1
    elif node.op == "MAX_POOL_2D" and is_cmsis_nn:
        ahead = channels  # it keeps the running maximum in the output
    else:
        ahead = channels - 1 - (channels - 1) * conv.depth // channels
    rows, columns = (
        np.maximum(np.arange(axis.outputs) * axis.stride - axis.pad, 0)
        for axis in (conv.rows, conv.columns)
    )
    images = np.arange(conv.batches) * conv.rows.size
    first_rows = (images[:, None] + rows).ravel()
    first_read = (first_rows[:, None] * conv.columns.size + columns).ravel() * conv.depth
    still_needed = np.minimum.accumulate(first_read[::-1])[::-1]
    starts = np.arange(len(first_read)) * channels
    during, after = starts + ahead - first_read, starts[1:] - still_needed[1:]
    return int(max(during.max(), after.max(initial=0)))
