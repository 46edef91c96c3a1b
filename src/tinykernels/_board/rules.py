"""Rules for the nodes on which a build differs from the pinned TFLM."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import NamedTuple

from .._engine.graph import INT8, DType, Node, Tensor
from .._engine.lowering.advice import Advice
from .geometry import dimension, operand, result, scale_count

USE_INT8 = "Quantize to int8"
SYMMETRIC = "Quantize the weights symmetrically, with a zero point of 0"
UNGROUPED = "Use groups=1, or a depthwise convolution"
GIVE_A_BIAS = "Give the layer a bias"

_ACTIVATION_RANGES = {1: (0.0, float("inf")), 2: (-1.0, 1.0), 3: (0.0, 6.0)}


class Harm(enum.Enum):
    REFUSED = enum.auto()  # the model does not load
    WRONG = enum.auto()  # Invoke fails, overruns memory or gives other values
    ROUNDED = enum.auto()  # values differ only by rounding
    RISKY = enum.auto()  # it matters only to some ways of using the model


class Rule(NamedTuple):
    ops: str
    applies: Callable[[Node], bool]
    says: str  # after the library's name
    remedy: Advice | None = None
    harm: Harm = Harm.WRONG


def lacks_type(dtype: DType, ops: str) -> Rule:
    """Returns the rule for kernels that load with a type, and then fail in Invoke."""
    return Rule(
        ops,
        lambda node: operand(node, 0).dtype == dtype,
        f"fails in Invoke, since its kernel takes no {dtype}",
        "Use a newer TFLM, or keep this op in int8 or float32",
    )


def always(node: Node) -> bool:
    return True


def reference_for(op: str) -> str:
    return f"Build with the reference kernel, tensorflow/lite/micro/kernels/{op}.cc"


def gives(dtype: DType, node: Node) -> bool:
    return result(node).dtype == dtype


def is_int4(node: Node) -> bool:
    return operand(node, 1).special_type == "int4"


def is_per_channel(node: Node) -> bool:
    return scale_count(operand(node, 1)) > 1


def is_grouped(node: Node) -> bool:
    return dimension(operand(node, 0), 3) != dimension(operand(node, 1), 3)


def lacks_bias(node: Node) -> bool:
    return not operand(node, 2).size


def is_computed(*tensors: Tensor) -> bool:
    return any(tensor.size and tensor.data is None for tensor in tensors)


def activation_clamps(node: Node) -> bool:
    """Tells whether the fused activation does anything.

    The converter usually gives an int8 output just the range that its activation leaves.
    """
    if not (bounds := _ACTIVATION_RANGES.get(node.options.get("fused_activation_function", 0))):
        return False
    if not gives(INT8, node):
        return True
    output = result(node)
    lowest, highest = (output.scale * (level - output.zero_point) for level in (-127.5, 126.5))
    return lowest < bounds[0] or highest > bounds[1]
