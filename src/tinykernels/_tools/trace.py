"""Every tensor of a model, step by step."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._data.arrays.reader import Block
from .._data.outputs import Scratch, Spool
from .._data.spelling import named
from .._engine.graph import BOOL, OPAQUE, Array, Graph, Tensor
from .._model import Model, network_of
from .unwritten import Masks, Unwritten


class TensorPlace(NamedTuple):
    """A tensor of the main graph, and the node that computes it."""

    tensor: Tensor
    position: int  # among the graph's tensors
    node: int | None
    op: str | None

    def __str__(self) -> str:
        origin = "" if self.node is None else f"node {self.node} ({self.op}), "
        return f"{origin}tensor {self.position} {self.tensor}"


def places(graph: Graph) -> dict[str, TensorPlace]:
    """Returns the tensors by their keys in answers and dumps: inputs, what the nodes compute in
    order, and outputs.
    """
    indices = {tensor: index for index, tensor in enumerate(graph.tensors)}
    computed = {
        tensor: TensorPlace(tensor, indices[tensor], position, node.op)
        for position, node in enumerate(graph.nodes)
        for tensor in node.outputs
        if tensor.dtype != OPAQUE and tensor.size
    }

    def ports(kind: str, tensors: list[Tensor]) -> dict[str, TensorPlace]:
        return {
            f"{kind}_{position}": computed.get(tensor)
            or TensorPlace(tensor, indices[tensor], None, None)
            for position, tensor in enumerate(tensors)
        }

    inner = {f"tensor_{place.position}": place for place in computed.values()}
    return ports("input", graph.inputs) | inner | ports("output", graph.outputs)


def chosen_places(graph: Graph, only: Sequence[str]) -> dict[str, TensorPlace]:
    """Returns the places that `only` names or, if it is empty, those of all outputs."""
    every = places(graph)
    if unknown := [key for key in only if key not in every]:
        outputs = ", ".join(key for key in every if key.startswith("output"))
        raise ValueError(
            f"{named('only')}: the model has no {unknown[0]!r}; expected {outputs}, or tensor_N"
        )
    if only and all(key.startswith("input") for key in only):
        raise ValueError(f"{named('only')}: inputs alone show nothing; name an output or a tensor")
    keys = only or [key for key in every if key.startswith("output")]
    return {key: place for key, place in every.items() if key in keys}


def each_step(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        for step in range(len(block[0])):
            yield tuple(array[step, ...] for array in block)


class Tracer:
    """Runs a stream from fresh state. `masks` and `value` tell of the last step."""

    def __init__(self, model: Model, **changes: Any) -> None:
        arguments: dict[str, Any] = model._arguments() | changes | {"keep_tensors": True}
        self._model = Model(**arguments)
        self._unwritten = Unwritten(network_of(model))
        tensors = network_of(model).graphs[0].tensors
        self._flags = [tensors.index(flag) for flag in self._unwritten.flags]
        self.masks: Masks = {}

    def step(self, inputs: Block, resets: bool = False) -> None:
        if resets:
            self._model.reset()
            self._unwritten = Unwritten(network_of(self._model))
        self._model(*inputs)
        self.masks = self._unwritten.step([bool(self._model.tensor(i)) for i in self._flags])

    def value(self, place: TensorPlace) -> Array:
        return self._model.tensor(place.position).reshape(place.tensor.shape)


def fresh_copy(model: Model) -> Model:
    twin = copy.copy(model)
    twin.reset()
    return twin


class Answers:
    """Records all tensors, and under `<key>_defined` which of their values TFLM defines."""

    def __init__(self, model: Model) -> None:
        self._tracer = Tracer(model)
        self._places = places(network_of(model).graphs[0])
        self._scratch = Scratch()
        self.arrays = {
            key: Spool(place.tensor.shape, place.tensor.dtype, self._scratch)
            for key, place in self._places.items()
        }
        self.notes = {key: str(place) for key, place in self._places.items()}

    def add(self, block: Block, resets: bool) -> None:
        for inputs in each_step([block]):
            self._tracer.step(inputs, resets)
            for key, place in self._places.items():
                self._add_mask(key, place.tensor)
                self.arrays[key].append(self._tracer.value(place)[None])

    def _add_mask(self, key: str, tensor: Tensor) -> None:
        name, undefined = f"{key}_defined", self._tracer.masks.get(tensor)
        if undefined is not None and name not in self.arrays:
            self.arrays[name] = Spool(tensor.shape, BOOL, self._scratch)
            self.arrays[name].append(np.ones((self.arrays[key].rows, *tensor.shape), BOOL))
            self.notes[name] = f"0 where TFLM leaves {key} undefined"
        if name in self.arrays:
            defined = np.ones(tensor.shape, BOOL) if undefined is None else ~undefined
            self.arrays[name].append(np.asarray(defined)[None])
