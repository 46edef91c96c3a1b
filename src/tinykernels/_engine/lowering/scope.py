"""Which value each tensor of a graph has, while its nodes are lowered."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from ..errors import Refusal
from ..graph import INT8, Array, Graph, Network, Shape, Tensor
from ..program.builder import Builder, check_size
from ..program.memory import Value, filled
from ..program.state import VARIABLE_TENSORS, Layout, StateKey
from ..targets import Target

T = TypeVar("T")
_ELSEWHERE = {"external": "in an external buffer", "sparse": "stored as a sparse tensor"}


@dataclass(eq=False)
class Job:
    """What all the graphs of one compilation share."""

    network: Network
    builder: Builder
    target: Target
    infer_shapes: bool = False  # they follow from the inputs', whatever the file declares
    is_resized: bool = False  # so a declared shape cannot even stand in for an unknown one
    overruled: dict[Tensor, Shape] = field(default_factory=dict)  # by ops, as in TFLM
    values: dict[int, dict[Tensor, Value]] = field(default_factory=dict)  # by graph, as last called
    _analyses: dict[Callable[[Network], Any], Any] = field(default_factory=dict)

    def analysis(self, analyse: Callable[[Network], T]) -> T:
        """Returns `analyse(network)`, computed once."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self.network)
        result: T = self._analyses[analyse]
        return result


class Scope:
    def __init__(self, job: Job, index: int) -> None:
        self.job = job
        self.builder = job.builder
        self.index = index
        self.graph: Graph = job.network.graphs[index]
        self.values: dict[Tensor, Value] = {}
        job.values[index] = self.values

    def value_of(self, tensor: Tensor) -> Value:
        value = tensor if isinstance(tensor, Value) else self.values.get(tensor)
        if value is None:
            value = self.values[tensor] = self._unwritten_value(tensor)
        return value

    def _unwritten_value(self, tensor: Tensor) -> Value:
        check_size(tensor.shape, tensor.dtype)
        if tensor.data is not None and not tensor.is_variable:
            return Value.of(tensor, tensor.shape, data=tensor.data)
        if tensor.is_variable:
            state = self.builder.add_state(self._variable_key(tensor), _initial_variable(tensor))
            return Value.of(tensor, tensor.shape, buffer=state.buffer, is_variable=True)
        if tensor.size == 0:
            return Value.of(tensor, tensor.shape, data=np.zeros(tensor.shape, tensor.dtype))
        if tensor.storage:
            raise Refusal(f"the values of {tensor} are {_ELSEWHERE[tensor.storage]}")
        if tensor.special_type not in (None, "int4", "resource"):
            raise Refusal(f"{tensor} has a type that no op takes", wrong_type=True)
        raise Refusal(f"{tensor} is read before anything writes it")

    def rearranged_variable(self, tensor: Tensor, layout: Layout) -> Value | None:
        if not tensor.is_variable or tensor.special_type or self._uses[tensor] != 1:
            return None
        check_size(tensor.shape, tensor.dtype)
        key = self._variable_key(tensor)
        state = self.builder.add_state(key, _initial_variable(tensor), layout)
        self.values[tensor] = Value.of(tensor, tensor.shape, buffer=state.buffer)
        return state

    @functools.cached_property
    def _uses(self) -> Counter[Tensor | None]:
        uses = Counter(t for node in self.graph.nodes for t in (*node.inputs, *node.outputs))
        uses.update(self.graph.inputs + self.graph.outputs)
        return uses

    @functools.cached_property
    def _tensor_indices(self) -> dict[Tensor, int]:
        return {tensor: index for index, tensor in enumerate(self.graph.tensors)}

    def _variable_key(self, tensor: Tensor) -> StateKey:
        return VARIABLE_TENSORS, self.index, self._tensor_indices[tensor]

    def infers_shape(self, tensor: Tensor) -> bool:
        return tensor.infer_shape or self.job.infer_shapes

    def keeps_declared_shape(self, tensor: Tensor) -> bool:
        """Tells whether the file's shape may stand in for one that cannot be worked out."""
        return not (tensor.infer_shape or self.job.is_resized)

    def declared_shape(self, tensor: Tensor) -> Shape:
        return self.job.overruled.get(tensor, tensor.shape)

    def bind(self, tensor: Tensor, value: Value) -> None:
        """Gives `tensor` the bytes of `value` from here on."""
        if tensor.is_variable:
            variable = self.value_of(tensor)
            if variable.nbytes != value.nbytes:
                raise Refusal(f"{value} does not fit the variable {tensor}")
            if variable.buffer is not value.buffer:
                self.builder.copy(value, variable)
            return
        shape = value.shape if self.infers_shape(tensor) else self.declared_shape(tensor)
        check_size(shape, tensor.dtype)
        self.values[tensor] = Value.of(
            tensor,
            shape,
            data=None if value.data is None else value.data.reshape(shape),
            buffer=value.buffer,
            offset=value.offset,
            resource=value.resource,
        )


def _initial_variable(tensor: Tensor) -> Array:
    # TFLM starts int8 variables at their zero point, and all others at zero.
    return filled(tensor.shape, tensor.dtype, tensor.zero_point if tensor.dtype == INT8 else 0)
