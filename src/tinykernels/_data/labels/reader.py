"""The names of a model's classes."""

from __future__ import annotations

import csv
import itertools
import json
import re
import zipfile
from pathlib import Path

from ..arrays.reader import ZIP_ERRORS, open_member
from ..errors import FILE_ERRORS, about, reason
from ..notes import caution, tell
from ..text import parse_json, text_of
from .literals import QUOTES, Entry, parse_literal, unquoted

_PLAIN_HEADINGS = (
    r"((class|display|label)[ _]?)?(labels?|class(es)?)|(class|display|label)[ _]?names?"
)
_HEADINGS = re.compile(
    rf"(?i){_PLAIN_HEADINGS}|names?|(key|wake)?[ _]?words?|categor(y|ies)|commands?|gestures?"
)
_TITLE = re.compile(
    r"(?i).*\w.*:|(.*[ _])?(labels|classes|categories|keywords)( (of|for|in) .*)?"
    r"|(label|class) ?(list|map)"
)
_MAY_BE_CLASS = re.compile(r"(?i)(key|wake)[ _]?word|command|gesture")
_COMMENT = re.compile(r'"?(#|//)')
_BACKGROUND = re.compile(
    r"(?i)_.*_|(silence|silent|unknown|background|noise|other|negative|none|filler)([ _-].*)?"
)
_MARK = r"(?::|=>|=|->)"
_NUMBER_FIRST = re.compile(rf"(?P<number>\d{{1,9}})(?P<gap>\s*(?:{_MARK}|[.)]|-\s)|\s)(?P<name>.+)")
_NAME_FIRST = re.compile(rf"(?P<name>.*?\S)(?P<gap> ?{_MARK} ?| - | \(| )(?P<number>\d{{1,9}})\)?")
_BULLET = re.compile(r"[-*\u2022]\s+")

_MOST_MEMBERS = 16
_MOST_OTHER_LINES = 1000  # comments and titles
_LONGEST_LINE = 1 << 12  # beyond it, a line is no title and holds no single label


def is_background(label: str) -> bool:
    """Tells whether the class means that nothing of interest was found."""
    return bool(_BACKGROUND.fullmatch(label))


def parse_labels(text: str, count: int) -> list[str]:
    # The form of the text decides how it is read. `count` only settles what that leaves open.
    labels, heading = _read(text.strip(), count)
    if len(labels) == count:
        return labels
    start = f", starting with {labels[0][:40]!r}" if labels else ""
    advice = ""
    if heading is not None and len(labels) == count - 1:
        advice = f". {heading[:40]!r} was read as a heading; if it is a class, number the lines"
    raise ValueError(
        f"the model has {count} classes, but found {len(labels)} labels{start}{advice}"
    )


def packed_labels(model: Path, count: int) -> list[str] | None:
    """Returns those in a zip appended to a model, where TFLite's metadata writers pack them."""
    try:
        if not (model.is_file() and zipfile.is_zipfile(model)):
            return None
        with zipfile.ZipFile(model) as archive:
            return _fitting_member(archive, count)
    except (*ZIP_ERRORS, *FILE_ERRORS) as error:
        caution(f"the labels in {model} are not used: {reason(error)}")
        return None


def _fitting_member(archive: zipfile.ZipFile, count: int) -> list[str] | None:
    files = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
    named = [name for name in files if re.search("(?i)label|class", name)]
    others = [name for name in files if name.lower().endswith(".txt") and count > 1]
    errors = []
    for name in (named or others)[:_MOST_MEMBERS]:
        try:
            with about(name), open_member(archive, name) as member:
                labels = parse_labels(text_of(member), count)
        except ValueError as error:
            errors.append(error)
        else:
            tell(f"labels: {name}, from the zip in the model's file")
            return labels
    if named:
        raise errors[0]
    return None


def _read(text: str, count: int) -> tuple[list[str], str | None]:
    """Returns the labels, and the line above them that was taken for a heading."""
    if re.match(r'\{\s*"[^"]*"\s*:\s*[\[{]', text) or re.match(r'\{[^{]*"labels"\s*:', text):
        text = _labels_of_json(text)
    lines = [line.strip() for line in text.split("\n") if not line.startswith("```")]
    lines = [line for line in lines if line.strip(',;"\t ') and not re.fullmatch("sep=.", line)]
    if len(lines) > 3 * count + _MOST_OTHER_LINES:
        return lines, None
    kept = [line for line in lines if not _COMMENT.match(line)]
    if len(kept) < count:  # then "#" and "#1" are labels, but "# words" is none
        kept = [line for line in lines if not re.match(r'"?(#+|//)(\s+\S|[^\W\d]{2})', line)]
    if (entries := parse_literal("\n".join(kept))) is not None:
        return _from_entries(entries), None
    for delimiter in "\t;," if len(kept) > 1 or count == 1 else "":  # a row is no table
        if labels := _from_table([_cells(line, delimiter) for line in kept]):
            return labels, None

    names = [line.strip(",;\t ") for line in kept]
    headings = list(itertools.takewhile(_is_heading, names[: min(2, len(names) - 1)]))
    if headings[1:] and len(names) == count + 1 and _HEADINGS.fullmatch(unquoted(headings[0])):
        headings.pop()  # a class such as "word", below the heading
    elif len(names) == count and headings and _MAY_BE_CLASS.fullmatch(unquoted(headings[0])):
        caution(f"{headings[0]!r} is taken for the first class, and not for a heading")
        headings = []
    return _from_lines(names[len(headings) :], count), headings[-1] if headings else None


def _is_heading(line: str) -> bool:
    name = unquoted(line)
    return len(name) < _LONGEST_LINE and bool(_HEADINGS.fullmatch(name) or _TITLE.fullmatch(name))


def _from_lines(lines: list[str], count: int) -> list[str]:
    if lines and all(map(_BULLET.match, lines)):
        lines = [_BULLET.sub("", line, count=1) for line in lines]
    if len(lines) == 1 and count > 1:
        return _from_row(lines[0], count)
    return _from_numbered(lines) or list(map(unquoted, lines))


def _from_row(line: str, count: int) -> list[str]:
    if line[0] in QUOTES and (entries := parse_literal(f"[{line}]")):
        return _from_entries(entries)
    rows = [_cells(line, delimiter) for delimiter in "\t;, "]
    fitting = [row for row in rows[:3] if len(row) == count]
    cells = next((row for row in fitting + rows if len(row) > 1), rows[0])
    if not cells:
        return []
    is_extra = len(cells) == count + 1 and _is_heading(cells[0])
    if is_extra or re.fullmatch(f"(?i){_PLAIN_HEADINGS}", cells[0]):
        cells = cells[1:]
    is_marked = any(re.search(_MARK, cell) for cell in cells)
    return (is_marked and _from_numbered(cells)) or list(map(unquoted, cells))


def _from_numbered(lines: list[str]) -> list[str] | None:
    """Lines such as "3 no" or "no: 3". After a mere space, a number may be part of a name."""
    if not lines or max(map(len, lines)) > _LONGEST_LINE:
        return None
    spaced = [" ".join(unquoted(line).split()) for line in lines]
    for pattern in _NUMBER_FIRST, _NAME_FIRST:
        found = [match for match in map(pattern.fullmatch, spaced) if match]
        is_marked = bool(found) and all(re.search(_MARK, match["gap"]) for match in found)
        is_marked &= not all(match["name"][0].isdecimal() for match in found)  # "16:9"
        if len(found) < len(lines):
            if is_marked and len(found) > len(lines) / 2:
                odd = next(line for line in spaced if not pattern.fullmatch(line))
                raise ValueError(f"most labels have a number, but {odd[:40]!r} has none")
            continue
        entries = [(match["number"], unquoted(match["name"])) for match in found]
        if is_marked:
            return _from_entries(list(entries))
        is_distinct = len({name for _, name in entries}) == len(entries) > 1  # unlike "class 1"
        if (pattern is _NUMBER_FIRST or is_distinct) and (labels := _in_order(entries)):
            return labels
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"cannot read the line {line[:40]!r}: {error}") from None
    return [cell.strip() for cell in cells if cell.strip()]


def _from_table(rows: list[list[str]]) -> list[str] | None:
    """Reads the names from a table with a column of numbers, first or last.

    Titles and headings have no number.
    """
    for number in (0, -1):
        is_entry = [
            len(row) > 1 and bool(re.fullmatch(r"\d{1,9}([.,]0+)?", row[number])) for row in rows
        ]
        if not any(is_entry) or not all(is_entry[(first := is_entry.index(True)) :]):
            continue
        numbers = [re.split("[.,]", row[number])[0] for row in rows[first:]]
        if _in_order([(n, "") for n in numbers]):
            names = _names(rows[first - 1] if first else [], rows[first:], number)
            return _in_order(list(zip(numbers, map(unquoted, names), strict=True)))
    return _named_column(rows)


def _names(headings: list[str], rows: list[list[str]], number: int) -> list[str]:
    if all(len(row) == 2 for row in rows):
        return [row[-1 - number] for row in rows]
    named = [k for k, heading in enumerate(headings) if _HEADINGS.fullmatch(heading)]
    named = [k for k in named if k != number % len(headings)]
    if len(named) != 1 or any(len(row) <= named[0] for row in rows):
        raise ValueError("the table has several columns; give one of them the heading 'label'")
    return [row[named[0]] for row in rows]


def _named_column(rows: list[list[str]]) -> list[str] | None:
    """Finds the column of names in a table without numbers."""
    headings, *body = list(itertools.dropwhile(lambda row: len(row) < 2, rows)) or [[]]
    named = [k for k, heading in enumerate(headings) if _HEADINGS.fullmatch(heading)]
    if len(named) == 1 and body and all(len(row) > named[0] for row in body):
        return [unquoted(row[named[0]]) for row in body]
    return None


def _in_order(entries: list[tuple[str, str]]) -> list[str] | None:
    """Returns the names, if their numbers count up from 0 or 1."""
    ordered = sorted((int(number), name) for number, name in entries)
    numbers = [number for number, _ in ordered]
    if numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1))):
        return [name for _, name in ordered]
    if len(numbers) > 2 and numbers[0] == 0 and numbers[-1] <= len(numbers):
        raise ValueError(f"the labels' numbers skip or repeat: {numbers[:20]}")
    return None


def _from_entries(entries: list[Entry]) -> list[str]:
    """Names alone, or each with its number on either side."""
    pairs = [(key, value) for key, value in entries if key is not None]
    if not pairs:
        return [value for _, value in entries]
    numbered = [
        side
        for side in (pairs, [(value, key) for key, value in pairs])
        if len(side) == len(entries) and all(re.fullmatch(r"\d{1,9}", n) for n, _ in side)
    ]
    if not numbered:
        raise ValueError("expected a JSON list of names, or an object of names and their numbers")
    if labels := next(filter(None, map(_in_order, numbered)), None):
        return labels
    numbers = sorted(int(number) for number, _ in numbered[0])
    raise ValueError(f"the labels' numbers must count up from 0 or 1, found {numbers[:20]}")


def _labels_of_json(text: str) -> str:
    data = parse_json(text)
    for key in "labels", "classes", "class_names", "names", "id2label":
        if isinstance(data.get(key), list | dict):
            return json.dumps(data[key])
    if all(isinstance(value, int) for value in data.values()):
        return text
    raise ValueError("expected a JSON list of names, or an object of names and their numbers")
