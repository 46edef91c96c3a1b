"""Inputs for a model when none are given."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._engine.graph import Array, Tensor
from .._model import Model, multiply_adds_of, network_of
from .arrays.reader import Block, rows_per_block

_MOST_STEPS, _FEWEST_STEPS = 500, 8
_MULTIPLY_ADDS = 1e9  # about a second of TFLM's time
_VALUES = 1 << 22
_INDEX_OPS = ("GATHER", "GATHER_ND", "EMBEDDING_LOOKUP")


class SeededSteps:
    """Noise whose level and spread change every few steps. Each iteration gives the same."""

    def __init__(self, model: Model, steps: int | None = None, seed: int = 0) -> None:
        graph = network_of(model).graphs[0]
        self._ports, self._seed = graph.inputs, seed
        macs = multiply_adds_of(model)
        size = sum(port.size for port in self._ports)
        affordable = int(min(_MULTIPLY_ADDS / max(macs, 1), _VALUES / max(size, 1), _MOST_STEPS))
        self.steps = steps or max(affordable, _FEWEST_STEPS)

        # Inputs that serve as indices, perhaps after a cast, must stay inside their tables.
        self._index_limits: dict[Tensor | None, int] = {}
        for node in reversed(graph.nodes):
            if node.op in _INDEX_OPS:
                table, index = node.inputs[:: -1 if node.op == "EMBEDDING_LOOKUP" else 1]
                shape, axis = table.shape if table else (1,), node.options.get("axis", 0)
                self._index_limits[index] = min(shape) if node.op == "GATHER_ND" else shape[axis]
            elif node.op in ("CAST", "RESHAPE") and node.outputs[0] in self._index_limits:
                self._index_limits[node.inputs[0]] = self._index_limits[node.outputs[0]]

    def __iter__(self) -> Iterator[Block]:
        rng, rows = np.random.default_rng(self._seed), rows_per_block(self._ports)
        for start in range(0, self.steps, rows):
            yield tuple(self._draw(rng, p, min(rows, self.steps - start)) for p in self._ports)

    def _draw(self, rng: np.random.Generator, port: Tensor, rows: int) -> Array:
        shape = (rows, *port.shape)
        if port in self._index_limits:
            return rng.integers(max(self._index_limits[port], 1), size=shape).astype(port.dtype)
        if port.dtype.kind == "b":
            return rng.random(shape) < 0.5
        spells = np.cumsum(rng.random(rows) < max(0.15, 8 / self.steps)) % rows
        level, spread = rng.random((2, rows, *(1,) * port.rank))[:, spells]
        spread = 2 ** (-6 * spread**2)
        values = (2 * level - 1) * (1 - spread) * spread**0.5 + rng.uniform(-1, 1, shape) * spread
        if port.dtype.kind == "f":
            return np.asarray(values, port.dtype)
        limits = np.iinfo(port.dtype)
        low, high = max(limits.min, -(1 << 15)), min(limits.max, (1 << 16) - 1)
        return np.asarray(np.rint(low + (values + 1) / 2 * (high - low)), port.dtype)
