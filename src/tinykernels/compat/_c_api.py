"""The Python half of _native/bridge/c_api.h. Exceptions raised here are reported there."""

from __future__ import annotations

import array
import functools
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._engine.errors import ModelError, Refusal
from .._engine.graph import Array, Network, Signature
from .._engine.program.builder import check_size
from .._engine.runtime.cache import shared_network
from .._model import read_file_or_bytes
from .._native import BoundCall
from ._entries import Entries, signatures_or_placeholder
from ._log import log_failure
from ._tensor_details import C_TYPES, quantization_parameters

_TYPE_CODES: dict[object, int] = {dtype: code for code, dtype in C_TYPES.items()}
_TYPE_CODES |= {"string": 5, "resource": 14, "variant": 15, "int4": 18, "bfloat16": 19}
_CONSTANT, _IN_ARENA, _PERSISTENT = 1, 2, 3  # TfLiteAllocationType


def read_file(path: bytes | None) -> Network:
    if path is None:
        raise ValueError("the model's path is NULL")
    try:
        return read_buffer(os.fsdecode(path))
    except ModelError as error:
        raise ModelError(f"{os.fsdecode(path)}: {error}") from None


def read_buffer(source: str | memoryview) -> Network:
    network = shared_network(read_file_or_bytes(source))
    try:
        for tensor in network.graphs[0].inputs + network.graphs[0].outputs:
            check_size(tensor.shape, tensor.dtype)
    except Refusal as refusal:
        raise refusal.for_model() from None
    return network


def open_interpreter(network: Network, threads: int) -> tuple[CInterpreter, int, int, bytes]:
    """Opens it, and returns the numbers of graphs and signatures, and the signatures' keys."""
    entries = Entries(network, max(threads, 1))  # -1 leaves the choice to us
    keys = _strings(signature.key for signature in network.signatures)
    return CInterpreter(entries), len(network.graphs), len(network.signatures), keys


class CInterpreter:
    """C points into the descriptions of signatures, so they last as long as this does."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._signature = functools.cache(_describe_signature)
        self._signatures = {s.key.encode(): s for s in signatures_or_placeholder(entries.network)}

    def graph(self, index: int) -> tuple[CGraph, int, int, int, bytes]:
        """Returns a graph, with its numbers of tensors, inputs and outputs, and the ports'
        indices.
        """
        graph = CGraph(self._entries, index)
        indices, declared = graph.entry.indices, graph.entry.graph
        ports = _ints(indices[tensor] for tensor in declared.inputs + declared.outputs)
        return graph, len(declared.tensors), len(declared.inputs), len(declared.outputs), ports

    def signature(self, key: bytes | None) -> tuple[int, int, int, bytes, bytes]:
        """Returns the signature with that key or, without one, the first."""
        if key is not None and key not in self._signatures:
            known = [signature.key for signature in self._signatures.values()]
            raise ValueError(f"the model has the signatures {known}, not {os.fsdecode(key)!r}")
        return self._signature(
            self._signatures[next(iter(self._signatures)) if key is None else key]
        )


class CGraph:
    def __init__(self, entries: Entries, index: int) -> None:
        self._entries, self.entry = entries, entries.at(index)
        self._shown: dict[int, Array | None] = {}  # the tensors that C has asked for
        self._unplaced: list[int] = []  # those of them whose place C does not know
        self._lent: BoundCall | None = None  # the call that `_machine` describes
        self._machine = 0, b"", b""
        self._variables: dict[int, Array] = {}  # copies, since state may lie in another order

    def show(self, index: int) -> tuple[Any, ...]:
        """Describes what never changes of a tensor. From now on, `layout` has the rest."""
        tensor = self.entry.tensor(index)
        check_size(tensor.shape, tensor.dtype)
        self._shown[index] = None
        self._unplaced.append(index)
        kind = _PERSISTENT if tensor.is_variable else _IN_ARENA
        given = quantization_parameters(tensor)
        scales, zero_points, axis = (
            given["scales"],
            given["zero_points"],
            given["quantized_dimension"],
        )
        is_per_tensor = len(scales) == 1
        return (
            _TYPE_CODES.get(tensor.special_type or tensor.dtype, 0),
            kind if tensor.data is None else _CONSTANT,
            _strings([tensor.name]),
            _counted(np.array(tensor.shape_signature or (), np.int32)),
            tensor.scale if is_per_tensor else 0.0,
            int(zero_points[0]) if is_per_tensor else 0,
            _counted(scales),
            _counted(np.resize(zero_points, len(scales))),
            axis,
        )

    def allocate(self) -> None:
        self._unplaced = list(self._shown)
        self.entry.allocate()
        self.leave()

    def resize(self, index: int, shape: bytes, strict: int) -> None:
        tensor, inputs = self.entry.tensor(index), self.entry.graph.inputs
        if tensor not in inputs:
            raise ValueError(f"{tensor} is not an input")
        self._unplaced = list(self._shown)
        self.entry.resize(inputs.index(tensor), array.array("i", shape), bool(strict))

    def enter(self) -> None:
        self._entries.enter(self.entry)
        for index, value in self._variables.items():
            self.entry.write_variable(index, value)

    def leave(self) -> None:
        for index, value in self._variables.items():
            value[...] = self.entry.read(index)

    def layout(self) -> tuple[list[tuple[int, bytes, int, int]], int, bytes, bytes]:
        """Returns the tensors that have moved, then the tk_machine, its ports and its copies."""
        tensors, self._unplaced = [self._place(index) for index in self._unplaced], []
        entry = self.entry
        if not entry.is_allocated:
            return tensors, 0, b"", b""
        if entry.call is not self._lent:
            ports = [port.ctypes.data for port in entry.inputs + entry.outputs]
            copies = [(a.ctypes.data, b.ctypes.data, a.nbytes) for a, b in entry.call.copies]
            self._machine = entry.instance.lend_to_c(), _words(ports), _words(copies)
            self._lent = entry.call
        return tensors, *self._machine

    def _place(self, index: int) -> tuple[int, bytes, int, int]:
        """Returns its index, shape, size and address."""
        tensor = self.entry.tensor(index)
        shape, memory = self.entry.shape_of(tensor), self._memory(index)
        self._shown[index] = memory
        address = 0 if memory is None else memory.ctypes.data
        return index, _ints(shape), check_size(shape, tensor.dtype), address

    def _memory(self, index: int) -> Array | None:
        tensor = self.entry.tensor(index)
        if tensor.special_type or (tensor.data is None and not self.entry.is_allocated):
            return None
        try:
            memory = np.ascontiguousarray(self.entry.read(index))
        except ValueError as error:  # the tensor then has no data, and all else still works
            log_failure(error)
            return None
        is_copy = tensor.is_variable and index not in self.entry.ports
        return self._variables.setdefault(index, memory) if is_copy else memory


def _describe_signature(signature: Signature) -> tuple[int, int, int, bytes, bytes]:
    """Returns its graph, the numbers of inputs and outputs, and their names and indices."""
    named = sorted(signature.inputs.items()) + sorted(signature.outputs.items())
    names, indices = _strings(name for name, _ in named), _ints(index for _, index in named)
    return signature.graph, len(signature.inputs), len(signature.outputs), names, indices


def _strings(texts: Iterable[str]) -> bytes:
    return b"".join(text.encode(errors="replace").partition(b"\0")[0] + b"\0" for text in texts)


def _ints(numbers: Iterable[int]) -> bytes:
    return array.array("i", numbers).tobytes()


def _words(numbers: list[Any]) -> bytes:
    return np.array(numbers, np.uintp).tobytes()


def _counted(values: Array) -> bytes:
    """Returns a TfLiteIntArray or TfLiteFloatArray."""
    return _ints([len(values)]) + values.tobytes()
