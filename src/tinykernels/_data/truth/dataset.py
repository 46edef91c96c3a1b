"""Files, and the right answer for each of them or for each of their samples."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._engine.graph import FLOAT64, Array
from ..folders import InputFile
from ..tables.numerals import MARKS, BadCell, Numerals


class Truth(NamedTuple):
    """Holds right answers as they were written. What they mean is for a task to say."""

    values: Array  # [entries, width]: numbers or, with `names`, the place of each among those
    names: list[str] | None = None
    headings: Sequence[str] = ()  # of its columns

    @classmethod
    def of_names(cls, names: Iterable[str]) -> Truth:
        places: dict[str, int] = defaultdict(itertools.count().__next__)
        values = np.fromiter(map(places.__getitem__, names), np.int32)
        return cls(values[:, None], list(places))

    @classmethod
    def joined(cls, parts: Sequence[Truth]) -> Truth:
        if all(part.names is None for part in parts):
            return parts[0]._replace(values=np.concatenate([part.values for part in parts]))
        return cls.of_names(name for part in parts for name in part.as_names().spelled_out())

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def where(self, chosen: Array | slice) -> Truth:
        return self._replace(values=self.values[chosen])

    def as_numbers(self, decimal: str | None = None) -> Array:
        """Raises ValueError for a name that is no number."""
        if self.names is None:
            return self.values
        try:
            return Numerals(MARKS.get(decimal or ""), None).read(self.names)[self.values]
        except BadCell as error:
            raise ValueError(f"{self.names[error.position][:40]!r} {error}") from None

    def as_names(self) -> Truth:
        if self.names is not None:
            return self
        numbers, places = np.unique(self.values.astype(FLOAT64), return_inverse=True)
        names = [str(number).removesuffix(".0") for number in (numbers + 0.0).tolist()]
        return Truth(places.reshape(self.values.shape), names)

    def spelled_out(self) -> list[str]:
        assert self.names is not None
        return [self.names[place] for place in self.values.ravel().tolist()]

    def uses(self) -> Counter[str]:
        """Counts each name that is used."""
        assert self.names is not None
        counts = np.bincount(self.values.ravel(), minlength=len(self.names)).tolist()
        return +Counter(dict(zip(self.names, counts, strict=True)))

    def translated(self, meanings: dict[str, int]) -> Array:
        """Returns each entry's number, which is 0 for a name that has none."""
        assert self.names is not None
        return np.array([meanings.get(name, 0) for name in self.names], np.int64)[self.values]


class Dataset(NamedTuple):
    source: str  # of the truth, for messages
    files: list[InputFile]
    truth: Truth
    counts: list[int] | None = None  # each file's entries, unless each file has one as a whole
    spans: Array | None = None  # for each window of a log, whether its rows differ in their truth
    folders: Collection[str] = ()  # if those name the classes; the empty ones too
    unread: Sequence[tuple[str, str]] = ()  # the logs whose truth could not be read, and why

    @property
    def single(self) -> Array | slice:
        """Picks the entries that have a single truth."""
        return slice(None) if self.spans is None else ~self.spans


class AnswerShape(NamedTuple):
    """Says what a step gives: `size` values, in so many `rows` that are each an answer."""

    size: int
    rows: int


def by_window(rows: Truth, length: int, hop: int, answer: AnswerShape) -> tuple[Truth, Array]:
    """Returns the truth of each window's last row, and whether any of its rows has another.

    A window that gives several answers, as a batch does, is cut into a part for each.
    """
    values, count = rows.values, len(rows.values)
    if count < length:
        raise ValueError(f"one step needs {length} rows, but it has {count}")
    part = length if length % answer.rows or rows.width == answer.size else length // answer.rows
    firsts = np.add.outer(np.arange(0, count - length + 1, hop), np.arange(0, length, part)).ravel()
    changes = np.concatenate(([0], np.cumsum((values[1:] != values[:-1]).any(axis=1))))
    truth, spans = rows.where(firsts + part - 1), changes[firsts + part - 1] != changes[firsts]
    if rows.names is not None and "" in rows.names:
        spans |= truth.values[:, 0] == rows.names.index("")
    return truth, spans
