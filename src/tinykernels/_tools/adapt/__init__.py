"""Rewrites a model so that it runs on a board and fits there, without retraining."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack, cast

from ..._board.adapt import Goal, attempt, boards_for, reference_for
from ..._board.arena import Arena, plan_arena
from ..._board.board import Board
from ..._board.boards import ram_of
from ..._board.flash import Flash
from ..._board.problems import with_short_names
from ..._board.survey import survey
from ..._data.errors import about
from ..._data.folders import check_beside_inputs
from ..._data.notes import Notebook, tell
from ..._data.options import InputOptions, ToolOptions, check_names
from ..._data.outputs import check_targets, replacing
from ..._data.setup import InputSource, ModelFile, ModelSource, PathLike, Setup, paths_among
from ..._data.spelling import named
from ..._engine.errors import ModelError
from ..._engine.graph import Network
from ..._engine.tflite import read, write
from ..._model import Model
from ..check.budget import board_for, budget_for
from ..check.verdict import ChipBudget, Verdict, verdict_on
from ..result import Result
from ..wording import counted
from .obstacles import CannotAdapt, describe_errors
from .packed import with_packed_files
from .proof import Proof, on_seeded_inputs, on_stream

if TYPE_CHECKING:
    from ..page import Page

__all__ = ["Adaptation", "CannotAdapt", "adapt"]


class Costs(NamedTuple):
    """Holds what a model needs on the board. One that does not load has no arena or cycles."""

    arena_bytes: int | None
    flash: Flash
    cycles: int | None


@dataclass(kw_only=True)
class Adaptation(Result):
    """Names the file that was written, and says what changed and what that gained."""

    output: str
    board: str
    changes: list[str]
    exact: bool  # whether every rewrite keeps the bits
    largest_difference: float  # in the outputs' real values
    before: Costs
    after: Costs
    verdict: Verdict = field(repr=False)  # on the new file
    _steps: int = field(repr=False)

    def _facts(self) -> dict[str, Any]:
        keys = "output", "board", "changes", "exact", "largest_difference", "before", "after"
        return {key: getattr(self, key) for key in keys}

    def _show(self, page: Page) -> None:
        page.say(f"wrote {self.output}, which TFLM runs on the {self.board} board", "bold green")
        for change in self.changes:
            page.say(f"  {change}")
        steps = counted(self._steps, "step")
        if self.exact:
            page.say(f"its outputs were the original's, bit for bit, in {steps}")
        else:
            page.say(
                f"its outputs differed by up to {self.largest_difference:.3g} in {steps}", "yellow"
            )
        for line, style in self.verdict._problem_lines():
            page.say(line, style)
        if others := ", ".join(self.verdict.fails_on):
            page.say(f"it fails on {others}; for one of those, adapt the original again", "yellow")
        figures = [
            (each.arena_bytes, each.flash.total, each.cycles) for each in (self.before, self.after)
        ]
        flash = "flash" if self.after.flash.code else "flash, without code"
        rows = [
            [name, *("-" if figure is None else f"{figure:,}" for figure in pair)]
            for name, *pair in zip(("arena", flash, "cycles"), *figures, strict=True)
            if any(pair)
        ]
        page.say()
        page.table(["", ">before", ">after"], rows)


def adapt(
    model: ModelSource,
    *inputs: InputSource,
    output: PathLike,
    board: str | None = None,
    arena: int | str | None = None,
    approximate: bool = False,
    **options: Unpack[InputOptions],
) -> Adaptation:
    """Writes the model to `output` in a form that passes `check` for that board and arena.

    `arena` may be "least". Every output keeps its bits unless `approximate` allows more, and both
    models are run on seeded inputs and on `inputs` to prove that. If it cannot be done, this raises
    ModelError and writes nothing.
    """
    check_names(adapt, options, InputOptions)
    target = Path(output)
    with (notebook := Notebook()).collecting():
        file = ModelFile.of(model)
        chosen, sources = board_for(file, board), [*file.paths, *paths_among(inputs)]
        if target.suffix.lower() != ".tflite":
            raise ValueError(f"{target}: expected a .tflite file for {named('output')}")
        check_targets([target], sources)
        check_beside_inputs([target], sources)
        with about(file.path):
            surveyed = survey(read(content := file.read()))
        is_least = isinstance(arena, str) and arena.strip().lower() == "least"
        goal: Goal = "least" if is_least else budget_for(file, surveyed.network, arena).arena
        reference: Literal["tflm", "litert"] = (
            "litert" if reference_for(surveyed).is_litert else "tflm"
        )
        boards = boards_for(chosen, is_named=bool(board or file.manifest))
        try:
            done = attempt(surveyed, boards, approximate)
            if done.errors:
                raise CannotAdapt(describe_errors(done, approximate))
            fitted = done.fitted(goal)
            if goal is None and (ram := ram_of(chosen)) and _arena_of(fitted.network, chosen) > ram:
                tell(f"the arena may fill the {chosen.chip}'s RAM; {named('arena')} sets less")
                fitted = done.fitted(goal := ram)
            adapted = with_packed_files(write(fitted.network), content)
            after = _checked(target, adapted, chosen, goal)
            models = Model(content, target=reference), Model(adapted)
        except ModelError as error:
            raise CannotAdapt(
                f"{file.path}: it cannot be adapted to the {chosen.name} board: {error}"
            ) from None
        proof = on_seeded_inputs(*models)
        if inputs:
            reading = cast(ToolOptions, {**options, "target": reference})
            proof = proof.joined(_on_given_inputs(file, models, inputs, reading))
        if objection := proof.objection(done.is_exact):
            raise CannotAdapt(f"{file.path}: {objection}")
        before = verdict_on(file.path, surveyed, chosen, ChipBudget(), names_cures=False)
        with replacing(target) as written:
            written.write(adapted)
    return Adaptation(
        model=str(file.path),
        output=str(target),
        board=chosen.name,
        changes=fitted.changes,
        exact=done.is_exact,
        largest_difference=proof.largest_difference,
        before=Costs(before.arena_bytes, before.flash, before.cycles),
        after=Costs(after.arena_bytes, after.flash, after.cycles),
        verdict=after,
        _steps=proof.steps,
        _notebook=notebook,
    )


def _arena_of(network: Network, board: Board) -> int:
    return plan_arena(survey(network).prepared, board).least_bytes


def _peak_of(arena: Arena) -> str:
    peak = arena.peak()
    alive = [str(buffer.tensor) for buffer in arena.alive_at(peak) if buffer.tensor][:2]
    return with_short_names(" and ".join(alive)) or str(arena.moments[peak])


def _checked(path: Path, content: bytes, board: Board, goal: Goal) -> Verdict:
    """Judges the new file as `check` would."""
    budget = ChipBudget(goal if isinstance(goal, int) else None)
    verdict = verdict_on(path, survey(read(content)), board, budget, names_cures=False)
    if verdict.ok:
        return verdict
    if (
        (arena := verdict._arena)
        and arena.least_bytes > (limit := verdict.arena_limit or 0)
        and verdict.arena_limit is not None
    ):
        raise CannotAdapt(
            f"the least arena that was reached is {arena.least_bytes:,} bytes, and not {limit:,}. "
            f"The largest at its peak: {_peak_of(arena)}"
        )
    raise CannotAdapt(
        f"the result fails its own check, so please report this: {verdict.problems[0]}"
    )


def _on_given_inputs(
    file: ModelFile,
    models: tuple[Model, Model],
    inputs: tuple[InputSource, ...],
    options: ToolOptions,
) -> Proof:
    # A path brings along its manifest, which says how sound becomes features.
    proof, setup = Proof(), Setup.load(file.paths[0] if file.paths else file.read(), options)
    setup.announce(files := setup.find(inputs))
    for each in files:
        with about(each.location):
            proof = proof.joined(on_stream(*models, setup.stream(each)))
    return proof
