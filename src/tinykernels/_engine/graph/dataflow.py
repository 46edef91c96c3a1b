"""Who writes and who reads each tensor of the main graph."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable

from . import Graph, Node, Tensor


class Dataflow:
    def __init__(self, graph: Graph, nodes: list[Node | None]) -> None:
        self._nodes = nodes
        self.reads: Counter[Tensor | None] = Counter(graph.outputs)
        self._writers: dict[Tensor, int | None] = dict.fromkeys(graph.inputs, -1)
        for index, node in enumerate(nodes):
            if node is not None:
                self.reads.update(node.inputs)
                for tensor in node.outputs:
                    self._writers[tensor] = None if tensor in self._writers else index

    def is_written_once(self, tensor: Tensor) -> bool:
        """Tells whether the tensor has the same value wherever it is read."""
        return self._writers.get(tensor) is not None and not tensor.is_variable

    def is_written_before(self, tensor: Tensor, index: int) -> bool:
        """Tells whether it is written once, and earlier than the node at `index`."""
        writer = self._writers.get(tensor)
        return writer is not None and writer < index and not tensor.is_variable

    def producer(self, tensor: Tensor | None, op: str, before: int) -> tuple[int, Node] | None:
        """Returns the earlier builtin `op`, and its position, if `tensor` is all that it makes."""
        if tensor is None or not self.is_written_once(tensor):
            return None
        index = self._writers[tensor]
        if index is None or not 0 <= index < before:
            return None
        node = self._nodes[index]
        if node is None or node.op != op or node.is_custom or len(node.outputs) != 1:
            return None
        return index, node

    def consumers(self, tensor: Tensor, *ops: str) -> list[tuple[int, Node]]:
        """Returns the later builtins among `ops` that take `tensor` first and make one new tensor.

        There are none if anything else reads it.
        """
        found = [
            (index, node)
            for index in self._first_readers.get(tensor, ())
            if (node := self._nodes[index]) and node.op in ops and not node.is_custom
            if len(node.outputs) == 1 and self.is_written_once(node.outputs[0])
            if self.is_written_before(tensor, index)
        ]
        return found if len(found) == self.reads[tensor] else []

    def only_consumer(self, tensor: Tensor, *ops: str) -> tuple[int, Node] | None:
        return next(iter(self.consumers(tensor, *ops)), None) if self.reads[tensor] == 1 else None

    @functools.cached_property
    def _first_readers(self) -> dict[Tensor | None, list[int]]:
        readers = defaultdict(list)
        for index, node in enumerate(self._nodes):
            if node is not None and node.inputs:
                readers[node.inputs[0]].append(index)
        return readers


def needed_nodes(
    nodes: list[Node], outputs: list[Tensor], may_go: Callable[[Node], bool] = lambda node: True
) -> list[Node]:
    """Returns those that lead to the outputs, or to a node that must stay."""
    wanted: set[Tensor | None] = set(outputs)
    kept = []
    for node in reversed(nodes):
        if not (may_go(node) and wanted.isdisjoint(node.outputs)):
            wanted.update(node.inputs)
            kept.append(node)
    return kept[::-1]
