"""Applies a board's rules to a network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from .._engine.graph import Node
from .board import Board
from .problems import Problem
from .rules import Harm, Rule, always
from .survey import Survey


def findings(survey: Survey, board: Board) -> Iterator[tuple[Harm, Problem]]:
    """Yields each node to which one of the board's rules applies."""
    rules = defaultdict(list)
    for rule in board.rules:
        for op in rule.ops.split():
            rules[op].append(rule)
    for number, graph in enumerate(survey.network.graphs):
        for index, node in enumerate(graph.nodes):
            applying = [_lacking(node)] if node.op in board.lacks else rules.get(node.op, [])
            for _, applies, says, remedy, harm in applying:
                if applies(node):
                    is_error = harm in (Harm.REFUSED, Harm.WRONG)
                    verb = "refuses it: " if harm is Harm.REFUSED else ""
                    place, message = (number, index, node.op), f"{board.library} {verb}{says}"
                    text = survey.remedies.worded(remedy)
                    yield (
                        harm,
                        Problem("error" if is_error else "warning", *place, message, text),
                    )


def _lacking(node: Node) -> Rule:
    remedy = "Use a newer TFLM, or build the model without this op"
    return Rule(node.op, always, f"it has no kernel for {node.op}", remedy, Harm.REFUSED)
