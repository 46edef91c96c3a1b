"""Tells whether a network loads, computes rightly and fits on a board."""

from __future__ import annotations

from typing import NamedTuple

from .._engine.graph import Network
from .arena import Arena, plan_arena
from .boards import Board
from .differences import differences, refusals_of
from .offline_plan import faults_of_plan, misfit_of_plan
from .problems import Problem
from .survey import survey


class Judgement(NamedTuple):
    problems: list[Problem]  # the errors first
    arena: Arena | None  # if the model loads


def judge(network: Network, board: Board, arena_limit: int | None = None) -> Judgement:
    """Raises ModelError for a network that is past our limits."""
    problems, loads, _, prepared = survey(network)
    refusals = [*refusals_of(network, board), *filter(None, [misfit_of_plan(network)])]
    problems += [*refusals, *differences(network, board)]
    arena = plan_arena(prepared, board) if loads and not refusals else None
    problems += faults_of_plan(prepared, arena, board) if arena else []
    if arena and arena_limit is not None and (least := arena.least_bytes) > arena_limit:
        message = f"it needs an arena of {least:,} bytes, and has only {arena_limit:,}"
        remedy = (
            f"Make the arena (in a manifest, tensor_arena_size) at least {least} bytes, "
            "or the largest activations smaller"
        )
        problems.append(Problem("error", None, None, None, message, remedy))
    problems.sort(key=lambda problem: problem.severity != "error")
    return Judgement(problems, arena)
