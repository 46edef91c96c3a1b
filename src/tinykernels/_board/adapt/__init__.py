"""Rewrites a network so that a board runs it, and so that it fits there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._engine.graph import Network
from ..._engine.targets import LITERT, TFLM, Target
from ..arena import plan_arena
from ..board import Board
from ..boards import BOARDS
from ..builds import MANIFEST_BOARD
from ..cycles import cycles_of
from ..offline_plan import ADAPTED_FOR
from ..problems import Problem
from ..survey import Survey, survey
from ..verdict import judge
from .fitting import Goal, fitted
from .steps import made_to_run
from .tidying import stripped

__all__ = ["Attempt", "Fitted", "Goal", "attempt", "boards_for", "reference_for"]


class Fitted(NamedTuple):
    network: Network
    arena_bytes: int
    slowdown: float  # its cycles over those of the model that runs
    changes: list[str]


class Attempt(NamedTuple):
    """Holds a network after all cures. It runs on the first board if it has no errors."""

    original: Survey
    cured: Survey
    boards: Sequence[Board]
    problems: list[Problem]  # that remain on the first board
    changes: list[str]
    is_exact: bool

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.is_error]

    def fitted(self, goal: Goal) -> Fitted:
        """Keeps the other boards right too, unless only the first one's overlaps reach the goal."""
        board, network = self.boards[0], stripped(self.cured.prepared)
        is_sound = not judge(self.original, board, wants_arena=False).errors
        usual = sum(cycles_of((self.original if is_sound else self.cured).prepared, board).values())
        fit = fitted(network, self.boards, goal, usual)
        if isinstance(goal, int) and fit.arena_bytes > goal and self.boards[1:]:
            fit = fitted(network, [board], goal, usual)
        own = plan_arena(self.original.prepared, board).least_bytes if is_sound else None
        if own and own < fit.arena_bytes and not self._has_cured():
            return Fitted(
                self.original.network, own, 1, ["kept it as it is, since that is smallest"]
            )
        metadata = fit.network.metadata | {ADAPTED_FOR: board.name.encode()}
        changes = [
            *self.changes,
            "stripped the names of inner tensors, and merged equal constants",
            *fit.changes,
        ]
        return Fitted(
            replace(fit.network, metadata=metadata),
            fit.arena_bytes,
            fit.cycles / max(usual, 1),
            changes,
        )

    def _has_cured(self) -> bool:
        def count(surveyed: Survey, board: Board) -> int:
            return len(judge(surveyed, board, wants_arena=False).problems)

        return any(count(self.cured, each) < count(self.original, each) for each in self.boards)


def boards_for(board: Board, is_named: bool) -> list[Board]:
    """Returns the board, and unless it was named, the others that the model should run on too."""
    # The board for manifests has only the ops of wake words.
    others = (each for each in BOARDS.values() if each.name not in (board.name, MANIFEST_BOARD))
    return [board] if is_named else [board, *others]


def reference_for(surveyed: Survey) -> Target:
    """Returns the target whose bits the adapted model must keep."""
    return LITERT if any(problem.is_error for problem in surveyed.problems) else TFLM


def attempt(surveyed: Survey, boards: Sequence[Board], approximate: bool) -> Attempt:
    """Raises ModelError for a model that even the LiteRT target cannot run."""
    network, changes, is_exact = made_to_run(
        surveyed.network, reference_for(surveyed), boards, approximate
    )
    problems = judge(cured := survey(network), boards[0], wants_arena=False).problems
    return Attempt(surveyed, cured, boards, problems, changes, is_exact)
