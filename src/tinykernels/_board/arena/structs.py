"""The sizes of TFLM's structs, as its allocator was seen to get them in each build."""

from __future__ import annotations

from typing import NamedTuple

from ..._engine.graph import Tensor
from ..boards import Board
from ..geometry import scale_count

ALIGNMENT = 16  # of every buffer that a kernel asks for, and of the arena itself


def aligned(size: int, alignment: int = ALIGNMENT) -> int:
    return -(-size // alignment) * alignment


class Struct(NamedTuple):
    size: int
    alignment: int


def _by_op(table: dict[str, int]) -> dict[str, int]:
    return {op: size for ops, size in table.items() for op in ops.split()}


def _structs(alignment: int, table: dict[str, int]) -> dict[str, Struct]:
    return {op: Struct(size, alignment) for op, size in _by_op(table).items()}


# A builtin's parsed options, with 32-bit pointers and enums.
_OPTIONS = _structs(
    4,
    {
        "ARG_MAX ARG_MIN CALL_ONCE DEPTH_TO_SPACE DIV L2_NORMALIZATION LEAKY_RELU MIRROR_PAD": 4,
        "MUL SHAPE SOFTMAX SPACE_TO_DEPTH SPLIT SPLIT_V": 4,
        "ADD CAST CONCATENATION GATHER IF PACK SUB UNPACK VAR_HANDLE WHILE": 8,
        "SVDF": 12,
        "FULLY_CONNECTED UNIDIRECTIONAL_SEQUENCE_LSTM": 16,
        "TRANSPOSE_CONV": 20,
        "STRIDED_SLICE": 24,
        "CONV_2D DEPTHWISE_CONV_2D": 28,
        "RESHAPE SQUEEZE": 36,
        "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D": 40,
    },
) | _structs(
    1,
    {
        "MEAN REDUCE_ALL REDUCE_MAX REDUCE_MIN SUM": 1,
        "CUMSUM RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": 2,
        "BATCH_MATMUL": 3,
    },
)
_OPTIONS_64 = _OPTIONS | _structs(8, {"VAR_HANDLE": 16, "FULLY_CONNECTED": 32})
_OPTIONS_SHORT_ENUMS = (
    _OPTIONS
    | _structs(4, {"SVDF": 8, "TRANSPOSE_CONV": 16})
    | _structs(1, {"ARG_MAX ARG_MIN DIV L2_NORMALIZATION MIRROR_PAD MUL SHAPE": 1})
    | _structs(1, {"ADD CAST SUB": 2, "FULLY_CONNECTED": 5})
)

# What a reference kernel's Init keeps for each node, with 32-bit pointers.
_KERNEL_DATA = _by_op(
    {
        "SELECT_V2": 1,
        "L2_NORMALIZATION SPACE_TO_BATCH_ND SignalPCAN VAR_HANDLE": 4,
        "CALL_ONCE CIRCULAR_BUFFER IF RELU6 WHILE": 8,
        "SignalEnergy SignalFilterBankLog SignalWindow": 8,
        "BATCH_MATMUL LOGISTIC TANH": 16,
        "HARD_SWISH MIRROR_PAD SignalDelay": 20,
        "CONCATENATION LEAKY_RELU SignalIrfft SignalOverlapAdd": 24,
        "ABS DIV PRELU RELU RSQRT SignalFramer": 28,
        "AVERAGE_POOL_2D DEQUANTIZE MAX_POOL_2D QUANTIZE SignalRfft": 32,
        "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL": 32,
        "MUL SVDF SignalFilterBank SignalStacker": 36,
        "MEAN REDUCE_ALL REDUCE_MAX REDUCE_MIN SUM SignalFilterBankSpectralSubtraction": 44,
        "FULLY_CONNECTED": 48,
        "SUB": 52,
        "CONV_2D DEPTHWISE_CONV_2D PAD PADV2 SOFTMAX": 56,
        "ADD": 60,
        "TRANSPOSE_CONV": 72,
        "STRIDED_SLICE": 84,
        "SQUARED_DIFFERENCE TFLite_Detection_PostProcess": 112,
        "ELU": 256,
        "UNIDIRECTIONAL_SEQUENCE_LSTM": 688,
    }
)
_KERNEL_DATA_64 = _KERNEL_DATA | _by_op(
    {
        "ASSIGN_VARIABLE": 4,
        "BATCH_MATMUL SignalDelay SignalIrfft SignalOverlapAdd": 32,
        "SignalFramer": 40,
        "SignalRfft": 48,
        "SignalFilterBankSpectralSubtraction SignalStacker": 56,
        "SignalFilterBank": 64,
        "FULLY_CONNECTED": 72,
        "CONCATENATION CONV_2D DEPTHWISE_CONV_2D SOFTMAX": 80,
        "TRANSPOSE_CONV": 88,
    }
)
_KERNEL_DATA_CMSIS_NN = _KERNEL_DATA | _by_op(
    {
        "AVERAGE_POOL_2D BATCH_MATMUL MAX_POOL_2D": 36,
        "SVDF": 40,
        "CONV_2D DEPTHWISE_CONV_2D": 60,
        "SOFTMAX": 64,
        "FULLY_CONNECTED": 72,
        "TRANSPOSE_CONV": 76,
        "UNIDIRECTIONAL_SEQUENCE_LSTM": 912,
    }
)
_KERNEL_DATA_ESP_NN = _KERNEL_DATA | _by_op({"CONV_2D DEPTHWISE_CONV_2D": 60, "SOFTMAX": 64})

# What USE_TFLM_COMPRESSION adds to those. The wheel always has it.
_FOR_COMPRESSION = _by_op(
    {
        "ASSIGN_VARIABLE": 4,
        "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV": 8,
        "CONCATENATION": 40,
    }
)


class Structs(NamedTuple):
    """Those of one build."""

    options: dict[str, Struct]
    kernel_data: dict[str, int]
    pointer: int = 4
    allocators: int = 116  # the two allocators and the planner
    subgraph: int = 8
    tensor: int = 40  # a TfLiteTensor
    variables: int = 12  # MicroResourceVariables
    variable: int = 20
    scratch_request: int = 12
    allocation_info: int = 24
    lookup_table: int = 24  # the two structs that describe a compressed tensor

    @property
    def node(self) -> int:
        return 8 * self.pointer

    @property
    def eval_tensor(self) -> int:
        return 3 * self.pointer

    def whole_tensor(self, tensor: Tensor) -> int:
        """A TfLiteTensor, with its quantization and a copy of its zero points."""
        if not (scales := scale_count(tensor)):
            return self.tensor
        return self.tensor + 3 * self.pointer + aligned(4 + 4 * scales, self.pointer)


_WHEEL = Structs(
    _OPTIONS_64,
    _KERNEL_DATA_64,
    pointer=8,
    allocators=448,  # it records its allocations
    subgraph=24,
    tensor=64,
    variables=16,
    variable=40,
    scratch_request=16,
    allocation_info=32,
    lookup_table=40,
)
_LIBRARIES = {
    "reference": Structs(_OPTIONS, _KERNEL_DATA),
    "CMSIS-NN": Structs(_OPTIONS_SHORT_ENUMS, _KERNEL_DATA_CMSIS_NN, tensor=32),
    "ESP-NN": Structs(_OPTIONS, _KERNEL_DATA_ESP_NN),
}


def structs_of(board: Board, with_compression: bool) -> Structs:
    if board.pointer_bytes == 8:
        return _WHEEL
    structs = _LIBRARIES[board.library]
    if not with_compression:
        return structs
    larger = {op: structs.kernel_data.get(op, 0) + more for op, more in _FOR_COMPRESSION.items()}
    return structs._replace(kernel_data=structs.kernel_data | larger, subgraph=12)
