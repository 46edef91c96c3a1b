"""The result of `check`, which `inspect` and `export` show too."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._board.arena import Arena
from ..._board.boards import BOARDS, Board
from ..._board.problems import Problem
from ..._board.verdict import judge
from ..._data.notes import caution
from ..._engine.graph import Network
from ..result import Result
from ..wording import counted
from .arena import describe_arena, show_arena

if TYPE_CHECKING:
    from ..page import Page

SUMMARY_KEYS = "ok", "board", "arena_bytes", "arena_limit", "problems"
_STYLES = {"error": "red", "warning": "yellow"}


@dataclass(kw_only=True)
class Verdict(Result):
    """Says whether TFLM runs a model on a board. It is true if no problem is an error."""

    board: str
    problems: tuple[Problem, ...]
    arena_bytes: int | None  # the least with which the model loads, if it does at all
    arena_limit: int | None  # what it was to fit in
    _arena: Arena | None = field(default=None, repr=False, compare=False)

    @property
    def ok(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the arena's memory map as a PNG."""
        from ..plots.memory_map import save_memory_map  # slow to import

        if self._arena is None:
            caution(f"{path} was not drawn: a model that does not load has no arena")
            return
        title = f"{Path(self.model).name} on {self.board}"
        save_memory_map(Path(path), title, self._arena, self.arena_limit)

    def _facts(self) -> dict[str, Any]:
        arena = self._arena and describe_arena(self._arena, BOARDS[self.board])
        return {key: getattr(self, key) for key in SUMMARY_KEYS} | {"arena": arena}

    def _show(self, page: Page) -> None:
        self._show_summary(page, f"{Path(self.model).name}: ")
        if self._arena:
            show_arena(page, self._arena, BOARDS[self.board])

    def _show_summary(self, page: Page, prefix: str = "") -> None:
        page.say(prefix + self._headline(), "bold green" if self.ok else "bold red")
        for line, style in self._problem_lines():
            page.say(line, style)

    def _headline(self) -> str:
        said = f"TFLM {'runs' if self.ok else 'cannot run'} it on the {self.board} board"
        if self.ok and self.arena_bytes is not None:
            limit = "" if self.arena_limit is None else f" of the {self.arena_limit:,} given"
            return f"{said}, in an arena of {self.arena_bytes:,} bytes{limit}"
        errors = sum(problem.severity == "error" for problem in self.problems)
        return f"{said}: {counted(errors, 'error')}"

    def _problem_lines(self) -> Iterator[tuple[str, str]]:
        """Yields each line with its style. Problems that share a remedy stand above it."""
        groups: dict[tuple[str, str | None], list[Problem]] = {}
        for problem in self.problems:
            groups.setdefault((problem.severity, problem.remedy), []).append(problem)
        for (severity, remedy), problems in groups.items():
            yield from ((f"{severity}: {problem}", _STYLES[severity]) for problem in problems)
            if remedy:
                yield f"  remedy: {remedy}", ""


def verdict_on(path: Path, network: Network, board: Board, limit: int | None = None) -> Verdict:
    problems, arena = judge(network, board, limit)
    return Verdict(
        model=str(path),
        board=board.name,
        problems=tuple(problems),
        arena_bytes=arena.least_bytes if arena else None,
        arena_limit=limit,
        _arena=arena,
    )
