"""Applies a board's rules to a network."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator

from .._engine.graph import Network, Node
from .board import Board
from .problems import Problem, Severity
from .rules import Harm, Rule, always
from .survey import Survey


def applying_rules(network: Network, board: Board) -> Iterator[tuple[tuple[int, int, str], Rule]]:
    """Yields each rule that applies to a node, after that node's subgraph, position and op."""
    rules = _by_op(board.rules)
    for number, graph in enumerate(network.graphs):
        for index, node in enumerate(graph.nodes):
            for rule in [_lacking(node)] if node.op in board.lacks else rules.get(node.op, ()):
                if rule.applies(node):
                    yield (number, index, node.op), rule


def findings(survey: Survey, board: Board) -> Iterator[tuple[Harm, Problem]]:
    for place, (_, _, says, remedy, harm) in applying_rules(survey.network, board):
        severity: Severity = "error" if harm in (Harm.REFUSED, Harm.WRONG) else "warning"
        message = f"{board.library} {'refuses it: ' if harm is Harm.REFUSED else ''}{says}"
        yield harm, Problem(severity, *place, message, survey.remedies.worded(remedy))


@functools.cache
def _by_op(rules: tuple[Rule, ...]) -> dict[str, list[Rule]]:
    found = defaultdict(list)
    for rule in rules:
        for op in rule.ops.split():
            found[op].append(rule)
    return dict(found)


def _lacking(node: Node) -> Rule:
    remedy = "Use a newer TFLM, or build the model without this op"
    return Rule(node.op, always, f"it has no kernel for {node.op}", remedy, Harm.REFUSED)
