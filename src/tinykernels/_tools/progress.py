"""Lets whoever calls a tool watch its progress. By default nobody does."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar

Advance = Callable[[int], None]
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]


def _unwatched(title: str, total: int | None) -> AbstractContextManager[Advance]:
    return contextlib.nullcontext(lambda amount: None)


_WATCHER: ContextVar[Watcher] = ContextVar("watcher", default=_unwatched)


@contextlib.contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _WATCHER.set(watcher)
    try:
        yield
    finally:
        _WATCHER.reset(token)


def progress(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Starts a piece of work, and gives the function that reports each advance in it."""
    return _WATCHER.get()(title, total)
