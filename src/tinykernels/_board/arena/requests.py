"""What a kernel asks of the arena for one node."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..._engine.graph import Node, Tensor
from ..geometry import operand, result
from ..op_facts import OUTPUT, facts_of
from .structs import Structs, aligned


class Requests:
    """A kernel's function fills these in. Most kernels need no function."""

    def __init__(self, node: Node, vectors: str, structs: Structs) -> None:
        self.node, self.vectors, self.structs = node, vectors, structs
        self.output = result(node)
        self.kept_by_init = [size] if (size := structs.kernel_data.get(node.op)) else []
        self.kept_by_prepare: list[int] = []
        self.scratch: list[int] = []  # in the head, while the node runs
        # Prepare gets each as a TfLiteTensor. One that it asks for again takes room again.
        self.opened: list[Tensor | None] = [*node.inputs, *node.outputs]
        if (numbers := facts_of(node).opens) is not None:
            self.opened = [self.output if k == OUTPUT else node.input_at(k) for k in numbers]

    def input(self, index: int) -> Tensor:
        return operand(self.node, index)

    def inputs(self, indices: Iterable[int]) -> list[Tensor | None]:
        return [self.node.inputs[index] for index in indices if index < len(self.node.inputs)]

    def option(self, key: str | int) -> int:
        """Returns a custom op's count, by name or by place among the sorted keys."""
        options = self.node.options
        if isinstance(key, int):
            key = sorted(options)[key] if key < len(options) else ""
        return max(value, 0) if isinstance(value := options.get(key), int) else 0

    def keep(self, size: int, times: int = 1) -> None:
        if times:
            self.kept_by_prepare.append(size + aligned(size) * (times - 1))

    def keep_multipliers(self, channels: int) -> None:
        self.keep(4 * channels, times=2)

    def scratch_if_any(self, size: int) -> None:
        if size > 0:
            self.scratch.append(size)


Kernel = Callable[[Requests], None]


class Kernels(dict[str, Kernel]):
    """One library's functions, by op."""

    def of(self, ops: str) -> Callable[[Kernel], Kernel]:
        def register(kernel: Kernel) -> Kernel:
            self.update(dict.fromkeys(ops.split(), kernel))
            return kernel

        return register
