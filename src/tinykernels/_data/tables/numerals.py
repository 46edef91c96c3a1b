"""Numbers as text, with a decimal point or a decimal comma."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from ..._engine.graph import FLOAT64, Array, DType
from ..notes import tell
from ..spelling import given

MARKS = {"point": ".", "comma": ","}

_GROUPING = "'\u2019\u00a0\u202f"
_MINUS = "\u2212"


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}{_GROUPING}]\d{{3}})+)"
    return re.compile(rf"[-+{_MINUS}]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    mark: str.maketrans(mark + _MINUS, ".-", _GROUPING + other) for mark, other in (".,", ",.")
}
_OTHER = str.maketrans(".,", ",.")
_UNUSUAL = re.compile(r"[^-+.\deE\n]", re.ASCII)


def is_number(cell: str, marks: str = ".,") -> bool:
    return any(_PATTERNS[mark].fullmatch(cell) for mark in marks)


def exact_values(words: Sequence[str], dtype: DType) -> Array:
    """Reads values as a program prints those of a type.

    Integers are neither rounded nor saturated.
    """
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array(list(map(float, words))).astype(dtype)
    numbers = list(map(int, words))
    limits = np.iinfo(dtype if dtype.kind != "b" else np.uint8)
    if not all(limits.min <= number <= limits.max for number in numbers):
        raise ValueError(f"it has values that are not {dtype.name}")
    return np.array(numbers, dtype)


class BadCell(ValueError):
    """The message goes on from the cell's text."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


class Numerals:
    """Reads the cells of one file. Unless it is given, the first cell that shows it sets the mark.

    `usual_mark` is for numbers such as 1,234 that fit either.
    """

    def __init__(self, mark: str | None, usual_mark: str | None) -> None:
        self.mark, self._usual_mark = mark, usual_mark
        self._has_groups = False

    def read(self, cells: Sequence[str], width: int = 1) -> Array:
        """Takes the cells of `width` columns, row by row."""
        text = "\n".join(cells)
        if self.mark is None and ("," in text or "." in text):
            self.mark = self._shown_mark(cells, width)
            if self.mark == ",":
                tell("its numbers have decimal commas")
        if self.mark == ",":
            text = "?" if "." in text else text.replace(",", ".")
        if not _UNUSUAL.search(text):
            try:
                values = np.array(text.split("\n"), FLOAT64)
                if len(values) == len(cells) and np.isfinite(values).all():
                    return values
            except ValueError:
                pass
        return np.array([self._value(k, cell) for k, cell in enumerate(cells)], FLOAT64)

    def _shown_mark(self, cells: Sequence[str], width: int) -> str:
        doubtful: dict[str, int] = {}
        for position, cell in enumerate(cells):
            if cell.lstrip("-").isdecimal():
                continue
            marks = [mark for mark in ".," if is_number(cell, mark)]
            if len(marks) == 1:
                return marks[0]
            doubtful |= {m: position for m in marks if m in cell and m not in doubtful}
        comma, point = given("decimal", "comma"), given("decimal", "point")
        if "," not in doubtful:
            if "." in doubtful and self._usual_mark == ",":
                # Decimals of one length would be on every number of a column.
                if any(len({"." in cell for cell in cells[k::width]}) > 1 for k in range(width)):
                    advice = f"pass {point}, or {comma} if the point groups thousands"
                    raise BadCell(doubtful["."], f"can be read in two ways; {advice}")
                tell(f"the point in {cells[doubtful['.']]} is taken for a decimal point")
            return "."
        if self._usual_mark is None or "." in doubtful:
            advice = f"pass {comma}, or {point} if the comma groups thousands"
            raise BadCell(doubtful[","], f"can be read in two ways; {advice}")
        return self._usual_mark

    def _value(self, position: int, cell: str) -> float:
        mark = self.mark or "."
        if not is_number(cell, mark):
            if is_number(cell):
                name = "points" if mark == "." else "commas"
                raise BadCell(position, f"does not fit a table with decimal {name}")
            raise BadCell(position, "is not a number")
        if not self._has_groups and mark.translate(_OTHER) in cell:
            self._has_groups = True
            tell(f"the {mark.translate(_OTHER)!r} in numbers such as {cell} groups thousands")
        if not math.isfinite(value := float(cell.translate(_PLAIN[mark]))):
            raise BadCell(position, "is too large")
        return value
