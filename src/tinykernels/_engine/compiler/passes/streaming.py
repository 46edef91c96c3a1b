"""Compiles away the steps with which streaming models move their history about.

A variable that only holds earlier rows of some value becomes one or more streams: buffers with the
older pulses kept in front of the block. What read a window of it then reads the stream in place.
Nothing is copied per row but the pulse, and whole blocks of time go through each layer.
"""

from __future__ import annotations

import contextlib

import numpy as np

from ...graph import UINT8
from ...program.builder import Operand, Origin, Step, copy_fields
from ...program.maps import joined
from ...program.memory import Buffer, Kind, Value, as_bytes
from ...program.state import PLAIN, History, StateKey
from .delay_line import DelayLine, Stream, View
from .flow import Flow
from .gathering import Grid, gather_steps
from .pointwise import steps_for
from .tracing import ElementTracer, Irregular, TracingBudget

Served = dict[Step, list[tuple[Operand, View]]]


def stream_variables(flow: Flow) -> None:
    state = flow.builder.state
    keys = [key for key, piece in state.items() if piece.layout is PLAIN]
    if not keys:
        return
    # One variable may be fed from another, whose steps then must have been dealt with.
    last_writes = {
        key: max(map(flow.position.__getitem__, flow.writers(state[key].buffer)), default=())
        for key in keys
    }
    budget = TracingBudget(len(flow.position))
    for key in sorted(keys, key=last_writes.__getitem__):
        with contextlib.suppress(Irregular):
            _stream(flow, key, budget)


def _stream(flow: Flow, key: StateKey, budget: TracingBudget) -> None:
    variable = flow.builder.state[key].buffer
    tracer = ElementTracer(flow, variable, budget)
    line = DelayLine(tracer)
    served = _served(tracer, line)
    line.keep_everything()
    anchor = max(flow.writers(line.source), key=flow.position.__getitem__, default=None)
    if anchor is None:
        raise Irregular
    budget.spend(len(flow.position[anchor]) << 6)
    early = _too_early(flow, list(served), anchor, budget)
    if any(flow.stretch(step) != flow.stretch(anchor) for step in early):
        raise Irregular
    assignments = [step for step in flow.writers(variable) if step not in tracer.initializers]
    first_use = min([*served, *assignments], key=flow.position.__getitem__)
    if not (flow.always_runs(anchor) or flow.always_runs(first_use)):
        raise Irregular
    for stream in line.streams.values():
        budget.spend(stream.depth + tracer.size)

    # From here on nothing gives up.
    buffers, pushes = {}, []
    for stream in line.streams.values():
        buffers[stream], steps = _push(flow, line, stream, assignments[-1].origin)
        pushes += steps
    if flow.always_runs(anchor):
        flow.insert_after(anchor, pushes + early)
    else:
        flow.insert_before(first_use, pushes)
    for step, views in served.items():
        _serve(flow, step, views, buffers)
    for step in assignments:
        flow.remove(step)
    for step in tracer.movers:
        flow.remove_if_needless(step)
    histories = [_history(line, stream, buffer) for stream, buffer in buffers.items()]
    for step in tracer.initializers:
        flow.replace(step, *(_initializer(flow, step, history) for history in histories))
    flow.builder.keep_as_histories(key, histories, is_lossy=bool(line.cycle))


def _served(tracer: ElementTracer, line: DelayLine) -> Served:
    """Returns the reads that streams can answer. For any other, the movers before it stay."""
    served: Served = {}
    needed: set[Buffer] = set()
    for step, reads in reversed(tracer.reads.items()):
        if step in tracer.movers and step.operand("output").buffer not in needed:
            continue
        for operand, trace in reads:
            if view := trace and line.view_of(trace):
                served.setdefault(step, []).append((operand, view))
            else:
                needed.add(operand.buffer)
    if tracer.variable in needed:
        raise Irregular
    return served


def _too_early(flow: Flow, readers: list[Step], anchor: Step, budget: TracingBudget) -> list[Step]:
    """Returns the readers that come before the source is made, and what must follow them, in
    order.
    """
    position, found = flow.position, set()
    waiting = [step for step in readers if position[step] <= position[anchor]]
    while waiting:
        if (step := waiting.pop()) in found:
            continue
        if step is anchor or not flow.always_runs(step):
            raise Irregular  # a recurrence
        found.add(step)
        for pointer, buffer, _, _, _ in step.operands:
            if pointer.writes or buffer.kind is Kind.STATE:
                users = [*flow.readers(buffer), *flow.writers(buffer)]
                budget.spend(len(users) << 6)
                waiting += (s for s in users if position[step] < position[s] <= position[anchor])
    return sorted(found, key=position.__getitem__)


def _push(
    flow: Flow, line: DelayLine, stream: Stream, origin: Origin | None
) -> tuple[Buffer, list[Step]]:
    """Returns the stream's buffer, and the steps that put a pulse there.

    Often the source itself serves.
    """
    source, count, chain = line.source, len(stream.lanes), joined(line.entry, stream.chain)
    pulse, steps = _gathered(flow, stream.grids, source, origin)
    if chain or not (pulse.home.kind is Kind.ROWS and pulse.fills_buffer):
        result = _rows(count, chain[-1].target.itemsize if chain else source.item_bytes)
        steps += steps_for(flow.builder, chain, pulse, result, origin)
        pulse = result
    buffer = pulse.home
    buffer.kind, buffer.history_bytes = Kind.HISTORY, stream.depth * buffer.item_bytes
    return buffer, steps


def _rows(count: int, item_bytes: int) -> Value:
    buffer = Buffer(Kind.ROWS, count * item_bytes, item_bytes=item_bytes)
    return Value((buffer.nbytes,), UINT8, buffer=buffer)


def _gathered(
    flow: Flow, grids: list[Grid], source: Buffer, origin: Origin | None
) -> tuple[Value, list[Step]]:
    """Gathers the elements, in place if they are consecutive."""
    item = source.item_bytes
    if len(grids) == 1 == len(grids[0].shape):
        first, (count,), _ = grids[0]
        return Value((count * item,), UINT8, buffer=source, offset=first * item), []
    result = _rows(sum(grid.size for grid in grids), item)
    return result, gather_steps(flow.builder, grids, source, result.home, origin)


def _serve(
    flow: Flow, step: Step, views: list[tuple[Operand, View]], buffers: dict[Stream, Buffer]
) -> None:
    changes, gathers = {}, []
    for operand, (stream, grids) in views:
        window, steps = _gathered(flow, grids, buffers[stream], step.origin)
        dtype = step.fields[operand.pointer.name].dtype
        changes[operand.pointer.name] = window.view((window.size // dtype.itemsize,), dtype)
        gathers += steps
    flow.replace(step, *gathers, flow.builder.changed(step, **changes))


def _history(line: DelayLine, stream: Stream, buffer: Buffer) -> History:
    elements, places = line.places_in(stream)
    is_kept = places >= -stream.depth
    held = np.full(stream.depth, -1, np.int32)
    held[places[is_kept]] = elements[is_kept]
    return History(buffer, held, stream.chain, stream.undo)


def _initializer(flow: Flow, step: Step, history: History) -> Step:
    """Does for one history what `step` did for the variable."""
    _, source, offset, extent, _ = step.operand("input")
    assert source.data is not None
    packed = as_bytes(source.data)[offset : offset + extent]
    data = history.content(packed.view(f"V{step.operand('output').buffer.item_bytes}"))
    target = Value(data.shape, UINT8, buffer=history.buffer, offset=-data.size)
    return flow.builder.new_step("copy", copy_fields(Value.constant(data), target), step.origin)
