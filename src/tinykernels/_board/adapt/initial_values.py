"""Adds or drops the CALL_ONCE that gives resource variables their first values.

Without one, a variable starts from its zero point, but on Arduino's library from zero bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._engine.graph import INT8, Array, Graph, Network, Node, Tensor
from ..board import Board
from ..variables import assignments
from .draft import constant
from .editing import edited, without_uncalled_graphs


def count_network_problems(network: Network, boards: Sequence[Board]) -> int:
    return sum(len([*rule(network)]) for board in boards for rule in board.network_rules)


def _usual_start(value: Tensor) -> Array:
    return np.full(value.shape, value.zero_point if value.dtype == INT8 else 0, value.dtype)


def with_initial_values(network: Network, boards: Sequence[Board]) -> Network:
    """Returns the network with a CALL_ONCE, if it has none and one of the boards needs it."""
    main = network.graphs[0]
    if len(network.graphs) > 1 or not count_network_problems(network, boards):
        return network
    handles: dict[Tensor | None, Node] = {
        t: n for n in main.nodes if n.op == "VAR_HANDLE" for t in n.outputs
    }
    nodes = []
    for each in {each.name: each for each in reversed(list(assignments(network)))}.values():
        naming = handles[main.nodes[each.node].inputs[0]]
        handle = replace(naming.outputs[0])
        start = constant(_usual_start(each.value), each.value.dtype, each.value.quantization)
        nodes += [replace(naming, outputs=[handle]), Node("ASSIGN_VARIABLE", [handle, start], [])]
    call = Node("CALL_ONCE", [], [], {"init_subgraph_index": 1})
    filled = edited(replace(network, graphs=[main, Graph(nodes, [], [])]), [call, *main.nodes])
    return min(network, filled, key=lambda each: count_network_problems(each, boards))


def without_initial_values(network: Network, boards: Sequence[Board]) -> Network:
    """Returns the network without a CALL_ONCE that changes nothing on these boards."""
    nodes = network.graphs[0].nodes
    if not nodes or nodes[0].op != "CALL_ONCE":
        return network
    index, found = nodes[0].options["init_subgraph_index"], list(assignments(network))
    if any(
        node.op not in ("VAR_HANDLE", "ASSIGN_VARIABLE") for node in network.graphs[index].nodes
    ):
        return network
    later = {each.name: each.value for each in reversed(found) if each.subgraph == 0}
    for name, _, _, value in (each for each in found if each.subgraph == index):
        if name not in later or value.data is None:
            return network
        if value.data.tobytes() != _usual_start(later[name]).tobytes():
            return network
    shorter = without_uncalled_graphs(edited(network, nodes[1:]))
    return min(shorter, network, key=lambda each: count_network_problems(each, boards))
