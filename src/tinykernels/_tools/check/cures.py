"""Tries `adapt` in memory, so that a remedy names it only where it helps."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ..._board.adapt import Attempt, attempt
from ..._board.board import Board
from ..._board.problems import Problem
from ..._board.survey import Survey
from ..._engine.errors import ModelError

_MOST_NODES = 2000  # beyond which the verdict would have to wait for seconds


def with_cures_named(problems: list[Problem], surveyed: Survey, board: Board) -> list[Problem]:
    """Puts the command in front of the remedy of each problem that it cures."""
    if (done := _successful_attempt(surveyed, board)) is None:
        return problems
    remaining = {problem.op for problem in done.problems}
    effect = "and keeps every bit" if done.is_exact else "but changes values"
    cure = f"`{_command(done)}` cures this, {effect}"
    return [
        _preceded(problem, cure)
        if problem.is_error or (done.is_exact and problem.op and problem.op not in remaining)
        else problem
        for problem in problems
    ]


def with_least_arena(shortage: Problem, surveyed: Survey, board: Board, limit: int) -> Problem:
    """Puts in front of the remedy how low `adapt` can go."""
    if (done := _successful_attempt(surveyed, board)) is None:
        return shortage
    least, command = done.fitted("least"), f"`{_command(done)} --arena {limit}`"
    if least.arena_bytes <= limit:
        return _preceded(
            shortage, f"{command} makes it fit, and can go as low as {least.arena_bytes:,} bytes"
        )
    if (slow := done.fitted(limit)).arena_bytes <= limit:
        return _preceded(
            shortage, f"{command} makes it fit, at {slow.slowdown - 1:.0%} more cycles"
        )
    lowest = min(least.arena_bytes, slow.arena_bytes)
    return replace(
        shortage,
        remedy=f"{shortage.remedy}. `tinykernels adapt` can go no lower than {lowest:,} bytes",
    )


def _successful_attempt(surveyed: Survey, board: Board) -> Attempt | None:
    if sum(len(graph.nodes) for graph in surveyed.network.graphs) <= _MOST_NODES:
        with contextlib.suppress(ModelError):
            for approximate in False, True:
                if not (done := attempt(surveyed, [board], approximate)).errors:
                    return done
    return None


def _command(done: Attempt) -> str:
    board = done.boards[0]
    options = [f"--board {board.chip or board.name}"] * (board.name != "generic")
    return " ".join(["tinykernels adapt", *options, *["--approximate"] * (not done.is_exact)])


def _preceded(problem: Problem, cure: str) -> Problem:
    return replace(problem, remedy=f"{cure}. Or else: {problem.remedy}" if problem.remedy else cure)
