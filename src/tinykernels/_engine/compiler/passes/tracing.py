"""Follows each element of a variable through the steps that only move it or map it.

Whatever ops a converter chose, slices, joins, splits and transposes have all become copies. We run
those on the elements' numbers instead of their values, and note the maps on the side.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...graph import Array
from ...program.builder import Operand, Step
from ...program.maps import Chain, joined
from ...program.memory import Buffer, Kind, Value
from .flow import Flow
from .pointwise import map_before, map_of

UNKNOWN = -1
_MOST_NUMBERS = 1 << 21  # in all the buffers around one variable


class Irregular(Exception):
    """The variable stays as it is."""


class TracingBudget:
    """Keeps the pass's time and memory in proportion to the program."""

    _STEP = 1 << 10  # a visit to a step costs as much as this many elements

    def __init__(self, steps: int) -> None:
        self._left = (1 << 23) + 8 * self._STEP * steps

    def spend(self, elements: int) -> None:
        self._left -= self._STEP + elements
        if self._left < 0 or elements > 1 << 19:
            raise Irregular


class Trace(NamedTuple):
    """What some memory holds."""

    numbers: Array  # for each element, the one that it comes from, or UNKNOWN
    chains: dict[Buffer, Chain]  # what has been applied to the elements from each origin


class ElementTracer:
    """One row's pass over the steps near a variable.

    The variable's elements, as the row finds them, are numbered from 0. Those of other buffers that
    get mixed with them are numbered from their `bases`.
    """

    def __init__(self, flow: Flow, variable: Buffer, budget: TracingBudget) -> None:
        self.flow, self.variable, self._budget = flow, variable, budget
        self._room = _MOST_NUMBERS
        self.size = self._next_base = self._elements(variable)
        self.bases: dict[Buffer, int] = {}
        self.movers: set[Step] = set()
        self.reads: dict[Step, list[tuple[Operand, Trace | None]]] = {}  # in order

        self.initializers = list(filter(self._is_initializer, flow.writers(variable)))
        writers = [step for step in flow.writers(variable) if step not in self.initializers[:1]]
        if not writers or len(self.initializers) > 1:
            raise Irregular
        self.stretch = flow.stretch(writers[0])
        if not all(map(self._is_mover, writers)):
            raise Irregular
        self._traces = {variable: Trace(np.arange(self.size), {variable: ()})}
        steps = sorted(self._steps_nearby(), key=flow.position.__getitem__)
        if steps[: len(self.initializers)] != self.initializers:
            raise Irregular
        for step in steps[len(self.initializers) :]:
            self._run(step)

    @property
    def result(self) -> Trace:
        """Returns the variable as the row leaves it."""
        return self._traces[self.variable]

    def _elements(self, buffer: Buffer) -> int:
        count, rest = divmod(buffer.history_bytes + buffer.nbytes, buffer.item_bytes)
        self._budget.spend(count)
        self._room -= count
        if rest or not count or self._room < 0:
            raise Irregular
        return count

    def _is_initializer(self, step: Step) -> bool:
        """Tells whether it gives the whole variable a constant, before the first row alone."""
        if step.kernel.name != "copy" or step.fields["bytes"] != self.variable.nbytes:
            return False
        return step.operands[0].buffer.kind is Kind.CONSTANT and self.flow.runs_only_first(step)

    def _is_mover(self, step: Step) -> bool:
        name, flow = step.kernel.name, self.flow
        if name == "copy":
            moves = step.fields["input"] is not None
        else:
            moves = step.fields["rows"] == 1 if name == "strided_copy" else step.kernel.is_pointwise
        return moves and flow.always_runs_in(self.stretch, step)

    def _steps_nearby(self) -> set[Step]:
        """Returns the steps that touch the variable, or a buffer that movers fill from it."""
        steps: set[Step] = set()
        flow, waiting, seen = self.flow, [self.variable], set()
        while waiting:
            buffer = waiting.pop()
            self.movers.update(flow.writers(buffer))
            steps.update(flow.writers(buffer), flow.readers(buffer))
            for step in filter(self._is_mover, flow.readers(buffer)):
                target = step.operand("output").buffer
                if target.kind is not Kind.ROWS or target in seen or not target.nbytes:
                    continue
                seen.add(target)
                if all(map(self._is_mover, flow.writers(target))):
                    self._traces[target] = Trace(np.full(self._elements(target), UNKNOWN), {})
                    waiting.append(target)
        return steps

    def _run(self, step: Step) -> None:
        self._budget.spend(0)
        self.reads[step] = reads = [
            (operand, self._read(operand))
            for operand in step.operands
            if operand.buffer in self._traces and not operand.pointer.writes
        ]
        if step not in self.movers or step.is_idle:
            return
        source, target = step.operand("input"), step.operand("output")
        trace = next((trace for operand, trace in reads if operand is source), None)
        if source.buffer not in self._traces:
            trace = self._foreign(step, source)
        item_bytes = source.buffer.item_bytes, target.buffer.item_bytes
        if step.kernel.is_pointwise:
            map_ = map_of(step, self.flow.builder.settings.isa)
            if not (trace and map_) or (map_.source.itemsize, map_.target.itemsize) != item_bytes:
                raise Irregular
            chains = {origin: joined(chain, (map_,)) for origin, chain in trace.chains.items()}
            trace = Trace(trace.numbers, chains)
        elif item_bytes[0] != item_bytes[1]:
            trace = None
        self._write(step, target, trace)

    def _read(self, operand: Operand) -> Trace | None:
        item, (numbers, chains) = operand.buffer.item_bytes, self._traces[operand.buffer]
        if operand.offset % item or operand.extent % item:
            return None
        self._budget.spend(operand.extent // item)
        return Trace(numbers[operand.offset // item :][: operand.extent // item], chains)

    def _foreign(self, step: Step, operand: Operand) -> Trace | None:
        """Returns new elements.

        Those that were just widened, as by DEQUANTIZE, are taken from before.
        """
        buffer, x = operand.buffer, operand.bytes()
        if buffer.kind not in (Kind.ROWS, Kind.HISTORY) or not self.flow.is_settled(buffer, step):
            return None
        chain: Chain = ()
        if before := self._before_widening(x):
            chain, x = before
        buffer, item = x.home, x.home.item_bytes
        if x.offset % item or x.nbytes % item:
            return None
        if buffer not in self.bases:
            self.bases[buffer] = self._next_base + buffer.history_bytes // item
            self._next_base += self._elements(buffer)
        first = self.bases[buffer] + x.offset // item
        return Trace(np.arange(first, first + x.nbytes // item), {buffer: chain})

    def _before_widening(self, y: Value) -> tuple[Chain, Value] | None:
        found = map_before(self.flow, y, y.home.item_bytes)
        if found is None or not all(map(self.flow.always_runs, self.flow.writers(y.home))):
            return None
        map_, x = found
        is_widening = x.home.item_bytes == map_.source.itemsize < map_.target.itemsize
        return ((map_,), x) if is_widening and x.home.kind is not Kind.PORT else None

    def _write(self, step: Step, target: Operand, trace: Trace | None) -> None:
        buffer, item = target.buffer, target.buffer.item_bytes
        numbers, chains = self._traces[buffer]
        is_strided = step.kernel.name == "strided_copy"
        lengths = [target.offset, target.extent]
        if is_strided:
            fields = step.fields
            lengths += fields["run_bytes"], *fields["input_steps"], *fields["output_steps"]
        if item > 1 and any(length % item for length in lengths):
            raise Irregular
        if target.extent == buffer.nbytes and not is_strided:
            chains = {}
        if buffer is self.variable:
            self._elements(buffer)
            numbers = numbers.copy()  # earlier reads keep what they saw
        if trace and any(chains.get(key, chain) != chain for key, chain in trace.chains.items()):
            trace = None

        places = numbers[target.offset // item :][: target.extent // item]
        if is_strided:
            places = _strided(places, step, "output_steps", item)
        if trace is None:
            places[...] = UNKNOWN
        else:
            self._budget.spend(places.size)
            given = trace.numbers
            places[...] = _strided(given, step, "input_steps", item) if is_strided else given
            chains = chains | trace.chains
        self._traces[buffer] = Trace(numbers, chains)


def _strided(numbers: Array, step: Step, side: str, item_bytes: int) -> Array:
    """Returns the elements of one operand of a strided copy, in the order in which it
    visits them.
    """
    shape, width = step.fields["shape"], numbers.itemsize
    strides = [length // item_bytes * width for length in step.fields[side]]
    start = sum((1 - n) * stride for n, stride in zip(shape, strides, strict=True) if stride < 0)
    run = step.fields["run_bytes"] // item_bytes
    return np.ndarray((*shape, run), numbers.dtype, numbers, start, (*strides, width))
