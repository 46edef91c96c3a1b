"""Arduino's library Chirale_TensorFlowLite on a Cortex-M4: TFLM of February 2023.

Follows src/tensorflow/lite/micro/kernels there, and its CMSIS-NN of September 2022.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..._engine.graph import BOOL, FLOAT32, INT8, INT16, INT32, UINT32, Network, Node
from ..._engine.lowering.advice import UNROLL
from ..._engine.targets import Target
from ..arena import reference
from ..arena.cmsis_nn import prepare_convolution, runs_as_convolution
from ..arena.head import OFFLINE_PLAN, offline_plan
from ..arena.requests import Kernels, Requests
from ..board import Board
from ..geometry import dimension, operand, with_more_axes
from ..libraries import cmsis_nn, common, older_tflm
from ..libraries.older_tflm import FEWER_AXES, broadcasts_beyond
from ..op_facts import OPS, Struct
from ..problems import Problem
from ..rules import (
    GIVE_A_BIAS,
    SYMMETRIC,
    UNGROUPED,
    USE_INT8,
    Harm,
    Rule,
    always,
    gives,
    is_grouped,
    is_int4,
    lacks_bias,
    lacks_type,
)
from ..variables import assignments
from .cortex_m4 import BOARD as CORTEX_M4
from .generic import BOARD as GENERIC

_LIBRARY = "Arduino's library"
_LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
_LONGEST_FAST_WINDOW = 511  # of a 16x8 convolution
_KERNELS = Kernels()


@_KERNELS.of("CONV_2D")
def _conv(ask: Requests) -> None:
    conv, dtype = prepare_convolution(ask), ask.input(0).dtype
    reference.unpack_weights(ask)
    window, is_plain = conv.taps * conv.depth, not conv.is_dilated
    is_pointwise = conv.taps == conv.rows.stride == conv.columns.stride == 1 and is_plain
    is_fast_16x8 = dtype == INT16 and is_plain and window <= _LONGEST_FAST_WINDOW
    if is_fast_16x8 or (dtype == INT8 and not is_pointwise):
        ask.scratch.append(4 * window)


@_KERNELS.of("DEPTHWISE_CONV_2D")
def _depthwise_conv(ask: Requests) -> None:
    conv = prepare_convolution(ask)
    reference.unpack_weights(ask)
    is_plain = conv.depth == conv.output_depth and conv.batches == 1 and not conv.is_dilated
    if ask.input(0).dtype == INT8 and is_plain:
        ask.scratch.append(2 * conv.depth * conv.taps)


@_KERNELS.of("FULLY_CONNECTED")
def _fully_connected(ask: Requests) -> None:
    reference.unpack_weights(ask)
    depth = dimension(ask.input(1), -1)
    if ask.input(0).dtype == INT8 and runs_as_convolution(ask.output.rank, depth):
        ask.keep_multipliers(dimension(ask.output, -1))


@_KERNELS.of("CONCATENATION")
def _concatenation(ask: Requests) -> None:
    ask.opened += [ask.input(0), ask.output]
    if ask.output.dtype == INT8:
        ask.keep(4 * len(ask.node.inputs), times=2)
        ask.opened += ask.node.inputs


@_KERNELS.of(_LSTM)
def _lstm(ask: Requests) -> None:
    reference.lstm(ask)
    if ask.input(0).dtype == FLOAT32:
        ask.opened.append(ask.input(0))
        ask.scratch = [sum(ask.scratch)]
    else:
        ask.opened += 2 * ask.node.inputs
        ask.scratch.append(ask.scratch[0] // ask.input(19).itemsize)
        ask.keep(4 * dimension(ask.input(18), 1), times=8)


def _casts_newer_type(node: Node) -> bool:
    return operand(node, 0).dtype == BOOL or gives(UINT32, node)


def _ignores_weight_offset(node: Node) -> bool:
    return operand(node, 1).zero_point != 0 and not is_int4(node)


def _unset_variables(network: Network) -> Iterator[Problem]:
    """Yields the variables that no CALL_ONCE fills, since they start from zero bytes here."""
    nodes = network.all_nodes()
    initial = {node.options.get("init_subgraph_index") for node in nodes if node.op == "CALL_ONCE"}
    found = list(assignments(network))
    filled = {each.name for each in found if each.subgraph in initial}
    for name, subgraph, index, value in found:
        if name not in filled and value.dtype == INT8 and value.zero_point:
            message = f"{_LIBRARY} starts this variable from 0, and not from its zero point"
            remedy = "Give the variable an initial value"
            yield Problem("error", subgraph, index, "ASSIGN_VARIABLE", message, remedy)


def _misread_plan(network: Network) -> Iterator[Problem]:
    planned = offline_plan(network) or {}
    if planned and (len(network.graphs) > 1 or any(tensor.is_variable for tensor in planned)):
        message = f"{_LIBRARY} misreads a memory plan that has subgraphs or variables"
        yield Problem("error", None, None, None, message, f"Remove the metadata {OFFLINE_PLAN}")


_RULES = (
    *older_tflm.RULES,
    *older_tflm.TRANSPOSED_RULES,
    older_tflm.PER_CHANNEL_DENSE,
    older_tflm.POOLS_ONE_IMAGE,
    cmsis_nn.INT16_OFFSET,
    cmsis_nn.INT8_SVDF_STATE,
    *common.EVERY_BOARD,
    common.COMPRESSED,
    common.WIDE_BIAS._replace(ops="CONV_2D FULLY_CONNECTED"),
    lacks_type(
        INT16,
        "AVERAGE_POOL_2D EXPAND_DIMS MAX_POOL_2D MAXIMUM MINIMUM RELU6 RSQRT SQUARED_DIFFERENCE",
    ),
    lacks_type(INT32, "ADD DIV"),
    lacks_type(BOOL, "SLICE"),
    Rule("CAST", _casts_newer_type, "cannot cast from bool, or to uint32"),
    Rule(
        "MUL",
        lambda node: gives(INT16, node),
        "never sets the multiplier of an int16 MUL",
        USE_INT8,
    ),
    Rule("FULLY_CONNECTED", _ignores_weight_offset, "ignores the weights' zero point", SYMMETRIC),
    Rule(
        "CONV_2D",
        lambda node: is_grouped(node) and not (gives(FLOAT32, node) or is_int4(node)),
        "ignores the groups of a quantized convolution",
        UNGROUPED,
    ),
    Rule(
        "CONV_2D DEPTHWISE_CONV_2D",
        lacks_bias,
        "it reads a null pointer in a convolution without a bias",
        GIVE_A_BIAS,
        Harm.REFUSED,
    ),
    Rule(
        "GATHER_ND",
        always,
        "it writes the output's shape into the model, which is in flash",
        "Use GATHER instead",
        Harm.REFUSED,
    ),
    Rule(
        _LSTM,
        lambda node: gives(INT16, node) or (gives(INT8, node) and len(node.intermediates) != 5),
        "it takes an integer LSTM only in int8, with five intermediate tensors",
        UNROLL,
        Harm.REFUSED,
    ),
    Rule(
        _LSTM,
        lambda node: node.options.get("cell_clip", 0) < 0,
        "cell_clip must not be negative",
        None,
        Harm.REFUSED,
    ),
    Rule(
        _LSTM,
        lambda node: gives(INT8, node),
        "has an older int8 LSTM, which rounds differently",
        UNROLL,
        Harm.ROUNDED,
    ),
    Rule(
        "ADD MUL",
        lambda node: broadcasts_beyond(4, node),
        "aborts on a broadcast over more than 4 axes",
        FEWER_AXES,
    ),
    Rule(
        "SQUARED_DIFFERENCE",
        lambda node: broadcasts_beyond(4, node) and gives(INT8, node),
        "aborts on a broadcast over more than 4 axes",
        FEWER_AXES,
    ),
    Rule(
        " ".join(OPS.keys() - {"RESHAPE"}),
        lambda node: bool(with_more_axes(5, node)),
        "has room for the shape of at most 5 axes",
        FEWER_AXES,
    ),
)
_STRUCTS = CORTEX_M4.structs.with_data(
    {
        "RELU6 SELECT_V2": 2,
        "ABS RSQRT": 20,
        "SVDF": 36,
        "MEAN REDUCE_MAX SUM": 40,
        "FULLY_CONNECTED": 60,
        "TRANSPOSE_CONV": 72,
        _LSTM: 384,
    }
)
_OPTIONS = {
    "CONV_2D": Struct(24, 4),
    "FULLY_CONNECTED": Struct(4, 1),
    "STRIDED_SLICE": Struct(20, 4),
}

BOARD = Board(
    name="arduino",
    description="Chirale_TensorFlowLite on a Cortex-M4",
    version="Chirale_TensorFlowLite 2.0.0",
    library=_LIBRARY,
    target=Target(
        float32_multipliers=True,
        float64_ops=frozenset({"LEAKY_RELU", "RELU", "SUB", "SVDF"}),
        fused=True,
        float_scaled_sums=True,
    ),
    # It is built without TF_LITE_STATIC_MEMORY, so its nodes and tensors are larger.
    structs=_STRUCTS._replace(options=_STRUCTS.options | _OPTIONS, node=44, tensor=64, variable=16),
    kernels={
        **GENERIC.kernels,
        **reference.OLDER_KERNELS,
        **_KERNELS,
        "AVERAGE_POOL_2D": CORTEX_M4.kernels["AVERAGE_POOL_2D"],
    },
    vectors="DSP",
    lacks=older_tflm.LACKS.union(
        ["BATCH_MATMUL", "EMBEDDING_LOOKUP"], (op for op in OPS if op.startswith("Signal"))
    ),
    rules=_RULES,
    network_rules=(_unset_variables, _misread_plan),
    chips=dict.fromkeys(
        (
            "nano33ble",
            "nano33ble-sense",
            "arduino-nano33ble",
            "arduino-nano33ble-sense",
            "nicla-vision",
            "portenta-h7",
            "xiao-nrf52840",
        ),
        True,
    ),
)
