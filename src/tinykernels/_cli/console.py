"""What the commands print: tables, JSON, errors and progress. Names always stay plain text."""

from __future__ import annotations

import contextlib
import errno
import json
import math
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from .._data.notes import Note
from .._data.text import printable

_QUIET_SECONDS = 0.5  # work that is over by then shows no progress
_MOST_NOTES = 20
_MOST_FOLDED_ROWS = 100


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")  # rich would exit with 1, "different"


_bar_consoles: list[Console] = []  # a bar's own console prints above it


def console(stderr: bool = False) -> Console:
    if stderr and _bar_consoles:
        return _bar_consoles[-1]
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(message: object = "", style: str = "", *, stderr: bool = False, gap: bool = False) -> None:
    if gap:
        console(stderr).print()
    console(stderr).print(Text(printable(message), style), soft_wrap=True)


def warn(message: object) -> None:
    say(f"warning: {message}", "yellow", stderr=True)


def show_note(note: Note, *, stderr: bool = True) -> None:
    if note.is_warning:
        warn(note.text)
    else:
        say(note.text, stderr=stderr)


def show_notes(notes: Sequence[Note], as_json: bool) -> None:
    for is_warning, noun in (False, "note"), (True, "warning"):
        alike = [note for note in notes if note.is_warning == is_warning]
        for note in alike[:_MOST_NOTES]:
            show_note(note, stderr=as_json)
        if more := len(alike[_MOST_NOTES:]):
            say(f"and {counted(more, f'more {noun}')}", stderr=as_json or is_warning)


def complain(message: object) -> None:
    say(f"error: {message}", "red", stderr=True)


def show_rows(
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    styles: Sequence[str] = (),
    *,
    folds: bool = True,
) -> None:
    """A table. A heading that starts with ">" is for numbers, and other columns may fold.

    A long table is not folded, which takes a millisecond a row.
    """
    cells, styles = [list(map(printable, row)) for row in rows], styles or [""] * len(rows)
    layout = _folded if folds and len(rows) <= _MOST_FOLDED_ROWS else _aligned
    console().print(layout(headings, cells, styles), crop=False)


def _folded(headings: Sequence[str], rows: list[list[str]], styles: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in map(printable, headings):
        if heading.startswith(">"):
            table.add_column(heading[1:], justify="right", no_wrap=True)
        else:
            table.add_column(heading, overflow="fold")
    for row, style in zip(rows, styles, strict=True):
        table.add_row(*map(Text, row), style=style)
    return table


def _aligned(headings: Sequence[str], rows: list[list[str]], styles: Sequence[str]) -> Segments:
    titles, columns = [printable(heading.removeprefix(">")) for heading in headings], []
    for heading, cells in zip(headings, zip(titles, *rows, strict=True), strict=True):
        lengths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
        gaps = [" " * (widest - length) for widest in [max(lengths)] for length in lengths]
        pair = (gaps, cells) if heading.startswith(">") else (cells, gaps)
        columns.append(map(str.__add__, *pair))
    return Segments(
        Segment("  ".join(line).rstrip() + "\n", Style.parse(style) if style else None)
        for *line, style in zip(*columns, ["bold", *styles], strict=True)
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(name: str, length: int) -> str:
    """The converter's names differ at their ends."""
    return name if len(name) <= length else f"...{name[3 - length :]}"


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}" if minutes else f"{hundredths / 100:.2f}s"


def print_json(document: Any) -> None:
    try:
        encoded = json.dumps(document, allow_nan=False)
    except ValueError:
        encoded = json.dumps(_finite(document))
    print(encoded, flush=True)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become "nan", "inf" and "-inf"."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


@contextlib.contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances a bar, which shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.progress import Progress

    bar = Progress(console=console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(title, total=total)
    timer = threading.Timer(_QUIET_SECONDS, bar.start)
    timer.start()
    _bar_consoles.append(bar.console)
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        _bar_consoles.pop()
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
