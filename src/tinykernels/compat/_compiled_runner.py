"""One signature of a `CompiledModel`, which runs from buffers to buffers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._engine.errors import ModelError
from .._engine.graph import Array, Graph, Signature, Tensor
from ._entries import Entries, Entry
from ._session import admits
from ._tensor_buffer import TensorBuffer

_HOST_MEMORY = 1  # a LiteRtTensorBufferType


class Runner:
    """It compiles when it must, since a resize may come first."""

    def __init__(self, entries: Entries, signature: Signature) -> None:
        self.key, self._entries, self._entry = signature.key, entries, entries.at(signature.graph)
        graph = self._entry.graph
        self.inputs = _in_order(signature.inputs, graph, graph.inputs)
        self.outputs = _in_order(signature.outputs, graph, graph.outputs)
        ports = [*self.inputs.values()], [*self.outputs.values()]
        self._names_each_port_once = ports == (graph.inputs, graph.outputs)

    def names(self) -> dict[str, list[str]]:
        return {"inputs": list(self.inputs), "outputs": list(self.outputs)}

    def details(self, tensor: Tensor) -> dict[str, Any]:
        index, shape = self._entry.indices[tensor], list(self.zeros(tensor).shape)
        return {"name": tensor.name, "index": index, "dtype": tensor.type_name, "shape": shape}

    def requirements(self, tensor: Tensor) -> dict[str, Any]:
        return {"buffer_size": self.zeros(tensor).nbytes, "supported_types": [_HOST_MEMORY]}

    def zeros(self, tensor: Tensor) -> Array:
        with self._entries.guard:
            entry = self._entry if tensor in self._entry.graph.inputs else self._allocated()
            return np.zeros(entry.shape_of(tensor), tensor.dtype)

    def resize(self, tensor: Tensor, shape: Sequence[int], strict: bool) -> None:
        with self._entries.guard:
            self._resize(tensor, shape, strict)

    def _resize(self, tensor: Tensor, shape: Sequence[int], strict: bool) -> None:
        try:
            self._entry.resize(self._entry.graph.inputs.index(tensor), shape, strict)
        except ValueError as error:
            raise RuntimeError(str(error)) from None

    def run(self, inputs: Sequence[TensorBuffer], outputs: Sequence[TensorBuffer]) -> None:
        if (len(inputs), len(outputs)) != (len(self.inputs), len(self.outputs)):
            raise RuntimeError(
                f"expected {len(self.inputs)} input and {len(self.outputs)} output buffers, "
                f"found {len(inputs)} and {len(outputs)}"
            )
        sources, targets = tuple([b._array for b in inputs]), tuple([b._array for b in outputs])
        with self._entries.guard:
            if not self._run_in_place(sources, targets):
                self._run_through_copies(sources, targets)

    def _run_in_place(self, sources: tuple[Array, ...], targets: tuple[Array, ...]) -> bool:
        entry = self._entry
        if not (entry.is_allocated and entry.is_current and self._names_each_port_once):
            return False
        try:
            return entry.instance.call(sources, targets) is not NotImplemented
        except ValueError as error:
            raise RuntimeError(str(error)) from None

    def _run_through_copies(self, sources: Sequence[Array], targets: Sequence[Array]) -> None:
        for tensor, source in zip(self.inputs.values(), sources, strict=True):
            if admits(tensor, source.shape):  # a buffer brings its shape along
                self._resize(tensor, source.shape, False)
        entry = self._allocated()
        buffers = zip(
            [*self.inputs.items(), *self.outputs.items()], [*sources, *targets], strict=True
        )
        pairs = [self._paired(*named, array) for named, array in buffers]
        for ours, theirs in pairs[: len(sources)]:
            ours[...] = theirs
        self._entries.enter(entry)
        entry.call.invoke()
        for ours, theirs in pairs[len(sources) :]:
            theirs[...] = ours

    def _paired(self, name: str, tensor: Tensor, buffer: Array) -> tuple[Array, Array]:
        """Returns our memory, and the buffer's in the same shape.

        An output's may have room to spare.
        """
        ours = self._entry.read(self._entry.indices[tensor])
        is_input = tensor in self._entry.graph.inputs
        fits = buffer.size == ours.size if is_input else buffer.size >= ours.size
        if buffer.dtype != ours.dtype or not fits:
            raise RuntimeError(
                f"{name!r} is {ours.dtype}{list(ours.shape)}, "
                f"but its buffer is {buffer.dtype}{list(buffer.shape)}"
            )
        return ours, np.ndarray(ours.shape, ours.dtype, buffer)

    def _allocated(self) -> Entry:
        try:
            self._entry.allocate()
        except ModelError as error:
            raise RuntimeError(str(error)) from error
        return self._entry


def _in_order(indices: dict[str, int], graph: Graph, ports: list[Tensor]) -> dict[str, Tensor]:
    """Buffers go by the graph's order, not by the signature's."""
    positions = {tensor: position for position, tensor in enumerate(ports)}
    named = [(name, graph.tensors[index]) for name, index in indices.items()]
    return dict(sorted(named, key=lambda item: positions.get(item[1], len(ports))))
