"""How large a network is once every subgraph is inlined, which a few nested calls make vast."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import PastLimit
from ..graph import Network
from ..limits import MAX_NODES, MAX_SUBGRAPH_DEPTH, MAX_TENSOR_USES
from ..ops import traits_of


class _Size(NamedTuple):
    nodes: int
    tensor_uses: int
    depth: int


def check_inlined_size(network: Network) -> None:
    """Refuses before any node is prepared. Each subgraph is looked at once."""
    _size(network, 0, 0, {})


def _size(network: Network, index: int, level: int, known: dict[int, _Size]) -> _Size:
    size = known.get(index)
    if level + (size.depth if size else 0) > MAX_SUBGRAPH_DEPTH:
        raise PastLimit(f"subgraphs nest past the limit of {MAX_SUBGRAPH_DEPTH} levels")
    if size:
        return size
    graph, depth = network.graphs[index], 0
    nodes, uses = len(graph.nodes), len(graph.tensors) + len(graph.inputs) + len(graph.outputs)
    for node in graph.nodes:
        uses += len(node.inputs) + len(node.outputs)
        for option in traits_of(node).subgraphs:
            if 0 <= (called := node.options.get(option, 0)) < len(network.graphs):
                callee = _size(network, called, level + 1, known)
                nodes, uses = nodes + callee.nodes, uses + callee.tensor_uses
                depth = max(depth, callee.depth + 1)
    counted = "counting a subgraph once for each node that calls it"
    if nodes > MAX_NODES:
        raise PastLimit(f"the model is past the limit of {MAX_NODES} nodes, {counted}")
    if uses > MAX_TENSOR_USES:
        raise PastLimit(
            f"the model is past the limit of {MAX_TENSOR_USES} uses of tensors, {counted}"
        )
    known[index] = size = _Size(nodes, uses, depth)
    return size
