"""What an op function is given: one node's tensors and options, and the means to emit steps."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np

from ..errors import Refusal
from ..graph import Array, DType, Network, Node, Shape, Tensor
from ..program.builder import Label, check_size
from ..program.declarations import compute
from ..program.memory import Kind, Value, filled
from ..program.state import NODE_STATE, PLAIN, Layout, StateKey
from .scope import Scope

T = TypeVar("T")
Inline = Callable[[Scope, int, Sequence[Value]], list[Value]]  # emits the steps of a subgraph

_INT32_MIN, _INT32_MAX = -(1 << 31), (1 << 31) - 1
NO_DYNAMIC_SHAPES = "TFLM has no dynamic shapes"
_NO_SHAPES_FROM_DATA = "shapes are resolved at load, and cannot depend on the data"


class Op:
    """An op function validates its node, names each output's shape, and emits steps.

    Steps describe one call. Blocks of time, memory and the choice of ISA are the compiler's job.
    """

    def __init__(self, scope: Scope, index: int, node: Node, inline: Inline) -> None:
        self._scope, self._builder, self._index, self._inline = scope, scope.builder, index, inline
        self.target = scope.job.target
        self.isa = scope.builder.settings.isa
        self.node = node
        self.name = node.op
        self.results: dict[int, Value] = {}
        self.continue_if: Value | None = None  # a false value ends the call after this node
        self._state_count = 0

    # Errors. The node's index and op are added to the message.

    def fail(self, reason: str, *, wrong_type: bool = False) -> NoReturn:
        raise Refusal(reason, wrong_type=wrong_type)

    def check_type(self, tensor: Tensor, *dtypes: DType) -> None:
        # int4 counts as INT8.
        if tensor.dtype not in dtypes:
            expected = " or ".join(dtype.name for dtype in dtypes)
            self.fail(f"expected {expected}, found {tensor}", wrong_type=True)

    def check_rank(self, tensor: Tensor, low: int, high: int | None = None) -> None:
        if not low <= tensor.rank <= (low if high is None else high):
            expected = low if high is None else f"{low} to {high}"
            self.fail(f"expected {expected} axes, found {tensor}")

    def check_shape(self, tensor: Tensor, shape: Shape) -> None:
        if tensor.shape != shape:
            self.fail(f"expected shape {list(shape)}, found {tensor}")

    def check_counts(self, inputs: int | range, outputs: int = 1) -> None:
        allowed = inputs if isinstance(inputs, range) else range(inputs, inputs + 1)
        if len(self.node.inputs) not in allowed:
            expected = allowed[0] if len(allowed) == 1 else f"{allowed[0]} to {allowed[-1]}"
            self.fail(f"expected {expected} inputs, found {len(self.node.inputs)}")
        if len(self.node.outputs) != outputs:
            self.fail(f"expected {outputs} outputs, found {len(self.node.outputs)}")

    def rounded(self, real: float) -> float:
        """Returns a step towards a multiplier, in the target's precision."""
        return self.target.rounded(self.name, real)

    # Options

    def option(
        self, name: str, default: int = 0, *, low: int = _INT32_MIN, high: int = _INT32_MAX
    ) -> int:
        """Returns an integer, enum or bool. Other kinds of option are in `node.options`."""
        return self._integer(name, self.node.options.get(name, default), low, high)

    @property
    def activation(self) -> int:
        return self.option("fused_activation_function")

    def option_at(
        self, position: int, name: str, *, low: int = _INT32_MIN, high: int = _INT32_MAX
    ) -> int:
        if position >= len(self.node.options):
            self.fail(f"the option {name} is missing")
        return self._integer(name, self.node.option_at(position), low, high)

    def _integer(self, name: str, value: Any, low: int, high: int) -> int:
        is_real = isinstance(value, float) and math.isfinite(value)
        if not (is_real or isinstance(value, int | np.integer)):
            self.fail(f"{name} must be a number, found {value!r}", wrong_type=True)
        if value < low:
            self.fail(f"{name} must be at least {low}, found {value}")
        if value > high:
            self.fail(f"{name} must be at most {high}, found {value}")
        return int(value)

    # Inputs

    def input(self, index: int, *dtypes: DType, or_int4: bool = False) -> Value:
        """Returns an input, which without `dtypes` may have any type of number.

        A constant has its value in `data`.
        """
        value = self.optional_input(index, *dtypes, or_int4=or_int4)
        if value is None:
            self.fail(f"input {index} is missing")
        return value

    def optional_input(self, index: int, *dtypes: DType, or_int4: bool = False) -> Value | None:
        tensor = self.node.input_at(index)
        if tensor is None:
            return None
        value = self._scope.value_of(tensor)
        if dtypes:
            self.check_type(value, *dtypes)
        if value.special_type and not (or_int4 if value.special_type == "int4" else dtypes):
            self.fail(f"{value} has a type that this op does not take", wrong_type=True)
        return value

    def inputs(self, *dtypes: DType) -> list[Value]:
        return [self.input(index, *dtypes) for index in range(len(self.node.inputs))]

    def constant(self, index: int, *dtypes: DType) -> Array:
        """Returns an input that must be known before the model runs."""
        value = self.input(index, *dtypes)
        if value.data is None:
            cause = _NO_SHAPES_FROM_DATA if self.target.is_litert else NO_DYNAMIC_SHAPES
            self.fail(f"{value} must be a constant, since {cause}")
        return value.data

    # Outputs

    def declared(self, index: int = 0) -> Tensor:
        """Returns an output as the model declares it: for its dtype and quantization."""
        if index >= len(self.node.outputs):
            self.fail(f"output {index} is missing")
        return self.node.outputs[index]

    @property
    def infers_shape(self) -> bool:
        """Tells whether the output's declared shape does not count, as after a resize."""
        return self._scope.infers_shape(self.declared())

    @property
    def keeps_declared_shape(self) -> bool:
        """Tells whether the output's declared shape may stand in for one that cannot be worked
        out.
        """
        return self._scope.keeps_declared_shape(self.declared())

    def overrule_declared_shape(self, shape: Shape) -> None:
        """Replaces the output's declared shape, as TFLM does for some ops."""
        if not self.infers_shape and shape != self._scope.declared_shape(self.declared()):
            self._scope.job.overruled[self.declared()] = shape

    def output(
        self, index: int, shape: Iterable[int], *dtypes: DType, any_layout: bool = False
    ) -> Value:
        """Returns memory for an output, all of which the steps must write.

        The declared shape has to equal `shape` but for axes of length 1; with `any_layout`, it
        only has to be as large. The value has `shape`; later nodes see the declared one.
        """
        tensor, shape = self.declared(index), tuple(map(int, shape))
        if dtypes:
            self.check_type(tensor, *dtypes)
        self._check_declared_shape(tensor, shape, any_layout)
        self.results[index] = value = self._builder.allocate(tensor, shape)
        return value

    def alias(self, index: int, source: Value | Array, *, any_layout: bool = False) -> None:
        """Makes an output of existing bytes, such as `x.view(shape)`, or of a constant."""
        tensor = self.declared(index)
        value = source if isinstance(source, Value) else Value.constant(source)
        self.check_type(tensor, value.dtype)
        self._check_declared_shape(tensor, value.shape, any_layout)
        if value.buffer is not None and value.buffer.is_overwritten:
            value = self._builder.copied(value)
        self.results[index] = value

    def _check_declared_shape(self, tensor: Tensor, shape: Shape, any_layout: bool) -> None:
        if tensor.special_type not in (None, "resource"):
            self.fail(f"{tensor} has a type that this op does not give", wrong_type=True)
        if self._scope.declared_shape(tensor) == shape or self._scope.infers_shape(tensor):
            return
        if any_layout and tensor.size == math.prod(shape):
            return
        if [n for n in tensor.shape if n != 1] != [n for n in shape if n != 1]:
            self.fail(
                f"its inputs and options give shape {list(shape)}, but the output is {tensor}"
            )

    # Memory

    def temporary(self, shape: Shape, dtype: DType) -> Value:
        """Carries a result from one step of this op to another."""
        return self._builder.allocate(Tensor(shape, dtype), shape)

    def scratch(self, shape: Shape, dtype: DType) -> Value:
        """Returns working memory for a single step.

        There is one copy, however many rows a block has.
        """
        return self._builder.allocate(Tensor(shape, dtype), shape, Kind.SCRATCH)

    def zeros(self, shape: Shape, dtype: DType) -> Array:
        """Returns zeros, within the memory limit: for sizes that a model's options can inflate."""
        self.reserve(check_size(shape, dtype))
        return np.zeros(shape, dtype)

    def reserve(self, nbytes: int) -> None:
        self._builder.reserve(nbytes)

    def state(self, initial: Array, layout: Layout = PLAIN) -> Value:
        """Returns memory that lasts from call to call.

        Pieces are saved in the order they are made.
        """
        key = NODE_STATE, self._scope.index, self._index, self._state_count
        self._state_count += 1
        return self._builder.add_state(key, initial, layout)

    def zero_state(self, shape: Shape, dtype: DType, layout: Layout = PLAIN) -> Value:
        check_size(shape, dtype)
        return self.state(filled(shape, dtype), layout)

    def shared_state(self, key: StateKey, initial: Array) -> Value:
        return self._builder.add_state(key, initial)

    def variable(self, tensor: Tensor) -> Value:
        return self._scope.value_of(tensor)

    def rearranged_variable(self, index: int, layout: Layout) -> Value | None:
        """Returns a variable input in a layout of the op's choice, or None if anything else sees
        it.

        Use it in place of `input(index)`; `node.inputs[index]` gives the shape and type.
        """
        tensor = self.node.inputs[index]
        return None if tensor is None else self._scope.rearranged_variable(tensor, layout)

    # Steps

    def has_kernel(self, name: str) -> bool:
        """Tells whether the ISA in use has a kernel that exists only in tuned form."""
        return self._builder.has_kernel(name)

    def step(
        self,
        kernel: str,
        over_reads: bool = True,
        /,
        *,
        macs: int = 0,
        other_work: int = 0,
        **fields: Any,
    ) -> None:
        """Calls tk_<kernel>. A pointer field takes a Value, a constant array, or None for NULL.

        `other_work` counts any operations beyond `macs` and a few for each byte of the operands.
        Without `over_reads`, a tuned kernel promises to stay within its operands, and may then be
        given the caller's own memory.
        """
        self._builder.step(kernel, fields, macs, over_reads, other_work)

    def copy(self, source: Value | None, target: Value) -> None:
        """Copies bytes, or writes zeros if the source is None."""
        self._builder.copy(source, target)

    def copied(self, source: Value) -> Value:
        return self._builder.copied(source)

    def jump(self, target: Label, unless: Value | None = None) -> None:
        self._builder.jump(target, unless)

    def label(self, label: Label) -> None:
        """Jumps to `label` arrive at the next step."""
        self._builder.code.append(label)

    def analysis(self, analyse: Callable[[Network], T]) -> T:
        """Returns `analyse(network)`, computed once for all nodes."""
        return self._scope.job.analysis(analyse)

    def compute(self, kernel: str, **fields: Any) -> None:
        """Calls tk_<kernel> now, on arrays: to fill a table or to pack weights."""
        compute(kernel, self.isa, **fields)

    def for_node(self, node: Node) -> Op:
        """Returns an Op for part of this one's work, whose inputs may be values."""
        part = Op(self._scope, self._index, node, self._inline)
        part.target = self.target
        return part

    def call(self, graph: int, arguments: Sequence[Value]) -> list[Value]:
        """Emits the steps of a subgraph, and returns its outputs."""
        return self._inline(self._scope, graph, arguments)


def typed(kernel: str, *dtypes: DType) -> str:
    """Returns the name of a kernel's variant: ("delay", INT16) gives "delay_i16"."""
    names = ["bool" if t.kind == "b" else f"{t.kind}{8 * t.itemsize}" for t in dtypes]
    return "_".join([kernel, *names])
