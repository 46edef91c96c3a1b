"""Chooses which stretches to compute in bands, from estimates of their memory and cycles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..._engine.graph import FLOAT32, Network, Node, Tensor
from ..geometry import result
from .bands import RowWise, Stretch, stretches
from .editing import with_replacements
from .planning import Planner

_BAND_COUNTS = 2, 3, 4, 5, 6, 8, 10, 14, 20
_LEAST_SHARE = 0.2  # of the peak, below which a node is not worth cutting
_NODE_BYTES, _SLICE_BYTES, _PAD_BYTES = 150, 70, 125  # of records and kernel data
_MULTIPLIED = ("CONV_2D", "DEPTHWISE_CONV_2D")
_CYCLES_PER_PADDED_VALUE = {1: 3, 2: 16, 4: 16}  # by its size; CMSIS-NN has a kernel for int8
_CYCLES_PER_COPIED_LINE = 40
_CYCLES_PER_NODE = 700
_LEVELS = 40
# How many cycles one byte of the tail is worth, as a share of the model's cycles to its arena.
_EXCHANGE_RATES = 0.02, 0.5, 4


class Banding(NamedTuple):
    stretch: Stretch
    bands: int
    head: int
    tail: int  # the bytes that it adds
    cycles: float  # likewise


class Choice(NamedTuple):
    arena_bytes: int
    added_cycles: float
    cuts: tuple[Banding, ...]

    def applied(self, network: Network) -> Network:
        replacements: dict[Node, list[Node]] = {}
        for cut in self.cuts:
            replacements |= {layer.node: [] for layer in cut.stretch.layers}
            replacements[cut.stretch.layers[0].node] = cut.stretch.in_bands(cut.bands)
        return with_replacements(network, replacements)


def choices(planner: Planner, cycles: Mapping[Node, int]) -> list[Choice]:
    """Returns sets of cuts, each of which is the cheapest for its estimated arena, from small to
    large.
    """
    estimator = _Estimator(planner, cycles)
    needs, tail = estimator.needs, planner.arena.used_bytes - planner.arena.head_bytes
    peak = max(needs, default=0)
    ending: dict[int, list[Banding]] = defaultdict(list)
    for stretch in stretches(
        planner.network.graphs[0], [need > _LEAST_SHARE * peak for need in needs]
    ):
        cuts = (
            estimator.cut(stretch, n)
            for n in _BAND_COUNTS
            if n <= stretch.output.shape[stretch.axis]
        )
        ending[stretch.end] += [
            cut for cut in cuts if cut and cut.head < max(needs[stretch.start : stretch.end])
        ]
    found = []
    for level in range(_LEVELS):
        limit = peak * _LEAST_SHARE ** (level / (_LEVELS - 1)) - 1
        for rate in _EXCHANGE_RATES:
            price = rate * sum(cycles.values()) / planner.arena.used_bytes
            if chosen := _cheapest_cover(needs, ending, limit, price):
                covered = {k for cut in chosen for k in range(cut.stretch.start, cut.stretch.end)}
                head = max(
                    [
                        *(cut.head for cut in chosen),
                        *(n for k, n in enumerate(needs) if k not in covered),
                    ]
                )
                found.append(
                    Choice(
                        head + tail + sum(c.tail for c in chosen),
                        sum(c.cycles for c in chosen),
                        chosen,
                    )
                )
    best: list[Choice] = []
    for choice in sorted(found, key=lambda each: each[:2]):
        if not best or choice.added_cycles < best[-1].added_cycles:
            best.append(choice)
    return best


def _cheapest_cover(
    needs: list[int], ending: Mapping[int, list[Banding]], limit: float, price: float
) -> tuple[Banding, ...]:
    """Returns cuts that bring every node within the limit, or none if there are no such cuts."""
    best: dict[int, tuple[float, tuple[Banding, ...]]] = {0: (0, ())}
    for end, need in enumerate(needs, 1):
        ways = [best[end - 1]] if need <= limit and end - 1 in best else []
        for cut in ending.get(end, ()):
            if cut.head <= limit and (before := best.get(cut.stretch.start)):
                ways.append((before[0] + cut.cycles + price * cut.tail, (*before[1], cut)))
        if ways:
            best[end] = min(ways, key=lambda way: way[0])
    return best.get(len(needs), (0, ()))[1]


class _Estimator:
    def __init__(self, planner: Planner, cycles: Mapping[Node, int]) -> None:
        buffers, self._moments, self.needs = (
            planner.buffers,
            planner.node_moments(),
            planner.node_needs(),
        )
        self._cycles, self._buffers = cycles, buffers
        self._ends = {each.tensor: each.last for each in buffers if each.tensor}
        self._leads = {buffers[new].tensor: lead for (_, new), lead in planner.leads.items()}
        self._scratch: dict[int, int] = defaultdict(int)
        for each in buffers:
            self._scratch[each.first] += 0 if each.tensor else each.size

    def cut(self, stretch: Stretch, count: int) -> Banding | None:
        if not (bands := stretch.bands(count)):
            return None
        first, last = self._moments[stretch.start], self._moments[stretch.end - 1]
        inner = {result(layer.node) for layer in stretch.layers}
        freed = [t for t in bands[0] if t not in inner and self._ends.get(t, last + 1) <= last]
        others = sum(
            b.size for b in self._buffers if b.first < first <= b.last and b.tensor not in freed
        )
        head = 0
        for band in bands[0], bands[1], bands[-1]:
            waiting = sum(_bytes(t, stretch, t.shape[stretch.axis] - band[t].start) for t in freed)
            finished = _bytes(stretch.output, stretch, band[stretch.output].start)
            head = max(head, others + waiting + finished + self._working_bytes(stretch, band))
        tail, cycles = count * _SLICE_BYTES, 0.0
        for layer in stretch.layers:
            y = result(layer.node)
            rows = sum(len(band[y]) for band in bands)
            cycles += (
                self._cycles.get(layer.node, 0) * (rows / y.shape[stretch.axis] - 1)
                + count * _CYCLES_PER_NODE
            )
            is_multiplied = layer.node.op in _MULTIPLIED and y.dtype != FLOAT32
            tail += (count - 1) * (_NODE_BYTES + (8 * y.shape[3] if is_multiplied else 0))
            x = layer.sources[0]
            values = x.size / x.shape[stretch.axis] * sum(len(band[x]) for band in bands)
            if _pads(layer):
                tail, cycles = (
                    tail + count * _PAD_BYTES,
                    cycles + values * _CYCLES_PER_PADDED_VALUE[x.itemsize],
                )
            cycles += (
                0
                if x in inner
                else values / x.shape[3] * _CYCLES_PER_COPIED_LINE + values * x.itemsize / 2
            )
        return Banding(stretch, count, head, tail, cycles + stretch.output.nbytes / 2)

    def _working_bytes(self, stretch: Stretch, band: dict[Tensor, range]) -> int:
        """Returns the most that a band's own tensors take at once."""
        alive: dict[Tensor, int] = {}
        most = 0
        for moment, layer in zip(self._moments[stretch.start :], stretch.layers, strict=False):
            x, y = layer.sources[0], result(layer.node)
            size = _bytes(y, stretch, len(band[y]))
            dying = {
                t: alive.pop(t)
                for t in set(layer.sources)
                if t in alive and self._ends[t] == moment
            }
            taken = max(dying.values(), default=0)
            rest = sum(alive.values()) + sum(dying.values()) - taken + self._scratch[moment]
            if _pads(layer):
                width = x.shape[3 - stretch.axis]
                taken = (
                    _bytes(x, stretch, len(layer.along.reach(band[y])))
                    * (width + sum(layer.across))
                    // width
                )
            shared = (
                min(size, taken) - _bytes(y, stretch, 1 if layer.along.taps > 1 else 0) // 2
                if y in self._leads and taken
                else 0
            )
            most, alive[y] = max(most, rest + taken + size - shared), size
        return most


def _bytes(tensor: Tensor, stretch: Stretch, rows: int) -> int:
    return tensor.nbytes // tensor.shape[stretch.axis] * rows


def _pads(layer: RowWise) -> bool:
    return layer.node.op != "PAD" and any((layer.along.pad, *layer.across))
