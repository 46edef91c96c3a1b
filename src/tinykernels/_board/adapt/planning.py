"""Plans where each tensor lies, with views and safe overlaps, as TFLM's offline plan."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._engine.graph import Network, Node, Tensor
from ..arena import plan_arena
from ..arena.head import OFFLINE_PLAN
from ..arena.placement import covered
from ..arena.structs import ALIGNMENT, aligned
from ..board import Board
from ..loop_order import least_lead, views

_PROBES = 400_000  # of one search, which keeps it to a few tenths of a second
_MOST_TRIES = 600


def without_plan(network: Network) -> Network:
    metadata = {name: data for name, data in network.metadata.items() if name != OFFLINE_PLAN}
    return replace(network, metadata=metadata)


class Planner:
    """Holds a network's buffers on the first board, and the overlaps that all boards allow."""

    def __init__(self, network: Network, boards: Sequence[Board]) -> None:
        self.network, self.boards, self.arena = network, boards, plan_arena(network, boards[0])
        self.buffers = [each for each in self.arena.buffers if each.last]
        self._numbers = {each.tensor: k for k, each in enumerate(self.buffers) if each.tensor}
        # A view lies at a fixed place in its root, which is the buffer that holds its bytes.
        self._parents: dict[int, tuple[int, int]] = {}
        self.leads: dict[tuple[int, int], int] = {}  # by an input and the output that overwrites it
        for moment, (subgraph, index, _) in enumerate(self.arena.moments):
            if subgraph == 0 and index is not None:
                self._add_views(network.graphs[0].nodes[index])
                self._add_leads(network.graphs[0].nodes[index], moment)
        self._places = [self._place_in_root(number) for number in range(len(self.buffers))]

    def _place_in_root(self, number: int) -> tuple[int, int]:
        start = 0
        while number in self._parents:
            number, start = self._parents[number][0], start + self._parents[number][1]
        return number, start

    def _add_views(self, node: Node) -> None:
        needs_vectors = any(board.vectors == "S3" for board in self.boards)
        for part, whole, start in views(node):
            if part in self._numbers and whole in self._numbers:
                (root, _), holder = self._place_in_root(self._numbers[part]), self._numbers[whole]
                top = self.buffers[root].tensor
                is_free = (
                    top is not None
                    and top.nbytes == part.nbytes
                    and root != self._place_in_root(holder)[0]
                )
                if is_free and start % (ALIGNMENT if needs_vectors else part.itemsize) == 0:
                    self._parents[root] = holder, start

    def _add_leads(self, node: Node, moment: int) -> None:
        for source in set(node.inputs) - set(self.network.graphs[0].outputs):
            number = self._numbers.get(source) if source else None
            if source and number is not None and self.buffers[number].last == moment:
                lead = self._lead_on_all_boards(node, source)
                if lead is not None and node.outputs[0] in self._numbers:
                    self.leads[number, self._numbers[node.outputs[0]]] = lead

    def _lead_on_all_boards(self, node: Node, source: Tensor) -> int | None:
        most = 0
        for board in self.boards:
            if (lead := least_lead(node, source, board)) is None:
                return None
            most = max(most, lead)
        return most

    def needs(self) -> list[int]:
        """Returns the bytes below which no placement can go, at each moment."""
        alive: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
        for buffer, (root, start) in zip(self.buffers, self._places, strict=True):
            for moment in range(buffer.first, buffer.last + 1):
                alive[moment][root].append((start, start + buffer.size))
        needs = [
            sum(map(covered, alive[moment].values())) for moment in range(len(self.arena.moments))
        ]
        savings: dict[int, int] = defaultdict(int)
        for (source, output), lead in self.leads.items():
            old, new = self.buffers[source], self.buffers[output]
            if len(alive[new.first][self._places[source][0]]) == 1:
                savings[new.first] = max(savings[new.first], min(new.size - lead, old.size))
        return [need - savings[moment] for moment, need in enumerate(needs)]

    def node_moments(self) -> list[int]:
        """Returns the moment of each node of the main graph."""
        moments = enumerate(self.arena.moments)
        return [k for k, at in moments if at.subgraph == 0 and at.node is not None]

    def node_needs(self) -> list[int]:
        needs = self.needs()
        return [needs[moment] for moment in self.node_moments()]

    def _conflicts(self) -> dict[int, list[tuple[int, int, int]]]:
        """Returns for each root the others, and the distances from them that it must avoid."""
        found: dict[int, list[tuple[int, int, int]]] = {root: [] for root, _ in self._places}
        alive: list[int] = []
        for new in sorted(range(len(self.buffers)), key=lambda number: self.buffers[number].first):
            alive = [old for old in alive if self.buffers[old].last >= self.buffers[new].first]
            for old in alive:
                (old_root, old_start), (new_root, new_start) = self._places[old], self._places[new]
                if old_root != new_root:
                    below = self.leads.get((old, new), self.buffers[new].size)
                    low, high = (
                        old_start - new_start + end for end in (-below, self.buffers[old].size)
                    )
                    found[new_root].append((old_root, low, high))
                    found[old_root].append((new_root, -high, -low))
            alive.append(new)
        return found

    def planned(self) -> Network:
        """Returns the network with the best plan that a short search finds.

        Each try puts the roots in turn at the lowest free place. Those that end up on top then
        move forward in the order.
        """
        conflicts, floor, rng = self._conflicts(), max(self.needs()), random.Random(0)
        sizes = {root: self.buffers[root].size for root in conflicts}
        by_size = sorted(sizes, key=lambda root: (-sizes[root], -root))
        starts = [by_size, sorted(sizes, key=lambda root: -self.buffers[root].last)]
        tries = min(
            _PROBES // (1 + len(sizes) + sum(map(len, conflicts.values()))) + 2, _MOST_TRIES
        )
        best_top, best, best_order = 1 << 62, {}, by_size
        order = by_size
        for attempt in range(tries):
            order = starts[attempt] if attempt < len(starts) else order
            offsets = _first_fit(order, conflicts)
            top = max((offsets[root] + sizes[root] for root in order), default=0)
            if top <= best_top:
                best_top, best, best_order = top, offsets, order
            if top <= floor + ALIGNMENT and attempt:
                break
            if attempt % 12 == 11:
                order = best_order
            too_high = [root for root in order if offsets[root] + sizes[root] >= min(top, best_top)]
            order = list(order)
            for root in too_high:
                place = order.index(root)
                order.insert(rng.randint(0, place) if rng.random() < 0.7 else 0, order.pop(place))
        return self._with_plan(best)

    def _with_plan(self, offsets: dict[int, int]) -> Network:
        places = {
            t: offsets[self._places[k][0]] + self._places[k][1] for t, k in self._numbers.items()
        }
        tensors = [tensor for graph in self.network.graphs for tensor in graph.tensors]
        words = [1, 0, len(tensors), *(places.get(tensor, -1) for tensor in tensors)]
        plan = {OFFLINE_PLAN: np.array(words, "<i4").tobytes()}
        return replace(self.network, metadata=self.network.metadata | plan)


def _first_fit(
    order: list[int], conflicts: dict[int, list[tuple[int, int, int]]]
) -> dict[int, int]:
    offsets: dict[int, int] = {}
    for root in order:
        offset = 0
        taken = [
            (offsets[k] + low, offsets[k] + high)
            for k, low, high in conflicts[root]
            if k in offsets
        ]
        for low, high in sorted(taken):
            if low >= offset:
                break
            offset = max(offset, aligned(high))
        offsets[root] = offset
    return offsets
