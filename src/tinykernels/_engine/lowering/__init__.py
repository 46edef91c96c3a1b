"""Turns nodes into steps. An op function needs only the names that are offered here."""

from ..program.builder import Label
from ..program.memory import Value
from ..program.state import Bounded, Layout
from .op import Op, typed
from .registry import Traits, builtin, custom, function_for, litert

__all__ = [
    "Bounded",
    "Label",
    "Layout",
    "Op",
    "Traits",
    "Value",
    "builtin",
    "custom",
    "function_for",
    "litert",
    "typed",
]
