"""Settles all that is known before a model runs: shapes, constants and the turns of loops.

The compiler's own lowering works these out, node by node.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._engine import ops, settings
from ..._engine.compiler import check_supported
from ..._engine.compiler.inlining import check_inlined_size
from ..._engine.errors import ModelError, Refusal
from ..._engine.graph import Graph, Network, Node, Tensor
from ..._engine.lowering.scope import Job, Scope
from ..._engine.lowering.walk import lower
from ..._engine.ops.litert.loops import find_updates
from ..._engine.program.builder import Builder
from ..._engine.targets import Target
from ..._native.float_mode import default_float_mode
from ..geometry import operand, result
from .draft import Draft, constant
from .editing import edited, is_constant, is_pure, renamed, without_uncalled_graphs
from .loops import parts_of

_MOST_UNROLLED_NODES = 20_000
_SMALL_BYTES = 256  # a constant may grow to this by folding


@default_float_mode()
def settled(network: Network, target: Target, loops: Collection[Node] = ()) -> Network:
    """Returns the network with its true shapes, folded constants, and these loops unrolled.

    Raises ModelError if that target cannot run it.
    """
    check_supported(network, target)
    try:
        check_inlined_size(network)
        walk = _Walk(network, target)
        for node in network.graphs[0].nodes:
            if not (node in loops and walk.unrolls(node)):
                walk.add(node)
    except Refusal as refusal:
        raise refusal.for_model() from None
    return without_uncalled_graphs(edited(network, walk.nodes, walk.changed))


class _Walk:
    def __init__(self, network: Network, target: Target) -> None:
        ops.register_all()
        limits = settings.current().limits._replace(call_work=1 << 63, uninterrupted_work=1 << 63)
        builder = Builder(settings.Settings("scalar", limits=limits))
        self._network, self._scope = (
            network,
            Scope(Job(network, builder, target, target.is_litert), 0),
        )
        self._updates = find_updates(network)
        self._rows: dict[Tensor, list[Tensor]] = {}  # of the sequences that a loop collects
        self.nodes: list[Node] = []
        self.changed: dict[Tensor, Tensor] = {}
        for tensor in network.graphs[0].inputs:
            self._scope.bind(tensor, builder.allocate(tensor, tensor.shape))

    def add(self, node: Node) -> None:
        """Keeps the node, unless its results are constants that take no more room than it does."""
        lower(self._scope, len(self.nodes), node)
        self._scope.builder.code.clear()
        values = [self._scope.values[tensor] for tensor in node.outputs]
        operands = [self.changed.get(tensor, tensor) for tensor in node.inputs if tensor]
        room = max(sum(tensor.nbytes for tensor in operands if is_constant(tensor)), _SMALL_BYTES)
        folds = is_pure(node) and all(value.data is not None for value in values)
        folds &= sum(value.nbytes for value in values) <= room
        folds &= set(node.outputs).isdisjoint(self._network.graphs[0].outputs)
        for tensor, value in zip(node.outputs, values, strict=True):
            if folds or tensor.shape != value.shape:
                data = value.data.copy() if folds and value.data is not None else None
                self.changed[tensor] = replace(tensor, shape=value.shape, data=data)
                self._scope.values[self.changed[tensor]] = value
        if not folds:
            self.nodes.append(node)

    def unrolls(self, loop: Node) -> bool:
        """Adds the body once for each turn, if constants alone decide how many there are."""
        test, body = parts_of(self._network, loop)
        if not all(map(is_pure, [*test.nodes, *body.nodes])):
            return False
        start, carried = len(self.nodes), [tensor for tensor in loop.inputs if tensor]
        while (goes_on := self._scope.value_of(self._inline(test, carried)[0]).data) is not None:
            if not goes_on.all():
                for tensor, output in zip(carried, loop.outputs, strict=True):
                    shape = constant(self._scope.value_of(tensor).shape)
                    self.add(Node("RESHAPE", [tensor, shape], [output]))
                return True
            carried = self._inline(body, carried)
            if len(self.changed) + len(self.nodes) > _MOST_UNROLLED_NODES:
                raise ModelError(
                    f"unrolled, its loop is past the limit of {_MOST_UNROLLED_NODES:,} nodes"
                )
        del self.nodes[start:]
        return False

    def _inline(self, graph: Graph, arguments: Sequence[Tensor]) -> list[Tensor]:
        new = dict(zip(graph.inputs, arguments, strict=True))
        for node in graph.nodes:
            if node in self._updates.by_concatenation:
                new[node.outputs[0]] = self._updated(node, new)
            elif node not in self._updates.slices:
                new |= {tensor: tensor.like() for tensor in node.outputs}
                self.add(copy := renamed(node, new))
                new |= {t: self.changed.get(new[t], new[t]) for t in node.outputs}
                if node.op == "RESHAPE" and operand(copy, 0).shape == new[result(node)].shape:
                    new[result(node)] = operand(copy, 0)  # so that its rows stay known
        return [new.get(tensor, tensor) for tensor in graph.outputs]

    def _updated(self, node: Node, new: dict[Tensor, Tensor]) -> Tensor:
        """Returns a sequence with one row replaced. Only the last of these joins will be needed."""
        update, draft = self._updates.by_concatenation[node], Draft()
        whole, position = (
            new.get(update.whole, update.whole),
            self._scope.value_of(new[update.position]).data,
        )
        if position is None or not 0 <= position.item() < whole.shape[0]:
            raise ModelError("a loop stores its results at places that depend on the data")
        rows = self._rows.get(whole) or [
            draft.slice(whole, 0, range(k, k + 1)) for k in range(whole.shape[0])
        ]
        rows = list(rows)
        item = renamed(node, new).inputs[1]
        assert item is not None
        rows[position.item()] = draft.copy(item, whole.like((1, *whole.shape[1:])))
        self._rows[joined := draft.join(rows, 0)] = rows
        for each in draft.nodes:
            self.add(each)
        return joined
