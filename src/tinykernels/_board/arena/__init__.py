"""The arena that TFLM needs for a model, found by going through AllocateTensors on paper.

The head, at the arena's start, holds activations and scratch. The tail grows down from its end
and holds what lasts. Loading also needs room between them for a while. Follows
tensorflow/lite/micro/micro_interpreter.cc and micro_allocator.cc.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..._engine.graph import Network, Tensor
from ..board import Board
from ..variables import assignments, variable_names
from .head import ArenaBuffer, offline_plan, plan_head, tensor_bytes
from .lifetimes import Lifetimes, Moment
from .placement import covered
from .requests import Requests
from .structs import ALIGNMENT, Structs, aligned

__all__ = ["HEAD", "RESOURCES", "Arena", "ArenaBuffer", "Moment", "plan_arena"]

HEAD = "activations and scratch"
RESOURCES = "resource variables"
VARIABLES = "variable tensors"
KERNELS = "kernel data"
RECORDS = "tensor and node records"
LOADING = "needed only while loading"

_MOST_SORTED = 256  # buffers at each moment, so that the time stays linear
_SPARE_SCRATCH_REQUESTS = 12
_PLANNER_BYTES_PER_BUFFER = 40


@dataclass(frozen=True)
class Arena:
    """Sizes are in bytes, for an arena that starts at a multiple of 16."""

    least_bytes: int  # with which AllocateTensors succeeds
    parts: dict[str, int]  # they add up to that
    buffers: list[ArenaBuffer]  # of the head
    moments: list[Moment]  # what the buffers' `first` and `last` index
    resource_variables: int  # how many
    has_offline_plan: bool

    @property
    def head_bytes(self) -> int:
        return self.parts[HEAD]

    @property
    def used_bytes(self) -> int:
        """Returns what arena_used_bytes() gives afterwards."""
        return self.least_bytes - self.parts[LOADING]

    def live_bytes(self) -> list[int]:
        """Returns the bytes that are alive at each moment. Those that buffers share count once."""
        coming, going = defaultdict(list), defaultdict(list)
        for number, buffer in enumerate(self.buffers):
            coming[buffer.first].append((number, buffer))
            going[buffer.last].append((number, buffer))
        live, total, alive = [], 0, dict[int, tuple[int, int]]()
        for moment in range(len(self.moments)):
            for number, buffer in coming[moment]:
                alive[number] = buffer.offset, buffer.offset + buffer.size
                total += buffer.size
            may_share = self.has_offline_plan and len(alive) <= _MOST_SORTED
            live.append(covered(alive.values()) if may_share else min(total, self.head_bytes))
            for number, buffer in going[moment]:
                del alive[number]
                total -= buffer.size
        return live

    def peak(self) -> int:
        """Returns the first of the moments with the most bytes alive, and of those a node's."""
        live = self.live_bytes()
        return max(range(len(live)), key=lambda t: (live[t], self.moments[t].node is not None))

    def alive_at(self, moment: int) -> list[ArenaBuffer]:
        """Returns the buffers that are alive at a moment, the largest first."""
        alive = [buffer for buffer in self.buffers if buffer.first <= moment <= buffer.last]
        return sorted(alive, key=lambda buffer: -buffer.size)


def plan_arena(network: Network, board: Board) -> Arena:
    """Takes a survey's prepared network. Raises ModelError if it is past our limits."""
    tensors = [tensor for graph in network.graphs for tensor in graph.tensors]
    structs = board.structs
    if any(tensor.storage == "compressed" for tensor in tensors):
        structs = structs.with_compression()
    requests = requests_of(network, board, structs)
    lifetimes, offsets = Lifetimes(network), offline_plan(network) or {}
    buffers = plan_head(network, requests, lifetimes, offsets)
    head = max((buffer.offset + buffer.size for buffer in buffers), default=0)

    loading = _Loading(structs)
    resources = loading.start(network, requests, board.variables_apart)
    loading.prepare(network, requests)
    variables = [tensor for tensor in tensors if tensor.is_variable and tensor not in offsets]
    loading.plan(network, variables, len(buffers))
    loading.finish(network, head)

    least = aligned(loading.most)
    parts = {HEAD: head} | loading.parts | {LOADING: least - head - loading.tail}
    return Arena(least, parts, buffers, lifetimes.moments, resources, bool(offsets))


def requests_of(network: Network, board: Board, structs: Structs) -> list[Requests]:
    requests = [Requests(node, board.vectors, structs) for node in network.all_nodes()]
    for ask in requests:
        if kernel := board.kernels.get(ask.node.op):
            kernel(ask)
    return requests


class _Loading:
    """The tail as it grows, and the most that it and the arena's start ever take together."""

    def __init__(self, structs: Structs) -> None:
        self._structs = structs
        self._scratch_count = 0
        self.parts = Counter(dict.fromkeys((RESOURCES, VARIABLES, KERNELS, RECORDS), 0))
        self.tail = self.most = 0

    def _keep(self, part: str, size: int, alignment: int = ALIGNMENT) -> None:
        grown = aligned(self.tail + size, alignment)
        self.parts[part] += grown - self.tail
        self.tail = grown

    def _keep_records(self, size: int) -> None:
        self._keep(RECORDS, size, self._structs.pointer)

    def _borrow(self, size: int) -> None:
        self.most = max(self.most, size + self.tail)

    def _request_bytes(self) -> int:
        return self._structs.scratch_request * (self._scratch_count + _SPARE_SCRATCH_REQUESTS)

    def start(self, network: Network, requests: Sequence[Requests], variables_apart: bool) -> int:
        """Loads up to the last Init. Returns the number of resource variables."""
        structs, graphs = self._structs, network.graphs
        self._keep_records(structs.allocators)
        names = variable_names(network)
        if names and not variables_apart:
            self._keep(RESOURCES, structs.variables)
            self._keep(RESOURCES, structs.variable * len(names))
        self._keep_records(2 * structs.pointer + structs.subgraph * len(graphs))
        for graph in graphs:
            self._keep_records(structs.eval_tensor * len(graph.tensors))
            self._keep_records(structs.node * len(graph.nodes))
            if count := sum(tensor.storage == "compressed" for tensor in graph.tensors):
                self._keep_records(structs.lookup_table * count)
                self._keep_records(structs.pointer * len(graph.tensors))
        for ask in requests:
            if options := structs.options.get(ask.node.op):
                self._keep(RECORDS, *options)
        for size in (size for ask in requests for size in ask.kept_by_init):
            self._keep(KERNELS, size)
        return len(names)

    def prepare(self, network: Network, requests: Sequence[Requests]) -> None:
        # The first assignment to a variable allocates it.
        firsts = {each.name: each for each in reversed(list(assignments(network)))}
        allocating = {network.graphs[each.subgraph].nodes[each.node] for each in firsts.values()}
        for ask in requests:
            if ask.node in allocating:
                self._keep(RESOURCES, tensor_bytes(ask.input(1)))
            for size in ask.kept_by_prepare:
                self._keep(KERNELS, size)
            opened = sum(self._structs.whole_tensor(tensor) for tensor in ask.opened if tensor)
            self._borrow(self._request_bytes() + opened)
            self._scratch_count += len(ask.scratch)

    def plan(self, network: Network, variables: Sequence[Tensor], buffer_count: int) -> None:
        structs, graphs = self._structs, network.graphs
        self._keep_records(structs.pointer * self._scratch_count)
        for tensor in variables:
            self._keep(VARIABLES, tensor_bytes(tensor))
        described = self._scratch_count + sum(len(graph.tensors) for graph in graphs)
        lists = structs.pointer * len(graphs) + structs.allocation_info * described
        planner = aligned(_PLANNER_BYTES_PER_BUFFER * buffer_count)
        self._borrow(aligned(self._request_bytes() + lists) + planner)

    def finish(self, network: Network, head_bytes: int) -> None:
        main = network.graphs[0]
        for ports in (main.inputs, main.outputs):
            self._keep(RECORDS, self._structs.pointer * len(ports))
            self._keep_records(sum(map(self._structs.whole_tensor, ports)))
        self._borrow(head_bytes)
