"""What TFLM does with a node that our op function refuses. Follows each kernel's Prepare."""

from __future__ import annotations

from .._engine.graph import Node
from .._engine.lowering.remedies import is_hybrid
from .faults import Effect
from .op_facts import EXACT, SHAPES, TYPES, facts_of

_ACTIVATIONS_AT = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 0, "FULLY_CONNECTED": 0, "TRANSPOSE_CONV": 2}
_WEIGHTED_TYPES = ("float32", "float32"), ("int8", "int8"), ("int16", "int8")


def effect_of_types(node: Node) -> Effect:
    if node.op in _ACTIVATIONS_AT:
        dtypes = [tensor and tensor.dtype.name for tensor in node.inputs] + [None] * 3
        is_taken = (dtypes[_ACTIVATIONS_AT[node.op]], dtypes[1]) in _WEIGHTED_TYPES
        return Effect.MISCOMPUTES if is_taken else Effect.REFUSES  # it misreads the bias
    is_checked = TYPES in facts_of(node).habits or is_hybrid(node)
    return Effect.REFUSES if is_checked else Effect.FAILS


def effect_of_shapes(node: Node) -> Effect:
    is_checked = facts_of(node).habits & (SHAPES | EXACT)
    return Effect.REFUSES if is_checked else Effect.MISCOMPUTES
