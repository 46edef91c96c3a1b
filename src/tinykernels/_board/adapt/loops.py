"""Rewrites that let a WHILE loop stay a loop, which takes far less arena than unrolling it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._engine.graph import FLOAT32, INT32, Graph, Network, Node, Tensor
from ..._engine.ops.litert.loops import find_updates
from ..geometry import operand, result
from .draft import Draft, activation_of
from .editing import with_replacements
from .tidying import without_dead_nodes

_HIGHEST_START = 1 << 16  # of a counter, so that float32 holds it for millions of turns


def loops_of(network: Network) -> list[Node]:
    return [node for node in network.graphs[0].nodes if node.op == "WHILE" and not node.is_custom]


def parts_of(network: Network, loop: Node) -> tuple[Graph, Graph]:
    """Returns a loop's condition and its body."""
    test, body = (loop.options.get(f"{part}_subgraph_index", 0) for part in ("cond", "body"))
    return network.graphs[test], network.graphs[body]


def with_updates_in_place(network: Network) -> Network:
    """Lets DYNAMIC_UPDATE_SLICE store each turn's result, in place of slices that change size."""
    replacements = {}
    for node, (whole, position, _) in find_updates(network).by_concatenation.items():
        draft = Draft()
        starts = draft.pad(draft.reshape(position, (1,)), [[0, whole.rank - 1]])
        draft.add("DYNAMIC_UPDATE_SLICE", [whole, node.inputs[1], starts], result(node))
        replacements[node] = draft.nodes
    return without_dead_nodes(with_replacements(network, replacements))


def counting_in_floats(network: Network) -> Network:
    """Spares the loops' counters the int32 ADD, which old firmware lacks."""
    replacements = {}
    for node, counter in _increments(network):
        draft = Draft()
        total = draft.pairwise("ADD", draft.cast(counter, FLOAT32), 1)
        replacements[node] = draft.ending_in([draft.cast(total, INT32)], node.outputs)
    return with_replacements(network, replacements)


def _increments(network: Network) -> Iterator[tuple[Node, Tensor]]:
    """Yields each ADD that counts a loop's turns from a small constant, and the counter."""
    loops = loops_of(network)
    bodies = [parts_of(network, loop)[1] for loop in loops]
    for loop, body in zip(loops, bodies, strict=True):
        writers = {result(node): node for node in body.nodes if node.op == "ADD"}
        for start, counter, following in zip(loop.inputs, body.inputs, body.outputs, strict=False):
            node, first = writers.get(following), _number_in(start)
            if node and first is not None and abs(first) <= _HIGHEST_START:
                is_plain = bodies.count(body) == 1 and not activation_of(node)
                if is_plain and operand(node, 0) is counter and _number_in(operand(node, 1)) == 1:
                    yield node, counter


def _number_in(tensor: Tensor | None) -> int | None:
    if tensor is None or tensor.data is None or (tensor.dtype, tensor.size) != (INT32, 1):
        return None
    return int(tensor.data.item())
