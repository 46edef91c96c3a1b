"""Which tensors of two conversions of one network are the same layer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._engine.graph import OPAQUE, Graph, Node, Tensor
from ..._engine.runtime.tensor_info import info_of

_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_MOST_RIVALS = 64


class _Layers:
    """A graph without its conversions, and without what it computes from constants alone."""

    def __init__(self, graph: Graph) -> None:
        self._origins: dict[Tensor, Tensor] = {}
        self.nodes: dict[Tensor, Node] = {}  # by their outputs
        constants = {tensor for tensor in graph.tensors if tensor.data is not None}
        for node in graph.nodes:
            inputs = [tensor for tensor in node.inputs if tensor]
            if node.op in _CONVERSIONS:
                self._origins[node.outputs[0]] = self.origin(inputs[0])
            if inputs and constants.issuperset(inputs):
                constants.update(node.outputs)
            elif node.op not in _CONVERSIONS:
                self.nodes |= {t: node for t in node.outputs if t.size and t.dtype != OPAQUE}

    def origin(self, tensor: Tensor) -> Tensor:
        return self._origins.get(tensor, tensor)

    def sources(self, tensor: Tensor) -> list[Tensor]:
        return [self.origin(source) for source in self.nodes[tensor].inputs if source]

    def kind(self, tensor: Tensor) -> tuple[Any, ...]:
        node = self.nodes[tensor]
        return node.op, node.outputs.index(tensor), tensor.shape


def match_ports(ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> list[int | None]:
    """Returns the place of each of `ours` among `theirs`.

    Each conversion has an order of its own.
    """
    free, found = dict(enumerate(theirs)), dict[int, int]()
    for key in (lambda t: t.signature_name, lambda t: t.name, lambda t: True):
        for position, port in enumerate(ours):
            alike = [k for k, t in free.items() if t.size == port.size and key(t) == key(port)]
            if position not in found and key(port) and alike:
                del free[found.setdefault(position, alike[0])]
    return [found.get(position) for position in range(len(ours))]


def match_layers(quantized: Graph, real: Graph) -> dict[Tensor, Tensor]:
    """Matches layers by op, shape and what they are computed from.

    Failing that, by name, and then by order.
    """
    ours, theirs = _Layers(quantized), _Layers(real)
    places = zip(quantized.inputs, match_ports(quantized.inputs, real.inputs), strict=True)
    pairs = {port: real.inputs[k] for port, k in places if k is not None}
    readers: dict[Any, list[Tensor]] = defaultdict(list)
    named: dict[Any, list[Tensor]] = defaultdict(list)
    for tensor in theirs.nodes:
        named[tensor.name, tensor.shape].append(tensor)
        for source in theirs.sources(tensor):
            readers[source, theirs.kind(tensor)].append(tensor)

    taken: set[Tensor] = set()
    for tensor in ours.nodes:
        known = [pairs[source] for source in ours.sources(tensor) if source in pairs]
        near = readers[known[0], ours.kind(tensor)] if known else []
        rivals = [t for t in near if t not in taken and set(known) <= set(theirs.sources(t))]
        same_name = named[tensor.name, tensor.shape] if tensor.name else []
        if rivals := rivals[:_MOST_RIVALS] or [t for t in same_name[:1] if t not in taken]:
            weights = ours.sources(tensor)
            distances = [_distance(weights, theirs.sources(t)) if rivals[1:] else 0 for t in rivals]
            names = [rival.name != tensor.name for rival in rivals]
            pairs[tensor] = rivals[int(np.lexsort((names, distances))[0])]
            taken.add(pairs[tensor])

    left: dict[Any, tuple[list[Tensor], list[Tensor]]] = defaultdict(lambda: ([], []))
    for side, (layers, done) in enumerate(((ours, pairs), (theirs, taken))):
        for tensor in layers.nodes:
            if tensor not in done:
                left[layers.kind(tensor)][side].append(tensor)
    for mine, others in left.values():
        pairs |= zip(mine, others, strict=True) if len(mine) == len(others) else {}
    return {tensor: pairs[tensor] for tensor in ours.nodes if tensor in pairs}


def count_layers(graph: Graph) -> int:
    return len(_Layers(graph).nodes)


def _distance(ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> float:
    """Measures how far two nodes' constants differ, which tells parallel branches apart."""
    total = 0.0
    for mine, other in zip(ours, theirs, strict=False):
        if mine.data is not None and other.data is not None:
            a, b = (info_of(t).dequantize(t.data).astype(float) for t in (mine, other))
            with np.errstate(all="ignore"):
                total += float(np.abs(a - b).sum()) if a.shape == b.shape else np.inf
    return total
