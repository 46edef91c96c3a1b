"""Faults that CMSIS-NN and ESP-NN share, or that all released trees of TFLM have."""

from __future__ import annotations

from ..._engine.graph import BOOL, INT16, INT32, Node
from ..._engine.lowering.advice import Worded
from ..geometry import operand, result
from ..rules import GIVE_A_BIAS, Harm, Rule, gives, lacks_bias


def has_compressed_operand(node: Node) -> bool:
    return any(tensor and tensor.storage == "compressed" for tensor in node.inputs)


def _pads_batches(node: Node) -> bool:
    return (margins := operand(node, 2).data) is None or bool(margins.any())


UNSET_PADDING = Rule(
    "SPACE_TO_BATCH_ND",
    _pads_batches,
    "never sets the value that it pads with, so that depends on what the arena held",
    "Fill the arena with zeros before making the interpreter",
    Harm.RISKY,
)
EVERY_BOARD = (
    Rule(
        "CAST",
        lambda node: gives(BOOL, node),
        "cannot cast to bool",
        "Compare with zero instead, or use TFLM of October 2026 or later",
    ),
    Rule(
        "RESHAPE",
        lambda node: result(node).shape == (0,) and operand(node, 0).size == 1,
        "writes the shape of this scalar into the model, which is in flash",
        "Reshape to [1] instead",
    ),
    UNSET_PADDING,
)
WIDE_BIAS = Rule(
    "FULLY_CONNECTED",
    lambda node: gives(INT16, node) and operand(node, 2).dtype == INT32,
    "reads the int32 bias of a 16x8 layer as int64",
    Worded(
        "Leave converter._experimental_full_integer_quantization_bias_type unset",
        "Quantize to int8",
    ),
)
NO_BIAS = Rule(
    "CONV_2D FULLY_CONNECTED",
    lambda node: gives(INT16, node) and lacks_bias(node),
    "rounds a 16x8 layer without a bias differently",
    GIVE_A_BIAS,
    Harm.ROUNDED,
)
COMPRESSED = Rule(
    "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED",
    has_compressed_operand,
    "reads compressed operands without expanding them",
    "Compress with a TFLM that inserts DECODE ops",
)
