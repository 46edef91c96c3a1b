"""Names an option in a message as the reader would write it: as a keyword, or as a flag."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator
from contextvars import ContextVar

_AS_FLAGS = ContextVar("as_flags", default=False)


def spells_flags() -> bool:
    return _AS_FLAGS.get()


@contextlib.contextmanager
def spelling(as_flags: bool) -> Iterator[None]:
    token = _AS_FLAGS.set(as_flags)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def named(option: str) -> str:
    """Returns the option's name, to say what a message is about."""
    return f"--{option.replace('_', '-')}" if spells_flags() else option


def given(option: str, value: object = ...) -> str:
    """Returns what to pass, such as `resample=True` or `--resample`."""
    if not spells_flags():
        return f"{option}={'...' if value is ... else repr(value)}"
    is_bare = value is ... or value is True
    return named(option) if is_bare else f"{named(option)} {shlex.quote(str(value))}"
