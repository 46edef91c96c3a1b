"""Which of a model's outputs is its answer, and what the graph shows about that output."""

from __future__ import annotations

import math
from typing import Literal

from ..._data.samples import long_axes
from ..._data.spelling import named
from ..._engine.graph import BOOL, Graph, Node, Tensor

Task = Literal["classes", "regression", "anomaly"]

_TRANSPARENT = ("CAST", "DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "RESHAPE", "SQUEEZE")
_PROBABILITIES = ("SOFTMAX", "LOGISTIC")


def origin_of(graph: Graph, tensor: Tensor | None) -> tuple[Tensor | None, Node | None]:
    """Returns the tensor as it was before any change of type or shape, and the node behind it."""
    for node in reversed(graph.nodes):
        if tensor in node.outputs:
            if node.op not in _TRANSPARENT:
                return tensor, node
            tensor = node.inputs[0]
    return tensor, None


class Head:
    """Describes one output as `cells` rows of `width` values. Most outputs have a single row."""

    def __init__(self, graph: Graph, position: int) -> None:
        self.position, self.tensor = position, graph.outputs[position]
        self._graph = graph
        _, last = origin_of(graph, self.tensor)
        self.ending = last.op if last else None
        self.is_probability = self.ending in _PROBABILITIES
        self.is_index = self.ending == "ARG_MAX" and self.tensor.size == 1
        shape = last.outputs[0].shape if last and self.ending == "SOFTMAX" else self.tensor.shape
        self.width = shape[-1] if len(long_axes(shape)) > 1 else self.tensor.size
        self.cells = self.tensor.size // max(self.width, 1)
        self.is_image_grid = self.cells > 1 and len(shape) == 4
        self.grid_shape = shape
        if last and self.is_index:
            self.width = math.prod(last.input_shape(0))

    def __str__(self) -> str:
        name = self.tensor.signature_name or self.tensor.name
        return f"output {self.position}{f' {name!r}' if name else ''} {list(self.tensor.shape)}"

    @property
    def is_reconstruction(self) -> bool:
        shapes = [long_axes(port.shape) for port in self._graph.inputs]
        return self.tensor.size > 1 and long_axes(self.tensor.shape) in shapes

    @property
    def answers(self) -> int:
        """Counts a step's answers: one for each row of scores, or for each sample of a batch."""
        if self.is_image_grid or (self.is_reconstruction and not self.shows_classes):
            return self.batch
        return max(self.cells, self.batch)

    @property
    def batch(self) -> int:
        return self.tensor.shape[0] if self.tensor.rank > 1 else 1

    @property
    def is_detector(self) -> bool:
        # A detector gives a box beside the scores of each of its candidates.
        others = (port for port in self._graph.outputs if port is not self.tensor)
        rows = self.tensor.shape[:-1]
        return self.cells > 1 and any(p.shape[:-1] == rows and p.shape[-1] >= 4 for p in others)

    @property
    def shows_classes(self) -> bool:
        """Tells whether the graph alone shows a classifier."""
        is_binary = self.ending == "LOGISTIC" and self.tensor.size == 1
        is_choice = self.ending in ("SOFTMAX", "LOG_SOFTMAX") or self.is_index or is_binary
        return is_choice and not self.is_detector

    @property
    def may_hold_classes(self) -> bool:
        """Tells whether labels or folders that fit are enough to show a classifier.

        A grid's last axis is short, and may equal the number of folders by chance. Rows that are no
        image are as likely to be a detector's candidates.
        """
        is_other_grid = self.is_reconstruction or self.is_detector or self.ending == "ARG_MAX"
        return self.cells == 1 or (self.is_image_grid and not is_other_grid)

    def doubt(self) -> str:
        """Says why the model is not taken for a classifier."""
        if self.is_detector:
            return f"its {self} has boxes beside it, as a detector's has"
        if self.is_reconstruction:
            return f"its {self} is shaped like its input, as a reconstruction is"
        return f"its {self} ends in no softmax or ARG_MAX, so it may not hold scores of classes"


def likely_heads(graph: Graph) -> list[Head]:
    """Returns the outputs that may be the answer. If there is only one, it is."""
    heads = [Head(graph, position) for position in range(len(graph.outputs))]
    heads = [head for head in heads if head.tensor.dtype != BOOL] or heads[:1]
    # An output that only repeats another, or picks its largest value, is the same answer.
    origins = [origin_of(graph, head.tensor) for head in heads]
    tensors = [tensor for tensor, _ in origins]
    heads = [
        head
        for k, (head, (tensor, node)) in enumerate(zip(heads, origins, strict=True))
        if tensor not in tensors[:k]
        and not (node and head.is_index and origin_of(graph, node.inputs[0])[0] in tensors)
    ]
    scored = [head for head in heads if head.is_probability or head.ending == "LOG_SOFTMAX"]
    return scored if len(scored) == 1 else heads


def head_named(graph: Graph, name: str | int) -> Head:
    """Finds an output by its name in the signature, its tensor's name, or its position."""
    heads = [Head(graph, position) for position in range(len(graph.outputs))]
    for spelling in (
        lambda head: head.tensor.signature_name,
        lambda head: head.tensor.name,
        lambda head: f"output_{head.position}",
        lambda head: str(head.position),
    ):
        found = [head for head in heads if spelling(head).lower() == str(name).strip().lower()]
        if len(found) == 1:
            return found[0]
    raise ValueError(
        f"{named('head')}: expected the name or number of {listed(heads)}, found {name!r}"
    )


def listed(heads: list[Head]) -> str:
    return " or ".join(map(str, heads[:8])) + (" or another" if heads[8:] else "")
