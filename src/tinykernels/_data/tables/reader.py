"""Tables of samples, as spreadsheets and loggers save them."""

from __future__ import annotations

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, cast

from ..._engine.graph import Array
from ..notes import caution, tell
from ..spelling import given
from ..text import folded
from .clean import clean_numbers, clean_words
from .numerals import MARKS, BadCell, Numerals, is_number
from .plotter import plotted_names, plotted_rows
from .rows import SEPARATORS, Lines, Row, is_lost, split

_BLOCK_CELLS = 1 << 15
_JUDGED_LINES = 40
_GAP = re.compile(r"(?i)|[-+]?(nan|inf(inity)?)|#?n/?a|null|none")
_JSON = re.compile(r'\s*(\{\s*("|$)|\[[\s\[]*([-+.\de]+\s*,|\{|$))')
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|mean|average):?")


class Table:
    """The layout is inferred from the first rows, and every later row must keep to it.

    `usual_width` is the width that the caller expects, which may settle what `1,5` means.
    """

    def __init__(self, text: IO[str], decimal: str | None, usual_width: int) -> None:
        lines, mark = Lines(text), MARKS[decimal] if decimal else None
        _refuse_json(lines.head)
        self._lines = lines
        rows: Iterator[Row | Array]
        if plotted := plotted_names(lines.head):
            self._separator, rows = ",", plotted_rows(lines, plotted)
        else:
            self._separator = lines.declared_separator or _separator(lines.head, mark, usual_width)
            rows = lines.rows(self._separator)
        self._numerals = Numerals(mark, "," if self._separator in "; " else None)
        head = cast(list[Row], list(itertools.islice(rows, len(lines.head) + bool(plotted))))
        self.numeric = _numeric_columns([row for row in head if not row.is_comment])
        start, self._headings = _find_start(head, self.numeric)
        self._heading_cells = [heading.cells for heading in self._headings]
        self.sample = [row.cells for row in head[start:] if self._is_data(row)]
        self._rows = itertools.chain(head[start:], rows)

        names = self._headings[0].cells if self._headings else []
        usual = Counter(map(len, self.sample)).most_common(1)[0][0]
        self._width = max(usual, len(names), self.numeric[-1] + 1)
        self.names = names + [""] * (self._width - len(names))
        self.columns = [k for k, name in enumerate(self.names) if name or any(self.cells(k))]
        self._describe(head[:start], bool(plotted))

    def cells(self, column: int) -> list[str]:
        """Returns the cells of the first rows."""
        return [row[column] if column < len(row) else "" for row in self.sample]

    def title(self, column: int) -> str:
        return repr(self.names[column]) if self.names[column] else self.key(column)

    def key(self, column: int) -> str:
        """Returns the form of a heading that `find` compares."""
        name = self.names[column]
        is_plain = name and "," not in name and self.names.count(name) == 1
        return name if is_plain else str(bisect.bisect_left(self.columns, column))

    def find(self, key: str) -> list[int]:
        """Columns by a heading, a number from 0, or a range such as 1-3."""
        for form in (str, folded, _without_unit):
            for heading in self._headings:
                names = enumerate(heading.cells[: self._width])
                found = [k for k, name in names if name and form(name) == form(key)]
                if len(found) > 1:
                    raise ValueError(f"{len(found)} columns are named {key!r}; give a number")
                if found:
                    return found
        if numbers := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", key):
            first, last = int(numbers[1]), int(numbers[2] or numbers[1])
            if first <= last < len(self.columns):
                return self.columns[first : last + 1]
        raise ValueError(
            f"there is no column {key!r}; the columns are {self.listing()}. "
            "Numbers from 0, or a range such as 1-3, name them too"
        )

    def listing(self) -> str:
        more = " ..." if len(self.columns) > 12 else ""
        return ", ".join(map(self.title, self.columns[:12])) + more

    def numbers(self, columns: Sequence[int]) -> Iterator[Array]:
        """Blocks of float64 [rows, columns]. The file is read once."""
        least, block = max(*columns, self.numeric[-1]) + 1, list[Row]()
        for row in self._data_rows():
            if isinstance(row, Row):
                block.append(row)
                if len(block) < _BLOCK_CELLS // self._width:
                    continue
            if block:
                yield self._values(block, columns, least)
                block = []
                # The first block has shown how the numbers are written.
                self._lines.read_stretch = lambda text: self._if_clean(text, columns, least)
            if not isinstance(row, Row):
                yield row
        if block:
            yield self._values(block, columns, least)

    def words(self, column: int) -> Iterator[list[str]]:
        """Yields blocks of one column's cells, for the same rows as `numbers`."""
        block: list[str] = []
        self._lines.read_stretch = lambda text: self._words_if_clean(text, column)
        for row in self._data_rows():
            if not isinstance(row, Row):
                block += row.tolist()
            elif len(row.cells) > self._width:
                raise ValueError(self._misfit(row))
            else:
                block.append("".join(row.cells[column : column + 1]))
            if len(block) >= _BLOCK_CELLS:
                yield block
                block = []
        yield block

    def _words_if_clean(self, text: str, column: int) -> Array | None:
        is_heading = bool(self.names[column]) and self.names[column] in text
        return None if is_heading else clean_words(text, self._separator, column)

    def _if_clean(self, text: str, columns: Sequence[int], least: int) -> Array | None:
        separator, last_line = self._separator, text.rstrip().rpartition("\n")[2]
        headings = (separator.join(cells) for cells in self._heading_cells)
        if _SUMMARY.match(last_line.lstrip()) or any(heading in text for heading in headings):
            return None
        return clean_numbers(text, separator, self._numerals.mark, columns, least, self._width)

    def _values(self, block: list[Row], columns: Sequence[int], least: int) -> Array:
        for row in block:
            if not least <= len(row.cells) <= self._width:
                raise ValueError(self._misfit(row))
        if _SUMMARY.fullmatch(block[-1].cells[0]):
            raise ValueError(f"line {block[-1].line} sums up other rows; remove it")
        chosen = [cells[k] for _, cells in block for k in columns]
        try:
            return self._numerals.read(chosen, len(columns)).reshape(len(block), len(columns))
        except BadCell as error:
            at, column = divmod(error.position, len(columns))
            cell = chosen[error.position]
            place = f"line {block[at].line}, column {self.title(columns[column])}"
            problem = f"{cell[:40]!r} {error}" if cell else "the cell is empty"
            if is_lost(cell):
                problem += "; widen the column in the spreadsheet, and save it again"
            raise ValueError(f"{place}: {problem}") from None

    def _data_rows(self) -> Iterator[Row | Array]:
        skipped = 0
        for row in self._rows:
            if not isinstance(row, Row) or self._is_data(row):
                yield row
            elif self._is_cut_off(row):
                caution(f"its last line, {row.line}, breaks off and is left out")
            else:
                skipped += 1
        if skipped:
            tell(f"skipped {skipped} of its rows, as comments or repeated headings")

    def _is_data(self, row: Row) -> bool:
        # A logger that restarts writes its headings again.
        if self.numeric == [0] and len(row.cells) == 1 and is_lost(row.cells[0]):
            return True
        return not (row.is_comment or row.cells in self._heading_cells or self._is_cut_off(row))

    def _is_cut_off(self, row: Row) -> bool:
        # A logger may be stopped in the middle of a line.
        if row.line != self._lines.unended_line or row.is_comment:
            return False
        return len(row.cells) - (row.cells[-1] in ("-", "+")) <= self.numeric[-1]

    def _misfit(self, row: Row) -> str:
        text = self._separator.join(row.cells)[:60]
        return f"line {row.line} has {len(row.cells)} of the table's {self._width} cells: {text!r}"

    def _describe(self, above: Sequence[Row], is_plotted: bool) -> None:
        cells = f" with {SEPARATORS[self._separator]} between cells" if self._width > 1 else ""
        headings = f"headings in line {self._headings[0].line}" if self._headings else "no headings"
        layout = " with a name before each value" if is_plotted else f"{cells}, {headings}"
        tell(f"read as a table{layout}")
        named = [heading.line for heading in self._headings[:1]]
        if skipped := [row for row in above if row.line not in named]:
            more = f", and {len(skipped) - 1} more" if skipped[1:] else ""
            text = self._separator.join(skipped[0].cells)[:40]
            tell(f"skipped line {skipped[0].line} ({text!r}){more} above the numbers, as a title")


def _refuse_json(head: Sequence[str]) -> None:
    # Its brackets would hide the first and last columns. One such line may be a title.
    if head and _JSON.match(head[0]) and re.search(r"[\[\]{}]", "".join(head[1:] or head)):
        raise ValueError("it holds JSON or lists in brackets; save the numbers as CSV or .npy")


def _without_unit(name: str) -> str:
    return folded(re.split(r"[(\[]", name)[0]) or name


def _separator(head: Sequence[str], mark: str | None, usual_width: int) -> str:
    lines = [line for line in head if not line.lstrip().startswith("#")]
    judged = [line[:4096] for line in lines if re.search(r"\d", line)][-_JUDGED_LINES:]
    for separator in "\t;|":
        rows = [list(filter(None, split(line, separator))) for line in judged]
        if 2 * sum(len(row) > 1 and any(map(is_number, row)) for row in rows) >= max(len(rows), 1):
            return separator
    if _is_one_column(lines, mark, usual_width):
        return ";"

    def share_of_numbers(separator: str) -> float:
        rows = [list(filter(None, split(line, separator))) for line in judged]
        return sum(sum(map(is_number, row)) / len(row) for row in rows if row)

    return max(", ", key=share_of_numbers)


def _is_one_column(lines: Sequence[str], mark: str | None, usual_width: int) -> bool:
    """Lines such as 1,5 hold a number with a decimal comma, or two whole numbers."""
    texts = [line.strip("; \t\n") for line in lines]
    above = list(itertools.takewhile(lambda text: not is_number(text), texts))
    cells = texts[len(above) :]
    pairs = [cell for cell in cells if re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", cell)]
    if not pairs or not all(is_number(cell, ",") for cell in cells):
        return False
    if mark is not None:
        return mark == ","
    if (above and "," in above[-1]) or usual_width == 2:
        return False
    is_shown = len(pairs) < len(cells) or any(re.search(r"^-0,|,0\d", pair) for pair in pairs)
    if is_shown or above or usual_width == 1:
        return True
    raise ValueError(
        f"{pairs[0]!r} may be 2 columns, or 1 with a decimal comma; "
        f"pass {given('decimal', 'point')} or {given('decimal', 'comma')}"
    )


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Returns the columns of the pattern that accounts for the most numbers."""
    votes: Counter[tuple[int, ...]] = Counter()
    for row in reversed(rows):
        pattern = tuple(k for k, cell in enumerate(row.cells) if is_number(cell))
        votes[pattern] += len(pattern)
    if not votes.total():
        found = f", but {' '.join(rows[0].cells)[:40]!r}" if rows else ""
        raise ValueError(f"it is text with no rows of numbers at its start{found}")
    return list(votes.most_common(1)[0][0])


def _find_start(rows: Sequence[Row], numeric: Sequence[int]) -> tuple[int, list[Row]]:
    """Returns where the numbers start, and the rows that name their columns, likeliest first."""

    def numbers_in(row: Row) -> list[bool]:
        return [k < len(row.cells) and is_number(row.cells[k]) for k in numeric]

    def is_heading(row: Row) -> bool:
        named = sum(k < len(row.cells) and not _GAP.fullmatch(row.cells[k]) for k in numeric)
        if row.cells and is_lost(row.cells[-1]):
            return False
        return not any(numbers_in(row)) and named >= max(len(numeric) - 1, min(len(numeric), 2))

    start = next(k for k, row in enumerate(rows) if all(numbers_in(row)) and not row.is_comment)
    if _counts_columns(rows[start], rows[start + 1 :]):
        return start + 1, [rows[start]]
    above = [row.uncommented(len(rows[start].cells)) for row in rows[:start]]
    if (
        last := next((k for k in reversed(range(start)) if is_heading(above[k])), None)
    ) is not None:
        headings = list(itertools.takewhile(is_heading, reversed(above[: last + 1])))
        return last + 1, sorted(headings, key=_holds_units)
    for position, row in enumerate(rows[:start]):  # a damaged first row is no title
        found = numbers_in(row)
        if not row.is_comment and (
            found[0]
            or is_lost(row.cells[0])
            or all(map(_GAP.fullmatch, row.cells))
            or 2 * sum(found) > len(found)
        ):
            return position, []
    return start, []


def _counts_columns(row: Row, below: Sequence[Row]) -> bool:
    # pandas names columns 0, 1, 2 and so on, and writes a mark in every float.
    names = list(filter(None, row.cells))
    if len(names) < 2 or not below or names != [str(k) for k in range(len(names))]:
        return False
    return not any(cell.lstrip("-").isdecimal() for r in below for cell in r.cells[-len(names) :])


def _holds_units(row: Row) -> bool:
    cells = list(filter(None, row.cells))
    return len(set(cells)) < len(cells) or all(cell[0] in "([" for cell in cells)
