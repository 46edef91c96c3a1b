"""The faults of CMSIS-NN, and of TFLM's kernels that call it."""

from __future__ import annotations

from ..._engine.graph import FLOAT32, INT8, INT16, Node
from ..._engine.lowering.advice import PER_TENSOR
from ..arena.cmsis_nn import runs_as_convolution, runs_as_one_row, runs_reversed
from ..geometry import Convolution, dimension, operand, result
from ..rules import (
    GIVE_A_BIAS,
    SYMMETRIC,
    UNGROUPED,
    USE_INT8,
    Harm,
    Rule,
    activation_clamps,
    gives,
    is_computed,
    is_grouped,
    is_int4,
    is_per_channel,
    reference_for,
)
from .common import COMPRESSED, EVERY_BOARD, NO_BIAS, WIDE_BIAS

_LSTM_PARAMETERS = (*range(1, 9), *range(12, 16))


def _has_int16_offset(node: Node) -> bool:
    return gives(INT16, node) and any(
        tensor and tensor.dtype == INT16 and tensor.zero_point
        for tensor in (*node.inputs, *node.outputs)
    )


def _mishandles_weight_offset(node: Node) -> bool:
    # The reference kernel takes a zero point per tensor, and CMSIS-NN on one of its paths.
    weights = operand(node, 1)
    as_convolution = runs_as_convolution(result(node).rank, dimension(weights, -1))
    takes_it = gives(INT8, node) and not is_int4(node) and not as_convolution
    return bool(weights.zero_point) and takes_it == is_per_channel(node)


def _fakes_channel_scales(node: Node) -> bool:
    as_convolution = runs_as_convolution(result(node).rank, dimension(operand(node, 1), -1))
    return gives(INT8, node) and as_convolution and not (is_int4(node) or is_per_channel(node))


def _misplaces_row_end(node: Node) -> bool:
    # arm_convolve_1_x_n_s8 assumes that the first window past the end is so by one cell.
    conv = Convolution.of(node)
    if not gives(INT8, node) or is_int4(node) or not runs_as_one_row(conv):
        return False
    columns = conv.columns
    if columns.excess < 0:
        return True
    behind = columns.excess - columns.pad
    front_windows, end_windows = (-(-pad // columns.stride) for pad in (columns.pad, behind))
    if not behind or front_windows + end_windows > columns.outputs:
        return False
    return (behind - 1) % columns.stride != 0 or (behind > columns.pad and end_windows < behind)


def _is_irregular_transpose(node: Node) -> bool:
    # arm_transpose_conv_s8 sums into a rolling buffer, whose size fits the usual shapes only.
    conv = Convolution.of(node)
    if not gives(INT8, node) or runs_reversed(conv):
        return False
    rows, columns = conv.rows, conv.columns
    height, width = ((a.size - 1) * a.stride + max(a.taps, a.stride) for a in (rows, columns))
    is_regular = rows.size * rows.stride <= rows.pad + rows.outputs <= height
    overflows = columns.stride > max(columns.taps, rows.stride)  # the buffer goes by the wrong one
    is_wide_enough = columns.pad + columns.outputs <= width
    return overflows or not (is_regular and is_wide_enough)


def _misplaces_rows(node: Node) -> bool:
    # arm_transpose_conv_s8 empties its rolling buffer by whole strides.
    conv = Convolution.of(node)
    is_affected = gives(INT8, node) and not runs_reversed(conv) and conv.rows.pad % conv.rows.stride
    return bool(is_affected) and not _is_irregular_transpose(node)


PER_CHANNEL_ONLY_INT8 = Rule(
    "FULLY_CONNECTED",
    lambda node: is_per_channel(node) and (gives(INT16, node) or is_int4(node)),
    "it takes per-channel scales only with int8 inputs and weights",
    PER_TENSOR,
    Harm.REFUSED,
)
INT16_OFFSET = Rule(
    "ADD BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED",
    _has_int16_offset,
    "the zero point of an int16 tensor must be 0",
    "Quantize int16 tensors symmetrically",
    Harm.REFUSED,
)
INT8_SVDF_STATE = Rule(
    "SVDF",
    lambda node: operand(node, 4).dtype == INT8 or operand(node, 4).zero_point != 0,
    "computes other values where the state is int8, or has a zero point",
    "Give the state the type int16 and the zero point 0",
)
TRANSPOSED_ACTIVATION = Rule(
    "TRANSPOSE_CONV",
    lambda node: activation_clamps(node) and not gives(FLOAT32, node),
    "ignores the fused activation",
    "Make the activation a node of its own",
)
TRANSPOSED_NO_BIAS = Rule(
    "TRANSPOSE_CONV",
    lambda node: gives(INT16, node) and not operand(node, 3).size,
    "reads through a null pointer in a 16x8 layer without a bias",
    GIVE_A_BIAS,
)
INT4_BATCHES = Rule(
    "DEPTHWISE_CONV_2D",
    lambda node: is_int4(node) and dimension(result(node), 0) > 1,
    "can compute other values from int4 weights in a batch of several",
    USE_INT8,
)
FEW_AXES_IN_EXTREMES = Rule(
    "MAXIMUM MINIMUM",
    lambda node: result(node).rank > 4,
    "crashes on more than 4 axes",
    "Reshape the operands, so that the leading axes become one",
)
# An assertion wants the number of the layer's scratch buffer to be at least 4.
ASSERTS_ON_SEQUENCES = Rule(
    "FULLY_CONNECTED",
    _fakes_channel_scales,
    "can abort on a Dense layer with one scale and more than 2 axes, unless built with NDEBUG",
    "Define NDEBUG",
    Harm.RISKY,
)
# These hold from November 2024 on, with any instructions.
RULES = (
    PER_CHANNEL_ONLY_INT8,
    INT16_OFFSET,
    Rule(
        "BATCH_MATMUL",
        lambda node: max(operand(node, 0).rank, operand(node, 1).rank) > 4,
        "its operands may have at most 4 axes",
        "Reshape them, so that the leading axes become one",
        Harm.REFUSED,
    ),
    Rule(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        lambda node: is_computed(*(operand(node, index) for index in _LSTM_PARAMETERS)),
        "its weights and biases must be constants",
        reference_for("unidirectional_sequence_lstm"),
        Harm.REFUSED,
    ),
    Rule(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        lambda node: not gives(FLOAT32, node),
        "forgets the state of an integer LSTM at each Invoke",
        reference_for("unidirectional_sequence_lstm"),
        Harm.RISKY,
    ),
    INT8_SVDF_STATE,
    Rule(
        "FULLY_CONNECTED",
        _mishandles_weight_offset,
        "treats the weights' zero point differently",
        SYMMETRIC,
    ),
    WIDE_BIAS,
    NO_BIAS,
    Rule(
        "CONV_2D",
        lambda node: gives(INT16, node) and is_grouped(node),
        "ignores the groups of a 16x8 convolution",
        UNGROUPED,
    ),
    TRANSPOSED_ACTIVATION,
    TRANSPOSED_NO_BIAS,
    Rule(
        "TRANSPOSE_CONV",
        _misplaces_rows,
        "misplaces rows where the padding on top is no multiple of the stride",
        "Update CMSIS-NN to 4a8f5b5 of July 2026 or later (its pull request 233), "
        "or use a kernel_size of the stride or one more",
    ),
    Rule(
        "TRANSPOSE_CONV",
        _is_irregular_transpose,
        "misplaces outputs with this filter size, stride and padding",
        "Use equal strides, and a kernel_size of the stride or one more",
    ),
    COMPRESSED._replace(ops=f"{COMPRESSED.ops} TRANSPOSE_CONV"),
    *EVERY_BOARD,
)
MVE_RULES = (
    Rule(
        "SVDF",
        lambda node: gives(INT8, node) and is_computed(operand(node, 1)),
        "its feature weights must be constants",
        reference_for("svdf"),
        Harm.REFUSED,
    ),
    Rule(
        "CONV_2D",
        _misplaces_row_end,
        "gets outputs wrong where the strides of a 1D convolution do not fit its input",
        "Use padding='valid', on a length that the last window ends with",
    ),
    Rule("DEPTHWISE_CONV_2D", is_int4, "can compute other values from int4 weights", USE_INT8),
)
