"""Takes a network through the steps that make it run: settling, cures and tidying."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._engine.errors import ModelError
from ..._engine.graph import Network
from ..._engine.targets import LITERT, Target
from ..board import Board
from .composites import composites_of, with_composites_inlined
from .curing import CureUse, cured, troubles_of
from .editing import edited
from .initial_values import with_initial_values
from .loops import counting_in_floats, loops_of, parts_of, with_updates_in_place
from .planning import without_plan
from .settling import settled
from .tidying import TIDYINGS, without_dead_nodes

_MOST_ROUNDS = 3  # a folded constant may let a cure apply to the node that reads it
_LOOP_REWRITES = {
    "let a loop store its results with DYNAMIC_UPDATE_SLICE": with_updates_in_place,
    "let a loop count its turns in float32": counting_in_floats,
}


class Runnable(NamedTuple):
    network: Network
    changes: list[str]
    is_exact: bool


def made_to_run(
    network: Network, target: Target, boards: Sequence[Board], approximate: bool
) -> Runnable:
    """Cures what it can for these boards. Raises ModelError if `target` cannot run the network."""
    _require_single_writers(network)
    network, changes = _stored_plainly(without_plan(network))
    if composites_of(network):
        network = settled(network, target)
        changes.append("replaced each STABLEHLO_COMPOSITE with its decomposition")
        network = with_composites_inlined(network)
    before, network = network, without_dead_nodes(settled(network, target))
    changes += _what_was_settled(before, network)
    network, done_to_loops = _with_loops_cured(network, boards, approximate)
    changes += done_to_loops
    used: Counter[CureUse] = Counter()
    for _ in range(_MOST_ROUNDS):
        network, found = cured(network, boards, approximate)
        if not found:
            break
        used, network = used + found, settled(network, target)
    for (op, says, is_exact), count in used.items():
        nodes = op if count == 1 else f"each of {count:,} {op} nodes"
        changes.append(f"made {nodes} {says}{'' if is_exact else ', which changes values'}")
    if (filled := with_initial_values(network, boards)) is not network:
        network = filled
        changes.append("gave the variables their first values in a CALL_ONCE")
    for says, tidy in TIDYINGS.items():
        count, network = _node_count(network), tidy(network)
        if fewer := count - _node_count(network):
            changes.append(f"{says}: {fewer:,} fewer")
    return Runnable(network, changes, all(is_exact for _, _, is_exact in used))


def _node_count(network: Network) -> int:
    return sum(len(graph.nodes) for graph in network.graphs)


def _require_single_writers(network: Network) -> None:
    for graph in network.graphs:
        writes = Counter([*graph.inputs, *(t for node in graph.nodes for t in node.outputs)])
        for tensor, count in writes.items():
            if count > 1 and not tensor.is_variable:
                raise ModelError(f"{tensor} is written more than once, as by no converter")


def _stored_plainly(network: Network) -> tuple[Network, list[str]]:
    kinds = {
        "compressed": "expanded the compressed weights",
        "offset": "moved the weights into the flatbuffer",
    }
    changes: dict[str, None] = {}
    for index, graph in enumerate(network.graphs):
        if new := {t: replace(t, storage="") for t in graph.tensors if t.storage in kinds}:
            changes |= dict.fromkeys(kinds[tensor.storage] for tensor in new)
            network = edited(network, graph.nodes, new, index)
    return network, list(changes)


def _with_loops_cured(
    network: Network, boards: Sequence[Board], approximate: bool
) -> tuple[Network, list[str]]:
    """Keeps the loops if cures can mend them, and otherwise unrolls those that are counted."""
    if not any(_troubles_in_loops(network, boards)):
        return network, []
    mended, changes = network, list[str]()
    for says, rewrite in _LOOP_REWRITES.items():
        tried = rewrite(mended)
        if _count_troubles(tried, boards) < _count_troubles(mended, boards):
            mended, changes = tried, [*changes, says]
    remaining = _troubles_in_loops(cured(mended, boards, approximate)[0], boards)
    if any(remaining):
        troubled = list(itertools.compress(loops_of(network), remaining))
        unrolled = without_dead_nodes(settled(network, LITERT, troubled))
        if count := len(loops_of(network)) - len(loops_of(unrolled)):
            unrolled, more = _with_loops_cured(unrolled, boards, approximate)
            return unrolled, [
                f"unrolled {f'{count} WHILE loops' if count > 1 else 'a WHILE loop'}",
                *more,
            ]
    return mended, changes


def _troubles_in_loops(network: Network, boards: Sequence[Board]) -> list[int]:
    """Returns how many errors the boards have with each loop."""
    loops = loops_of(network)
    found = troubles_of(network, boards) if loops else {}
    insides = (
        [loop, *(n for part in parts_of(network, loop) for n in part.nodes)] for loop in loops
    )
    return [sum(t.is_error for node in nodes for t in found.get(node, ())) for nodes in insides]


def _count_troubles(network: Network, boards: Sequence[Board]) -> int:
    return sum(_troubles_in_loops(network, boards))


def _what_was_settled(before: Network, after: Network) -> list[str]:
    old, new = (Counter(node.op for node in each.graphs[0].nodes) for each in (before, after))
    changes = []
    if gone := old - new:
        changes.append(f"folded or dropped {', '.join(f'{n} {op}' for op, n in gone.items())}")
    declared = {(t.name, t.shape) for t in before.graphs[0].tensors}
    if any(t.name and (t.name, t.shape) not in declared for t in after.graphs[0].tensors):
        changes.append("gave tensors their true shapes")
    return changes
