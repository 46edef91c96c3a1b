"""The sizes of TFLM's structs, as its allocator was seen to get them in a build."""

from __future__ import annotations

from typing import NamedTuple

from ..._engine.graph import Tensor
from ..geometry import scale_count
from ..op_facts import Struct

ALIGNMENT = 16  # of every buffer that a kernel asks for, and of the arena itself

# What USE_TFLM_COMPRESSION adds to a kernel's data.
_FOR_COMPRESSION = {
    "ASSIGN_VARIABLE": 4,
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"), 8),
    "CONCATENATION": 40,
}


def aligned(size: int, alignment: int = ALIGNMENT) -> int:
    return -(-size // alignment) * alignment


class Structs(NamedTuple):
    """Holds the sizes in one build, in bytes."""

    options: dict[str, Struct]
    kernel_data: dict[str, int]
    pointer: int = 4
    allocators: int = 116  # the two allocators and the planner
    subgraph: int = 8
    node: int = 32
    tensor: int = 40  # a TfLiteTensor
    variables: int = 12  # MicroResourceVariables
    variable: int = 20
    scratch_request: int = 12
    allocation_info: int = 24
    lookup_table: int = 24  # the two structs that describe a compressed tensor
    has_compression: bool = False

    @property
    def eval_tensor(self) -> int:
        return 3 * self.pointer

    def whole_tensor(self, tensor: Tensor) -> int:
        """Returns the size of a TfLiteTensor with its quantization and its zero points."""
        if not (scales := scale_count(tensor)):
            return self.tensor
        return self.tensor + 3 * self.pointer + aligned(4 + 4 * scales, self.pointer)

    def with_data(self, sizes: dict[str, int]) -> Structs:
        """Returns these with other sizes of kernel data. A key may name several ops."""
        changed = {op: size for ops, size in sizes.items() for op in ops.split()}
        return self._replace(kernel_data=self.kernel_data | changed)

    def with_compression(self) -> Structs:
        if self.has_compression:
            return self
        larger = {op: self.kernel_data[op] + more for op, more in _FOR_COMPRESSION.items()}
        return self.with_data(larger)._replace(subgraph=12, has_compression=True)
