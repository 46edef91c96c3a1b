"""Replaces the nodes that boards refuse or get wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._engine.errors import Refusal
from ..._engine.graph import Network, Node
from ..board import Board
from ..cycles import cycles_of
from ..findings import findings
from ..rules import Harm
from ..survey import survey
from .cures import Cure, cures_for
from .draft import Draft
from .editing import alone, is_pure, with_replacements

_DEEPEST = 3  # a cure's own nodes may need cures in turn


class Trouble(NamedTuple):
    """Names a board that has a problem. An error also counts as a mere risk."""

    board: str
    is_error: bool


class Remade(NamedTuple):
    nodes: list[Node]
    troubles: set[Trouble]  # those that remain
    cures: list[Cure]


def troubles_of(network: Network, boards: Sequence[Board]) -> dict[Node, set[Trouble]]:
    return {node: _as_troubles(harms) for node, harms in _harms_of(network, boards).items()}


def _harms_of(network: Network, boards: Sequence[Board]) -> dict[Node, set[tuple[str, Harm]]]:
    surveyed, found = survey(network), dict[Node, set[tuple[str, Harm]]]()
    common = [(Harm.WRONG, each) for each in surveyed.problems if each.is_error]
    for board in boards:
        for harm, problem in [*common, *findings(surveyed, board)]:
            if problem.node is not None:
                node = network.graphs[problem.subgraph or 0].nodes[problem.node]
                found.setdefault(node, set()).add((board.name, harm))
    return found


def _as_troubles(harms: set[tuple[str, Harm]]) -> set[Trouble]:
    errors = {Trouble(board, True) for board, harm in harms if harm is not Harm.RISKY}
    return errors | {Trouble(board, False) for board, _ in harms}


def troubles_alone(nodes: Sequence[Node], boards: Sequence[Board]) -> set[Trouble]:
    return set().union(*troubles_of(alone(nodes), boards).values())


class CureUse(NamedTuple):
    op: str
    says: str
    is_exact: bool


def cured(
    network: Network, boards: Sequence[Board], approximate: bool
) -> tuple[Network, Counter[CureUse]]:
    """Returns the network with every cure that helps, and how often each was used on each op.

    A cure never makes a node fail on another of the boards. One that changes values is taken only
    if it is allowed, and only for an error on the first board. Other rounding is worth no cycles.
    """
    replacements, used = {}, Counter[CureUse]()
    for node, harms in _harms_of(network, boards).items():
        remade = _remade(node, _as_troubles(harms), boards, approximate, _DEEPEST)
        only_rounds = all(harm is Harm.ROUNDED for _, harm in harms)
        if remade.cures and not (only_rounds and _is_slower(remade.nodes, node, boards[0])):
            replacements[node] = remade.nodes
            is_exact = all(each.is_exact for each in remade.cures)
            used[CureUse(node.op, remade.cures[0].says, is_exact)] += 1
    return with_replacements(network, replacements), used


def _is_slower(nodes: list[Node], original: Node, board: Board) -> bool:
    new, old = (sum(cycles_of(alone(each), board).values()) for each in (nodes, [original]))
    return new > old


def _remade(
    node: Node, troubles: set[Trouble], boards: Sequence[Board], approximate: bool, depth: int
) -> Remade:
    best, is_sound = Remade([node], troubles, []), all(tensor.size for tensor in node.outputs)
    for cure in cures_for(node.op) if depth and is_sound and is_pure(node) else ():
        may_change = approximate and Trouble(boards[0].name, True) in best.troubles
        if not best.troubles or not (cure.is_exact or may_change):
            break
        if (tried := _tried(cure, node, boards, depth)) is None:
            continue
        is_better = tried.troubles < troubles and _rank(tried, boards[0]) < _rank(best, boards[0])
        best = tried if is_better else best
    return best


def _rank(remade: Remade, first: Board) -> tuple[bool, bool, int]:
    is_inexact = not all(cure.is_exact for cure in remade.cures)
    return Trouble(first.name, True) in remade.troubles, is_inexact, len(remade.troubles)


def _tried(cure: Cure, node: Node, boards: Sequence[Board], depth: int) -> Remade | None:
    draft = Draft()
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            results = cure.rewrite(draft, node)
        if results is None:
            return None
        nodes = draft.ending_in(results if isinstance(results, list) else [results], node.outputs)
        found = troubles_of(alone(nodes), boards)
    except (ValueError, Refusal, FloatingPointError):
        # The node fails on some value of a table, or its scales are beyond float32.
        return None
    parts = [
        _remade(each, found.get(each, set()), boards, not cure.is_exact, depth - 1)
        for each in nodes
    ]
    return Remade(
        [new for part in parts for new in part.nodes],
        set().union(*(part.troubles for part in parts)),
        [cure, *(each for part in parts for each in part.cures)],
    )
