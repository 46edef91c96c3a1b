"""A program with input and output memory of its own: what every interpreter interface needs."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._engine import settings
from .._engine.compiler import compile_network
from .._engine.errors import Refusal
from .._engine.graph import Array, DType, Network, Shape, Tensor
from .._engine.limits import MAX_CACHED_BYTES, MAX_CACHED_SHAPES, STATE_COPIES
from .._engine.program.builder import check_size
from .._engine.runtime.cache import shared_program
from .._engine.runtime.program import Program
from .._model import require_board_computes
from .._native import BoundCall, Instance
from ._bits import Bits

Copies = tuple[tuple[Array, Array], ...]  # to make before each call: to, from


class Loaded(NamedTuple):
    program: Program
    instance: Instance

    @property
    def nbytes(self) -> int:
        plan = self.program.plan
        return plan.constant_bytes + STATE_COPIES * plan.state_bytes + plan.arena_bytes


class Session:
    """Runs the graph `entry`. It may be resized, and has no memory until it is allocated."""

    program: Program
    instance: Instance
    call: BoundCall

    def __init__(
        self,
        network: Network,
        bits: Bits,
        *,
        keep_tensors: bool = False,
        entry: int = 0,
        threads: int = 1,
    ) -> None:
        self.bits = bits
        self._source = network, entry
        self.graph = network.graphs[entry]
        self.network = dataclasses.replace(network, graphs=[self.graph, *network.graphs[1:]])
        self.keep_tensors, self.threads = keep_tensors, threads
        self.input_shapes = [tensor.shape for tensor in self.graph.inputs]
        self.is_allocated = False
        self._resized: dict[Tensor, Shape] = {}
        self._cache: dict[object, Loaded] = {}  # the one used last comes last
        self.inputs: tuple[Array, ...] = ()
        self.outputs: tuple[Array, ...] = ()

    def resize(self, position: int, shape: Iterable[int], strict: bool = False) -> None:
        shape = tuple(map(int, shape))
        if not 0 <= position < len(self.input_shapes):
            raise ValueError(
                f"the model has {len(self.input_shapes)} inputs, so no input {position}"
            )
        tensor = self.graph.inputs[position]
        if strict and not admits(tensor, shape):
            raise ValueError(
                "strict resizing changes only the axes that are -1 in "
                f"{list(tensor.shape_signature or tensor.shape)}, and cannot give {list(shape)}"
            )
        if shape == self.input_shapes[position]:
            return
        try:
            check_size(shape, tensor.dtype)
        except Refusal as refusal:
            raise refusal.for_kernel() from None
        self.input_shapes[position] = shape
        self.is_allocated = False

    def allocate(self) -> None:
        """Starts from fresh state, unless nothing has changed. Raises ModelError."""
        if not self.is_allocated:
            self._start(self._load())

    def assign(self, port: Array, value: Any, name: object) -> None:
        value = checked_value(value, port.dtype, port.shape, name)
        with self.instance:
            port[...] = value

    def shape_of(self, tensor: Tensor) -> Shape:
        # A resize changes an input's at once, and the others' when they are allocated.
        if tensor in self.graph.inputs:
            return self.input_shapes[self.graph.inputs.index(tensor)]
        return self._resized.get(tensor, tensor.shape)

    def _start(self, loaded: Loaded) -> None:
        inputs, outputs = zeros(loaded.program.inputs), zeros(loaded.program.outputs)
        self.program, self.instance = loaded
        self._resized = loaded.program.plan.shapes
        self.call = BoundCall(self.instance, inputs, outputs, self._copies(inputs))
        self.inputs, self.outputs, self.is_allocated = inputs, outputs, True

    def _copies(self, inputs: tuple[Array, ...]) -> Copies:
        return ()

    def _load(self, more_outputs: tuple[Tensor, ...] = ()) -> Loaded:
        """Loads the program for the present shapes, in fresh state."""
        key, cache = (*self.input_shapes, more_outputs), self._cache
        loaded = cache[key] = cache.pop(key) if key in cache else self._instantiate(more_outputs)
        while len(cache) > MAX_CACHED_SHAPES or (
            len(cache) > 2 and sum(each.nbytes for each in cache.values()) > MAX_CACHED_BYTES
        ):
            del cache[next(iter(cache))]
        loaded.instance.reset()
        return loaded

    def _instantiate(self, more_outputs: tuple[Tensor, ...]) -> Loaded:
        key = self._source, self.bits, self.keep_tensors, tuple(self.input_shapes), more_outputs
        program = shared_program(lambda: self._compile(more_outputs), *key)
        return Loaded(program, program.instantiate(self.threads))

    def _compile(self, more_outputs: tuple[Tensor, ...]) -> Program:
        graph = dataclasses.replace(self.graph, outputs=[*self.graph.outputs, *more_outputs])
        is_declared = self.input_shapes == [tensor.shape for tensor in graph.inputs]
        network = dataclasses.replace(self.network, graphs=[graph, *self.network.graphs[1:]])
        try:
            with settings.override(block_rows=1):  # no interpreter runs more at once
                plan = compile_network(
                    network,
                    self.bits.target,
                    keep_tensors=self.keep_tensors,
                    input_shapes=None if is_declared else self.input_shapes,
                )
        except Refusal as refusal:
            raise refusal.for_model() from refusal.__cause__
        program = Program(plan)
        if not more_outputs:  # the board has no such outputs
            require_board_computes(
                self.network if is_declared else program.network, self.bits.board
            )
        return program


def zeros(ports: Iterable[Tensor | Array]) -> tuple[Array, ...]:
    return tuple(np.zeros(port.shape, port.dtype) for port in ports)


def admits(tensor: Tensor, shape: Shape) -> bool:
    """Tells whether `shape` differs from the tensor's only where the converter left it open."""
    allowed = tensor.shape_signature or tensor.shape
    return len(shape) == len(allowed) and all(
        wanted in (-1, length) for wanted, length in zip(allowed, shape, strict=True)
    )


def checked_value(value: Any, dtype: DType, shape: Shape, name: object) -> Array:
    # Both interpreters take whatever NumPy makes an array of, and raise ValueError.
    array = np.asarray(value)
    if array.dtype != dtype and array.dtype.newbyteorder("=") != dtype:
        raise ValueError(
            f"Cannot set tensor: Got value of type {array.dtype.name.upper()} "
            f"but expected type {dtype.name.upper()} for input {name}"
        )
    if array.shape != shape:
        raise ValueError(
            f"Cannot set tensor: Dimension mismatch. Got {list(array.shape)} "
            f"but expected {list(shape)} for input {name}"
        )
    return array
