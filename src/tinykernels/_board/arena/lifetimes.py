"""When each tensor is alive. Follows tensorflow/lite/micro/micro_allocation_info.cc."""

from __future__ import annotations

from typing import NamedTuple

from ..._engine.errors import ModelError
from ..._engine.graph import Network, Node, Tensor
from ..._engine.limits import MAX_NODES, MAX_SUBGRAPH_DEPTH, MAX_TENSOR_USES

_CALLS = {
    "IF": ("then_subgraph_index", "else_subgraph_index"),
    "WHILE": ("cond_subgraph_index", "body_subgraph_index"),
    "CALL_ONCE": ("init_subgraph_index",),
}


class Moment(NamedTuple):
    """A tick of the planner's clock. `node` is None while a subgraph gets its inputs."""

    subgraph: int
    node: int | None
    op: str | None

    def __str__(self) -> str:
        of = f" of subgraph {self.subgraph}" if self.subgraph else ""
        return f"the inputs{of}" if self.node is None else f"node {self.node}{of} ({self.op})"


class Lifetimes:
    """A subgraph's moments lie within its caller's. A node stands for its scratch buffers."""

    def __init__(self, network: Network) -> None:
        self._graphs = network.graphs
        # What nothing writes counts as alive from before the inputs, at moment 0.
        self.moments = [Moment(0, None, None)]
        self._first: dict[Tensor | Node, int] = {}
        self._last: dict[Tensor | Node | None, int] = {}
        self._uses = 0
        self._walk(0, depth=0)

    def of(self, owner: Tensor | Node) -> tuple[int, int]:
        return self._first.get(owner, 0), self._last.get(owner, 0)

    def _walk(self, index: int, depth: int) -> None:
        if not 0 <= index < len(self._graphs):
            raise ModelError(f"a node calls subgraph {index}, but there are {len(self._graphs)}")
        if depth > MAX_SUBGRAPH_DEPTH:
            raise ModelError(f"subgraphs are nested past the limit of {MAX_SUBGRAPH_DEPTH}")
        graph = self._graphs[index]
        self._begin(Moment(index, None, None), *graph.inputs)
        self._use(*graph.inputs)
        for position, node in enumerate(graph.nodes):
            self._begin(Moment(index, position, node.op), node, *node.outputs)
            for option in () if node.is_custom else _CALLS.get(node.op, ()):
                self._walk(node.options.get(option, 0), depth + 1)
            self._use(node, *node.inputs, *node.outputs)
        for tensor in graph.outputs:
            self._first.setdefault(tensor, len(self.moments) - 1)
        self._use(*graph.outputs)

    def _begin(self, moment: Moment, *created: Tensor | Node) -> None:
        for owner in created:
            self._first.setdefault(owner, len(self.moments))
        self.moments.append(moment)

    def _use(self, *used: Tensor | Node | None) -> None:
        self._last.update(dict.fromkeys(used, len(self.moments) - 1))
        self._uses += len(used)
        if len(self.moments) > 4 * MAX_NODES or self._uses > 2 * MAX_TENSOR_USES:
            raise ModelError(
                f"with its subgraphs, the model is past the limit of {MAX_NODES} nodes"
            )
