"""Finds the right answers for a data set, in whichever form people keep them."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ..._engine.graph import Array
from ..arrays.reader import doubt_about_order
from ..errors import about
from ..reading import as_keys
from ..setup import InputSource, PathLike, Setup
from ..sources import kind_of, kind_of_input
from ..spelling import given, named
from .arrays import from_archive, from_samples
from .dataset import AnswerShape, Dataset
from .files import from_folders, from_table
from .lists import of_array, read_list
from .logs import from_logs

# A file, or a number, a name or a row for each sample.
TruthSource = PathLike | Array | Sequence[Any]
TruthColumn = str | int | Sequence[str | int]


def find_dataset(
    setup: Setup,
    data: InputSource,
    truth: TruthSource | None,
    column: TruthColumn | None,
    ignored: Collection[Path],
    answer: AnswerShape,
) -> Dataset:
    keys = () if column is None else as_keys(column, "truth_column")
    key, ignored = ",".join(keys) or None, [*setup.sources, *ignored]
    table = Path(truth) if isinstance(truth, str | os.PathLike) else None
    if isinstance(data, str | os.PathLike):
        if not os.path.exists(data):
            raise ValueError(f"{data}: expected a folder or a file, found nothing")
        if table and os.path.exists(table) and table.samefile(data):  # it holds its own truth
            truth = table = None
        if os.path.isdir(data) and truth is None and key is None:
            return from_folders(Path(data), ignored)
        if os.path.isdir(data) and truth is not None:
            if table is None or kind_of(table) == "npy":
                raise ValueError(
                    f"{data}: a folder's files have no order, so {named('truth')} must be a table "
                    "that names them"
                )
            return from_table(Path(data), table, key, ignored)

    if isinstance(data, tuple) and (doubt := doubt_about_order(setup.graph.inputs)):
        raise ValueError(f"{doubt}, in a dict")
    if not (files := setup.find([data], ignored)):
        raise ValueError("expected at least one input")
    if truth is None:
        if len(files) == 1 and kind_of_input(files[0]) == "npz":
            return from_archive(setup, files[0], key, answer)
        if key is None:
            raise ValueError(
                f"{files[0].location}: pass {given('truth')} with the right answers, or for a log "
                f"that holds them, {given('truth_column')}"
            )
        return from_logs(setup, files, keys, answer)
    with about(source := str(table or named("truth"))):
        decimal, width = setup.reading.decimal, answer.size // answer.rows
        entries = read_list(table, keys, decimal, width) if table else of_array(truth, keys)
    if len(files) == 1:
        return from_samples(setup, files[0], entries, source, answer)
    if not all(file.held for file in files):
        raise ValueError(f"give one file of samples, or a folder whose files {source} names")
    if len(files) != len(entries.values):
        raise ValueError(
            f"there are {len(files):,} arrays, but {source} has {len(entries.values):,}"
        )
    return Dataset(source, files, entries)
