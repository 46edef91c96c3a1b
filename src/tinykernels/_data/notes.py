"""What a reader has to say without failing: how it chose to read a file, and what looks wrong."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Note(NamedTuple):
    text: str
    is_warning: bool = False
    leads: bool = False  # whether it is printed before the others


def _as_warning(note: Note) -> None:
    if note.is_warning:
        warnings.warn(note.text, stacklevel=2)


_listener: ContextVar[Callable[[Note], None]] = ContextVar("listener", default=_as_warning)


def tell(text: str, *, leads: bool = False) -> None:
    """States a choice. Like an error, it leaves the file's name to whoever listens."""
    _listener.get()(Note(text, leads=leads))


def caution(text: str) -> None:
    _listener.get()(Note(text, is_warning=True))


class listening:
    """Inside the block, this thread's notes go to `listener`."""

    def __init__(self, listener: Callable[[Note], None]) -> None:
        self._listener = listener

    def __enter__(self) -> None:
        self._token = _listener.set(self._listener)

    def __exit__(self, *exception: object) -> None:
        _listener.reset(self._token)


def muted() -> listening:
    return listening(lambda note: None)


def unheard(items: Iterator[Item]) -> Iterator[Item]:
    """Mutes a reader's notes, since the second reading of a file has nothing new to say."""
    while True:
        with muted():
            item = next(items, None)
        if item is None:
            return
        yield item


def prefixed(subject: object) -> listening:
    """Passes notes on, with the name of what they are about."""
    outer = _listener.get()
    return listening(lambda note: outer(note._replace(text=f"{subject}: {note.text}")))


def notes_as_json(notes: Sequence[Note]) -> dict[str, list[str]]:
    return {
        "notes": [note.text for note in notes if not note.is_warning],
        "warnings": [note.text for note in notes if note.is_warning],
    }


class Notebook:
    """Keeps the notes on many files, in memory that grows only with those that differ."""

    def __init__(self) -> None:
        self._files: dict[Note, tuple[str, int]] = {}  # the first, and how many more
        self._general: list[Note] = []  # which say themselves what they are about

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        """Takes the block's notes. If anyone listens outside, they are passed on at its end."""
        outer, notes = _listener.get(), list[Note]()
        try:
            with listening(notes.append):
                yield
        finally:
            notes.sort(key=lambda note: not note.leads)
            self._general += notes
            for note in notes if outer is not _as_warning else ():
                outer(note)

    def add(self, name: str, notes: Iterable[Note]) -> None:
        for note in dict.fromkeys(notes):
            first, more = self._files.get(note, (name, -1))
            self._files[note] = first, more + 1

    def on_files(self, *, joined: bool = False) -> list[Note]:
        """With `joined`, all the choices that were made for the same files are one note."""
        groups: dict[object, tuple[str, list[Note]]] = {}
        for note, (name, more) in self._files.items():
            subject = f"{name}{f' and {more:,} more' if more else ''}"
            key = subject if joined and not note.is_warning else note
            groups.setdefault(key, (subject, []))[1].append(note)
        return [
            notes[0]._replace(text=f"{subject}: {'; '.join(note.text for note in notes)}")
            for subject, notes in groups.values()
        ]

    def summary(self, *, joined: bool = False) -> list[Note]:
        return self._general + self.on_files(joined=joined)
