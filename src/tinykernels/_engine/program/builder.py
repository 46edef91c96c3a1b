"""Collects the steps of a program, checking each against its kernel's declaration."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..errors import PastLimit, Refusal
from ..graph import UINT8, Array, DType, Shape, Tensor
from ..limits import MAX_MEMORY_BYTES, MAX_RANK, STATE_COPIES
from ..settings import Settings
from .allowance import STEP, Allowance
from .declarations import Kernel, Pointer, find_kernel
from .memory import Buffer, Kind, Value, as_bytes
from .state import PLAIN, History, Layout, StateKey, StatePiece, StreamedPiece

_WORK_PER_STEP = 64
_BYTES_PER_STEP = 1536  # of the Python objects that describe it
_MAX_PARTS = 1024
WORK_BETWEEN_POLLS = 1 << 29  # a longer step is cut up, since Ctrl-C is only seen between steps
_new = tuple.__new__  # twice as quick as calling a NamedTuple


class Origin(NamedTuple):
    """The node that a step comes from."""

    graph: int
    node: int
    op: str

    def __str__(self) -> str:
        subgraph = f" of subgraph {self.graph}" if self.graph else ""
        return f"node {self.node}{subgraph} ({self.op})"


class Operand(NamedTuple):
    pointer: Pointer
    buffer: Buffer
    offset: int
    extent: int
    has_slack: bool

    def bytes(self) -> Value:
        return Value((self.extent,), UINT8, buffer=self.buffer, offset=self.offset)


class Step:
    def __init__(
        self,
        kernel: Kernel,
        fields: dict[str, Any],
        operands: list[Operand],
        takes_block: bool,
        work: int,
        macs: int,
        origin: Origin | None,
    ) -> None:
        self.kernel, self.fields, self.operands = kernel, fields, operands
        self.args = kernel.pack(fields)
        self.takes_block, self.work, self.macs, self.origin = takes_block, work, macs, origin
        self.jump: Label | None = None
        self.is_port_copy = False  # the planner drops it if the caller's memory can serve directly
        # Whether its outputs are empty. Their other axes could still drive long loops.
        extents = [extent for pointer, _, _, extent, _ in operands if pointer.writes]
        self.is_idle = bool(extents) and not any(extents)

    def operand(self, name: str) -> Operand:
        for operand in self.operands:
            if operand.pointer.name == name:
                return operand
        raise KeyError(name)


class Label:
    """A place in the program: just before the step that follows it."""


SKIP_ROW = Label()


def check_size(shape: Shape, dtype: DType) -> int:
    """Returns the bytes of such a tensor, if it is within the limits."""
    if len(shape) > MAX_RANK:
        raise PastLimit(f"shape {list(shape)} is past the limit of {MAX_RANK} axes")
    if shape and min(shape) < 0:
        raise Refusal(f"shape {list(shape)} has a negative length")
    nbytes = math.prod(shape) * dtype.itemsize
    # An empty tensor's other axes still drive loops.
    if (nbytes or math.prod(filter(None, shape))) > MAX_MEMORY_BYTES:
        raise PastLimit(
            f"{dtype}{list(shape)} is past the memory limit of {MAX_MEMORY_BYTES} bytes"
        )
    return nbytes


def copy_fields(source: Value | None, target: Value) -> dict[str, Any]:
    return {"input": source, "output": target, "rows": 1, "bytes": target.nbytes}


class Builder:
    def __init__(self, settings: Settings, file_bytes: int | None = None) -> None:
        self.settings = settings
        self.allowance = Allowance(file_bytes)
        self.code: list[Step | Label] = []
        self.inputs: list[Value] = []
        self.outputs: list[Value] = []
        self.state: dict[StateKey, StatePiece] = {}
        self.origin: Origin | None = None
        self._reserved_bytes = self._state_bytes = self._work = 0

    def reserve(self, nbytes: int) -> None:
        """Accounts for memory of the program or of its preparation, before it is allocated."""
        self.reserve_for_calls(nbytes)
        self.allowance.spend(nbytes)

    def reserve_for_calls(self, nbytes: int) -> None:
        """Reserves memory that only a call touches."""
        self._reserved_bytes += nbytes
        if self._reserved_bytes > (limit := self.settings.limits.memory_bytes):
            raise PastLimit(f"the model is past the memory limit of {limit} bytes")

    def _reserve_state(self, nbytes: int) -> None:
        self._state_bytes += nbytes
        if self._state_bytes > (limit := self.settings.limits.state_bytes):
            raise PastLimit(f"the state is past the memory limit of {limit} bytes")
        self.reserve(STATE_COPIES * nbytes)

    def allocate(self, like: Tensor, shape: Shape, kind: Kind = Kind.ROWS) -> Value:
        buffer = Buffer(kind, check_size(shape, like.dtype), item_bytes=like.dtype.itemsize)
        return Value.of(like, shape, buffer=buffer)

    def add_state(self, key: StateKey, initial: Array, layout: Layout = PLAIN) -> Value:
        """Returns the state's memory, with the shape and dtype that `layout` gives it."""
        if key not in self.state:
            self._reserve_state(initial.nbytes)
            self.reserve(STATE_COPIES * layout.added_bytes(initial))
        elif layout is not PLAIN:
            self.allowance.spend(self.state[key].nbytes)
        memory = layout.to_memory(initial)
        if key not in self.state:
            buffer = Buffer(Kind.STATE, memory.nbytes, item_bytes=memory.itemsize)
            self.state[key] = StatePiece(initial, layout, buffer, memory.nbytes)
        piece = self.state[key]
        if piece.nbytes != memory.nbytes:
            raise Refusal(f"its state has {piece.nbytes} bytes, but {memory.nbytes} are needed")
        return Value(memory.shape, memory.dtype, buffer=piece.buffer)

    def keep_as_histories(self, key: StateKey, histories: list[History], is_lossy: bool) -> None:
        """Takes a piece of state out of its buffer. The rows of a history lie among the state."""
        piece = self.state[key]
        kept = sum(history.buffer.history_bytes + history.buffer.nbytes for history in histories)
        piece.buffer.nbytes = 1 + piece.nbytes if is_lossy else 0
        self.reserve(STATE_COPIES * max(kept + piece.buffer.nbytes - piece.nbytes, 0))
        self.reserve(sum(history.elements.nbytes for history in histories))
        self.state[key] = StreamedPiece(piece.initial, PLAIN, piece.buffer, piece.nbytes, histories)

    def add_input(self, tensor: Tensor, shape: Shape) -> Value:
        value = self.allocate(tensor, shape)
        self.inputs.append(port := self._port(value, tensor.hop))
        self.copy(port, value).is_port_copy = True
        return value

    def add_output(self, value: Value) -> Value:
        port = self._port(value)
        self.copy(value, port).is_port_copy = True
        return port

    def _port(self, tensor: Tensor, hop: int = 0) -> Value:
        if tensor.special_type:
            raise Refusal(f"{tensor} cannot be an input or output", wrong_type=True)
        buffer = Buffer(Kind.PORT, check_size(tensor.shape, tensor.dtype))
        self.reserve_for_calls(buffer.nbytes)
        buffer.stride = hop * tensor.dtype.itemsize or buffer.nbytes
        return Value.of(tensor, tensor.shape, buffer=buffer, hop=hop)

    def copy(self, source: Value | None, target: Value) -> Step:
        """Copies bytes, or writes zeros if the source is None."""
        return self.step("copy", copy_fields(source, target))

    def copied(self, source: Value) -> Value:
        self.copy(source, target := self.allocate(source, source.shape))
        return target

    def jump(self, target: Label, unless: Value | None = None) -> None:
        self.step("branch", {"condition": unless}).jump = target

    def has_kernel(self, name: str) -> bool:
        return bool(find_kernel(name, self.settings.isa).function)

    def step(
        self,
        name: str,
        fields: dict[str, Any],
        macs: int = 0,
        over_reads: bool = True,
        other_work: int = 0,
    ) -> Step:
        """Adds a step. `other_work` counts what is neither `macs` nor one visit to each element."""
        kernel = find_kernel(name, self.settings.isa)
        kernel.check_names(fields)
        assert kernel.function, f"{name} does not exist for {self.settings.isa}"
        step = self._checked_step(kernel, fields, macs, over_reads, other_work)
        self.reserve_for_calls(_BYTES_PER_STEP)
        self.allowance.spend(STEP)
        self._work += step.work
        if self._work > (limit := self.settings.limits.call_work):
            raise PastLimit(f"a call takes {self._work} operations, past the limit of {limit}")
        if macs + other_work <= WORK_BETWEEN_POLLS:
            self.code.append(step)
            return step
        for part, share in _parts(step):
            costs = int(macs * share), int(other_work * share)
            step = self._checked_step(kernel, part, costs[0], over_reads, costs[1])
            if step.work > (limit := self.settings.limits.uninterrupted_work):
                raise PastLimit(
                    f"it takes {step.work} operations for one item of a batch, "
                    f"past the limit of {limit}"
                )
            self.code.append(step)
        return step

    def new_step(self, name: str, fields: dict[str, Any], origin: Origin | None) -> Step:
        """Returns a checked step that is not yet in the code: for passes, which add no work."""
        kernel = find_kernel(name, self.settings.isa)
        kernel.check_names(fields)
        step = self._checked_step(kernel, fields, 0, True, 0)
        step.origin = origin
        return step

    def changed(self, step: Step, **changes: Any) -> Step:
        """Returns a checked copy of a step in which some fields are others."""
        kernel, fields = step.kernel, step.fields | changes
        if kernel.shapes_operands(changes):
            over_reads = any(operand.has_slack for operand in step.operands)
            new = self._checked_step(kernel, fields, step.macs, over_reads, 0)
        else:
            new = Step(kernel, fields, step.operands, step.takes_block, 0, step.macs, None)
        new.work = max(new.work, step.work)
        new.origin, new.jump, new.is_port_copy = step.origin, step.jump, step.is_port_copy
        return new

    def _checked_step(
        self, kernel: Kernel, fields: dict[str, Any], macs: int, over_reads: bool, other_work: int
    ) -> Step:
        takes_block = kernel.rows_field is not None
        is_single = takes_block and fields[kernel.rows_field or ""] == 1
        work, operands = _WORK_PER_STEP + macs + other_work, []
        has_slack = over_reads and kernel.is_tuned
        for pointer, count in kernel.counted_pointers(fields):
            value = fields[pointer.name]
            if value is None:
                if pointer.stride_field:
                    fields[pointer.stride_field] = 0
                continue
            if not isinstance(value, Value):
                value = fields[pointer.name] = Value.constant(value)
            buffer = value.buffer or self._constant_buffer(value)
            extent = kernel.checked_extent(pointer, count, value.dtype, value.nbytes)
            if pointer.writes and buffer.kind is Kind.CONSTANT:
                raise Refusal(f"it would write to the constant {value}")
            buffer.is_over_read |= has_slack and not pointer.writes

            if pointer.stride_field:
                stride = buffer.stride if is_single else kernel.dense_stride(fields, extent)
                fields[pointer.stride_field] = stride
            if takes_block and not (pointer.stride_field and is_single):
                takes_block = buffer.stride == (extent if pointer.advances else 0)
            work += extent
            operands.append(_new(Operand, (pointer, buffer, value.offset, extent, has_slack)))
        return Step(kernel, fields, operands, takes_block, work, macs, self.origin)

    def _constant_buffer(self, value: Value) -> Buffer:
        assert value.data is not None
        self.reserve(value.nbytes)
        value.buffer = Buffer(Kind.CONSTANT, value.nbytes, value.data)
        return value.buffer

    def evaluate(self, start: int, results: list[Value]) -> None:
        """Runs the steps from `start` now and drops them, making constants of `results`."""
        memory: dict[Buffer, Array] = {}

        def bytes_of(buffer: Buffer) -> Array:
            if buffer not in memory:
                self.reserve(buffer.nbytes)
                memory[buffer] = np.zeros(buffer.nbytes + _native.READ_SLACK, np.uint8)
                if buffer.data is not None:
                    memory[buffer] = _native.with_slack(as_bytes(buffer.data))
            return memory[buffer]

        for step in self.code[start:]:
            assert isinstance(step, Step)
            pointers = [(o.pointer.offset, bytes_of(o.buffer)[o.offset :]) for o in step.operands]
            if not step.is_idle:
                step.kernel.call(step.args, pointers)
        del self.code[start:]
        for value in results:
            if value.data is None and value.buffer is not None:
                data = bytes_of(value.buffer)[value.offset : value.offset + value.nbytes]
                value.data = data.view(value.dtype).reshape(value.shape)
                value.buffer, value.offset = None, 0


def _parts(step: Step) -> Iterator[tuple[dict[str, Any], float]]:
    """Yields the fields of shorter steps that do the same in turn, each with its share of the
    work.
    """
    fields, rows_field = step.fields, step.kernel.rows_field
    if rows_field is None or (rows := fields[rows_field]) <= 1:
        yield fields, 1.0
        return
    length = -(-rows // min(step.work // WORK_BETWEEN_POLLS + 1, _MAX_PARTS))
    for first in range(0, rows, length):
        part = fields | {rows_field: min(length, rows - first)}
        for pointer, _, _, extent, _ in step.operands:
            if pointer.advances:
                value, skipped = fields[pointer.name], extent // rows * first
                rest = value.size - skipped // value.dtype.itemsize
                part[pointer.name] = Value(
                    (rest,), value.dtype, buffer=value.buffer, offset=value.offset + skipped
                )
        yield part, part[rows_field] / rows
