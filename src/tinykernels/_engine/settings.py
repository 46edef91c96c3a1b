"""The choice of ISA, and the switches with which tests compare one path with another."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

from .. import _native
from .limits import Limits


class Settings(NamedTuple):
    """How programs are compiled. No setting changes a result."""

    isa: str
    rewrites: bool | frozenset[str] = True  # and passes: all, none, or those named
    block_rows: int | None = None
    limits: Limits = Limits()

    def allows(self, rewrite: str) -> bool:
        return self.rewrites if isinstance(self.rewrites, bool) else rewrite in self.rewrites


_overridden: ContextVar[Settings | None] = ContextVar("tinykernels_settings", default=None)
overridden = _overridden.get  # None for the defaults, and so quick to hash


@functools.cache
def available_isas() -> tuple[str, ...]:
    """Returns the instruction sets that this build has and this CPU runs, from
    slowest to fastest.
    """
    return tuple(filter(_native.cpu_supports, _native.built_isas()))


def isa() -> str:
    """Returns the instruction set in use: the fastest available, unless
    TINYKERNELS_ISA names one.
    """
    return current().isa


def current() -> Settings:
    return _overridden.get() or _defaults()


@contextlib.contextmanager
def override(**changes: Any) -> Iterator[None]:
    """Applies to the programs compiled inside the block."""
    settings = current()._replace(**changes)
    _require_available(settings.isa, "isa")
    token = _overridden.set(settings)
    try:
        yield
    finally:
        _overridden.reset(token)


@functools.cache
def _defaults() -> Settings:
    name = os.environ.get("TINYKERNELS_ISA", "").strip().lower() or available_isas()[-1]
    _require_available(name, "TINYKERNELS_ISA")
    return Settings(name)


def _require_available(name: str, source: str) -> None:
    if name not in available_isas():
        lacking = "this CPU" if name in _native.built_isas() else "this build of tinykernels"
        raise ValueError(
            f"{source}={name}, but {lacking} has no such instruction set; "
            f"choose from {', '.join(available_isas())}"
        )
