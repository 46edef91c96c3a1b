"""Files with known classes: in a folder for each class, or in a table."""

from __future__ import annotations

import contextlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import about
from ..folders import InputFile, files_in, inputs_in, is_hidden, some_of
from ..kinds import READABLE, kind_by_name
from ..notes import caution, tell
from ..regular import open_regular
from ..spelling import given
from ..text import folded, open_text
from .truth import Names, TruthRow, read_truth

_MOST_SPELLED = 64  # classes in a message


class Dataset(NamedTuple):
    files: list[InputFile]
    classes: list[int]  # of each file
    labels: list[str]


def from_folders(
    folder: Path,
    labels: Sequence[str] | None,
    count: int,
    ignored: Collection[Path],
    doubt: str | None,
) -> Dataset:
    # `doubt` is the error for a model that only the classes can show to be a classifier.
    found = inputs_in(folder, takes_images=True, ignored=ignored, is_data_set=True)
    owners = [file.name.partition("/")[0] for file in found]
    with os.scandir(folder) as entries:
        folders = {e.name for e in entries if os.path.isdir(e) and not is_hidden(e.name)}
    if not (used := folders & set(owners)):
        raise ValueError(
            f"{folder}: expected a folder for each class; for a table of classes, "
            f"pass {given('truth')}"
        )
    if loose := [file.name for file, owner in zip(found, owners, strict=True) if owner not in used]:
        caution(f"in no class's folder, so not counted: {some_of(loose)}")
    with about(folder):
        keeps_empty = labels is None and len(folders) == count
        with _doubting(doubt):
            numbers, names = _number(folders if keeps_empty else used, labels, count, "folder")
        _check_fit(numbers, count, doubt)
    files = [file for file, owner in zip(found, owners, strict=True) if owner in used]
    return Dataset(files, [numbers[owner] for owner in owners if owner in used], names)


def from_table(
    folder: Path,
    truth: Path,
    column: str | None,
    labels: Sequence[str] | None,
    count: int,
    ignored: Collection[Path],
    doubt: str | None,
) -> Dataset:
    found = files_in(folder, [truth, *ignored])
    with about(truth), open_regular(truth) as stored, open_text(stored) as text:
        names = Names(file.name for file in found)
        entries = read_truth(text, names, column)
        with _doubting(doubt):
            numbers, class_names = _number([e.label for e in entries], labels, count, "class")
        listed: dict[int | str, TruthRow] = {}
        for entry in entries:
            first = listed.setdefault(entry.name if entry.file is None else entry.file, entry)
            if numbers[first.label] != numbers[entry.label]:
                raise ValueError(
                    f"lines {first.line} and {entry.line} give {entry.name} two classes"
                )
        _check_fit(numbers, count, doubt)
        if repeats := len(entries) - len(listed):
            caution(f"a file counts once, though {repeats} of the rows repeat another")
        unlisted = [file.name for position, file in enumerate(found) if position not in listed]
        if unlisted := [n for n in unlisted if kind_by_name(os.path.splitext(n)[1]) in READABLE]:
            caution(f"it gives no class for these, which are not counted: {some_of(unlisted)}")
    files = [
        InputFile(str(folder / key), key) if isinstance(key, str) else found[key] for key in listed
    ]
    return Dataset(files, [numbers[entry.label] for entry in listed.values()], class_names)


class _TwoOrders(ValueError):
    """The folders fit the output in two ways."""


@contextlib.contextmanager
def _doubting(doubt: str | None) -> Iterator[None]:
    """Adds to an error about the classes that the model may have none."""
    try:
        yield
    except ValueError as error:
        if doubt is None or isinstance(error, _TwoOrders):
            raise
        raise ValueError(f"{error}. {doubt}") from None


def _check_fit(numbers: dict[str, int], count: int, doubt: str | None) -> None:
    if doubt and (found := len(set(numbers.values()))) < count:
        raise ValueError(f"it has classes for only {found} of {count} output values. {doubt}")


def _number(
    spelled: Collection[str], labels: Sequence[str] | None, count: int, noun: str
) -> tuple[dict[str, int], list[str]]:
    """Returns each name's class, and each class's name in its most frequent spelling."""
    uses = Counter(spelled)
    names = sorted(uses, key=lambda name: (uses[name], name))
    if labels is not None:
        return _by_labels(names, labels, noun), list(labels)
    numbers = {name: number for name in names if (number := _as_number(name)) is not None}
    if len(numbers) == len(names) and noun == "folder":
        _check_one_order(numbers, count)
    if len(numbers) == len(names) and max(numbers.values()) < count:
        tell(f"each {noun} is taken for the number of an output, from 0")
        return numbers, [str(number) for number in range(count)]
    if numbers and noun == "class":
        odd = some_of(sorted(name for name in names if numbers.get(name, count) >= count))
        raise ValueError(f"expected classes from 0 to {count - 1}, found {odd}")
    spellings = {name: name if len(names) == count else folded(name) for name in names}
    ordered = list({key: name for name, key in spellings.items()}.values())
    ordered.sort(key=numbers.__getitem__ if len(numbers) == len(names) else str)
    if len(ordered) != count:
        raise ValueError(
            f"the model has {count} classes, but found {len(ordered)} ({some_of(ordered)}); "
            f"pass {given('labels')} to say which is which"
        )
    tell(f"the classes are taken in the order of their names: {some_of(ordered)}")
    places = {spellings[name]: number for number, name in enumerate(ordered)}
    return {name: places[key] for name, key in spellings.items()}, ordered


def _check_one_order(numbers: dict[str, int], count: int) -> None:
    """Keras and torchvision sort folders as text, so that 10 comes before 2."""
    if len(numbers) == count:
        as_numbers = sorted(numbers, key=numbers.__getitem__)
    elif max(numbers.values()) < count:  # the other classes had folders in training
        digits, spelled = min(map(len, numbers)), {number: name for name, number in numbers.items()}
        as_numbers = [spelled.get(number) or str(number).zfill(digits) for number in range(count)]
    else:
        return
    as_text = sorted(as_numbers)
    if any(
        ours != theirs and ours in numbers for ours, theirs in zip(as_numbers, as_text, strict=True)
    ):
        keras, plain = (
            ",".join(order) if count <= _MOST_SPELLED else f"{','.join(order[:4])},..."
            for order in (as_text, as_numbers)
        )
        raise _TwoOrders(
            "its folders sort in one order as numbers, and in another as Keras and torchvision "
            f"sort them; pass {given('labels', keras)} if one of those read them in training, "
            f"or else {given('labels', plain)}"
        )


def _by_labels(names: Collection[str], labels: Sequence[str], noun: str) -> dict[str, int]:
    # A name may be a number, or differ from its label as _silence_ does from Silence.
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for number, label in enumerate(labels):
        exact.setdefault(label, []).append(number)
        loose.setdefault(_bare(label), []).append(number)
    found = {name: exact.get(name) or loose.get(_bare(name), []) for name in sorted(names)}
    for name, fitting in found.items():
        if not fitting and (index := _as_number(name)) is not None and index < len(labels):
            found[name] = [index]
        elif len(fitting) != 1:
            problem = "fits several" if fitting else "is none"
            raise ValueError(f"the {noun} {name!r} {problem} of the labels {some_of(list(labels))}")
    return {name: fitting[0] for name, fitting in found.items()}


def _bare(name: str) -> str:
    return re.sub(r"(?<=\w)-(?!\d)|[\s_]", "", folded(name)) or name


def _as_number(name: str) -> int | None:
    found = re.fullmatch(r"([0-9]{1,9})([.,]0+)?", name)
    return int(found[1]) if found else None
