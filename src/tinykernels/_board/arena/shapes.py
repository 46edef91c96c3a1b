"""The few kernels that replace the shape of their output before the head is planned."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from ..._engine.graph import Network, Shape, Tensor
from ..geometry import result, window_count

_Options = dict[str, Any]


def _batch_matmul(options: _Options, left: Shape, right: Shape) -> Shape:
    pairs = zip_longest(left[-3::-1], right[-3::-1], fillvalue=1)
    rows, columns = left[-2 + options.get("adj_x", 0)], right[-1 - options.get("adj_y", 0)]
    return (*reversed([max(pair) for pair in pairs]), rows, columns)


def _gather(options: _Options, table: Shape, indices: Shape) -> Shape:
    axis = options.get("axis", 0) % len(table)
    return (*table[:axis], *indices[options.get("batch_dims", 0) :], *table[axis + 1 :])


def _depth_to_space(options: _Options, image: Shape) -> Shape:
    block = options["block_size"]
    return image[0], image[1] * block, image[2] * block, image[3] // block**2


def _space_to_depth(options: _Options, image: Shape) -> Shape:
    block = options["block_size"]
    return image[0], image[1] // block, image[2] // block, image[3] * block**2


def _l2_pool(options: _Options, image: Shape) -> Shape:
    padding = options["padding"]
    rows = window_count(image[1], options["filter_height"], options["stride_h"], padding)
    columns = window_count(image[2], options["filter_width"], options["stride_w"], padding)
    return image[0], rows, columns, image[3]


_RESHAPING: dict[str, Callable[..., Shape]] = {
    "BATCH_MATMUL": _batch_matmul,
    "DEPTH_TO_SPACE": _depth_to_space,
    "EMBEDDING_LOOKUP": lambda options, indices, table: (indices[0], *table[1:]),
    "GATHER": _gather,
    "GATHER_ND": lambda options, table, indices: (*indices[:-1], *table[indices[-1] :]),
    "L2_POOL_2D": _l2_pool,
    "SPACE_TO_DEPTH": _space_to_depth,
}


def with_prepared_shapes(network: Network) -> Network:
    shapes: dict[Tensor, Shape] = {}
    for node in (node for graph in network.graphs for node in graph.nodes):
        if node.op == "RESHAPE" and len(node.inputs) == 1 and result(node).shape == (0,):
            shapes[result(node)] = ()  # how old converters wrote a scalar
        elif node.op in _RESHAPING and not node.is_custom:
            with contextlib.suppress(LookupError, TypeError, ZeroDivisionError):  # TFLM refuses it
                operands = (shapes.get(tensor, tensor.shape) for tensor in node.inputs if tensor)
                shape, output = _RESHAPING[node.op](node.options, *operands), node.outputs[0]
                if math.prod(shape) != output.size and min(shape, default=0) >= 0:
                    shapes[output] = (1,) * (output.rank - len(shape)) + shape
    return network.with_shapes(shapes) if shapes else network
