"""The last few networks and programs of this process. Both are immutable, so loads share them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .. import settings
from ..graph import Network
from ..limits import MAX_SHARED_BYTES, MAX_SHARED_ENTRIES
from .program import Program

T = TypeVar("T")


class _Kept(NamedTuple):
    key: tuple[Any, ...]
    value: Any
    nbytes: int


# The newest comes first. Threads replace the whole tuple, so there is no lock for a fork to copy.
_entries: tuple[_Kept, ...] = ()


def shared_network(content: bytes) -> Network:
    from ..tflite import read  # slow to import

    return _shared((content,), lambda: read(content), lambda _: len(content))


def shared_program(compile_it: Callable[[], Program], *key: Any) -> Program:
    """The key holds all that the program depends on, but for the settings."""
    return _shared((*key, settings.current()), compile_it, lambda program: program.nbytes)


def forget_all() -> None:
    global _entries
    _entries = ()


def _shared(key: tuple[Any, ...], make: Callable[[], T], weigh: Callable[[T], int]) -> T:
    # Keys are compared and not hashed, since two files differ in length or else early on.
    global _entries
    found = next((entry for entry in _entries if entry.key == key), None)
    if found is None:
        found = _Kept(key, value := make(), weigh(value))
    if found.nbytes <= MAX_SHARED_BYTES and not (_entries and _entries[0] is found):
        kept, room = [found], MAX_SHARED_BYTES - found.nbytes
        for entry in _entries:
            if entry is not found and (room := room - entry.nbytes) >= 0:
                kept.append(entry)
        _entries = tuple(kept[:MAX_SHARED_ENTRIES])
    result: T = found.value
    return result
