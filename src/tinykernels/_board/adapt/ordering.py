"""Finds orders of the nodes in which fewer bytes are alive at once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ..._engine.graph import Graph, Network, Node, Tensor
from ..._engine.ops import traits_of
from ..geometry import result
from ..variables import name_of
from .editing import edited, is_constant

_MOST_COMPARED = 64  # of the nodes that are ready, so that a wide graph stays quick

Needs = dict[Node, list[Node]]  # for each node, those that must run before it


def other_orders(network: Network) -> Iterator[Network]:
    """Yields orders that finish each branch before they begin the next."""
    graph = network.graphs[0]
    if any(traits_of(node).period for node in graph.nodes):  # all that follows may be skipped
        return
    needs, depths = _needs_of(graph), dict[Node, int]()
    for node in graph.nodes:
        depths[node] = 1 + max((depths[needed] for needed in needs[node]), default=0)
    # Of the branches that a node waits for, the longest may go first, or the shortest.
    for priorities in depths, {node: -depth for node, depth in depths.items()}:
        yield edited(network, _freeing_early(graph, needs, _depth_first(needs, priorities)))


def _needs_of(graph: Graph) -> Needs:
    """Nodes that use the same variable keep their order, and none passes a call of a subgraph."""
    writers: dict[Tensor | None, Node] = {t: node for node in graph.nodes for t in node.outputs}
    names: dict[Tensor | None, Hashable] = {
        result(node): name_of(node) for node in graph.nodes if node.op == "VAR_HANDLE"
    }
    latest: dict[Hashable, Node] = {}  # the last user of each variable since the last call
    calls: list[Node] = []
    needs: Needs = {}
    for node in graph.nodes:
        needs[node] = [
            writers[t] for t in node.inputs if t in writers and not (t and t.is_variable)
        ]
        if traits_of(node).subgraphs:
            needs[node] += [*calls[-1:], *latest.values()]
            calls, latest = [node], {}
            continue
        used: list[Hashable] = [t for t in (*node.inputs, *node.outputs) if t and t.is_variable]
        if traits_of(node).accesses_variable and node.inputs:
            used.append(names.get(node.inputs[0]))
        for variable in dict.fromkeys(used):
            needs[node] += [latest[variable]] if variable in latest else calls
            latest[variable] = node
    return needs


def _depth_first(needs: Needs, priorities: dict[Node, int]) -> list[Node]:
    used = {needed for earlier in needs.values() for needed in earlier}
    order: dict[Node, None] = {}
    stack = [node for node in reversed(needs) if node not in used]
    while stack:
        if waiting := [needed for needed in needs[stack[-1]] if needed not in order]:
            stack.append(max(waiting, key=priorities.__getitem__))
        else:
            order[stack.pop()] = None
    return list(order)


def _freeing_early(graph: Graph, needs: Needs, order: list[Node]) -> list[Node]:
    """Moves each node forward to where it can run, if it frees as much as it takes."""
    followers = defaultdict(list)
    for node, earlier in needs.items():
        for needed in dict.fromkeys(earlier):
            followers[needed].append(node)
    reads = Counter([*graph.outputs, *(t for node in graph.nodes for t in set(node.inputs))])

    def frees_enough(node: Node) -> bool:
        last = (t for t in set(node.inputs) if t and reads[t] == 1 and not is_constant(t))
        return sum(t.nbytes for t in last) >= sum(t.nbytes for t in node.outputs)

    done: dict[Node, None] = {}
    ready: dict[Node, None] = {}
    for wanted in order:
        due = None if wanted in done else wanted
        while due:
            done[due] = ready.pop(due, None)
            reads.subtract(set(due.inputs))
            ready |= {f: None for f in followers[due] if all(n in done for n in needs[f])}
            due = next(filter(frees_enough, list(ready)[-_MOST_COMPARED:]), None)
    return list(done)
