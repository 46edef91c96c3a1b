"""Parts of a chain, and the ways in which one part can be made to run more or less often."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..._engine.graph import BOOL, INT16, OPAQUE, Graph, Node, Tensor
from ..._engine.ops import traits_of
from ..audio.builder import Nodes
from ..audio.cepstrum import CepstrumSettings
from ..audio.nodes import constant, signal_op

MOST_REPEATS = 256

_MOST_JOINED = 10  # kMaxInputNum of TFLM's CONCATENATION


@dataclass
class Piece:
    """One or more stages. Tensors belong to one piece, and pieces are used up by joining them."""

    nodes: Nodes
    inputs: list[Tensor]
    outputs: list[Tensor]
    ready: Tensor | None = None  # while this flag is false, the outputs mean nothing
    has_state: bool = False
    gives_features: bool = False  # of a Frontend, still to be scaled for a model
    keeps_values: bool = False  # it only moves its input's values about
    cepstrum: CepstrumSettings | None = None  # the output is this MFCC's bands

    def graph(self) -> Graph:
        return Graph(self.nodes, self.inputs, self.outputs + ([self.ready] if self.ready else []))


@dataclass
class Assembly:
    """What the pieces of a chain share: its subgraphs, and the names of its variables."""

    subgraphs: list[Graph] = field(default_factory=list)
    _names: int = 0

    def new_name(self) -> str:
        self._names += 1
        return f"chain{self._names}"

    def repeated(self, piece: Piece, times: int) -> Piece:
        """Takes and gives that many calls' worth. As a subgraph, the piece keeps its one state."""
        if times == 1:
            return piece
        if times > MOST_REPEATS:
            raise ValueError(f"a call can hold at most {MOST_REPEATS} frames, not {times}")
        if piece.ready:
            raise ValueError("what comes before it is not ready at every call, so it needs hop=1")
        branch, nodes = self._subgraph(piece), Nodes()
        inputs = [_stacked(x, times) for x in piece.inputs]
        rows = [x if x.rank == 1 else nodes.reshape(x, (x.size,)) for x in inputs]
        results = []
        for k in range(times):
            cuts = (nodes.slice(x, k * x.size // times, (k + 1) * x.size // times) for x in rows)
            arguments = [nodes.reshape(c, x.shape) for c, x in zip(cuts, piece.inputs, strict=True)]
            outputs = list(map(Tensor.like, piece.outputs))
            nodes.append(_if(constant(np.array([True])), arguments, outputs, branch, branch))
            results.append([nodes.reshape(y, (y.size,)) for y in outputs])
        outputs = [_joined(nodes, parts) for parts in zip(*results, strict=True)]
        return replace(piece, nodes=nodes, inputs=inputs, outputs=outputs)

    def gated(self, piece: Piece, ready: Tensor, arguments: list[Tensor]) -> Piece:
        """Runs only when `ready`. Otherwise its outputs stand for zero."""
        if piece.ready:  # or what TFLM leaves unwritten would come out of the subgraph
            inner = self.gated(_copying(piece.outputs), piece.ready, piece.outputs)
            piece = replace(piece, nodes=Nodes(piece.nodes + inner.nodes), outputs=inner.outputs)
        run, skip = self._subgraph(piece), Nodes()
        results = piece.graph().outputs
        zeros = [constant(np.full(y.shape, y.zero_point).astype(y.dtype)) for y in results]
        blanks = [skip.reshape(zero, y.like()) for zero, y in zip(zeros, results, strict=True)]
        otherwise = self._subgraph(Piece(skip, list(map(Tensor.like, piece.inputs)), blanks))
        outputs = [replace(y, is_variable=False, data=None) for y in results]
        nodes = Nodes([_if(ready, arguments, outputs, run, otherwise)])
        flag = outputs.pop() if piece.ready else ready
        return replace(piece, nodes=nodes, inputs=arguments, outputs=outputs, ready=flag)

    def window(self, nodes: Nodes, newest: Tensor, size: int) -> Tensor:
        """Returns the last `size` values, which start as zeros."""
        newest = nodes.reshape(newest, (newest.size,))
        if size == newest.size:
            return newest
        if newest.dtype == INT16 and not newest.zero_point:
            outputs = [newest.like((1, size)), Tensor((), BOOL)]
            framing = {"frame_size": size, "frame_step": newest.size, "prefill": True}
            return nodes.add(signal_op("Framer", [newest], outputs, **framing))
        handle = Tensor((), OPAQUE, special_type="resource")
        nodes.op("VAR_HANDLE", [], handle, container="", shared_name=self.new_name())
        older = nodes.op("READ_VARIABLE", [handle], newest.like((size - newest.size,)))
        whole = nodes.join([older, newest])
        nodes.append(Node("ASSIGN_VARIABLE", [handle, nodes.slice(whole, newest.size, size)], []))
        return whole

    def _subgraph(self, piece: Piece) -> int:
        if any(traits_of(node).period for node in piece.nodes):
            raise ValueError("a model that skips calls cannot be repeated or made to wait")
        self.subgraphs.append(piece.graph())
        return len(self.subgraphs)


def _copying(tensors: list[Tensor]) -> Piece:
    nodes, inputs = Nodes(), list(map(Tensor.like, tensors))
    return Piece(nodes, inputs, [nodes.reshape(x, x.shape) for x in inputs])


def _stacked(x: Tensor, times: int) -> Tensor:
    return replace(
        x, shape=(times * x.size,) if x.rank < 2 else (times, *x.shape), shape_signature=None
    )


def _joined(nodes: Nodes, parts: Sequence[Tensor]) -> Tensor:
    while len(parts) > 1:
        parts = [nodes.join(parts[:_MOST_JOINED]), *parts[_MOST_JOINED:]]
    return parts[0]


def _if(flag: Tensor, inputs: list[Tensor], outputs: list[Tensor], yes: int, no: int) -> Node:
    options = {"then_subgraph_index": yes, "else_subgraph_index": no}
    return Node("IF", [flag, *inputs], list(outputs), options)
