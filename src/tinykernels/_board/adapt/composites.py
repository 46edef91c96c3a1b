"""Replaces each STABLEHLO_COMPOSITE, which TFLM lacks, with the nodes of its decomposition."""

from __future__ import annotations

from ..._engine.graph import Network, Node
from .draft import Draft
from .editing import renamed, with_replacements, without_uncalled_graphs


def composites_of(network: Network) -> list[Node]:
    nodes = network.all_nodes()
    return [node for node in nodes if node.op == "STABLEHLO_COMPOSITE" and not node.is_custom]


def with_composites_inlined(network: Network) -> Network:
    """Takes a network that has been settled, so that its calls are sound and few enough."""
    while composites := composites_of(network):
        inlined = {node: _decomposition(network, node) for node in composites}
        network = without_uncalled_graphs(with_replacements(network, inlined))
    return network


def _decomposition(network: Network, composite: Node) -> list[Node]:
    graph, draft = network.graphs[composite.options.get("decomposition_subgraph_index", 0)], Draft()
    new = {
        inner: outer for inner, outer in zip(graph.inputs, composite.inputs, strict=True) if outer
    }
    for node in graph.nodes:
        new |= {tensor: tensor.like() for tensor in node.outputs}
        draft.nodes.append(renamed(node, new))
    for inner, outer in zip(graph.outputs, composite.outputs, strict=True):
        draft.copy(new.get(inner, inner), outer)
    return draft.nodes
