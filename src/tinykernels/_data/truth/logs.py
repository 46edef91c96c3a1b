"""Logs that hold their truth in a column, beside the samples."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ..._engine.graph import Array
from ..errors import FILE_ERRORS, reason
from ..folders import InputFile
from ..notes import muted
from ..setup import Setup
from ..sources import kind_of_input, open_table
from ..spelling import named
from ..tables.feed import open_log
from ..tables.reader import Table
from ..text import folded
from .dataset import AnswerShape, Dataset, Truth, by_window


def from_logs(
    setup: Setup, files: Sequence[InputFile], keys: tuple[str, ...], answer: AnswerShape
) -> Dataset:
    """Reads only the truth. The samples are read when they are run."""
    logs, parts, spans, unread = [], [], [], []
    for file in files:
        try:
            with muted():
                truth, is_mixed = _read_windows(setup, log := file._replace(no_inputs=keys), answer)
        except FILE_ERRORS as error:
            unread.append((file.location, reason(error)))
            continue
        logs.append(log)
        parts.append(truth)
        spans.append(is_mixed)
    if not logs:
        raise ValueError(": ".join(unread[0]))
    counts, truth = list(map(len, spans)), Truth.joined(parts)
    return Dataset(
        f"column {','.join(keys)!r}", logs, truth, counts, np.concatenate(spans), unread=unread
    )


def _read_windows(setup: Setup, file: InputFile, answer: AnswerShape) -> tuple[Truth, Array]:
    if not (file.held.frame is not None if file.held else kind_of_input(file) in ("table", "raw")):
        raise ValueError(f"it is no table, so it has no {named('truth_column')}")
    with open_table(file) as text:
        log = open_log(text, setup.graph.inputs, setup.reading, file.no_inputs)
        return by_window(read_columns(log.table, log.others), log.length, log.hop, answer)


def read_columns(table: Table, columns: Sequence[int]) -> Truth:
    """Returns the truth of each row: numbers, or the words of a single column."""
    if columns[1:] or columns[0] in table.numeric:
        headings = [table.names[column] for column in columns]
        return Truth(np.concatenate(list(table.numbers(columns))), headings=headings)
    written = Truth.of_names(itertools.chain.from_iterable(table.words(columns[0])))
    # Words that differ only in their letter case are one, in its most frequent spelling.
    spellings = {folded(word): word for word, _ in reversed(written.uses().most_common())}
    places = {key: place for place, key in enumerate(spellings)}
    values = written.translated({word: places[folded(word)] for word in written.names or ()})
    return Truth(values.astype(np.int32), list(spellings.values()))
