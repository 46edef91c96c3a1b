"""Compares every bit with TFLM, LiteRT or a board."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Unpack

from ..._data.arrays.reader import Block
from ..._data.errors import FILE_ERRORS, reason
from ..._data.folders import InputFile
from ..._data.notes import Note, Notebook, listening
from ..._data.options import ToolOptions, check_names
from ..._data.regular import read_head
from ..._data.setup import InputSource, ModelSource, Setup, paths_among
from ..._data.sources import FileProgress
from ..._data.spelling import given, named
from ..._engine.runtime.arguments import as_bounded
from ..peers.child import ChildError
from ..progress import progress
from ..result import Result
from .dump import DumpSource
from .log import has_keyed_lines
from .reference import Reference, open_reference
from .report import Difference

if TYPE_CHECKING:
    from ..page import Page

Agreement = Literal["equal", "different", "error"]

_LOG_HEAD_BYTES = 1 << 16
_MOST_STEPS = 1 << 40


@dataclass(kw_only=True)
class VerifiedInput:
    """Holds the comparison on one input. After an `error`, the later fields say nothing."""

    input: str
    result: Agreement
    error: str | None = None
    compared: list[str] = field(default_factory=list)
    steps: int = 0
    differing_steps: int = 0
    ignored_values: int = 0
    first_difference: Difference | None = None
    first_output_difference: Difference | None = None
    largest_difference: float = 0
    warnings: list[str] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list, repr=False)

    def as_json(self) -> dict[str, Any]:
        keys = [key for key in vars(self) if not key.startswith("_")]
        return {key: getattr(self, key) for key in (keys if self.error is None else keys[:3])}


@dataclass(kw_only=True)
class Verification(Result):
    """Holds the comparisons on all inputs. It is true if every one was equal."""

    against: str
    tolerance: float
    frontend: dict[str, Any] | None = field(repr=False)
    inputs: list[VerifiedInput]

    @property
    def result(self) -> Agreement:
        """Gives "different" if any input differs, or else "error" if any could not be compared."""
        found = {entry.result for entry in self.inputs}
        return "different" if "different" in found else "error" if "error" in found else "equal"

    @property
    def ok(self) -> bool:
        return self.result == "equal"

    def _facts(self) -> dict[str, Any]:
        keys = "against", "tolerance", "result", "frontend", "inputs"
        return {key: getattr(self, key) for key in keys}

    def _show_problems(self, page: Page) -> None:
        for entry in self.inputs:
            if entry.error is not None:
                page.complain(f"{entry.input}: could not compare: {entry.error}")
            for warning in entry.warnings:
                if warning not in entry._lines:
                    page.warn(f"{entry.input}: {warning}")

    def _show(self, page: Page) -> None:
        for entry in self.inputs:
            style = "green" if entry.result == "equal" else "bold red"
            for number, line in enumerate(entry._lines):
                page.say(
                    f"  {line}" if number else f"{entry.input}: {line}", "" if number else style
                )
        if len(self.inputs) > 1:
            results = [entry.result for entry in self.inputs]
            equal, different, failed = (results.count(k) for k in ("equal", "different", "error"))
            page.say(f"{equal} equal, {different} different, {failed} not compared", "bold")


def verify(
    model: ModelSource,
    *inputs: InputSource,
    against: DumpSource = "tflm",
    only: str | Sequence[str] | None = None,
    steps: int | None = None,
    seed: int = 0,
    tolerance: float = 0,
    **options: Unpack[ToolOptions],
) -> Verification:
    """Compares every bit with `against`: "tflm", "litert", or a board's dump.

    Each input starts from fresh state. Without any, there are `steps` inputs drawn from `seed`, or
    the dump's own. A dump needs every output at every step, unless `only` names the keys to
    compare. With a `tolerance`, stored values may differ by that much.
    """
    check_names(verify, options, ToolOptions)
    if steps is not None:
        steps = as_bounded(steps, named("steps"), 1, _MOST_STEPS)
    is_named, notebook = isinstance(against, str | os.PathLike), Notebook()
    with notebook.collecting():
        setup = Setup.load(model, options)
        files = setup.find(inputs, paths_among([against]) if is_named else [])  # type: ignore[list-item]
        if steps and files:
            raise ValueError(
                f"{named('steps')} is for seeded inputs; others are compared to the end"
            )
        with open_reference(setup.model, against, steps, seed, tolerance, only) as reference:
            feed = setup.announce(files)
            entries = [_on_file(reference, setup, file, notebook) for file in files]
            if not files:
                with progress("comparing"):
                    entries = [
                        _on_stream(reference, reference.default_name, reference.default_stream)
                    ]
    return Verification(
        model=str(setup.path),
        against=str(against) if is_named else "arrays",
        tolerance=float(tolerance),
        frontend=feed.as_json() if feed else None,
        inputs=entries,
        _notebook=notebook,
    )


def _on_file(
    reference: Reference, setup: Setup, file: InputFile, notebook: Notebook
) -> VerifiedInput:
    notes: list[Note] = []
    with progress("comparing", file.nbytes) as advance, listening(notes.append):
        stream = setup.stream(file)
        stream.report = FileProgress(advance)
        entry = _on_stream(reference, file.location, stream)
    if entry.error and _is_log(file):
        entry.error, notes = f"it is a board's log, so give it with {given('against')}", []
    notebook.add(file.location, notes)
    return entry


def _on_stream(reference: Reference, name: str, stream: Iterable[Block]) -> VerifiedInput:
    try:
        finding = reference.compare(stream)
    except (*FILE_ERRORS, ChildError) as error:
        return VerifiedInput(input=name, result="error", error=reason(error))
    return VerifiedInput(
        input=name,
        result="equal" if finding.is_equal else "different",
        compared=finding.compared,
        steps=finding.steps,
        differing_steps=finding.differing_steps,
        ignored_values=finding.ignored_values,
        first_difference=finding.first,
        first_output_difference=finding.first_output,
        largest_difference=finding.largest_difference,
        warnings=finding.warnings + finding.hints,
        _lines=finding.lines(),
    )


def _is_log(file: InputFile) -> bool:
    with contextlib.suppress(*FILE_ERRORS):
        return has_keyed_lines(read_head(file.location, _LOG_HEAD_BYTES))
    return False
