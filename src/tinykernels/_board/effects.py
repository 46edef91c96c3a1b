"""What TFLM does with a node that our op function refuses. Follows each kernel's Prepare."""

from __future__ import annotations

from .._engine.graph import Node
from .._engine.lowering.remedies import is_hybrid
from .faults import EXACT_SHAPES, Effect

# Prepare names the types that it takes. Other kernels find out in Eval.
_TYPES_IN_PREPARE = frozenset(
    [
        "ADD_N",
        "AVERAGE_POOL_2D",
        "BATCH_MATMUL",
        "BROADCAST_ARGS",
        "CEIL",
        "CONCATENATION",
        "CUMSUM",
        "DEPTH_TO_SPACE",
        "DEQUANTIZE",
        "EMBEDDING_LOOKUP",
        "EXP",
        "GATHER",
        "GATHER_ND",
        "L2_NORMALIZATION",
        "L2_POOL_2D",
        "LOG_SOFTMAX",
        "MAX_POOL_2D",
        "QUANTIZE",
        "REDUCE_ALL",
        "REVERSE_V2",
        "ROUND",
        "SOFTMAX",
        "SPACE_TO_DEPTH",
        "SVDF",
    ]
)
# Prepare checks the shapes and options. Other kernels trust them.
_SHAPES_IN_PREPARE = EXACT_SHAPES | frozenset(
    [
        "ADD_N",
        "BATCH_MATMUL",
        "BROADCAST_ARGS",
        "DEPTH_TO_SPACE",
        "DYNAMIC_UPDATE_SLICE",
        "EMBEDDING_LOOKUP",
        "L2_NORMALIZATION",
        "RESHAPE",
        "SELECT_V2",
        "SPACE_TO_DEPTH",
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
    ]
)
_ACTIVATIONS_AT = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 0, "FULLY_CONNECTED": 0, "TRANSPOSE_CONV": 2}
_WEIGHTED_TYPES = ("float32", "float32"), ("int8", "int8"), ("int16", "int8")


def effect_of_types(node: Node) -> Effect:
    if node.op in _ACTIVATIONS_AT:
        dtypes = [tensor and tensor.dtype.name for tensor in node.inputs] + [None] * 3
        is_taken = (dtypes[_ACTIVATIONS_AT[node.op]], dtypes[1]) in _WEIGHTED_TYPES
        return Effect.MISCOMPUTES if is_taken else Effect.REFUSES  # it misreads the bias
    is_signal = node.is_custom and node.op != "TFLite_Detection_PostProcess"
    is_checked = node.op in _TYPES_IN_PREPARE or is_signal or is_hybrid(node)
    return Effect.REFUSES if is_checked else Effect.FAILS


def effect_of_shapes(node: Node) -> Effect:
    is_checked = node.op in _SHAPES_IN_PREPARE or node.is_custom
    return Effect.REFUSES if is_checked else Effect.MISCOMPUTES
