"""Writes a model as C++ source for TFLM, with a self-test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, cast

from ..._board.boards import BOARDS
from ..._board.survey import survey
from ..._board.verdict import judge, obstacle_to_computing
from ..._data.arrays.reader import Block
from ..._data.errors import about
from ..._data.folders import InputFile, check_beside_inputs
from ..._data.labels.names import Labels, labels_for
from ..._data.notes import Notebook, caution, tell
from ..._data.options import InputOptions, ToolOptions, check_names
from ..._data.outputs import check_targets, is_ours
from ..._data.setup import (
    InputSource,
    ModelFile,
    ModelSource,
    PathLike,
    Setup,
    only_paths,
    paths_among,
)
from ..._data.spelling import named
from ..._engine.errors import ModelError
from ..._engine.tflite import read
from ..answers.heads import likely_heads
from ..check.budget import board_for
from ..check.verdict import ChipBudget, Verdict, verdict_on
from ..result import Result
from ..wording import counted
from .self_test import first_steps, make_self_test, seeded_steps
from .source import SourceFiles, header_for, prefix_for

if TYPE_CHECKING:
    from ..page import Page

_MOST_FILES = 4


class FailsOnBoard(ModelError):
    """TFLM cannot run the model on the board, as `verdict` explains."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


class SelfTestFacts(NamedTuple):
    """Names the C++ function, and says how many steps it holds in how many bytes."""

    function: str
    steps: int
    bytes: int


@dataclass(kw_only=True)
class Export(Result):
    """Names the two files that were written, and the arena that they declare."""

    source: str
    header: str
    board: str
    arena_bytes: int
    self_test: SelfTestFacts
    _verdict: Verdict = field(repr=False)
    _origin: str = field(repr=False)  # of the self-test's inputs

    def _facts(self) -> dict[str, Any]:
        keys = "source", "header", "board", "arena_bytes", "self_test"
        return {key: getattr(self, key) for key in keys}

    def _show_problems(self, page: Page) -> None:
        verdict = self._verdict
        for line, style in (*verdict._problem_lines(), *verdict._other_board_lines()):
            page.aside(line, style)

    def _show(self, page: Page) -> None:
        arena, (function, steps, nbytes) = f"{self.arena_bytes:,} bytes", self.self_test
        page.say(f"wrote {self.source} and {self.header}, for an arena of {arena} on {self.board}")
        page.say(f"{function}: {counted(steps, 'step')} {self._origin}, in {nbytes:,} bytes")


def export(
    model: ModelSource,
    *inputs: InputSource,
    output: PathLike,
    board: str | None = None,
    labels: Labels | None = None,
    legacy_multipliers: bool | None = None,
    **options: Unpack[InputOptions],
) -> Export:
    """Writes a model to the C++ file `output` and a header, with a resolver and a self-test.

    The self-test holds the first steps of each input, or else seeded ones. If TFLM cannot run the
    model on the board, this raises ModelError and writes nothing.
    """
    check_names(export, options, InputOptions)
    source, notebook = Path(output), Notebook()
    with notebook.collecting():
        header, file = header_for(source), ModelFile.of(model)
        _check_paths(source, header, [*file.paths, *paths_among(inputs), *only_paths(labels)])
        chosen = replace(
            board_for(file, board), variables_apart=False
        )  # the self-test has one arena
        with about(file.path):
            surveyed = survey(network := read(content := file.read()))
            verdict = verdict_on(file.path, surveyed, chosen, ChipBudget())
        if not verdict.ok or not (arena := verdict._arena):
            raise FailsOnBoard(verdict)

        # The self-test also accepts a newer TFLM's multipliers, unless it is told not to.
        arithmetic: ToolOptions = {"legacy_multipliers": bool(legacy_multipliers)}
        if obstacle_to_computing(surveyed, chosen) is None:
            arithmetic["board"] = chosen.chip or chosen.name
        setup = Setup.load(model, cast(ToolOptions, options) | arithmetic)
        names = _labels(setup, labels)
        files = setup.find(inputs, [source, header])
        setup.announce(files)
        runs = _runs(setup, files)
        if any(problem.op == "UNIDIRECTIONAL_SEQUENCE_LSTM" for problem in verdict.problems):
            runs = [[step] for run in runs for step in run]  # the board would lose the state
        with about(file.path):
            test = make_self_test(setup.model, runs)
        host_arena = judge(surveyed, BOARDS["wheel"]).arena or arena
        facts = file.path.name, content, network, chosen, arena, host_arena, test, names
        SourceFiles(*facts).save(source)
        if test.is_constant:
            caution("the answers are the same at every step; an input that moves them tests more")
    return Export(
        model=str(file.path),
        source=str(source),
        header=str(header),
        board=chosen.name,
        arena_bytes=arena.least_bytes,
        self_test=SelfTestFacts(f"{prefix_for(source)}_self_test", test.steps, test.nbytes),
        _verdict=verdict,
        _origin=f"from {counted(min(len(files), _MOST_FILES), 'input')}"
        if files
        else "of seeded inputs",
        _notebook=notebook,
    )


def _check_paths(source: Path, header: Path, inputs: Sequence[Path]) -> None:
    check_targets([source, header], inputs)
    check_beside_inputs([source], inputs)
    if header.exists() and not is_ours(header):
        raise ValueError(
            f"{header}: tinykernels did not write it, so it will not be overwritten; "
            f"move it, or give {named('output')} another name"
        )


def _labels(setup: Setup, labels: Labels | None) -> list[str]:
    """Returns the names of the classes of the output that is the model's answer."""
    widths = {head.width for head in likely_heads(setup.graph)}
    if len(widths) > 1 and labels is not None:
        raise ValueError(
            f"{named('labels')}: the model has several outputs, and none is the answer"
        )
    return (labels_for(setup, labels, widths.pop()) or []) if len(widths) == 1 else []


def _runs(setup: Setup, files: Sequence[InputFile]) -> list[list[Block]]:
    if not files:
        with about(setup.path):
            return [seeded_steps(setup.model)]
    # Inputs that lie apart are likelier to be of different classes.
    count = min(len(files), _MOST_FILES)
    runs, taken = [], [files[k * (len(files) - 1) // max(count - 1, 1)] for k in range(count)]
    if len(files) > count:
        tell(f"the self-test holds only {count} of the {len(files):,} inputs")
    if setup.reading.normalize:
        caution(f"{named('normalize')} is no part of the model, so the firmware must do the same")
    for file in taken:
        with about(file.location):
            runs.append(first_steps(setup.model, setup.stream(file), len(taken)))
    return runs
