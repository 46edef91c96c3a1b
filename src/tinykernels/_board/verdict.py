"""Tells whether a network loads, computes rightly and fits on a board."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._engine.errors import ModelError
from .._engine.graph import FLOAT32, Network
from .._engine.lowering.advice import Advice, to_int8
from .arena import HEAD, Arena, plan_arena
from .arena.head import offline_plan
from .arena.structs import aligned
from .board import Board
from .boards import BOARDS
from .findings import findings
from .flash import Flash
from .offline_plan import faults_of_plan, misfit_of_plan
from .problems import Problem, errors_first
from .rules import Harm
from .survey import Survey, survey


class Judgement(NamedTuple):
    problems: list[Problem]  # the errors first
    arena: Arena | None  # if the model loads

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.is_error]


def judge(surveyed: Survey, board: Board, wants_arena: bool = True) -> Judgement:
    """Raises ModelError for a network that is past our limits."""
    network, prepared = surveyed.network, surveyed.prepared
    found, misfits = list(findings(surveyed, board)), [*filter(None, [misfit_of_plan(network)])]
    problems = [*surveyed.problems, *misfits, *(problem for _, problem in found)]
    problems += [problem for rule in board.network_rules for problem in rule(network)]
    is_refused = misfits or any(harm is Harm.REFUSED for harm, _ in found)
    arena = None
    if surveyed.loads and not is_refused and (wants_arena or offline_plan(network)):
        arena = plan_arena(prepared, board)
        problems += faults_of_plan(prepared, arena, board)
    return Judgement(errors_first(problems), arena)


def failures_elsewhere(surveyed: Survey, board: Board) -> dict[str, list[Problem]]:
    """Returns the errors on each other board on which the model fails."""
    errors = {
        name: judge(surveyed, other, wants_arena=False).errors
        for name, other in BOARDS.items()
        if name != board.name and other.is_meant_for(surveyed.network)
    }
    return {name: found for name, found in errors.items() if found}


def obstacle_to_computing(surveyed: Survey, board: Board) -> Problem | None:
    """Returns why tinykernels cannot give that board's bits, since it imitates no fault."""
    rounded = (each for harm, each in findings(surveyed, board) if harm is Harm.ROUNDED)
    return next(iter([*judge(surveyed, board, wants_arena=False).errors, *rounded]), None)


def require_computable(network: Network, board: Board) -> None:
    if problem := obstacle_to_computing(survey(network), board):
        remedy = f". {problem.remedy}" if problem.remedy else ""
        raise ModelError(f"on the {board.name} board, {problem}{remedy}")


def arena_shortage(surveyed: Survey, arena: Arena, board: Board, limit: int) -> Iterator[Problem]:
    """Yields an error if it does not fit, or a warning if only a retry of the firmware's does."""
    least, retries = arena.least_bytes, board.arena_retries
    if least <= limit:
        return
    message = f"it needs an arena of {least:,} bytes, and has only {limit:,}"
    remedy = f"Make the arena (in a manifest, tensor_arena_size) at least {least} bytes"
    if any(least <= aligned(int(limit * factor)) for factor in retries):
        if least > aligned(limit):
            yield Problem(
                "warning", None, None, None, f"{message}, so {board.library} enlarges it", remedy
            )
        return
    if retries:
        message += f", which {board.library} enlarges to at most {max(retries):g} times that"
    floats = sum(
        b.size for b in arena.alive_at(arena.peak()) if b.tensor and b.tensor.dtype == FLOAT32
    )
    advice: Advice = f"{remedy}, or the largest activations smaller"
    if 2 * floats > arena.parts[HEAD]:
        advice = _in_int8(f"{remedy}, or quantize", least - arena.parts[HEAD] * 3 // 4, limit)
    yield Problem("error", None, None, None, message, surveyed.remedies.worded(advice))


def flash_shortage(surveyed: Survey, flash: Flash, limit: int) -> Iterator[Problem]:
    if flash.total <= limit:
        return
    message = f"it needs {flash.total:,} bytes of flash, and has only {limit:,}"
    tensors = (tensor for graph in surveyed.network.graphs for tensor in graph.tensors)
    floats = sum(t.nbytes for t in tensors if t.data is not None and t.dtype == FLOAT32)
    advice: Advice = "Make the layers with the most weights smaller; `inspect --layers` lists them"
    if 2 * floats > flash.model:
        advice = _in_int8("Quantize", flash.total - min(floats, flash.model) * 3 // 4, limit)
    yield Problem("error", None, None, None, message, surveyed.remedies.worded(advice))


def _in_int8(start: str, estimate: int, limit: int) -> Advice:
    outcome = "which fits" if estimate <= limit else "so it must also become smaller"
    return to_int8(
        f"{start}: int8 needs a quarter of float32's room, here about {estimate:,} bytes, "
        f"{outcome}. Use"
    )
