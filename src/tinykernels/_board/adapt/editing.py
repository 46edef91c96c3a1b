"""Makes changed copies of a network, and tries a few of its nodes by themselves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._engine.compiler import compile_model
from ..._engine.graph import Array, Graph, Network, Node, Signature, Tensor
from ..._engine.graph.signatures import called_from
from ..._engine.lowering.registry import NO_TRAITS
from ..._engine.ops import traits_of
from ..._engine.runtime.arguments import as_tuple
from ..._engine.runtime.program import Program
from ..._engine.runtime.stateful import execute
from ..._engine.targets import LITERT


def is_constant(tensor: Tensor) -> bool:
    return not tensor.is_variable and (tensor.data is not None or tensor.sparsity is not None)


def is_pure(node: Node) -> bool:
    """Tells whether a node only computes its outputs, so that it may be moved or dropped."""
    traits, tensors = traits_of(node), (*node.inputs, *node.outputs)
    has_state = any(tensor and tensor.is_variable for tensor in tensors)
    return traits == NO_TRAITS and not has_state


def renamed(node: Node, new: Mapping[Tensor, Tensor]) -> Node:
    inputs = [tensor and new.get(tensor, tensor) for tensor in node.inputs]
    return replace(node, inputs=inputs, outputs=[new.get(each, each) for each in node.outputs])


def edited(
    network: Network,
    nodes: Sequence[Node],
    new: Mapping[Tensor, Tensor] | None = None,
    index: int = 0,
) -> Network:
    """Returns the network with other nodes in one graph, and with some tensors replaced."""
    old, new = network.graphs[index], new or {}
    inputs, outputs = ([new.get(t, t) for t in ports] for ports in (old.inputs, old.outputs))
    graph = Graph(
        [renamed(node, new) if new else node for node in nodes], inputs, outputs, name=old.name
    )
    positions = {tensor: position for position, tensor in enumerate(graph.tensors)}

    def moved(names: dict[str, int]) -> dict[str, int]:
        tensors = {name: new.get(old.tensors[k], old.tensors[k]) for name, k in names.items()}
        return {name: positions[tensor] for name, tensor in tensors.items() if tensor in positions}

    signatures = [
        Signature(s.key, index, moved(s.inputs), moved(s.outputs)) if s.graph == index else s
        for s in network.signatures
    ]
    graphs = [*network.graphs[:index], graph, *network.graphs[index + 1 :]]
    return replace(network, graphs=graphs, signatures=signatures)


def with_replacements(network: Network, replacements: Mapping[Node, Sequence[Node]]) -> Network:
    for index, graph in enumerate(network.graphs):
        if not replacements.keys().isdisjoint(graph.nodes):
            nodes = [new for node in graph.nodes for new in replacements.get(node, [node])]
            network = edited(network, nodes, index=index)
    return network


def without_uncalled_graphs(network: Network) -> Network:
    entries = {0, *(signature.graph for signature in network.signatures)}
    kept = sorted(entries.union(*(called_from(network, entry) for entry in entries)))
    if len(kept) == len(network.graphs):
        return network

    def renumbered(node: Node) -> Node:
        calls = {option: kept.index(node.options[option]) for option in traits_of(node).subgraphs}
        return replace(node, options=node.options | calls) if calls else node

    graphs = [network.graphs[index] for index in kept]
    return replace(
        network,
        graphs=[replace(graph, nodes=list(map(renumbered, graph.nodes))) for graph in graphs],
        signatures=[replace(each, graph=kept.index(each.graph)) for each in network.signatures],
    )


def alone(nodes: Sequence[Node]) -> Network:
    """Returns a network of just these nodes, whose inputs are what they read and none writes."""
    written = {tensor for node in nodes for tensor in node.outputs}
    read = dict.fromkeys(tensor for node in nodes for tensor in node.inputs if tensor)
    inputs = [t for t in read if not (t in written or is_constant(t) or t.is_variable)]
    return Network([Graph(list(nodes), inputs, nodes[-1].outputs)])


def computed(node: Node, *inputs: Array) -> list[Array]:
    """Runs one node as the LiteRT target does, and returns its outputs."""
    program = Program(compile_model(alone([node]), LITERT, False, None))
    results = execute(program, program.instantiate(), inputs, None, False)
    return list(as_tuple(results))
