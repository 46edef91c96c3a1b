"""Estimates the cycles of one call, from a build's costs for each path of each kernel.

`builds/NAME.json` has the costs under "cycles". Each is for a product of the counts in `work`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from .._engine.graph import Network, Node, Tensor
from .._engine.numerics.quantization import Activation
from .board import Board
from .boards import BOARDS
from .geometry import operand
from .work import work_of

_RECTIFIERS = Activation.RELU, Activation.RELU6
_KEEPS_ZEROS = (
    "CONCATENATION",
    "EXPAND_DIMS",
    "PAD",
    "RESHAPE",
    "SQUEEZE",
    "STRIDED_SLICE",
    "TRANSPOSE",
)


class Cycles(NamedTuple):
    total: int | None
    by_node: dict[Node, int]  # without those that have no estimate
    unknown: str | None  # why there is no total


def count_cycles(network: Network, board: Board) -> Cycles:
    """Returns the cycles of a call after the first. Of an IF, the dearer branch counts."""
    costs = board.measurements.get("cycles")
    if costs is None:
        return Cycles(None, {}, f"there is no model of the costs on {board.name}")
    by_node: dict[Node, int] = {}
    totals: dict[int, int] = {}
    unknown: list[str] = []

    def total_of(subgraph: int) -> int:
        if subgraph not in totals:
            totals[subgraph] = 0  # the survey refuses a subgraph that calls itself
            nodes = network.graphs[subgraph].nodes
            rectified = rectified_tensors(nodes)
            totals[subgraph] = sum(cost_of(node, operand(node, 0) in rectified) for node in nodes)
        return totals[subgraph]

    def cost_of(node: Node, is_rectified: bool) -> int:
        path, counts = work_of(node, is_rectified)
        if node.op == "IF":
            branches = (node.options.get(f"{side}_subgraph_index", 0) for side in ("then", "else"))
            by_node[node] = max(map(total_of, branches))
        elif path in costs:
            terms = costs[path].items()
            by_node[node] = round(
                sum(c * math.prod(counts[n] for n in t.split()) for t, c in terms)
            )
        elif node.op == "WHILE":
            unknown.append("the turns of its WHILE depend on values")
        else:
            unknown.append(f"the cost of {path} was not measured")
        return by_node.get(node, 0)

    total = total_of(0) + board.measurements["cycles_of_invoke"]
    return Cycles(None, by_node, unknown[0]) if unknown else Cycles(total, by_node, None)


def cycles_of(network: Network, board: Board) -> dict[Node, int]:
    """Returns the cycles of the main graph's nodes. A board without costs counts as a Cortex-M4."""
    counted_on = board if "cycles" in board.measurements else BOARDS["cortex-m4"]
    found = count_cycles(network, counted_on).by_node
    return {node: found.get(node, 0) for node in network.graphs[0].nodes}


def rectified_tensors(nodes: list[Node]) -> set[Tensor]:
    """Returns the tensors that come from a ReLU."""
    rectified: set[Tensor] = set()
    for node in nodes:
        rectifies = node.options.get("fused_activation_function") in _RECTIFIERS
        passes_on = node.op in _KEEPS_ZEROS and operand(node, 0) in rectified
        if rectifies or passes_on or node.op in ("RELU", "RELU6"):
            rectified.update(node.outputs)
    return rectified
