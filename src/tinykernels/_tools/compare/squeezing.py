"""Finds the parts of a tensor that are left with few steps by a scale that they share.

The tensor's noise does not show them, since the large values drown it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._data.values import is_quantized
from ..._engine.graph import Array, Graph, Node, Tensor
from ..answers.heads import Head, origin_of
from ..wording import node_or_input

_FEW_STEPS = 8
_LEAST_COVER = 0.4  # of the tensor's steps that the data must span, or else it is to blame
_LEAST_VALUES = 16  # of a part, below which a small range may be chance
_MOST_CHANNELS = 16
LARGEST_VALUE = 1e30  # beyond it, a value is padding that stands for infinity
_OWN_SCALES = ("LOGISTIC", "SOFTMAX", "TANH")  # which the converter cannot make finer


class Squeezed(NamedTuple):
    """Describes the values from `start` to before `stop` along an axis of a quantized tensor."""

    name: str
    node: int | None  # None for an input
    op: str
    axis: int
    start: int
    stop: int
    steps: float  # between the float model's lowest and highest value there

    def __str__(self) -> str:
        where = node_or_input(*self[:3])
        several = self.stop - self.start > 1
        part = f"indices {self.start} to {self.stop - 1}" if several else f"index {self.start}"
        cure = "bring its parts into like ranges" + ", or make each an output" * (
            self.node is not None
        )
        return (
            f"{where}: at {part} of axis {self.axis}, the values span only {self.steps:.2g} steps "
            f"of the scale that they share with the rest; {cure}"
        )


class SharedScale(NamedTuple):
    """A tensor, and the parts along one of its axes that may each have a range of their own."""

    tensor: Tensor
    axis: int
    parts: list[tuple[int, int]]

    @classmethod
    def of(
        cls, graph: Graph, tensor: Tensor, node: Node | None, measured: set[Tensor | None]
    ) -> SharedScale | None:
        """`measured` is the graph's `measured_outputs`."""
        if not is_quantized(tensor) or not tensor.size or not tensor.shape:
            return None
        if node and node.op == "CONCATENATION":
            axis = node.options.get("axis", 0) % tensor.rank
            pieces = [piece for piece in node.inputs if piece]
            ends = [0, *itertools.accumulate(piece.shape[axis] for piece in pieces)]
            parts = zip(pieces, itertools.pairwise(ends), strict=True)
            return cls(
                tensor, axis, [part for piece, part in parts if _may_lose(graph, piece, tensor)]
            )
        if 1 < tensor.shape[-1] <= _MOST_CHANNELS and (node is None or tensor in measured):
            return cls(
                tensor, tensor.rank - 1, list(itertools.pairwise(range(tensor.shape[-1] + 1)))
            )
        return None

    def reach(self, real: Array) -> Array:
        """Returns the negated lowest and the highest of values [steps, *shape], at each index."""
        low, high = self._extreme(np.minimum, real), self._extreme(np.maximum, real)
        if not (low.min() > -LARGEST_VALUE and high.max() < LARGEST_VALUE):
            counts = np.abs(real) < LARGEST_VALUE
            low = self._extreme(np.minimum, np.where(counts, real, np.inf))
            high = self._extreme(np.maximum, np.where(counts, real, -np.inf))
        return np.array([-low, high])

    def _extreme(self, function: np.ufunc, real: Array) -> Array:
        # NumPy is quick only along one axis at a time, from the outermost.
        for _ in range(self.axis + 1):
            real = function.reduce(real) if len(real) > 1 else real[0]
        return np.asarray(function.reduce(real.reshape(len(real), -1), axis=1))

    def squeezed(self, reach: Array, steps: int) -> Iterator[tuple[int, int, float]]:
        """Yields the start, the stop and the steps of each such part."""
        spans = reach / self.tensor.scale
        values = steps * self.tensor.size // self.tensor.shape[self.axis]
        cover = spans.max(axis=1, initial=0).sum() / 256**self.tensor.itemsize
        for start, stop in self.parts if cover >= _LEAST_COVER else ():
            span = float(spans[:, start:stop].max(axis=1, initial=-np.inf).sum())
            if 0 < span < _FEW_STEPS and values * (stop - start) >= _LEAST_VALUES:
                yield start, stop, span


def _may_lose(graph: Graph, piece: Tensor, whole: Tensor) -> bool:
    source, node = origin_of(graph, piece)
    if source and node and node.op in _OWN_SCALES:
        return whole.scale >= 4 * source.scale
    return piece.data is None


def measured_outputs(graph: Graph) -> set[Tensor | None]:
    """Returns the tensors behind the outputs, but for probabilities, which are often all small."""
    heads = (Head(graph, position) for position in range(len(graph.outputs)))
    return {origin_of(graph, head.tensor)[0] for head in heads if not head.is_probability}
