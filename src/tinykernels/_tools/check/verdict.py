"""The result of `check`, which `inspect` and `export` show too."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._board.arena import Arena
from ..._board.board import Board
from ..._board.boards import BOARDS, ram_of
from ..._board.cycles import Cycles, count_cycles
from ..._board.flash import Flash, count_flash
from ..._board.problems import Problem, errors_first
from ..._board.survey import Survey
from ..._board.verdict import arena_shortage, failures_elsewhere, flash_shortage, judge
from ..._data.notes import caution
from ..result import Result
from ..wording import counted
from .arena import describe_arena, show_arena

if TYPE_CHECKING:
    from ..page import Page

SUMMARY_KEYS = (
    *("ok", "board", "version", "chip", "fails_on", "problems", "arena_bytes", "arena_limit"),
    *("flash", "flash_limit", "cycles", "milliseconds", "real_time_share"),
)
_STYLES = {"error": "red", "warning": "yellow"}


class ChipBudget(NamedTuple):
    """Holds what the chip has, and for a streaming model the seconds from one call to the next."""

    arena: int | None = None
    flash: int | None = None
    mhz: float | None = None
    period: float | None = None


@dataclass(kw_only=True)
class Verdict(Result):
    """Says whether TFLM runs a model on a board. It is true if no problem is an error."""

    board: str
    version: str  # of the build
    chip: str | None  # if the board was given by a chip's name
    problems: tuple[Problem, ...]
    arena_bytes: int | None  # the least with which the model loads, if it does at all
    arena_limit: int | None  # what it was to fit in
    flash: Flash
    flash_limit: int | None
    cycles: int | None  # of one call
    _board: Board = field(repr=False, compare=False)
    _budget: ChipBudget = field(repr=False)
    _arena: Arena | None = field(repr=False, compare=False)
    _cycles: Cycles | None = field(repr=False, compare=False)
    _elsewhere: dict[str, list[Problem]] = field(repr=False)
    _surveyed: Survey | None = field(repr=False, compare=False)  # to try cures for other boards

    @property
    def ok(self) -> bool:
        return not any(problem.is_error for problem in self.problems)

    @property
    def fails_on(self) -> list[str]:
        """Names the other boards on which the model fails, whatever their memory."""
        return list(self._elsewhere)

    @property
    def milliseconds(self) -> tuple[float, float] | None:
        """Returns the shortest and the longest time that a call should take at the given clock."""
        if self.cycles is None or self._budget.mhz is None:
            return None
        counted_time, (least, most) = self.cycles / self._budget.mhz / 1000, self._board.slowdown
        return counted_time * least, counted_time * most

    @property
    def real_time_share(self) -> tuple[float, float] | None:
        """Returns the least and the most of the core's time that a streaming model needs."""
        if self.milliseconds is None or (period := self._budget.period) is None:
            return None
        return self.milliseconds[0] / 1000 / period, self.milliseconds[1] / 1000 / period

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the arena's memory map as a PNG."""
        from ..plots.memory_map import save_memory_map  # slow to import

        if self._arena is None:
            caution(f"{path} was not drawn: a model that does not load has no arena")
            return
        title = f"{Path(self.model).name} on {self.board}"
        save_memory_map(Path(path), title, self._arena, self.arena_limit)

    def _facts(self) -> dict[str, Any]:
        arena = self._arena and describe_arena(self._arena, self._board)
        return {key: getattr(self, key) for key in SUMMARY_KEYS} | {"arena": arena}

    def _show(self, page: Page) -> None:
        self._show_summary(page, f"{Path(self.model).name}: ")
        if self._arena:
            show_arena(page, self._arena, self._board)

    def _show_summary(self, page: Page, prefix: str = "") -> None:
        page.say(prefix + self._headline(), "bold green" if self.ok else "bold red")
        taken = f"{self.chip} is taken as {self.board}, which is" if self.chip else "the build is"
        page.say(f"{taken} {self.version}")
        if self._arena:
            for cost in self._flash_line(), *self._time_lines():
                page.say(cost)
        for line, style in (*self._problem_lines(), *self._other_board_lines()):
            page.say(line, style)

    def _headline(self) -> str:
        said = f"TFLM {'runs' if self.ok else 'cannot run'} it on the {self.board} board"
        if self.ok and self.arena_bytes is not None:
            limit = "" if self.arena_limit is None else f" of the {self.arena_limit:,} given"
            return f"{said}, in an arena of {self.arena_bytes:,} bytes{limit}"
        errors = sum(problem.is_error for problem in self.problems)
        return f"{said}: {counted(errors, 'error')}"

    def _flash_line(self) -> str:
        model, code = self.flash
        if code is None:
            return f"flash: {model:,} bytes; only the model is counted, and not TFLM's code"
        return (
            f"flash: {self.flash.total:,} bytes, of which the model is {model:,} and code {code:,}"
        )

    def _time_lines(self) -> Iterator[str]:
        if self.cycles is not None:
            line = f"time: about {float(f'{self.cycles:.3g}'):,.0f} cycles for a call"
            if times := self.milliseconds:
                low, high = (f"{float(f'{time:.3g}'):,g}" for time in times)
                line += f", or {low} to {high} ms at {self._budget.mhz:g} MHz"
            if shares := self.real_time_share:
                line += f", which is {shares[0]:.0%} to {shares[1]:.0%} of real time"
            yield line
        elif self._cycles and (self._budget.mhz or self._cycles.by_node):
            yield f"time: unknown, since {self._cycles.unknown}"

    def _problem_lines(self) -> Iterator[tuple[str, str]]:
        """Yields each line with its style. Problems that share a remedy stand above it."""
        groups: dict[tuple[str, str | None], list[Problem]] = {}
        for problem in self.problems:
            groups.setdefault((problem.severity, problem.remedy), []).append(problem)
        for (severity, remedy), problems in groups.items():
            yield from ((f"{severity}: {problem}", _STYLES[severity]) for problem in problems)
            if remedy:
                yield f"  remedy: {remedy}", ""

    def _other_board_lines(self) -> Iterator[tuple[str, str]]:
        """Yields each other board's first error, unless this board has it too."""
        groups: dict[Problem | None, list[str]] = {}
        own = {str(problem) for problem in self.problems}
        for name, errors in self._elsewhere.items():
            groups.setdefault(None if str(errors[0]) in own else errors[0], []).append(name)
        for error, names in groups.items():
            if error is None:
                yield f"it also fails on {', '.join(names)}", ""
                continue
            yield f"it fails on {', '.join(names)}: {error}", "yellow"
            board = BOARDS[names[0]]
            (advised,) = _with_cures([error], self._surveyed, board) if self._surveyed else [error]
            if advised.remedy:
                yield f"  remedy: {advised.remedy}", ""


def _with_cures(problems: list[Problem], surveyed: Survey, board: Board) -> list[Problem]:
    if not any(problem.op or problem.is_error for problem in problems):
        return problems
    from .cures import with_cures_named  # slow to import

    return with_cures_named(problems, surveyed, board)


def verdict_on(
    path: Path, surveyed: Survey, board: Board, budget: ChipBudget, names_cures: bool = True
) -> Verdict:
    (problems, arena), flash = judge(surveyed, board), count_flash(surveyed.network, board)
    if names_cures:
        problems = _with_cures(problems, surveyed, board)
    if arena and budget.arena is None and arena.least_bytes > (ram_of(board) or arena.least_bytes):
        budget = budget._replace(arena=ram_of(board))
    if arena and budget.arena is not None:
        for shortage in arena_shortage(surveyed, arena, board, budget.arena):
            from .cures import with_least_arena  # slow to import

            is_tried = names_cures and shortage.is_error
            problems.append(
                with_least_arena(shortage, surveyed, board, budget.arena) if is_tried else shortage
            )
    if budget.flash is not None:
        problems += flash_shortage(surveyed, flash, budget.flash)
    cycles = count_cycles(surveyed.prepared, board) if arena else None
    return Verdict(
        model=str(path),
        board=board.name,
        version=board.version,
        chip=board.chip,
        problems=tuple(errors_first(problems)),
        arena_bytes=arena.least_bytes if arena else None,
        arena_limit=budget.arena,
        flash=flash,
        flash_limit=budget.flash,
        cycles=cycles.total if cycles else None,
        _board=board,
        _budget=budget,
        _arena=arena,
        _cycles=cycles,
        _elsewhere=failures_elsewhere(surveyed, board),
        _surveyed=surveyed if names_cures else None,
    )
