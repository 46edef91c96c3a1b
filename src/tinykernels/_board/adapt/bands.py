"""Computes a stretch of layers in bands of rows, so that no inner tensor is ever whole."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._engine.graph import INT16, Graph, Node, Tensor
from ..._engine.ops.nn._window import VALID
from ..geometry import Convolution, KernelAxis, dimension, operand, result
from ..op_facts import IN_ORDER, facts_of
from .draft import Draft, constant, with_length
from .editing import is_constant, is_pure

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
_POOLS = ("AVERAGE_POOL_2D", "MAX_POOL_2D")
_LONGEST_STRETCH = 18


class RowWise(NamedTuple):
    """Describes a node whose rows of output each need only some rows of its inputs."""

    node: Node
    sources: list[Tensor]  # the inputs that are cut
    along: KernelAxis
    across: tuple[int, int]  # the padding of the other axis, in front and behind

    def needs_whole(self, tensor: Tensor) -> bool:
        return tensor in self.node.inputs and tensor not in self.sources

    def needs(self, rows: range) -> range:
        reach = self.along.reach(rows)
        return range(max(reach.start, 0), min(reach.stop, self.along.size))


def row_wise(node: Node, axis: int) -> RowWise | None:
    x, y = operand(node, 0), result(node)
    if not is_pure(node) or len(node.outputs) != 1 or y.rank != 4 or y.shape[:axis] != (1,) * axis:
        return None
    computed = [tensor for tensor in node.inputs if tensor and not is_constant(tensor)]
    if IN_ORDER in facts_of(node).habits:
        sources = [tensor for tensor in node.inputs if tensor and tensor.shape == y.shape]
        are_uncut = all(t in sources or t.size == dimension(t, -1) for t in node.inputs if t)
        one_to_one = KernelAxis(y.shape[axis], y.shape[axis], 1, 1, 1, 0)
        return RowWise(node, sources, one_to_one, (0, 0)) if sources and are_uncut else None
    if computed != [x] or x.shape[:axis] != y.shape[:axis] or (x.dtype == INT16 and x.zero_point):
        return None
    if node.op == "PAD" and (margins := operand(node, 1).data) is not None:
        return RowWise(
            node,
            [x],
            KernelAxis(x.shape[axis], y.shape[axis], 1, 1, 1, int(margins.flat[2 * axis])),
            (0, 0),
        )
    if node.op not in (*_CONVOLUTIONS, *_POOLS):
        return None
    conv = Convolution.of(node)
    along, other = (conv.rows, conv.columns) if axis == 1 else (conv.columns, conv.rows)
    padding = [(a.pad, max(a.reach(range(a.outputs)).stop - a.size, 0)) for a in (along, other)]
    if node.op in _POOLS and padding != [(0, 0)] * 2:  # a pool leaves its padding out
        return None
    return RowWise(node, [x], along, padding[1])


class Stretch(NamedTuple):
    """Holds neighbouring nodes of which only the last gives anything to the rest of the graph."""

    start: int
    axis: int
    layers: list[RowWise]

    @property
    def end(self) -> int:
        return self.start + len(self.layers)

    @property
    def output(self) -> Tensor:
        return result(self.layers[-1].node)

    def __str__(self) -> str:
        first, last = self.layers[0].node.op, self.layers[-1].node.op
        nodes = f"the {len(self.layers)} nodes from a {first} to a" if self.layers[1:] else "a"
        return f"{nodes} {last} {list(self.output.shape)}"

    def bands(self, count: int) -> list[dict[Tensor, range]]:
        """Returns for each band the rows that it needs of every tensor."""
        height, bands = self.output.shape[self.axis], []
        for ends in itertools.pairwise(height * k // count for k in range(count + 1)):
            rows = {self.output: range(*ends)}
            for layer in reversed(self.layers):
                if not (needed := layer.needs(rows[result(layer.node)])):
                    return []  # the band is all padding
                for source in layer.sources:
                    known = rows.get(source, needed)
                    rows[source] = range(
                        min(known.start, needed.start), max(known.stop, needed.stop)
                    )
            bands.append(rows)
        return bands

    def in_bands(self, count: int) -> list[Node]:
        draft, bands = Draft(), self.bands(count)
        inner = {result(layer.node) for layer in self.layers}
        # All slices come first. They are views, so each band's part of an input is freed with it.
        parts = [
            {t: draft.slice(t, self.axis, rows) for t, rows in band.items() if t not in inner}
            for band in bands
        ]
        for band, own in zip(bands, parts, strict=True):
            for layer in self.layers:
                own[result(layer.node)] = self._band_of(draft, layer, band, own)
        joined = draft.join([own[self.output] for own in parts], self.axis)
        return draft.ending_in([joined], [self.output])

    def _band_of(
        self, draft: Draft, layer: RowWise, band: dict[Tensor, range], own: dict[Tensor, Tensor]
    ) -> Tensor:
        node, axis, y = layer.node, self.axis, result(layer.node)
        reach, needed = layer.along.reach(band[y]), layer.needs(band[y])
        cut = {}
        for source in dict.fromkeys(layer.sources):
            first = needed.start - band[source].start
            cut[source] = draft.slice(own[source], axis, range(first, first + len(needed)))
        inputs = [tensor and cut.get(tensor, tensor) for tensor in node.inputs]
        output = y.like(with_length(y.shape, axis, len(band[y])))
        given = operand(node, 1).data if node.op == "PAD" else None
        margins = [[0, 0] for _ in y.shape] if given is None else given.reshape(-1, 2).tolist()
        margins[axis] = [needed.start - reach.start, reach.stop - needed.stop]
        if node.op == "PAD":
            return draft.again(node, [inputs[0], constant(margins)], output)
        if node.op not in (*_CONVOLUTIONS, *_POOLS):
            return draft.again(node, inputs, output)
        margins[3 - axis] = list(layer.across)
        return draft.again(
            node, [draft.pad(cut[layer.sources[0]], margins), *inputs[1:]], output, padding=VALID
        )


def stretches(graph: Graph, crowded: Sequence[bool]) -> Iterator[Stretch]:
    """Yields the stretches that hold at least one crowded node."""
    last_read = {tensor: k for k, node in enumerate(graph.nodes) for tensor in node.inputs}
    last_read |= dict.fromkeys(graph.outputs, len(graph.nodes))
    for axis in 1, 2:
        layers = [row_wise(node, axis) for node in graph.nodes]
        for start in range(len(layers)):
            taken: list[RowWise] = []
            needed_until = 0
            for end, layer in enumerate(layers[start : start + _LONGEST_STRETCH], start):
                if layer is None or any(layer.needs_whole(result(each.node)) for each in taken):
                    break
                taken.append(layer)
                if needed_until <= end and any(crowded[start : end + 1]):
                    yield Stretch(start, axis, list(taken))
                needed_until = max(needed_until, last_read.get(result(layer.node), len(layers)))
