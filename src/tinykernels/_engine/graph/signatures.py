"""The entry points of a network, and the names that they give to its inputs and outputs."""

from __future__ import annotations

from dataclasses import replace

from .network import Graph, Network, Signature


def main_signature(network: Network) -> Signature | None:
    """Returns the signature of the first graph, which is the one that TFLM runs."""
    return next((signature for signature in network.signatures if signature.graph == 0), None)


def entered_at(network: Network, key: str) -> Network:
    """Returns the network with this signature's graph first.

    Graphs that it never calls are emptied.
    """
    keys = [signature.key for signature in network.signatures]
    if key not in keys:
        known = f"its signatures are {', '.join(map(repr, keys))}" if keys else "it has none"
        raise ValueError(f"the model has no signature {key!r}: {known}")
    chosen = network.signatures[keys.index(key)]
    called = called_from(network, chosen.graph)
    graphs = [g if k in called else Graph([], [], []) for k, g in enumerate(network.graphs)]
    graphs[0] = network.graphs[chosen.graph]
    return replace(network, graphs=graphs, signatures=[replace(chosen, graph=0)])


def called_from(network: Network, entry: int) -> set[int]:
    called: set[int] = set()
    waiting = [entry]
    while waiting:
        for node in network.graphs[waiting.pop()].nodes:
            for option, index in () if node.is_custom else node.options.items():
                is_graph = option.endswith("subgraph_index") and 0 <= index < len(network.graphs)
                if is_graph and index not in called:
                    called.add(index)
                    waiting.append(index)
    return called


def signature_keys(graph: Graph) -> dict[str, str]:
    """Maps the keys input_N and output_N of an .npz file to names in the signature.

    Keras also numbers its names, in another order. All names then get the prefix "signature_".
    """
    sides = ("input", graph.inputs), ("output", graph.outputs)
    names = {f"{side}_{k}": t.signature_name for side, ports in sides for k, t in enumerate(ports)}
    clashes = any(name in names and name != key for key, name in names.items())
    prefix = "signature_" if clashes else ""
    return {key: prefix + name for key, name in names.items() if name and prefix + name != key}
