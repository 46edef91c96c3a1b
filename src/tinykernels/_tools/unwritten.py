"""Which values TFLM leaves unwritten in a step, and which it computes from such values."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._engine.graph import FLOAT32, Array, Graph, Network, Node, Tensor
from .._engine.ops import traits_of
from .._engine.runtime.arguments import as_tuple
from .._engine.tflite import write
from .._model import Model

Masks = dict[Tensor, Array]  # true where a value is undefined; most tensors have no entry
# State that holds undefined values: a node and for how many calls, or a variable and its mask.
_Memory = tuple[tuple[Any, Any], ...]

_FLAGGED = ("SignalStacker", "SignalFramer")
_SOURCES = (*_FLAGGED, "SignalEnergy")
_ELEMENTWISE = frozenset(
    "ABS ADD CAST DEQUANTIZE DIV EXP EXPAND_DIMS LOG LOGISTIC MAXIMUM MINIMUM MUL NEG QUANTIZE "  # noqa: SIM905
    "RELU RELU6 RESHAPE RSQRT SQRT SQUARE SQUEEZE SUB TANH".split()
)
_JOINING = ("CONCATENATION", "PACK")
# Ops that only move values, and which of their inputs holds those.
_MOVING = {"SPLIT": 1} | dict.fromkeys(
    ("GATHER", "PAD", "REVERSE_V2", "SLICE", "SPLIT_V", "STRIDED_SLICE", "TRANSPOSE", "UNPACK"), 0
)


def call_periods(network: Network) -> list[int]:
    # Node i runs in every periods[i]-th step. The last entry is for the end of the graph.
    periods = [1]
    for node in network.graphs[0].nodes:
        period = traits_of(node).period
        periods.append(periods[-1] * (period(node, network) if period else 1))
    return periods


class Unwritten:
    """Follows one stream through the main graph."""

    def __init__(self, network: Network) -> None:
        self._graph = graph = network.graphs[0]
        self.is_possible = any(n.op in _SOURCES or traits_of(n).period for n in graph.nodes)
        self.flags = [node.outputs[1] for node in graph.nodes if node.op in _FLAGGED]
        self._periods = call_periods(network)
        self._skipping = sorted(set(self._periods))
        self._variables = {
            node.outputs[0]: node.options.get("shared_name")
            for node in graph.nodes
            if node.op == "VAR_HANDLE"
        }
        self._memory: _Memory = ()
        self._steps = 0
        self._walk = functools.lru_cache(256)(self._walk_graph)  # streams soon repeat themselves

    def step(self, ready: Sequence[bool]) -> Masks:
        # `ready` holds this step's values of `flags`.
        if not self.is_possible:
            return {}
        self._steps += 1
        longest = max(period for period in self._skipping if self._steps % period == 0)
        masks, self._memory = self._walk(tuple(ready), longest, self._memory)
        return masks

    def _walk_graph(
        self, ready: tuple[bool, ...], longest_period: int, before: _Memory
    ) -> tuple[Masks, _Memory]:
        is_ready, memory = dict(zip(self.flags, ready, strict=True)), dict(before)
        masks: Masks = {}
        for node, period in zip(self._graph.nodes, self._periods, strict=False):
            if period > longest_period:
                masks |= _whole(node.outputs)
                continue
            is_fed = any(tensor in masks for tensor in node.inputs)
            if traits_of(node).accesses_variable:
                name = self._variables.get(node.inputs[0] or Tensor((), FLOAT32))
                if node.op == "ASSIGN_VARIABLE":
                    memory[name] = b"".join(masks[t].tobytes() for t in node.inputs if t in masks)
                elif stored := memory.get(name):
                    masks |= _stored_mask(node.outputs[0], stored)
                continue
            results = node.outputs[:1] if node.op in _FLAGGED else node.outputs
            if memory.get(node) or (node.op in _FLAGGED and not is_ready[node.outputs[1]]):
                masks |= _whole(results)
            elif is_fed:
                masks |= _spread(node, results, masks)
            elif node.op == "SignalEnergy":
                end, start = node.option_at(0), node.option_at(1)
                bins = np.arange(node.outputs[0].size).reshape(node.outputs[0].shape)
                masks |= _nonempty(results, [(bins < start) | (bins >= end)])
            if lasts := traits_of(node).memory:
                memory[node] = lasts(node) if is_fed else max(memory.get(node, 0) - 1, 0)
        return masks, tuple((key, calls) for key, calls in memory.items() if calls)


def _whole(tensors: Sequence[Tensor]) -> Masks:
    return {tensor: np.broadcast_to(True, tensor.shape) for tensor in tensors}


def _stored_mask(tensor: Tensor, stored: bytes) -> Masks:
    if len(stored) != tensor.size:  # the variable was assigned as another type
        return _whole([tensor])
    return {tensor: np.frombuffer(stored, bool).reshape(tensor.shape)}


def _nonempty(tensors: Sequence[Tensor], masks: Sequence[Array]) -> Masks:
    return {tensor: mask for tensor, mask in zip(tensors, masks, strict=True) if mask.any()}


def _spread(node: Node, results: Sequence[Tensor], masks: Masks) -> Masks:
    """Spreads a mask value by value where that is simple, and otherwise to all results."""
    inputs = [tensor for tensor in node.inputs if tensor is not None]
    given = [masks[tensor] for tensor in inputs if tensor in masks]
    if node.op in _ELEMENTWISE:
        size, shape = results[0].size, results[0].shape
        each = [m.reshape(shape) if m.size == size else np.broadcast_to(m, shape) for m in given]
        return {results[0]: np.any(each, axis=0)}
    if node.op == "SignalFilterBank" and _ignores(inputs, given[0].ravel()):
        return {}
    if node.op in _JOINING or node.op in _MOVING:
        moved = inputs if node.op in _JOINING else [inputs[_MOVING[node.op]]]
        if all(tensor in moved or tensor.data is not None for tensor in inputs):
            return _nonempty(results, _move(node, moved, masks))
    return _whole(results)


def _ignores(inputs: Sequence[Tensor], undefined: Array) -> bool:
    """Tells whether a filter bank gives no weight to any undefined bin."""
    tables = [tensor.data.ravel() for tensor in inputs[1:] if tensor.data is not None]
    if len(tables) != 5:
        return False
    weights, unweights, *layout = tables
    is_weighted = (weights != 0) | (unweights != 0)
    return not any(
        (undefined[first : first + width] & is_weighted[start : start + width]).any()
        for first, start, width in zip(*(table.tolist() for table in layout), strict=True)
    )


def _move(node: Node, moved: Sequence[Tensor], masks: Masks) -> list[Array]:
    """Lets the op itself move the masks, as floats."""
    sources = {tensor: Tensor(tensor.shape, FLOAT32) for tensor in moved}
    targets = [Tensor(tensor.shape, FLOAT32) for tensor in node.outputs]
    inputs = [tensor and sources.get(tensor, tensor) for tensor in node.inputs]
    twin = dataclasses.replace(node, inputs=inputs, outputs=targets)
    model = Model(write(Network([Graph([twin], list(sources.values()), targets)])))
    result = model(*(np.array(masks.get(t, np.zeros(t.shape)), FLOAT32) for t in sources))
    return [array != 0 for array in as_tuple(result)]
