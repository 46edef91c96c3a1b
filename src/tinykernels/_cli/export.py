"""tinykernels export"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .._board.boards import BOARDS
from .._board.verdict import arena_of, judge, problem_lines
from .._data.arrays.reader import Block
from .._data.errors import about
from .._data.folders import InputFile, check_beside_inputs
from .._data.outputs import check_targets, is_ours
from .._data.setup import Setup, find_model
from .._engine.tflite import read
from .._model import read_file_or_bytes
from .._tools.export.self_test import first_steps, make_self_test, seeded_steps
from .._tools.export.source import Export, header_for, prefix_for
from . import options
from .check import board_option, show_verdict
from .console import complain, counted, print_json, say, warn
from .options import PATH

_MOST_FILES = 4


@click.command()
@options.model_argument
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option(
    "-o",
    "--output",
    "source",
    required=True,
    type=PATH,
    metavar="FILE.cc",
    help="The source file. Its header is written beside it.",
)
@board_option
@options.json_option
@options.input_options
@options.legacy_option
def export(
    model_path: Path,
    inputs: Sequence[Path],
    source: Path,
    board: str,
    as_json: bool,
    **loading: Any,
) -> int:
    """Write a model as C++ for TFLM, with its resolver, arena size and a self-test.

    The self-test holds the first steps of each INPUT, which is as for run, or else seeded inputs.

    Exits with 1, and writes nothing, if TFLM cannot run the model on the board.
    """
    header, (path, _) = header_for(source), find_model(model_path)
    check_targets([source, header], [model_path, path, *inputs])
    check_beside_inputs([source], inputs)
    if header.exists() and not is_ours(header):
        raise ValueError(
            f"{header}: tinykernels did not write it, so it will not be overwritten; "
            "move it, or give -o another name"
        )
    with about(path):
        content = read_file_or_bytes(path)
        network = read(content)
        verdict = judge(network, BOARDS[board])
    if not verdict.ok or not (arena := arena_of(verdict)):
        show_verdict(verdict, f"{path.name}: ", stderr=True)
        complain("nothing was written")
        return 1

    setup = Setup.load(model_path, **loading)
    files = setup.find(inputs, [source, header])
    options.say_feed(setup, files, as_json)
    runs = _runs(setup, files)
    with about(path):
        test = make_self_test(setup.model, runs)
    Export(path.name, content, network, BOARDS[board], arena, test).save(source)

    for kind, line in problem_lines(verdict):
        say(line, "yellow" * (kind == "warning"), stderr=True)
    if test.is_constant:
        warn("the answers are the same at every step; an INPUT that moves them tests more")
    function = f"{prefix_for(source)}_self_test"
    if as_json:
        paths = {"model": str(path), "source": str(source), "header": str(header)}
        facts = {"function": function, "steps": test.steps, "bytes": test.nbytes}
        print_json(paths | {"board": board, "arena_bytes": arena.least_bytes, "self_test": facts})
    else:
        say(f"wrote {source} and {header}, for an arena of {arena.least_bytes:,} bytes on {board}")
        origin = f"from {counted(len(runs), 'input')}" if files else "of seeded inputs"
        say(f"{function}: {counted(test.steps, 'step')} {origin}, in {test.nbytes:,} bytes")
    return 0


def _runs(setup: Setup, files: Sequence[InputFile]) -> list[list[Block]]:
    if not files:
        with about(setup.path):
            return [seeded_steps(setup.model)]
    if len(files) > _MOST_FILES:
        warn(f"the self-test holds only the first {_MOST_FILES} of the {len(files):,} inputs")
    runs, taken = [], files[:_MOST_FILES]
    for file in taken:
        with about(file.path):
            runs.append(first_steps(setup.model, setup.stream(file.path), len(taken)))
    return runs
