"""Lines and tables, for a terminal or a string. Users' names always stay plain text."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from typing import IO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from .._data.notes import Note
from .._data.text import printable
from .wording import counted

_MOST_NOTES = 20
_MOST_FOLDED_ROWS = 100


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")  # rich would exit with 1, "different"


class Page:
    """Writes results to one stream, and errors and warnings to another."""

    def __init__(self, results: IO[str], problems: IO[str]) -> None:
        self._results, self._problems = (
            _Console(file=file, markup=False, emoji=False, highlight=False, force_jupyter=False)
            for file in (results, problems)
        )

    @property
    def is_ascii(self) -> bool:
        return self._results.options.ascii_only

    def say(self, message: object = "", style: str = "", *, gap: bool = False) -> None:
        if gap:
            self._results.print()
        self._results.print(Text(printable(message), style), soft_wrap=True)

    def aside(self, message: object, style: str = "") -> None:
        self._problems.print(Text(printable(message), style), soft_wrap=True)

    def warn(self, message: object) -> None:
        self.aside(f"warning: {message}", "yellow")

    def complain(self, message: object) -> None:
        self.aside(f"error: {message}", "red")

    def _note(self, message: object) -> None:
        self.say(f"note: {message}", "dim")

    def notes(self, notes: Sequence[Note]) -> None:
        """Writes the first few notes, and then the first few warnings."""
        for is_warning, write, noun in (False, self._note, "note"), (True, self.warn, "warning"):
            texts = [note.text for note in notes if note.is_warning == is_warning]
            for text in texts[:_MOST_NOTES]:
                write(text)
            if more := len(texts[_MOST_NOTES:]):
                write(f"and {counted(more, f'more {noun}')}")

    def table(
        self,
        headings: Sequence[str],
        rows: Sequence[Sequence[object]],
        styles: Sequence[str] = (),
        *,
        folds: bool = True,
    ) -> None:
        """Writes a table. A heading that starts with ">" is for numbers; other columns may fold.

        A long table is not folded, which takes a millisecond a row.
        """
        cells, styles = [list(map(printable, row)) for row in rows], styles or [""] * len(rows)
        layout = _folded if folds and len(rows) <= _MOST_FOLDED_ROWS else _aligned
        self._results.print(layout(headings, cells, styles), crop=False)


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
        widest = max(lengths)
        gaps = [" " * (widest - length) for length in lengths]
        pair = (gaps, cells) if heading.startswith(">") else (cells, gaps)
        columns.append(map(str.__add__, *pair))
    return Segments(
        Segment("  ".join(line).rstrip() + "\n", Style.parse(style) if style else None)
        for *line, style in zip(*columns, ["bold", *styles], strict=True)
    )
