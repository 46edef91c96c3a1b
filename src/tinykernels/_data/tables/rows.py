"""The lines of a CSV file of any length, and their cells."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from ..._engine.graph import Array
from ..._engine.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS
from ..notes import tell
from .numerals import is_number

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_SPREADSHEET_ERROR = re.compile(r"#(N/?[AVD]|[A-Z\u00c0-\u00de/0]+[!?])")
_MONITOR_STAMP = re.compile(r"\d\d:\d\d:\d\d[.:]\d{3} -?> ")  # Arduino's and PlatformIO's
_STRETCH_CHARACTERS = 1 << 17
_HEAD_LINES = 256
_HEAD_CHARACTERS = 1 << 16


def is_lost(cell: str) -> bool:
    """Tells whether this is what Excel shows, and may save, for a value too wide for its column."""
    return len(cell) > 2 and not cell.strip("#")


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # without blanks around them, or empty ones at the end

    @property
    def is_comment(self) -> bool:
        first = self.cells[0]
        is_cell = _SPREADSHEET_ERROR.fullmatch(first) or self._starts_with_lost_value()
        return first.startswith("#") and not is_cell

    def _starts_with_lost_value(self) -> bool:
        # Unlike a comment such as "### run 2", a row of values goes on with numbers.
        if not self.cells[1:] or not is_lost(self.cells[0]):
            return False
        are_values = [is_number(cell) or is_lost(cell) for cell in self.cells[1:]]
        return are_values[0] or 2 * sum(are_values) > len(are_values)

    def uncommented(self, width: int) -> Row:
        # NumPy writes headings behind a #, but a # may also head a column.
        if self.cells[0] == "#":
            return Row(self.line, self.cells[1:]) if len(self.cells) > width else self
        return Row(self.line, [self.cells[0].lstrip("# "), *self.cells[1:]])


class Lines:
    """`head` has the first lines that hold anything, from which to infer the layout."""

    def __init__(self, text: IO[str]) -> None:
        self.unended_line: int | None = None  # the last, once it is read, if it has no line break
        # Once it is set, `rows` offers it each stretch of lines, and yields what it accepts.
        self.read_stretch: Callable[[str], Array | None] | None = None
        self._text, self._waiting = text, deque[str]()
        self._skipped = 0  # the lines of such stretches
        self._rest = self._read()
        self._first: list[str] = []
        self.head: list[str] = []
        self.declared_separator: str | None = None  # as Excel takes it, in a line such as sep=;
        length = 0
        for line in self._rest:
            declared = None if self.head else re.match(r'"?sep=([\t;|, ])', line)
            if declared:
                self.declared_separator = declared[1]
            elif line.strip('\t;|, "\n'):
                self.head.append(line)
            self._first.append("\n" if declared or not line.strip() else line)
            length += len(line)
            if len(self.head) >= (_HEAD_LINES if length < _HEAD_CHARACTERS else 4):
                break

    def __iter__(self) -> Iterator[str]:
        """Yields the rows from the first. Can be read once."""
        return itertools.chain(self._first, self._rest)

    def _read(self) -> Iterator[str]:
        is_stamped = False
        for number, line in enumerate(iter(self._next_line, ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise ValueError(f"a line is past the limit of {MAX_LINE_CHARACTERS:,} characters")
            if not line.endswith("\n"):
                self.unended_line = number + self._skipped
            if stamp := _MONITOR_STAMP.match(line):
                if not is_stamped:
                    tell("the times that a serial monitor put before its lines are ignored")
                line, is_stamped = line[stamp.end() :], True
            is_filler = line.startswith("```") or not line.strip("\0")
            yield "\n" if is_filler else line.strip("\x1a\ufeff")

    def _next_line(self) -> str:
        return (
            self._waiting.popleft()
            if self._waiting
            else self._text.readline(MAX_LINE_CHARACTERS + 1)
        )

    def _stretches(self) -> Iterator[Array]:
        """Yields stretches up to the first that must be read line by line."""
        while self.read_stretch and not self._waiting:
            if not (stretch := self._text.read(_STRETCH_CHARACTERS) + self._next_line()):
                return
            is_whole = stretch.endswith("\n") and len(stretch) <= MAX_LINE_CHARACTERS
            if not is_whole or (numbers := self.read_stretch(stretch)) is None:
                self._waiting.extend(io.StringIO(stretch, newline="\n"))
            else:
                self._skipped += stretch.count("\n")
                yield numbers

    def rows(self, separator: str) -> Iterator[Row | Array]:
        """Yields all rows that are not empty. Can be read once."""
        ended = False

        def lines() -> Iterator[str]:
            nonlocal ended
            yield from self
            ended = True

        reader = csv.reader(_spaced(lines(), separator), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if ended:
                    raise csv.Error("a quotation mark is never closed")
                if len(cells) > MAX_COLUMNS:
                    raise csv.Error(f"it is past the limit of {MAX_COLUMNS:,} cells")
                if cells := _tidied(cells):
                    yield Row(line, cells)
                if self.read_stretch and reader.line_num >= len(self._first):
                    yield from self._stretches()
                line = reader.line_num + self._skipped + 1
        except csv.Error as error:
            raise ValueError(f"line {line}: {error}") from None


def split(line: str, separator: str) -> list[str]:
    """Splits one line by itself."""
    try:
        lines = _spaced(iter([line]), separator)
        return _tidied(next(csv.reader(lines, delimiter=separator, skipinitialspace=True), []))
    except csv.Error:
        return []


def _spaced(lines: Iterator[str], separator: str) -> Iterator[str]:
    return (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines


def _tidied(cells: list[str]) -> list[str]:
    # Firmware may print a comma before each tab, or a semicolon at the end of a line.
    cells = [cell.strip().rstrip(",;") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
