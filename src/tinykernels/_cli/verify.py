"""tinykernels verify"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from .._data.arrays.reader import Block
from .._data.errors import FILE_ERRORS, reason
from .._data.notes import Note, Notebook, listening
from .._data.regular import read_head
from .._data.setup import Setup
from .._data.sources import FileProgress
from .._tools.peers.child import ChildError
from .._tools.verify.log import has_keyed_lines
from .._tools.verify.reference import Reference, open_reference
from . import options
from .console import complain, print_json, progress, say, show_notes, warn
from .options import PATH

_STATUSES = {"different": 1, "error": 2, "equal": 0}  # the first that occurs is the verdict
_LOG_HEAD_BYTES = 1 << 16


@click.command()
@options.model_argument
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option(
    "--against",
    metavar="tflm|litert|DUMP",
    default="tflm",
    show_default=True,
    help="A runtime, or a file of tensors from a board.",
)
@click.option(
    "--only",
    metavar="KEY,...",
    help="Compare just these, such as output_1 or tensor_7.  [default: every output is needed]",
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    metavar="N",
    help="How many seeded inputs to use.  [default: 8 to 500, by the model's size]",
)
@click.option("--seed", type=click.IntRange(0), metavar="N", default=0, help="[default: 0]")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    metavar="T",
    default=0,
    help="Let stored values differ by this much: integers by T steps.  [default: every bit counts]",
)
@options.json_option
@options.input_options
@options.signature_option
@options.legacy_option
@options.target_option
def verify(
    model_path: Path,
    inputs: Sequence[Path],
    against: str,
    only: str | None,
    steps: int | None,
    seed: int,
    tolerance: float,
    as_json: bool,
    **loading: Any,
) -> int:
    """Compare every bit with TFLM, LiteRT or a board.

    INPUT is as for run. Without one, the inputs are seeded, or are those in the dump.

    Exits with 0 if equal, 1 if different, and 2 if it could not compare.
    """
    setup = Setup.load(model_path, **loading)
    files = setup.find(inputs, [Path(against)])
    if steps and files:
        raise click.UsageError("--steps is for seeded inputs; an INPUT is compared to its end")
    entries, notebook = [], Notebook()
    options.say_signature(setup.model, as_json)
    with open_reference(setup.model, against, steps, seed, tolerance, only) as reference:
        feed = options.say_feed(setup, files, as_json)
        for file in files:
            notes: list[Note] = []
            with progress("comparing", file.nbytes) as advance, listening(notes.append):
                stream = setup.stream(file.path)
                stream.report = FileProgress(advance)
                entry, lines = _compare(reference, str(file.path), stream)
            if entry["error"] and _is_log(file.path):
                entry["error"], notes = "it is a board's log, so give it with --against", []
            notebook.add(file.location, notes)
            entries.append(_shown(entry, lines, as_json))
        if not files:
            with progress("comparing", None):
                entry, lines = _compare(reference, reference.default_name, reference.default_stream)
            entries.append(_shown(entry, lines, as_json))

    show_notes(notebook.summary(), as_json)
    results = [entry["result"] for entry in entries]
    verdict = next(result for result in _STATUSES if result in results)
    if as_json:
        head = {
            "model": str(setup.path),
            "against": against,
            "tolerance": tolerance,
            "result": verdict,
        }
        print_json(head | {"frontend": options.describe_feed(feed), "inputs": entries})
    elif len(entries) > 1:
        equal, different, failed = map(results.count, ("equal", "different", "error"))
        say(f"{equal} equal, {different} different, {failed} not compared", "bold")
    return _STATUSES[verdict]


def _compare(
    reference: Reference, name: str, stream: Iterable[Block]
) -> tuple[dict[str, Any], list[str]]:
    try:
        report = reference.compare(stream)
    except (*FILE_ERRORS, ChildError) as error:
        return {"input": name, "result": "error", "error": reason(error)}, []
    entry = {
        "input": name,
        "result": "equal" if report.is_equal else "different",
        "error": None,
        "compared": report.compared,
        "steps": report.steps,
        "differing_steps": report.differing_steps,
        "ignored_values": report.ignored_values,
        "first_difference": report.first and report.first.as_json(),
        "first_output_difference": report.first_output and report.first_output.as_json(),
        "largest_difference": report.largest_difference,
        "warnings": report.warnings + report.hints,
    }
    return entry, report.lines()


def _is_log(path: Path) -> bool:
    with contextlib.suppress(*FILE_ERRORS):
        return has_keyed_lines(read_head(path, _LOG_HEAD_BYTES))
    return False


def _shown(entry: dict[str, Any], lines: list[str], as_json: bool) -> dict[str, Any]:
    name = entry["input"]
    if entry["error"] is not None:
        complain(f"{name}: could not compare: {entry['error']}")
    elif not as_json:
        say(f"{name}: {lines[0]}", "green" if entry["result"] == "equal" else "bold red")
        for line in lines[1:]:
            say(f"  {line}")
    for warning in entry.get("warnings", ()):
        if as_json or warning not in lines:
            warn(f"{name}: {warning}")
    return entry
