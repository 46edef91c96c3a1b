"""Which function prepares which op, and what others may know of that op."""

from collections.abc import Callable
from typing import NamedTuple

from ..graph import Network, Node
from ..targets import TFLM, Target
from .op import Op

OpFunction = Callable[[Op], None]
Condition = Callable[[Node], bool]
Decorator = Callable[[OpFunction], OpFunction]


class Traits(NamedTuple):
    """How an op reaches beyond one call, or beyond its own tensors."""

    memory: Callable[[Node], float] | None = None  # for how many later calls an input matters
    takes_sequences: bool = False  # so its state does not make a model a streaming one
    period: Callable[[Node, Network], int] | None = None  # it ends all other calls early
    subgraphs: tuple[str, ...] = ()  # the options that name those that it calls
    accesses_variable: bool = False


NO_TRAITS = Traits()
FUNCTIONS: dict[tuple[str, bool], OpFunction] = {}  # by name, and whether it is a custom op
TRAITS: dict[tuple[str, bool], Traits] = {}
LITERT_FUNCTIONS: dict[tuple[str, bool], list[tuple[Condition | None, OpFunction]]] = {}


def builtin(*names: str, traits: Traits = NO_TRAITS, is_custom: bool = False) -> Decorator:
    """Registers builtin ops. Names that start with "tk." are ours, and no file can hold them."""

    def register(function: OpFunction) -> OpFunction:
        for name in names:
            assert (name, is_custom) not in FUNCTIONS, f"{name} is registered twice"
            FUNCTIONS[name, is_custom], TRAITS[name, is_custom] = function, traits
        return function

    return register


def custom(*names: str, traits: Traits = NO_TRAITS) -> Decorator:
    return builtin(*names, traits=traits, is_custom=True)


def litert(
    *names: str, when: Condition | None = None, is_custom: bool = False, traits: Traits = NO_TRAITS
) -> Decorator:
    """Registers ops for the "litert" target alone: for all their nodes, or those `when` picks.

    Where several conditions hold, any may come first. So each function takes away its own concern,
    such as one type, and leaves the rest to `function_for`. An op keeps the traits of TFLM's.
    """

    def register(function: OpFunction) -> OpFunction:
        for name in names:
            if traits != NO_TRAITS:
                TRAITS[name, is_custom] = traits
            entries = LITERT_FUNCTIONS.setdefault((name, is_custom), [])
            entries.insert(0 if when else len(entries), (when, function))
        return function

    return register


def function_for(node: Node, target: Target = TFLM) -> OpFunction | None:
    key = node.op, node.is_custom
    for when, function in LITERT_FUNCTIONS.get(key, ()) if target.is_litert else ():
        if when is None or when(node):
            return function
    return FUNCTIONS.get(key)
