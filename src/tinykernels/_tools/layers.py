"""Lists what each node of a model costs, so that people see what to cut."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from .._board.board import Board
from .._board.cycles import count_cycles
from .._board.geometry import result
from .._engine.graph import Network, Node, Tensor

if TYPE_CHECKING:
    from .page import Page


class LayerCost(NamedTuple):
    """Describes one node. Weights that several nodes share count for the first of them."""

    subgraph: int
    node: int
    op: str
    version: int
    shape: tuple[int, ...] | None  # of its first output
    weight_bytes: int
    macs: int | None
    cycles: int | None


def layers_of(network: Network, macs: Counter[Node] | None, board: Board) -> list[LayerCost]:
    """Returns a row for each node. `macs` is None for a model that does not compile."""
    cycles = {} if macs is None else count_cycles(network, board).by_node
    seen: set[Tensor] = set()
    layers = []
    for number, graph in enumerate(network.graphs):
        for index, node in enumerate(graph.nodes):
            constants = {t for t in node.inputs if t and t.data is not None} - seen
            seen |= constants
            shape = result(node).shape if node.outputs else None
            costs = (
                sum(map(_stored_bytes, constants)),
                None if macs is None else macs[node],
                cycles.get(node),
            )
            layers.append(LayerCost(number, index, node.op, node.version, shape, *costs))
    return layers


def _stored_bytes(tensor: Tensor) -> int:
    return -(-tensor.size // 2) if tensor.special_type == "int4" else tensor.nbytes


def show_layers(page: Page, layers: list[LayerCost]) -> None:
    total = sum(layer.cycles or 0 for layer in layers if not layer.subgraph)
    rows = []
    for layer in layers:
        place = f"{layer.subgraph}:{layer.node}" if layer.subgraph else layer.node
        counts = (
            f"{count:,}" if count else ""
            for count in (layer.weight_bytes, layer.macs, layer.cycles)
        )
        share = (
            f"{layer.cycles / total:.0%}" if layer.cycles and total and not layer.subgraph else ""
        )
        rows.append(
            [place, layer.op, "" if layer.shape is None else list(layer.shape), *counts, share]
        )
    headings = [">node", "op", ">output", ">weight bytes", ">multiply-adds", ">cycles", ">"]
    columns = len(headings) if total else -2
    page.say()
    page.table(headings[:columns], [row[:columns] for row in rows])
