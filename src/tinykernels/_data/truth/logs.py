"""Logs that hold their truth in a column, beside the samples."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ..._engine.graph import Array
from ..errors import FILE_ERRORS, reason
from ..folders import InputFile
from ..notes import muted
from ..regular import open_regular
from ..setup import Setup
from ..sources import kind_of_input
from ..spelling import named
from ..tables.feed import open_log
from ..tables.reader import Table
from ..text import folded, open_text
from .dataset import Dataset, Truth, by_window


def from_logs(setup: Setup, files: Sequence[InputFile], column: str) -> Dataset:
    """Reads only the truth. The samples are read when they are run."""
    keys = tuple(key.strip() for key in column.split(","))
    logs, parts, spans, unread = [], [], [], []
    for file in files:
        try:
            with muted():
                truth, is_mixed = _read_windows(setup, log := file._replace(no_inputs=keys))
        except FILE_ERRORS as error:
            unread.append((file.location, reason(error)))
            continue
        logs.append(log)
        parts.append(truth)
        spans.append(is_mixed)
    if not logs:
        raise ValueError(": ".join(unread[0]))
    counts, truth = list(map(len, spans)), Truth.joined(parts)
    return Dataset(f"column {column!r}", logs, truth, counts, np.concatenate(spans), unread=unread)


def _read_windows(setup: Setup, file: InputFile) -> tuple[Truth, Array]:
    if file.held or kind_of_input(file) not in ("table", "raw"):
        raise ValueError(f"it is no table, so it has no {named('truth_column')}")
    with open_regular(file.location) as stored, open_text(stored) as text:
        log = open_log(text, setup.graph.inputs, setup.reading, file.no_inputs)
        return by_window(read_columns(log.table, log.others), log.length, log.hop)


def read_columns(table: Table, columns: Sequence[int]) -> Truth:
    """Returns the truth of each row: numbers, or the words of a single column."""
    if columns[1:] or columns[0] in table.numeric:
        return Truth(np.concatenate(list(table.numbers(columns))))
    written = Truth.of_names(itertools.chain.from_iterable(table.words(columns[0])))
    # Words that differ only in their letter case are one, in its most frequent spelling.
    spellings = {folded(word): word for word, _ in reversed(written.uses().most_common())}
    places = {key: place for place, key in enumerate(spellings)}
    values = written.translated({word: places[folded(word)] for word in written.names or ()})
    return Truth(values.astype(np.int32), list(spellings.values()))
