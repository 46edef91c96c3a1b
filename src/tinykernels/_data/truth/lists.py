"""A truth for each sample, in their order: an array, an .npy file, or the rows of a text."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..._engine.graph import Array
from ..._engine.limits import MAX_HELD_BYTES
from ..arrays.reader import StoredArray, open_npy
from ..regular import open_regular
from ..sources import kind_of
from ..spelling import given
from ..tables.headings import names_class
from ..tables.numerals import is_number
from ..tables.reader import Table
from ..tables.rows import Lines
from ..text import open_text
from .dataset import Truth
from .logs import read_columns


def read_list(path: Path, column: str | None, decimal: str | None, usual_width: int) -> Truth:
    kind = kind_of(path)
    with open_regular(path) as file:
        if kind == "npy":
            return of_stored(open_npy(file, takes_text=True))
        if kind != "table":
            raise ValueError("expected an .npy file, or a text with a truth in each row")
        with open_text(file) as text:
            return _read_rows(text.read(MAX_HELD_BYTES), column, decimal, usual_width)


def of_stored(array: StoredArray) -> Truth:
    if array.nbytes > MAX_HELD_BYTES:
        raise ValueError(f"{array} is past the limit of {MAX_HELD_BYTES:,} bytes")
    return of_array(array.whole())


def of_array(given_truth: Any) -> Truth:
    array = np.asarray(given_truth)
    if array.dtype == object:  # as pandas has its names
        array = np.array(array.tolist())
    if not array.ndim or not array.size or array.dtype.kind not in "biufUS":
        found = f"{array.dtype}{list(array.shape)}"
        raise ValueError(f"expected a number, a name or a row for each sample, found {found}")
    rows = array.reshape(len(array), -1)
    if array.dtype.kind in "US":
        return _of_words(rows)
    if not (is_finite := np.isfinite(rows).all(axis=1)).all():
        raise ValueError(f"the truth of sample {is_finite.argmin()} is no finite number")
    return Truth(rows)


def _of_words(rows: Array) -> Truth:
    words, places = np.unique(rows, return_inverse=True)
    names = [w.decode(errors="replace") if isinstance(w, bytes) else w for w in words.tolist()]
    return Truth(places.reshape(rows.shape), names)


def _read_rows(content: str, column: str | None, decimal: str | None, usual_width: int) -> Truth:
    head = "".join(Lines(io.StringIO(content)).head)
    if not any(map(is_number, re.split(r'[,;|"\s]+', head))):
        return _of_lines(io.StringIO(content), column)
    table = Table(io.StringIO(content), decimal, usual_width)
    if column is None:
        return read_columns(table, _truth_columns(table))
    return read_columns(table, [k for key in column.split(",") for k in table.find(key.strip())])


def _of_lines(text: IO[str], column: str | None) -> Truth:
    words = [word for line in text if (word := line.strip(' \t\n",;'))]
    has_heading = bool(words) and (names_class(words[0]) or words[0] in (column, "y"))
    return of_array(words[has_heading:])


def _truth_columns(table: Table) -> Sequence[int]:
    columns = table.columns
    counter = [str(row) for row in range(len(table.sample))]
    if columns[1:] and not table.names[0] and (any(table.names) or table.cells(0) == counter):
        columns = [k for k in columns if k]  # pandas numbers its rows there
    headed = [k for k in columns if names_class(table.names[k])]
    if len(headed) == 1 or len(columns) == 1:
        return headed or columns
    if set(columns) <= set(table.numeric) and not headed:
        return columns
    raise ValueError(f"pass {given('truth_column')} with one of {table.listing()}")
