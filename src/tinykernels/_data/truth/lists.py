"""A truth for each sample, in their order: an array, an .npy file, or the rows of a text."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..._engine.graph import Array
from ..._engine.limits import MAX_HELD_BYTES
from ..arrays.reader import StoredArray, open_npy
from ..folders import some_of
from ..regular import open_regular
from ..sources import kind_of
from ..spelling import given, named
from ..tables.headings import names_class, names_no_measurement
from ..tables.numerals import is_number
from ..tables.reader import Table
from ..tables.rows import Lines
from ..text import folded, open_text
from .dataset import Truth
from .logs import read_columns


def read_list(path: Path, keys: Sequence[str], decimal: str | None, usual_width: int) -> Truth:
    kind = kind_of(path)
    with open_regular(path) as file:
        if kind == "npy":
            return of_array(whole(open_npy(file, takes_text=True)), keys)
        if kind != "table":
            raise ValueError("expected an .npy file, or a text with a truth in each row")
        if path.stat().st_size > MAX_HELD_BYTES:
            raise ValueError(f"it is past the limit of {MAX_HELD_BYTES:,} bytes")
        with open_text(file) as text:
            content = text.read()
    # pandas heads a column without a name with 0, which is no number of the truth.
    content = re.sub(r"\A,0\n", ",y\n", content)
    head = Lines(io.StringIO(content)).head
    if not any(map(is_number, re.split(r'[,;|"\s]+', "".join(head[1:] or head)))):
        return _of_words(content, keys)
    table = Table(io.StringIO(content), decimal, usual_width)
    if keys:
        return read_columns(table, [column for key in keys for column in table.find(key)])
    columns, counter = table.columns, [str(row) for row in range(len(table.sample))]
    if columns[1:] and not table.names[0] and (any(table.names) or table.cells(0) == counter):
        columns = [k for k in columns if k]  # pandas numbers its rows there
    chosen = _unasked([table.names[k] for k in columns])
    return read_columns(table, [columns[k] for k in chosen])


def whole(array: StoredArray) -> Array:
    if array.nbytes > MAX_HELD_BYTES:
        raise ValueError(f"{array} is past the limit of {MAX_HELD_BYTES:,} bytes")
    return array.whole()


def of_array(values: Any, keys: Sequence[str] = (), headings: Sequence[str] = ()) -> Truth:
    """Takes anything that NumPy makes an array of. A DataFrame brings its headings."""
    array, headings = (
        np.asarray(values),
        headings or [str(k) for k in getattr(values, "columns", ())],
    )
    if not array.ndim or not array.size:
        raise ValueError(
            f"expected a number, a name or a row for each sample, found {values!r:.60}"
        )
    rows = array.reshape(len(array), -1)
    if keys or headings:
        columns = [_column(key, headings, rows.shape[1]) for key in keys] or _unasked(headings)
        rows, headings = rows[:, columns], headings and [headings[k] for k in columns]
    if rows.dtype == object:  # as pandas has its names
        rows = np.array(rows.tolist())
    if rows.dtype.kind in "US":
        return _of_names(rows)._replace(headings=headings)
    if rows.dtype.kind not in "biuf":
        raise ValueError(f"expected a number, a name or a row for each sample, found {rows.dtype}")
    if not (is_finite := np.isfinite(rows).all(axis=1)).all():
        raise ValueError(f"the truth of sample {is_finite.argmin()} is no finite number")
    return Truth(rows, headings=headings)


def _of_names(rows: Array) -> Truth:
    words, places = np.unique(rows, return_inverse=True)
    names = [w.decode(errors="replace") if isinstance(w, bytes) else w for w in words.tolist()]
    if rows.shape[1] > 1 and set(map(folded, names)) == {"false", "true"}:  # from get_dummies
        return Truth(
            np.array([folded(name) == "true" for name in names])[places.reshape(rows.shape)]
        )
    return Truth(places.reshape(rows.shape), names)


def _of_words(content: str, keys: Sequence[str]) -> Truth:
    lines = Lines(io.StringIO(content))
    separator = max(",;\t|", key="".join(lines.head).count)
    rows = [cells for _, cells in lines.rows(separator)]
    if len(set(map(len, rows))) != 1:
        raise ValueError("expected rows with equally many cells")
    # A class comes up again, and a heading does not. A wrong guess would show in the count.
    first, others = rows[0], {cell for row in rows[1:] for cell in row}
    has_headings = others.isdisjoint(first) and (
        len(others) < len(rows) - 1 or names_class(first[-1])
    )
    return of_array(rows[has_headings:], keys, first if has_headings else ())


def _column(key: str, headings: Sequence[str], width: int) -> int:
    for spellings in headings, list(map(folded, headings)), list(map(str, range(width))):
        for form in {key, folded(key)}.intersection(spellings):
            return spellings.index(form)
    choices = some_of(list(headings) or [f"0 to {width - 1}"], 12)
    raise ValueError(f"{named('truth_column')}: there is no column {key!r}, but {choices}")


def _unasked(headings: Sequence[str]) -> list[int]:
    """Returns the column that is headed like a class, or else all of them."""
    headed = [k for k, heading in enumerate(headings) if names_class(heading)]
    if len(headed) == 1:
        return headed
    if headings[1:] and any(
        names_no_measurement(name) or folded(name) == "id" for name in headings
    ):
        raise ValueError(f"pass {given('truth_column')} with one of {some_of(list(headings), 12)}")
    return list(range(len(headings)))
