"""The sizes of TFLM's structs, as its allocator was seen to get them in each build."""

from __future__ import annotations

from typing import NamedTuple

from ..._engine.graph import Tensor
from ..boards import Board
from ..geometry import scale_count
from ..op_facts import OPS, Struct

ALIGNMENT = 16  # of every buffer that a kernel asks for, and of the arena itself


def aligned(size: int, alignment: int = ALIGNMENT) -> int:
    return -(-size // alignment) * alignment


def _by_op(table: dict[str, int]) -> dict[str, int]:
    return {op: size for ops, size in table.items() for op in ops.split()}


_OPTIONS = {op: facts.options for op, facts in OPS.items() if facts.options}
_OPTIONS_64 = {op: OPS[op].options_64 or usual for op, usual in _OPTIONS.items()}
_OPTIONS_SHORT_ENUMS = {op: OPS[op].short_options or usual for op, usual in _OPTIONS.items()}
_KERNEL_DATA = {op: facts.data for op, facts in OPS.items()}
_KERNEL_DATA_64 = {op: facts.data_64 or facts.data for op, facts in OPS.items()}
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
