"""Lines such as `x:1,y:2`, which firmware prints for Arduino's Serial Plotter and its kin."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from .numerals import is_number
from .rows import Row

_BLANK = " \t\r\n,;|"
_NAMED_VALUE = re.compile(r"([^\W\d][^:=,;\t]*+)[:=]\s*+([^\s,;|]++)[\s,;|]*+")


def plotted_names(head: Sequence[str]) -> list[str]:
    """Returns the names that most lines put before their numbers, if any.

    One such line may be a title.
    """
    judged = [_named_values(line) for line in head if re.search(r"\d", line)]
    votes = Counter(tuple(row) for row in judged if any(map(is_number, row.values())))
    return next((list(names) for names, count in votes.items() if 2 * count > len(judged)), [])


def plotted_rows(lines: Iterable[str], names: list[str]) -> Iterator[Row]:
    # The names become headings. A line with other names, or with none, is a single cell.
    has_headings, wanted = False, set(names)
    for number, line in enumerate(lines, 1):
        if (values := _named_values(line)).keys() == wanted:
            if not has_headings:
                yield Row(number, names)
            has_headings = True
            yield Row(number, [values[name] for name in names])
        elif line.strip(_BLANK):
            yield Row(number, [line.strip()])


def _named_values(line: str) -> dict[str, str]:
    """Returns a line's named values, or none unless they make up the whole line."""
    text = line.replace('"', "").strip(_BLANK).removeprefix(">")  # as VS Code's plotter wants
    values: dict[str, str] = {}
    position = 0
    while (found := _NAMED_VALUE.match(text, position)) and found[1].strip() not in values:
        values[found[1].strip()], position = found[2], found.end()
    return values if position == len(text) else {}
