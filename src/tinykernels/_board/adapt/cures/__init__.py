"""Ways to write a node with other ops. Each module here registers its own with `@cure`.

A cure adds nodes to a draft, and returns the result or results, or None where it does not apply.
It need not know what the board dislikes: each is tried, and is kept only if it helps.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

from ...._engine.graph import Node, Tensor
from ..draft import Draft

Rewrite = Callable[[Draft, Node], Tensor | list[Tensor] | None]
ANY_OP = "*"


class Cure(NamedTuple):
    ops: list[str]
    says: str  # what becomes of the node
    is_exact: bool
    rewrite: Rewrite


_CURES: list[Cure] = []


def cure(ops: str, says: str, *, is_exact: bool = True) -> Callable[[Rewrite], Rewrite]:
    def register(rewrite: Rewrite) -> Rewrite:
        _CURES.append(Cure(ops.split(), says, is_exact, rewrite))
        return rewrite

    return register


@functools.cache
def cures_for(op: str) -> list[Cure]:
    """Returns the exact ones first, and of those the ones that are made for this op."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    found = [each for each in _CURES if op in each.ops or ANY_OP in each.ops]
    return sorted(found, key=lambda each: (not each.is_exact, ANY_OP in each.ops))
