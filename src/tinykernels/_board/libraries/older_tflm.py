"""What the reference kernels lacked or got wrong in trees from before 2025."""

from __future__ import annotations

import numpy as np

from ..._engine.graph import FLOAT32, INT8, INT16, INT32, Node
from ..._engine.lowering.advice import PER_TENSOR
from ..geometry import dimension, operand, result
from ..rules import Rule, gives, is_per_channel, lacks_type
from .cmsis_nn import TRANSPOSED_ACTIVATION, TRANSPOSED_NO_BIAS
from .common import COMPRESSED

LACKS = frozenset({"DYNAMIC_UPDATE_SLICE", "REDUCE_ALL", "REDUCE_MIN", "REVERSE_V2", "TFLM_DECODE"})
FEWER_AXES = "Reshape the operands, so that the leading axes become one"


def broadcasts_beyond(rank: int, node: Node) -> bool:
    return result(node).rank > rank and operand(node, 0).shape != operand(node, 1).shape


def _needs_half_pixels(node: Node) -> bool:
    """Tells whether a resize picks other pixels without the option half_pixel_centers."""

    def picked(axis: int, offset: float) -> list[float]:
        size, outputs = dimension(operand(node, 0), axis), dimension(result(node), axis)
        aligns = int(node.options.get("align_corners", False) and outputs > 1)
        scale = np.float32(size - aligns) / np.float32(max(outputs - aligns, 1))
        places = (np.arange(outputs, dtype=np.float32) + np.float32(offset)) * scale
        rounding = 0.5 if node.options.get("align_corners") else 0
        return list(np.minimum(np.floor(places + rounding), size - 1).tolist())

    is_asked = node.options.get("half_pixel_centers", False)
    return is_asked and any(picked(axis, 0.5) != picked(axis, 0) for axis in (1, 2))


PER_CHANNEL_DENSE = Rule(
    "FULLY_CONNECTED",
    lambda node: is_per_channel(node) and not gives(FLOAT32, node),
    "ignores that each unit of a Dense layer has its own scale, and gives wrong values",
    PER_TENSOR,
)
POOLS_ONE_IMAGE = Rule(
    "AVERAGE_POOL_2D MAX_POOL_2D",
    lambda node: not gives(FLOAT32, node) and dimension(result(node), 0) > 1,
    "pools only the first image of a batch",
    "Convert with a batch size of 1",
)
RULES = (
    lacks_type(INT16, "PACK PRELU RELU TRANSPOSE UNPACK"),
    lacks_type(INT32, "SUB"),
    Rule(
        "RESIZE_NEAREST_NEIGHBOR",
        _needs_half_pixels,
        "ignores half_pixel_centers, and so picks other pixels",
        "Resize by a whole factor",
    ),
    Rule(
        "MEAN SUM",
        lambda node: operand(node, 1).size > 2 or operand(node, 0).rank > 5,
        "overruns its stack with more than 2 axes to reduce, or more than 5 in all",
        "Reduce two axes at a time",
    ),
    Rule(
        "EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL LOGICAL_AND "
        "LOGICAL_OR",
        lambda node: broadcasts_beyond(4, node),
        "aborts on a broadcast over more than 4 axes",
        FEWER_AXES,
    ),
    Rule(
        "SQUARED_DIFFERENCE",
        lambda node: broadcasts_beyond(4, node) and result(node).dtype not in (INT8, INT16),
        "aborts on a broadcast over more than 4 axes",
        FEWER_AXES,
    ),
    Rule(
        "DIV MAXIMUM MINIMUM",
        lambda node: broadcasts_beyond(5, node),
        "aborts on a broadcast over more than 5 axes",
        FEWER_AXES,
    ),
    COMPRESSED._replace(ops="ASSIGN_VARIABLE CONCATENATION"),
)
# These are for a build that has no transposed convolution from CMSIS-NN.
TRANSPOSED_RULES = (
    TRANSPOSED_ACTIVATION,
    TRANSPOSED_NO_BIAS,
    COMPRESSED._replace(ops="TRANSPOSE_CONV"),
)
