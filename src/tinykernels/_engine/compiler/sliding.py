"""Splits a network for overlapping windows into a head that they share, and the rest.

A row of a layer that sees only a window's own samples is the same in every window that has it. The
head takes the samples of many windows, and computes such rows once, as a stream. Rows that see
padding are computed for each window. Where a stride does not divide the hop, the windows fall into
phases, each with a stream of its own. Positions and lengths count elements, unless named as rows.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..graph import Graph, Network, Node, Tensor
from ..graph.dataflow import needed_nodes
from ..ops.tensor.runs import Runs
from .row_layers import RESHAPES, RowLayer, row_layer

_MOST_NODES = 150  # in a head, whose edges are built by recursion
_MOST_PHASES = 64

Edge = Callable[[], Tensor]  # builds [windows, length] when it is first needed


@dataclass
class _Shared:
    """A tensor of all windows. Window w has its `inner` part in phase w % phases of the stream."""

    stream: Tensor  # [phases, length]
    hop: int  # from one window of a phase to its next
    inner: range
    top: Edge | None = None
    bottom: Edge | None = None


def phases_of(network: Network, hop: int) -> int:
    """Returns the number of which a head's count of windows must be a multiple."""
    head = _HeadBuilder(network, hop, 1)
    return math.lcm(*(each.stream.shape[0] for each in head.shared.values()))


def split(network: Network, hop: int, windows: int) -> tuple[Network, Network]:
    """Returns the head for so many windows, and the tail, which takes one window's part of each of
    the head's outputs.
    """
    head, main = _HeadBuilder(network, hop, windows), network.graphs[0]
    rest = needed_nodes([node for node in main.nodes if node not in head.taken], main.outputs)
    read = dict.fromkeys([*(t for node in rest for t in node.inputs if t), *main.outputs])
    joints = [tensor for tensor in read if tensor in head.shared]
    results = [head.part(tensor, range(tensor.size), (windows, tensor.size)) for tensor in joints]
    first = Graph(needed_nodes(head.nodes, results), [head.samples], results)
    second = replace(network, graphs=[Graph(rest, joints, main.outputs), *network.graphs[1:]])
    return Network([first]), replace(second, signatures=[])


class _HeadBuilder:
    def __init__(self, network: Network, hop: int, windows: int) -> None:
        main, self._windows = network.graphs[0], windows
        (port,) = main.inputs
        self.samples = port.like((1, (windows - 1) * hop + port.size))
        self.shared = {port: _Shared(self.samples, hop, range(port.size))}
        self.nodes: list[Node] = []
        self.taken: set[Node] = set()
        computed = {port}  # all else is a constant, or is made of constants
        for node in main.nodes:
            sources = [tensor for tensor in node.inputs if tensor and tensor in computed]
            if not sources:
                self.nodes.append(node)
                continue
            computed.update(node.outputs)
            if node.op in RESHAPES and sources[0] is node.inputs[0] and sources[0] in self.shared:
                self.shared[node.outputs[0]] = self.shared[sources[0]]
                self.taken.add(node)
            elif len(self.taken) < _MOST_NODES and all(each in self.shared for each in sources):
                layer = row_layer(node, sources)
                if layer and (shared := self._through(layer)):
                    self.shared[node.outputs[0]] = shared
                    self.taken.add(node)

    def _through(self, layer: RowLayer) -> _Shared | None:
        """Returns None unless neighbouring windows share some of the layer's rows."""
        given = [(self.shared[x], x.size // layer.axis.size) for x in layer.sources]
        paces = {(each.stream.shape[0], each.hop / row) for each, row in given}
        if len(paces) > 1 or any(each.hop % row for each, row in given):
            return None
        (phases, hop), axis = map(int, paces.pop()), layer.axis
        first = max(-(-each.inner.start // row) for each, row in given)
        end = min(each.inner.stop // row for each, row in given)
        rows = layer.rows_within(range(first, end))
        new_phases, new_hop = (
            axis.stride // math.gcd(hop, axis.stride),
            hop // math.gcd(hop, axis.stride),
        )
        if len(rows) <= new_hop or phases * new_phases > _MOST_PHASES:
            return None

        count = (max(self._windows // (phases * new_phases), 1) - 1) * new_hop + len(rows)
        read = layer.rows_for(range(rows.start, rows.start + count))
        inputs = []
        for x, (each, row) in zip(layer.sources, given, strict=True):
            start, steps = read.start * row - each.inner.start, (each.hop, each.stream.shape[1])
            runs = Runs(start, len(read) * row, (new_phases, phases), steps)
            inputs.append(
                self._joined(
                    [(each.stream, runs)], layer.shape_of(x, new_phases * phases, len(read)), x
                )
            )
        y = self._applied(layer, inputs, count, (0, 0))
        row = layer.node.outputs[0].size // axis.outputs
        stream = self._flattened(y)
        top, bottom = (
            functools.cache(functools.partial(self._edge, layer, edge))
            for edge in (range(rows.start), range(rows.stop, axis.outputs))
        )
        return _Shared(stream, new_hop * row, range(rows.start * row, rows.stop * row), top, bottom)

    def _edge(self, layer: RowLayer, rows: range) -> Tensor:
        read, size = layer.rows_for(rows), layer.axis.size
        start, end = max(read.start, 0), min(read.stop, size)
        inputs = []
        for x in layer.sources:
            row, shape = x.size // size, layer.shape_of(x, self._windows, end - start)
            inputs.append(self.part(x, range(start * row, end * row), shape))
        return self._flattened(
            self._applied(layer, inputs, len(rows), (start - read.start, read.stop - end))
        )

    def part(self, tensor: Tensor, wanted: range, shape: tuple[int, ...]) -> Tensor:
        """Returns these elements of each window."""
        shared, pieces = self.shared[tensor], list[tuple[Tensor, Runs]]()
        inner, phases = shared.inner, shared.stream.shape[0]
        counts = self._windows // phases, phases
        for held, edge in (
            (range(inner.start), shared.top),
            (inner, None),
            (range(inner.stop, tensor.size), shared.bottom),
        ):
            start, end = max(wanted.start, held.start), min(wanted.stop, held.stop)
            if start < end:
                steps = (
                    (phases * len(held), len(held))
                    if edge
                    else (shared.hop, shared.stream.shape[1])
                )
                runs = Runs(start - held.start, end - start, counts, steps)
                pieces.append((edge() if edge else shared.stream, runs))
        return self._joined(pieces, shape, tensor)

    def _applied(
        self, layer: RowLayer, inputs: list[Tensor], rows: int, padding: tuple[int, int]
    ) -> Tensor:
        y = layer.node.outputs[0]
        output = y.like(layer.shape_of(y, inputs[0].shape[0], rows))
        self.nodes.append(layer.on(inputs, output, padding))
        return output

    def _flattened(self, x: Tensor) -> Tensor:
        whole = Runs(0, x.size, (1, 1), (0, 0))
        return self._joined([(x, whole)], (x.shape[0], x.size // x.shape[0]), x)

    def _joined(
        self, pieces: list[tuple[Tensor, Runs]], shape: tuple[int, ...], like: Tensor
    ) -> Tensor:
        sources, runs = zip(*pieces, strict=True)
        self.nodes.append(Node("tk.runs", list(sources), [y := like.like(shape)], {"runs": runs}))
        return y
