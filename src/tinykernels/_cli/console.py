"""Prints results and progress on the terminal."""

from __future__ import annotations

import contextlib
import json
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from .._data.notes import Note, listening
from .._tools.page import Page
from .._tools.progress import Advance

if TYPE_CHECKING:
    from .._tools.result import Result

Shown = TypeVar("Shown", bound="Result")

_QUIET_SECONDS = 0.5  # work that is over by then shows no progress


def terminal(*, aside: bool = False) -> Page:
    """Returns a page on standard output or, with `aside`, on standard error alone."""
    return Page(sys.stderr if aside else sys.stdout, sys.stderr)


def report(tool: Callable[[], Shown], as_json: bool) -> Shown:
    """Calls a tool, and prints its answer and then its notes. They also precede an error."""
    remarks, notes = terminal(aside=as_json), list[Note]()
    try:
        with listening(notes.append):
            result = tool()
        if as_json:
            print(json.dumps(result.as_json()), flush=True)
        else:
            result._show(terminal())
        notes += result._notebook.on_files(joined=True)
    finally:
        remarks.notes(notes)
    result._show_problems(remarks)
    return result


def status_of(result: Result) -> int:
    return 0 if result.ok else 1


@contextlib.contextmanager
def progress_bar(title: str, total: int | None) -> Iterator[Advance]:
    """Gives a function that advances a bar, which shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(title, total=total)
    timer = threading.Timer(_QUIET_SECONDS, bar.start)
    timer.start()
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
