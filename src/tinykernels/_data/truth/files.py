"""Data sets with a truth for each file: in a folder for each class, or in a table."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from ..errors import about
from ..folders import InputFile, files_in, inputs_in, is_hidden, some_of
from ..kinds import READABLE, kind_by_name
from ..notes import caution
from ..regular import open_regular
from ..spelling import given
from ..text import open_text
from .dataset import Dataset, Truth
from .file_table import Names, TruthRow, read_truth
from .numbering import are_alike


def from_folders(folder: Path, ignored: Collection[Path]) -> Dataset:
    found = inputs_in(folder, takes_images=True, ignored=ignored, is_data_set=True)
    owners = [file.name.partition("/")[0] for file in found]
    with os.scandir(folder) as entries:
        folders = {e.name for e in entries if os.path.isdir(e) and not is_hidden(e.name)}
    if not (used := folders & set(owners)):
        raise ValueError(
            f"{folder}: expected a folder for each class; for a table of classes, "
            f"pass {given('truth')}, and for logs with a column of them, {given('truth_column')}"
        )
    if loose := [file.name for file, owner in zip(found, owners, strict=True) if owner not in used]:
        caution(f"in no class's folder, so not counted: {some_of(loose)}")
    files = [file for file, owner in zip(found, owners, strict=True) if owner in used]
    truth = Truth.of_names(owner for owner in owners if owner in used)
    return Dataset(str(folder), files, truth, folders=folders)


def from_table(folder: Path, table: Path, column: str | None, ignored: Collection[Path]) -> Dataset:
    found = files_in(folder, [table, *ignored])
    with about(table), open_regular(table) as stored, open_text(stored) as text:
        entries = read_truth(text, Names(file.name for file in found), column)
        listed: dict[int | str, TruthRow] = {}
        for entry in entries:
            first = listed.setdefault(entry.name if entry.file is None else entry.file, entry)
            if first is not entry and not are_alike(first.label, entry.label):
                raise ValueError(
                    f"lines {first.line} and {entry.line} give {entry.name} two classes"
                )
        if repeats := len(entries) - len(listed):
            caution(f"a file counts once, though {repeats} of the rows repeat another")
        unlisted = [file.name for position, file in enumerate(found) if position not in listed]
        if unlisted := [n for n in unlisted if kind_by_name(n) in READABLE]:
            caution(f"it gives no class for these, which are not counted: {some_of(unlisted)}")

    def file_of(key: int | str, entry: TruthRow) -> InputFile:
        file = InputFile(str(folder / key), key) if isinstance(key, str) else found[key]
        return file._replace(window=entry.window) if entry.window else file

    files = [file_of(key, entry) for key, entry in listed.items()]
    return Dataset(str(table), files, Truth.of_names(entry.label for entry in listed.values()))
