"""One function per op, by family. Modules whose names start with an underscore are helpers."""

import functools
import importlib

from ..graph import Graph, Node
from ..lowering.registry import NO_TRAITS, TRAITS, Traits

# Shortcuts for a quick start. An op that is not here is found too, by importing every module.
COMMON_OPS = {
    "control.variables": "ASSIGN_VARIABLE CALL_ONCE READ_VARIABLE VAR_HANDLE",
    "elementwise.arithmetic": "ADD MUL SUB",
    "elementwise.conversion": "DEQUANTIZE QUANTIZE",
    "elementwise.functions": "HARD_SWISH LEAKY_RELU LOGISTIC RELU RELU6 TANH",
    "nn.conv": "CONV_2D",
    "nn.depthwise_conv": "DEPTHWISE_CONV_2D",
    "nn.fully_connected": "FULLY_CONNECTED",
    "nn.pooling": "AVERAGE_POOL_2D MAX_POOL_2D",
    "nn.reduce": "MEAN",
    "nn.softmax": "SOFTMAX",
    "tensor.join": "CONCATENATION",
    "tensor.pad": "PAD",
    "tensor.reshape": "EXPAND_DIMS RESHAPE SQUEEZE",
    "tensor.slices": "SLICE SPLIT SPLIT_V STRIDED_SLICE",
}
_HOMES = {op: module for module, ops in COMMON_OPS.items() for op in ops.split()}


@functools.lru_cache(1024)
def register(op: str) -> None:
    """Imports TFLM's function for an op, if there is one."""
    if op in _HOMES:
        importlib.import_module(f"{__name__}.{_HOMES[op]}")
    else:
        register_all()


@functools.cache
def register_all() -> None:
    """Imports TFLM's families."""
    import pkgutil  # slow to import

    for family in pkgutil.iter_modules(__path__):
        if family.name != "litert":
            _import_family(family.name)


@functools.cache
def register_litert() -> None:
    _import_family("litert")


def _import_family(name: str) -> None:
    import pkgutil

    family = importlib.import_module(f"{__name__}.{name}")
    for module in pkgutil.walk_packages(family.__path__, f"{family.__name__}."):
        importlib.import_module(module.name)


def traits_of(node: Node) -> Traits:
    register(node.op)
    return TRAITS.get((node.op, node.is_custom), NO_TRAITS)


def has_state(graph: Graph, *, in_sequences: bool = False) -> bool:
    """Tells whether a graph remembers earlier calls, and so must be given each frame once.

    An LSTM takes a whole sequence in each call, so its state counts only with `in_sequences`.
    """
    traits = map(traits_of, graph.nodes)
    return any(each.memory and (in_sequences or not each.takes_sequences) for each in traits)
