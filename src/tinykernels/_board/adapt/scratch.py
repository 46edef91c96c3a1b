"""Forms of a convolution for which a library asks for less scratch memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._engine.graph import Network, Node, Tensor
from ..arena import requests_of
from ..board import Board
from ..geometry import Convolution, operand, result
from .curing import troubles_alone
from .draft import Draft
from .editing import alone, is_pure, with_replacements
from .planning import Planner

_MOST_LEVELS = 6


def _as_pointwise(draft: Draft, node: Node) -> Tensor | None:
    """A window that covers the whole image is one pixel with many channels."""
    x, weights, conv = operand(node, 0), operand(node, 1), Convolution.of(node)
    if node.op != "CONV_2D" or weights.data is None or weights.shape[1:] != x.shape[1:]:
        return None
    if conv.is_dilated or conv.is_padded or result(node).shape[1:3] != (1, 1):
        return None
    flat = weights.data.reshape(len(weights.data), 1, 1, -1)
    pixel = draft.reshape(x, (x.shape[0], *flat.shape[1:]))
    inputs = [pixel, replace(weights, shape=flat.shape, data=flat), *node.inputs[2:]]
    return draft.again(node, inputs, result(node).like(), stride_h=1, stride_w=1)


def _as_dilated(draft: Draft, node: Node) -> Tensor | None:
    """Dilation changes nothing along an axis with one tap, but rules out CMSIS-NN's fast kernel."""
    _, height, width, _ = operand(node, 1).shape
    if 1 not in (height, width):
        return None
    option = "dilation_w_factor" if width == 1 else "dilation_h_factor"
    return draft.again(node, node.inputs, result(node).like(), **{option: 2})


def _scratch_bytes(nodes: list[Node], board: Board) -> int:
    return sum(sum(ask.scratch) for ask in requests_of(alone(nodes), board, board.structs))


def _leanest(node: Node, boards: Sequence[Board]) -> list[Node]:
    forms = [[node]]
    for rewrite in _as_pointwise, _as_dilated:
        if output := rewrite(draft := Draft(), node):
            nodes = draft.ending_in([output], node.outputs)
            forms += (
                [nodes] if troubles_alone(nodes, boards) <= troubles_alone([node], boards) else []
            )
    return min(forms, key=lambda nodes: _scratch_bytes(nodes, boards[0]))


def with_less_scratch(planner: Planner) -> Iterator[tuple[Network, int]]:
    """Yields the network with ever more of its most crowded layers changed, and how many."""
    nodes, needs = planner.network.graphs[0].nodes, planner.node_needs()
    replacements: dict[Node, list[Node]] = {}
    for _, index in sorted(zip(needs, range(len(nodes)), strict=True), reverse=True):
        node = nodes[index]
        is_layer = node.op in ("CONV_2D", "DEPTHWISE_CONV_2D") and is_pure(node)
        if (
            not is_layer
            or len(replacements) == _MOST_LEVELS
            or (form := _leanest(node, planner.boards)) == [node]
        ):
            return  # this node then sets the peak
        replacements[node] = form
        yield with_replacements(planner.network, replacements), len(replacements)
