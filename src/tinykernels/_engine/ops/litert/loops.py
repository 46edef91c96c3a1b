"""The WHILE loops of recurrent layers.

The converter stores each step's result as `concatenate(all[:i], result, all[i + 1:])`. The shapes
of those two slices change from step to step, but the whole is an update at a fixed shape.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...graph import INT32, UINT8, Graph, Network, Node, Tensor
from ...lowering import Op, litert
from ...program.memory import Buffer
from ..control.subgraphs import carried_values, repeat
from ..tensor.join import concatenation
from ..tensor.slices import slice_
from ._compose import apply, takes

_KEEPING_BYTES = "RESHAPE", "EXPAND_DIMS"


class _Update(NamedTuple):
    whole: Tensor
    position: Tensor
    is_only_use: bool  # of `whole`


class _Updates(NamedTuple):
    by_concatenation: dict[Node, _Update]
    slices: set[Node]


def _graphs(network: Network) -> list[Graph]:
    return network.graphs


def _loop_variables(_: Network) -> set[tuple[Tensor, Buffer | None]]:
    """Returns the inputs of bodies, with the memory that a loop keeps for each of them alone."""
    return set()


@litert("WHILE")
def while_(op: Op) -> None:
    # What the body only hands on stays a constant, so it can be weights or a shape.
    graphs, index = op.analysis(_graphs), op.option("body_subgraph_index")
    is_own = 0 <= index < len(graphs) and index != op.option("cond_subgraph_index")
    body = graphs[index] if is_own else Graph([], [], [])
    writes = Counter([*body.inputs, *(tensor for node in body.nodes for tensor in node.outputs)])
    unchanged = {
        position
        for position, (given, returned) in enumerate(zip(body.inputs, body.outputs, strict=False))
        if given is returned and writes[given] == 1 and not given.is_variable
    }
    carried = carried_values(op, unchanged)
    for position, (tensor, value) in enumerate(zip(body.inputs, carried, strict=False)):
        if position not in unchanged:
            op.analysis(_loop_variables).add((tensor, value.buffer))
    repeat(op, carried, unchanged)


@litert("SLICE")
def slice_unless_update(op: Op) -> None:
    if op.node in op.analysis(find_updates).slices:
        op.alias(0, np.zeros(0, op.declared().dtype))
    else:
        slice_(op)


@litert("CONCATENATION", when=lambda node: len(node.inputs) == 3 and not takes(UINT8)(node))
def concatenate_or_update(op: Op) -> None:
    update = op.analysis(find_updates).by_concatenation.get(op.node)
    if update is None:
        concatenation(op)
        return
    whole, index = op.variable(update.whole), op.variable(update.position)
    op.check_type(index, INT32)
    item = op.input(1, whole.dtype)
    op.check_shape(item, (1, *whole.shape[1:]))
    whole_rows, item_row = whole.view((whole.shape[0], item.size)), item.view((1, item.size))
    starts = apply(op, "PAD", [index.view((1,)), np.array([[0, 1]], INT32)], INT32)
    if not (update.is_only_use and (update.whole, whole.buffer) in op.analysis(_loop_variables)):
        whole_rows = op.copied(whole_rows)
    op.step(
        "update_slice",
        input=whole_rows,
        update=item_row,
        starts=starts,
        output=whole_rows,
        rank=2,
        item_bytes=whole.dtype.itemsize,
        index_bytes=INT32.itemsize,
        shape=whole_rows.shape,
        window_shape=item_row.shape,
    )
    op.alias(0, whole_rows.view(whole.shape))


def find_updates(network: Network) -> _Updates:
    found = _Updates({}, set())
    for graph in network.graphs[1:]:
        finder = _Finder(graph)
        for node in graph.nodes:
            if update := finder.update_by(node):
                found.by_concatenation[node] = update
                found.slices.update(finder.writers[part] for part in node.inputs[::2])
    return found


class _Finder:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._reads = Counter([*graph.outputs, *(t for node in graph.nodes for t in node.inputs)])
        self.writers: dict[Tensor | None, Node] = {t: n for n in graph.nodes for t in n.outputs}
        written = [*graph.inputs, *(t for node in graph.nodes for t in node.outputs)]
        self._is_plain = len(set(written)) == len(written) and not any(
            t.is_variable for t in written
        )

    def update_by(self, node: Node) -> _Update | None:
        if not self._is_plain or not node.outputs or len(node.inputs) != 3:
            return None
        if not self._operands(node.outputs[0], "CONCATENATION", 3) or node.options.get("axis", 0):
            return None
        head, tail = (self._operands(part, "SLICE", 3) for part in node.inputs[::2])
        if not (head and tail) or any(self._reads[part] != 1 for part in node.inputs[::2]):
            return None
        index, following = self._first_entry(head[2], -1), self._first_entry(tail[1], 0)
        if not (index and head[0] is tail[0] and _is_all(head[1], 0) and _is_all(tail[2], -1)):
            return None
        terms = self._operands(following, "ADD", 2)
        if not (terms and index in terms and any(_is_all(term, 1) for term in terms)):
            return None
        whole = head[0]
        return _Update(whole, index, self._reads[whole] == 2)

    def _operands(self, tensor: Tensor | None, op: str, count: int) -> list[Tensor]:
        """Returns the operands of the node that writes `tensor`, if it is such a node."""
        node = self.writers.get(tensor)
        if node is None or node.op != op or node.is_custom or len(node.inputs) != count:
            return []
        operands = [operand for operand in node.inputs if operand is not None]
        is_plain = len(operands) == count and not node.options.get("fused_activation_function")
        return operands if is_plain else []

    def _first_entry(self, vector: Tensor, others: int) -> Tensor | None:
        """Returns the number from which a vector is made, if its other entries all are `others`."""
        parts = self._operands(vector, "CONCATENATION", 2)
        if parts and not _is_all(parts[1], others):
            return None
        for op in _KEEPING_BYTES:
            if operands := self._operands(parts[0] if parts else vector, op, 2):
                return operands[0]
        return None


def _is_all(tensor: Tensor, value: int) -> bool:
    return tensor.data is not None and tensor.dtype == INT32 and bool((tensor.data == value).all())
