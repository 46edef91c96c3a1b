"""What TFLM's reference kernels are like, with a row for each op.

The flags follow each kernel's Prepare and Eval in tensorflow/lite/micro/kernels. The sizes are in
bytes, as TFLM's allocator was seen to get them. A build's own file says where it differs.
"""

from __future__ import annotations

import enum
from typing import NamedTuple

from .._engine.graph import Node
from .._engine.tflite.schema import ENUMS

OUTPUT = -1  # among the numbers of a node's inputs


class Habit(enum.Flag):
    """Says what a kernel checks while the model loads. It trusts all else, or fails in Invoke."""

    NONE = 0
    TYPES = enum.auto()  # Prepare names the types that it takes
    SHAPES = enum.auto()  # Prepare checks the shapes and options
    EXACT = enum.auto()  # it does, and compares the declared output shape axis by axis
    RANK = enum.auto()  # Prepare checks the output's number of axes
    PLACES = enum.auto()  # Eval finds each value's place by the declared output shape
    IN_ORDER = enum.auto()  # Eval writes each value after reading the one at the same place


TYPES, SHAPES, EXACT, RANK, PLACES, IN_ORDER = Habit


class Struct(NamedTuple):
    size: int
    alignment: int


class OpFacts(NamedTuple):
    method: str  # of MicroMutableOpResolver, without "Add"
    habits: Habit = Habit.NONE
    options: Struct | None = None  # as they are parsed, with 32-bit pointers and enums
    short_options: Struct | None = None  # the same where enums take a byte, if that differs
    options_64: Struct | None = None  # the same with 64-bit pointers, if that differs
    data: int = 0  # what Init keeps for each node, with 32-bit pointers
    data_64: int | None = None  # the same with 64-bit pointers, if that differs
    constants: tuple[int, ...] = ()  # the inputs that must be constants in the file
    opens: tuple[int, ...] | None = None  # the tensors that Prepare asks for, if not all


def _words(size: int) -> Struct:
    return Struct(size, 4)


def _bytes(size: int) -> Struct:
    return Struct(size, 1)


OPS = {
    "ABS": OpFacts("Abs", IN_ORDER, data=28),
    "ADD": OpFacts("Add", IN_ORDER, options=_words(8), data=60, short_options=_bytes(2)),
    "ADD_N": OpFacts("AddN", TYPES | SHAPES),
    "ARG_MAX": OpFacts("ArgMax", options=_words(4), opens=(), short_options=_bytes(1)),
    "ARG_MIN": OpFacts("ArgMin", options=_words(4), opens=(), short_options=_bytes(1)),
    "ASSIGN_VARIABLE": OpFacts("AssignVariable", data_64=4),
    "AVERAGE_POOL_2D": OpFacts("AveragePool2D", TYPES | PLACES, options=_words(40), data=32),
    "BATCH_MATMUL": OpFacts(
        "BatchMatMul", TYPES | SHAPES | RANK, options=_bytes(3), data=16, data_64=32
    ),
    "BATCH_TO_SPACE_ND": OpFacts("BatchToSpaceNd", PLACES, opens=(0, OUTPUT)),
    "BROADCAST_ARGS": OpFacts("BroadcastArgs", TYPES | SHAPES),
    "BROADCAST_TO": OpFacts("BroadcastTo", EXACT, constants=(1,)),
    "CALL_ONCE": OpFacts("CallOnce", options=_words(4), data=8, opens=()),
    "CAST": OpFacts("Cast", options=_words(8), short_options=_bytes(2)),
    "CEIL": OpFacts("Ceil", TYPES | EXACT | IN_ORDER),
    "CONCATENATION": OpFacts(
        "Concatenation", TYPES | PLACES, options=_words(8), data=24, data_64=80
    ),
    "CONV_2D": OpFacts("Conv2D", PLACES, options=_words(28), data=56, data_64=80),
    "COS": OpFacts("Cos", IN_ORDER),
    "CUMSUM": OpFacts("CumSum", TYPES | EXACT, options=_bytes(2)),
    "DEPTHWISE_CONV_2D": OpFacts(
        "DepthwiseConv2D", PLACES, options=_words(28), data=56, data_64=80
    ),
    "DEPTH_TO_SPACE": OpFacts("DepthToSpace", TYPES | SHAPES, options=_words(4)),
    "DEQUANTIZE": OpFacts("Dequantize", TYPES | IN_ORDER, data=32),
    "DIV": OpFacts("Div", IN_ORDER, options=_words(4), data=28, short_options=_bytes(1)),
    "DYNAMIC_UPDATE_SLICE": OpFacts("DynamicUpdateSlice", SHAPES),
    "ELU": OpFacts("Elu", IN_ORDER, data=256),
    "EMBEDDING_LOOKUP": OpFacts("EmbeddingLookup", TYPES | SHAPES),
    "EQUAL": OpFacts("Equal", data=32),
    "EXP": OpFacts("Exp", TYPES | EXACT | IN_ORDER),
    "EXPAND_DIMS": OpFacts("ExpandDims", EXACT, constants=(1,)),
    "FILL": OpFacts("Fill", EXACT, constants=(0,)),
    "FLOOR": OpFacts("Floor", IN_ORDER, opens=()),
    "FLOOR_DIV": OpFacts("FloorDiv"),
    "FLOOR_MOD": OpFacts("FloorMod"),
    "FULLY_CONNECTED": OpFacts(
        "FullyConnected",
        options=_words(16),
        data=48,
        data_64=72,
        short_options=_bytes(5),
        options_64=Struct(32, 8),
    ),
    "GATHER": OpFacts("Gather", TYPES, options=_words(8)),
    "GATHER_ND": OpFacts("GatherNd", TYPES),
    "GREATER": OpFacts("Greater", data=32),
    "GREATER_EQUAL": OpFacts("GreaterEqual", data=32),
    "HARD_SWISH": OpFacts("HardSwish", IN_ORDER, data=20),
    "IF": OpFacts("If", options=_words(8), data=8, opens=(0,)),
    "L2_NORMALIZATION": OpFacts(
        "L2Normalization", TYPES | SHAPES, options=_words(4), data=4, short_options=_bytes(1)
    ),
    "L2_POOL_2D": OpFacts("L2Pool2D", TYPES, options=_words(40)),
    "LEAKY_RELU": OpFacts("LeakyRelu", IN_ORDER, options=_words(4), data=24),
    "LESS": OpFacts("Less", data=32),
    "LESS_EQUAL": OpFacts("LessEqual", data=32),
    "LOG": OpFacts("Log", IN_ORDER),
    "LOGICAL_AND": OpFacts("LogicalAnd", opens=()),
    "LOGICAL_NOT": OpFacts("LogicalNot"),
    "LOGICAL_OR": OpFacts("LogicalOr", opens=()),
    "LOGISTIC": OpFacts("Logistic", IN_ORDER, data=16),
    "LOG_SOFTMAX": OpFacts("LogSoftmax", TYPES | EXACT),
    "MAXIMUM": OpFacts("Maximum", IN_ORDER, opens=()),
    "MAX_POOL_2D": OpFacts("MaxPool2D", TYPES | PLACES, options=_words(40), data=32),
    "MEAN": OpFacts("Mean", options=_bytes(1), data=44),
    "MINIMUM": OpFacts("Minimum", IN_ORDER, opens=()),
    "MIRROR_PAD": OpFacts("MirrorPad", PLACES, options=_words(4), data=20, short_options=_bytes(1)),
    "MUL": OpFacts("Mul", IN_ORDER, options=_words(4), data=36, short_options=_bytes(1)),
    "NEG": OpFacts("Neg", IN_ORDER, opens=()),
    "NOT_EQUAL": OpFacts("NotEqual", data=32),
    "PACK": OpFacts("Pack", options=_words(8), opens=()),
    "PAD": OpFacts("Pad", EXACT, data=56, constants=(1,)),
    "PADV2": OpFacts("PadV2", EXACT, data=56, constants=(1,)),
    "PRELU": OpFacts("Prelu", data=28),
    "QUANTIZE": OpFacts("Quantize", TYPES | IN_ORDER, data=32),
    "READ_VARIABLE": OpFacts("ReadVariable", opens=(0,)),
    "REDUCE_ALL": OpFacts("ReduceAll", TYPES, options=_bytes(1), data=44),
    "REDUCE_MAX": OpFacts("ReduceMax", options=_bytes(1), data=44),
    "REDUCE_MIN": OpFacts("ReduceMin", options=_bytes(1), data=44),
    "RELU": OpFacts("Relu", IN_ORDER, data=28),
    "RELU6": OpFacts("Relu6", IN_ORDER, data=8, opens=(0,)),
    "RESHAPE": OpFacts("Reshape", SHAPES, options=_words(36), opens=(0, OUTPUT)),
    "RESIZE_BILINEAR": OpFacts("ResizeBilinear", PLACES, options=_bytes(2), constants=(1,)),
    "RESIZE_NEAREST_NEIGHBOR": OpFacts(
        "ResizeNearestNeighbor", PLACES, options=_bytes(2), constants=(1,)
    ),
    "REVERSE_V2": OpFacts("ReverseV2", TYPES),
    "ROUND": OpFacts("Round", TYPES | EXACT | IN_ORDER),
    "RSQRT": OpFacts("Rsqrt", IN_ORDER, data=28),
    "SELECT_V2": OpFacts("SelectV2", SHAPES, data=1),
    "SHAPE": OpFacts("Shape", options=_words(4), opens=(), short_options=_bytes(1)),
    "SIN": OpFacts("Sin", IN_ORDER),
    "SLICE": OpFacts("Slice"),
    "SOFTMAX": OpFacts(
        "Softmax", TYPES | PLACES | IN_ORDER, options=_words(4), data=56, data_64=80
    ),
    "SPACE_TO_BATCH_ND": OpFacts("SpaceToBatchNd", PLACES, data=4, opens=(0, OUTPUT)),
    "SPACE_TO_DEPTH": OpFacts("SpaceToDepth", TYPES | SHAPES, options=_words(4)),
    "SPLIT": OpFacts("Split", options=_words(4), constants=(0,), opens=(0,)),
    "SPLIT_V": OpFacts("SplitV", options=_words(4), constants=(2,), opens=(2,)),
    "SQRT": OpFacts("Sqrt", IN_ORDER),
    "SQUARE": OpFacts("Square", IN_ORDER),
    "SQUARED_DIFFERENCE": OpFacts("SquaredDifference", IN_ORDER, data=112),
    "SQUEEZE": OpFacts("Squeeze", options=_words(36)),
    "STRIDED_SLICE": OpFacts(
        "StridedSlice", EXACT, options=_words(24), data=84, constants=(1, 2, 3)
    ),
    "SUB": OpFacts("Sub", IN_ORDER, options=_words(8), data=52, short_options=_bytes(2)),
    "SUM": OpFacts("Sum", options=_bytes(1), data=44),
    "SVDF": OpFacts("Svdf", TYPES | EXACT, options=_words(12), data=36, short_options=_words(8)),
    "TANH": OpFacts("Tanh", IN_ORDER, data=16),
    "TRANSPOSE": OpFacts("Transpose", PLACES, constants=(1,)),
    "TRANSPOSE_CONV": OpFacts(
        "TransposeConv", options=_words(20), data=72, data_64=88, short_options=_words(16)
    ),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": OpFacts(
        "UnidirectionalSequenceLSTM", SHAPES, options=_words(16), data=688
    ),
    "UNPACK": OpFacts("Unpack", options=_words(8), opens=()),
    "VAR_HANDLE": OpFacts(
        "VarHandle", options=_words(8), data=4, opens=(), options_64=Struct(16, 8)
    ),
    "WHILE": OpFacts("While", options=_words(8), data=8, opens=()),
    "ZEROS_LIKE": OpFacts("ZerosLike"),
    "SignalDelay": OpFacts("Delay", TYPES | SHAPES | RANK, data=20, data_64=32),
    "SignalEnergy": OpFacts("Energy", TYPES | SHAPES | RANK, data=8),
    "SignalFftAutoScale": OpFacts("FftAutoScale", TYPES | SHAPES | RANK),
    "SignalFilterBank": OpFacts("FilterBank", TYPES | SHAPES | RANK, data=36, data_64=64),
    "SignalFilterBankLog": OpFacts("FilterBankLog", TYPES | SHAPES | RANK, data=8),
    "SignalFilterBankSpectralSubtraction": OpFacts(
        "FilterBankSpectralSubtraction", TYPES | SHAPES | RANK, data=44, data_64=56
    ),
    "SignalFilterBankSquareRoot": OpFacts("FilterBankSquareRoot", TYPES | SHAPES | RANK),
    "SignalFramer": OpFacts("Framer", TYPES | SHAPES | RANK, data=28, data_64=40),
    "SignalIrfft": OpFacts("Irfft", TYPES | SHAPES | RANK, data=24, data_64=32),
    "SignalOverlapAdd": OpFacts("OverlapAdd", TYPES | SHAPES | RANK, data=24, data_64=32),
    "SignalPCAN": OpFacts("PCAN", TYPES | SHAPES | RANK, data=4),
    "SignalRfft": OpFacts("Rfft", TYPES | SHAPES | RANK, data=32, data_64=48),
    "SignalStacker": OpFacts("Stacker", TYPES | SHAPES | RANK, data=36, data_64=56),
    "SignalWindow": OpFacts("Window", TYPES | SHAPES | RANK, data=8),
    "CIRCULAR_BUFFER": OpFacts("CircularBuffer", TYPES | SHAPES, data=8),
    "TFLM_DECODE": OpFacts("Decode", TYPES | SHAPES),
    "TFLite_Detection_PostProcess": OpFacts("DetectionPostprocess", SHAPES, data=112),
    "ethos-u": OpFacts("EthosU", TYPES | SHAPES),
    # TensorFlow has these custom ops, and TFLM has no method that registers them.
    "AveragePool3D": OpFacts(""),
    "MaxPool3D": OpFacts(""),
    "Roll": OpFacts(""),
}
_LACKING = OpFacts("")


def facts_of(node: Node) -> OpFacts:
    """Returns the node's row. That of an op which TFLM lacks has no method."""
    return facts_for(node.op, node.is_custom)


def facts_for(op: str, is_custom: bool) -> OpFacts:
    is_builtin = op in ENUMS["BuiltinOperator"]
    return OPS.get(op, _LACKING) if is_builtin != is_custom else _LACKING
