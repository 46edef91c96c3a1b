"""Tables that give each file's class, or its value."""

from __future__ import annotations

import itertools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import IO, NamedTuple

from ..folders import ByteWindow
from ..kinds import kind_by_suffix
from ..notes import tell
from ..spelling import given
from ..tables.headings import names_class
from ..tables.rows import SEPARATORS, Lines, Row, split
from ..text import folded

_DEEPEST = 32  # folders in a path
_MOST_FILE_COLUMNS = 8  # in which the file is looked for


class TruthRow(NamedTuple):
    line: int
    name: str  # as the table has it
    file: int | None  # among the known names; None if it is not there
    label: str
    window: ByteWindow | None = None


class Names:
    """Finds a file by its path in the folder, or by less or more of it, in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {name: position for position, name in enumerate(names)}
        self._loose: list[dict[str, int | None]] = []

    def find(self, given: str) -> int | None:
        """Raises ValueError if several files fit."""
        path = given.replace("\\", "/")
        if path in self._exact:
            return self._exact[path]
        self._loose = self._loose or self._indexed()
        parts = folded(path).split("/")
        tails = ["/".join(parts[-count:]) for count in range(min(len(parts), _DEEPEST), 0, -1)]
        by_path, by_last_part = self._loose[:2], self._loose[2:]
        for table, keys in (
            *((t, tails) for t in by_path),
            *((t, tails[:1]) for t in by_last_part),
        ):
            for key in keys:
                if key in table and table[key] is None:
                    raise ValueError(f"{given!r} may be one of several files; give its whole path")
                if key in table:
                    return table[key]
        return None

    def _indexed(self) -> list[dict[str, int | None]]:
        """Indexes the files by path and by its last part, each with its suffix and without."""
        tables: list[dict[str, int | None]] = [{}, {}, {}, {}]
        for name, position in self._exact.items():
            whole, last = folded(name), folded(name).rpartition("/")[2]
            forms = whole, os.path.splitext(whole)[0], last, os.path.splitext(last)[0]
            for table, form in zip(tables, forms, strict=True):
                table[form] = None if form in table else position
        return tables


class _Cut(NamedTuple):
    """One way to cut the lines into cells."""

    separator: str
    joins_names: bool = False  # all words but the last, since a file's name may hold spaces

    def cells(self, parts: list[str]) -> list[str]:
        return [" ".join(parts[:-1]), parts[-1]] if self.joins_names and parts[2:] else parts


def read_truth(text: IO[str], names: Names, column: str | None = None) -> list[TruthRow]:
    """Returns an entry for each row. The file is in the column that names the most files.

    `column` is the heading or number of the class's column, if the user has given it.
    """
    lines = Lines(text)
    cut, file_column = _layout(lines, names)
    every = (Row(line, cut.cells(parts)) for line, parts in lines.rows(cut.separator))
    rows = [row for row in every if not row.is_comment or _names_file(row, file_column, names)]
    above = _rows_above(rows, file_column, names)
    titles = [row.cells for row in above]
    body = [row for row in rows[len(above) :] if row.cells not in titles]
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    headings = next((cells for cells in reversed(titles) if len(cells) >= usual), [])
    class_column = _class_column(body, headings, file_column, usual, column)

    skipped = f", and headings down to line {above[-1].line}" if above else ""
    title = repr(headings[class_column]) if headings else class_column
    layout = f"{SEPARATORS[cut.separator]} between cells{skipped}"
    tell(f"read as files and their classes, with {layout}; the class is in column {title}")
    # Only headings show which cell a shorter row lacks.
    least = max(file_column, class_column) + 1
    widths = range(least, len(headings) + 1) if headings else [usual]
    for row in body:
        if len(row.cells) not in widths or not row.cells[class_column]:
            raise ValueError(
                f"line {row.line}: expected {usual} cells with a class, found {row.cells[:8]}"
            )
    has_windows = not headings and _is_mlperf(body, file_column)
    return [
        TruthRow(
            line,
            cells[file_column],
            names.find(cells[file_column]),
            cells[class_column],
            ByteWindow(*map(int, cells[3:])) if has_windows and cells[3:] else None,
        )
        for line, cells in body
    ]


def _rows_above(rows: Sequence[Row], column: int, names: Names) -> list[Row]:
    """Returns the titles and headings, which must be told from the rows of missing files."""
    first = next((k for k, row in enumerate(rows) if _names_file(row, column, names)), 0)
    labels, width = {row.cells[-1] for row in rows[first:]}, len(rows[first].cells)
    usual_suffix = "".join(os.path.splitext(name)[1] for name in rows[first].cells[column:][:1])

    def is_title(row: Row) -> bool:
        if len(row.cells) != width:
            return True
        suffix = os.path.splitext(row.cells[column])[1]
        if usual_suffix:
            return not (kind_by_suffix(suffix) or suffix == usual_suffix)
        return not (kind_by_suffix(suffix) or row.cells[-1] in labels or row.cells[-1].isdecimal())

    return list(itertools.takewhile(is_title, rows[:first]))


def _class_column(
    body: Sequence[Row], headings: list[str], file_column: int, width: int, wanted: str | None
) -> int:
    """Raises ValueError where the table leaves a choice."""
    others = [k for k in range(max(width, len(headings))) if k != file_column]
    if wanted is not None:
        fitting = [k for k in others if headings and folded(headings[k]) == folded(wanted)]
        fitting = fitting or [k for k in others if str(k) == wanted.strip()]
    else:
        # pandas numbers its rows in a column without a heading.
        others = [k for k in others if not headings or headings[k] or k > 0]
        fitting = [k for k in others if headings and names_class(headings[k])]
        if len(others) == 1:
            return others[0]
        if not headings and _is_mlperf(body, file_column):
            return 2
        if _is_one_hot([row.cells[file_column + 1 :] for row in body]) and not fitting:
            raise ValueError("it has a column of 0 and 1 for each class; give the class in one")
    if len(fitting) == 1:
        return fitting[0]
    choices = [repr(headings[k]) if headings else str(k) for k in (fitting or others)[:12]]
    problem = (
        "cannot tell which column has the class" if wanted is None else f"no column {wanted!r}"
    )
    raise ValueError(f"{problem}; pass {given('truth_column')} with {' or '.join(choices)}")


def _is_mlperf(body: Sequence[Row], file_column: int) -> bool:
    # MLPerf Tiny's rows have a file, the number of classes, the class, and perhaps a window.
    if file_column or not all(len(row.cells) in (3, 5) for row in body):
        return False
    if not all(cell.isdecimal() and len(cell) < 10 for row in body for cell in row.cells[1:]):
        return False
    count = int(body[0].cells[1])
    return count > 1 and all(int(row.cells[1]) == count > int(row.cells[2]) for row in body)


def _is_one_hot(rows: Sequence[list[str]]) -> bool:
    return all(cells.count("0") == len(cells) - 1 > 0 and "1" in cells for cells in rows)


def _names_file(row: Row, column: int, names: Names) -> bool:
    return column < len(row.cells) and names.find(row.cells[column]) is not None


def _layout(lines: Lines, names: Names) -> tuple[_Cut, int]:
    """Returns the cut and the column under which the most of the first rows name a file."""
    found: dict[tuple[_Cut, int], int] = {}
    for separator in lines.declared_separator or SEPARATORS:
        for joins_names in (True, False) if separator == " " else (False,):
            cut = _Cut(separator, joins_names)
            rows = [cut.cells(split(line, separator)) for line in lines.head]
            for column in range(_MOST_FILE_COLUMNS):
                fitting = [
                    c[column] for c in rows if c[1:] and _names_file(Row(0, c), column, names)
                ]
                # The class 1 or the row number 1 would also fit a file named 1.png.
                whole = sum(bool(os.path.splitext(name)[1]) for name in fitting)
                found[cut, column] = whole + len(set(fitting))
    best = max(found, key=found.__getitem__)
    if not found[best]:
        start = f", such as {lines.head[-1].strip()[:60]!r}," if lines.head else ""
        raise ValueError(f"none of its first rows{start} names a file in the folder and a class")
    return best
