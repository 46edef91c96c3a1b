"""Whether a network loads, computes rightly and fits on a board."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from .._engine.graph import Network
from .arena import Arena, plan_arena
from .boards import Board
from .differences import differences, refusals_of
from .offline_plan import faults_of_plan, misfit_of_plan
from .problems import Problem
from .survey import survey


@dataclass(frozen=True)
class Verdict:
    """It is true if `ok`: if no problem is an error."""

    board: str
    problems: tuple[Problem, ...]
    arena_bytes: int | None  # the least with which the model loads, if it does at all
    arena_limit: int | None  # what it was to fit in
    _arena: Arena | None = field(default=None, repr=False, compare=False)

    @property
    def ok(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join([headline(self), *(line for _, line in problem_lines(self))])


def judge(network: Network, board: Board, arena_limit: int | None = None) -> Verdict:
    """Raises ModelError for a network that is past our limits."""
    problems, loads, _ = survey(network)
    refusals = [*refusals_of(network, board), *filter(None, [misfit_of_plan(network)])]
    problems += [*refusals, *differences(network, board)]
    arena = plan_arena(network, board) if loads and not refusals else None
    problems += faults_of_plan(network, arena, board) if arena else []
    least = arena.least_bytes if arena else None
    if least is not None and arena_limit is not None and least > arena_limit:
        message = f"it needs an arena of {least:,} bytes, and has only {arena_limit:,}"
        remedy = (
            f"Make the arena (in a manifest, tensor_arena_size) at least {least} bytes, "
            "or the largest activations smaller"
        )
        problems.append(Problem("error", None, None, None, message, remedy))
    problems.sort(key=lambda problem: problem.severity != "error")
    return Verdict(board.name, tuple(problems), least, arena_limit, arena)


def arena_of(verdict: Verdict) -> Arena | None:
    return verdict._arena


def describe_verdict(verdict: Verdict) -> dict[str, Any]:
    return {
        "ok": verdict.ok,
        "board": verdict.board,
        "arena_bytes": verdict.arena_bytes,
        "arena_limit": verdict.arena_limit,
        "problems": list(map(asdict, verdict.problems)),
    }


def headline(verdict: Verdict) -> str:
    said = f"TFLM {'runs' if verdict.ok else 'cannot run'} it on the {verdict.board} board"
    if verdict.ok and verdict.arena_bytes is not None:
        limit = "" if verdict.arena_limit is None else f" of the {verdict.arena_limit:,} given"
        return f"{said}, in an arena of {verdict.arena_bytes:,} bytes{limit}"
    errors = sum(problem.severity == "error" for problem in verdict.problems)
    return f"{said}: {errors:,} error{'s' * (errors != 1)}"


def problem_lines(verdict: Verdict) -> list[tuple[str, str]]:
    """Each line after its kind: a severity, or "remedy" for that of the lines above."""
    groups: dict[tuple[str, str | None], list[Problem]] = {}
    for problem in verdict.problems:
        groups.setdefault((problem.severity, problem.remedy), []).append(problem)
    lines = []
    for (severity, remedy), problems in groups.items():
        lines += [(severity, f"{severity}: {place_of(each)}{each.message}") for each in problems]
        if remedy:
            lines.append(("remedy", f"  remedy: {remedy}"))
    return lines


def place_of(problem: Problem) -> str:
    subgraph = f"subgraph {problem.subgraph}" if problem.subgraph else ""
    if problem.node is None:
        return subgraph and f"{subgraph}: "
    return f"node {problem.node}{subgraph and f' of {subgraph}'} ({problem.op}): "
