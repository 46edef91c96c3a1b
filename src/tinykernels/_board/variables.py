"""Finds a network's resource variables, which TFLM tells apart by name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._engine.graph import Network, Node, Tensor
from .geometry import operand, result

Name = tuple[str, str]


class Assignment(NamedTuple):
    name: Name
    subgraph: int
    node: int
    value: Tensor


def name_of(handle: Node) -> Name:
    return handle.options.get("container", ""), handle.options.get("shared_name", "")


def variable_names(network: Network) -> set[Name]:
    nodes = network.all_nodes()
    return {name_of(node) for node in nodes if node.op == "VAR_HANDLE"}


def assignments(network: Network) -> Iterator[Assignment]:
    for subgraph, graph in enumerate(network.graphs):
        names: dict[Tensor, Name] = {}
        for index, node in enumerate(graph.nodes):
            if node.op == "VAR_HANDLE":
                names[result(node)] = name_of(node)
            elif node.op == "ASSIGN_VARIABLE" and (name := names.get(operand(node, 0))):
                yield Assignment(name, subgraph, index, operand(node, 1))
