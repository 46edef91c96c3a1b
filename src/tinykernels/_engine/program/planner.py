"""Gives every buffer its address, and turns the steps into a plan."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ... import _native
from ..graph import UINT8, Network, Shape, Tensor
from .builder import SKIP_ROW, WORK_BETWEEN_POLLS, Builder, Label, Step
from .memory import Buffer, Kind, Value
from .plan import Call, Kept, Place, Plan
from .schedule import Range, Schedule

_WORKING = Kind.ROWS, Kind.SCRATCH
_ALIGNMENT = 64
_PAGE = 4096
_BLOCK_BYTES = 256 << 10  # a block's live rows should stay in the L2 cache
_MAX_BLOCK_ROWS = 128
_ROWS_PER_VECTOR = 16  # kernels that put rows in lanes like whole vectors


def plan(
    builder: Builder, network: Network, shapes: dict[Tensor, Shape], kept: Kept | None
) -> Plan:
    """Plans the program. With `kept`, no memory is reused, so those values can be read later."""
    for index, port in enumerate(builder.inputs + builder.outputs):
        assert port.buffer is not None
        port.buffer.region = _native.FIRST_PORT + index
    builder.code = [item for item in builder.code if not (isinstance(item, Step) and item.is_idle)]
    if kept is None:
        needed = _copies_after_skips(builder.code)
        builder.code = [s for s in builder.code if s in needed or not _use_port_directly(s)]
    schedule = Schedule(builder.code)
    steps = schedule.steps + _history_steps(builder)

    working = {b: life for b, life in schedule.lives.items() if b.kind in _WORKING}
    if kept is not None:
        unused = (v.buffer for v in kept.values() if v.buffer and v.buffer.kind is Kind.ROWS)
        working = dict.fromkeys((*working, *unused), (0, 1))
    rows = builder.settings.block_rows or _block_rows(builder, working, steps)
    arena_bytes = _place_arena(working, rows)
    state_bytes = _place_in_order(_native.STATE, _state_buffers(builder), rows)
    constants = [buffer for buffer in schedule.lives if buffer.kind is Kind.CONSTANT]
    constant_bytes = _place_in_order(_native.CONSTANTS, constants, rows)
    builder.reserve_for_calls(arena_bytes)

    data = {buffer.offset: buffer.data for buffer in constants if buffer.data is not None}
    for buffer in constants:
        buffer.data = None  # so that loading can let go of it

    span_ends = dict(schedule.spans)
    jumps: dict[Any, int] = schedule.places | {SKIP_ROW: _native.SKIP_ROW}
    return Plan(
        network,
        shapes,
        builder.settings.isa,
        [_call(s, span_ends.get(i, 0), jumps.get(s.jump)) for i, s in enumerate(steps)],
        builder.inputs,
        builder.outputs,
        {key: builder.state[key] for key in sorted(builder.state)},
        data,
        constant_bytes,
        state_bytes,
        arena_bytes,
        [(buffer.offset, _block_bytes(buffer, rows)) for buffer in working],
        rows,
        builder.settings.limits.call_work,
        kept,
    )


def _call(step: Step, span_end: int, jump: int | None) -> Call:
    places = [
        Place(p.name, p.offset, b.region, b.offset + offset, b.stride, extent, p.writes, has_slack)
        for p, b, offset, extent, reads_on in step.operands
        for has_slack in [reads_on and b.kind is not Kind.PORT]  # the caller's memory has none
    ]
    costs = step.work, step.macs, step.origin
    return Call(step.kernel.name, step.args, places, step.takes_block, span_end, jump, *costs)


def _copies_after_skips(code: list[Step | Label]) -> set[Step]:
    """Returns the copies to ports that must still be made after a jump that ends the call."""
    steps = [item for item in code if isinstance(item, Step)]
    if all(step.jump is not SKIP_ROW for step in steps):
        return set()
    copies, skips = set(), 0
    begun: dict[Buffer, int] = {}  # after how many such jumps
    for step in steps:
        skips += step.jump is SKIP_ROW
        for pointer, buffer, _, _, _ in step.operands:
            if pointer.writes:
                begun.setdefault(buffer, skips)
            elif step.is_port_copy and begun.get(buffer, skips) < skips:
                copies.add(step)
    return copies


def _use_port_directly(item: object) -> bool:
    """Moves a buffer into the caller's memory, where that saves the copy to or from a port."""
    if not (isinstance(item, Step) and item.is_port_copy):
        return False
    port, inner = sorted(item.operands, key=lambda operand: operand.buffer.kind is not Kind.PORT)
    buffer = inner.buffer
    if buffer.kind is not Kind.ROWS or buffer.is_over_read or buffer.is_overwritten:
        return False
    if inner.offset or not buffer.nbytes == port.buffer.nbytes == port.buffer.stride:
        return False
    buffer.kind, buffer.region = Kind.PORT, port.buffer.region
    return True


def _state_buffers(builder: Builder) -> list[Buffer]:
    pieces = builder.state.values()
    return [piece.buffer for piece in pieces] + [h.buffer for p in pieces for h in p.histories]


def _history_steps(builder: Builder) -> list[Step]:
    steps = []
    for piece in builder.state.values():
        flag = Value((1,), UINT8, buffer=piece.buffer) if piece.buffer.nbytes else None
        for buffer, *_ in piece.histories:
            kept = buffer.history_bytes
            window = Value((kept + buffer.nbytes,), UINT8, buffer=buffer, offset=-kept)
            fields = {"window": window, "is_unused": flag, "rows": 1}
            fields |= {"history_bytes": kept, "row_bytes": buffer.nbytes}
            steps.append(builder.new_step("advance_history", fields, None))
    return steps


def _block_rows(builder: Builder, working: dict[Buffer, Range], steps: list[Step]) -> int:
    changes: dict[int, int] = defaultdict(int)
    for buffer, (first, end) in working.items():
        changes[first] += buffer.stride
        changes[end] -= buffer.stride
    live = peak = 0
    for index in sorted(changes):
        live += changes[index]
        peak = max(peak, live)
    peak += sum(buffer.stride for buffer in _state_buffers(builder))
    peak = max(peak, 1, *(port.nbytes for port in builder.inputs + builder.outputs))
    heaviest = max((step.work for step in steps), default=1)
    rows = max(min(_BLOCK_BYTES // peak, WORK_BETWEEN_POLLS // heaviest, _MAX_BLOCK_ROWS), 1)
    return rows - rows % _ROWS_PER_VECTOR or rows


def _block_bytes(buffer: Buffer, rows: int) -> int:
    return buffer.stride * rows or buffer.nbytes


def _aligned(nbytes: int) -> int:
    return -(-nbytes // _ALIGNMENT) * _ALIGNMENT


def _place_in_order(region: int, buffers: Iterable[Buffer], rows: int) -> int:
    end = 0
    for buffer in buffers:
        buffer.region, buffer.offset = region, end + _aligned(buffer.history_bytes)
        end = buffer.offset + _aligned(_block_bytes(buffer, rows))
    return end


def _place_arena(lives: dict[Buffer, Range], rows: int) -> int:
    # Each buffer takes the smallest free slot that holds it, or else a new one. The first rows of a
    # slot's buffers have one middle. Two threads that share the steps then each keep to their own
    # side of it, and so to their own cache.
    births = [(first, True, buffer) for buffer, (first, _) in lives.items()]
    deaths = [(end, False, buffer) for buffer, (_, end) in lives.items()]
    free: list[tuple[int, int]] = []  # size and offset, sorted
    taken: dict[Buffer, tuple[int, int]] = {}
    middles: dict[int, int] = {}  # by a slot's offset
    end = 0
    for _, is_birth, buffer in sorted(births + deaths, key=lambda event: event[:2]):
        if not is_birth:
            bisect.insort(free, taken.pop(buffer))
            continue
        # The gap keeps slots out of each other's cache sets, and lets tests see an overrun.
        size = _aligned(_block_bytes(buffer, rows)) + _ALIGNMENT
        fit = bisect.bisect_left(free, (size, 0))
        if fit < len(free):
            taken[buffer] = free.pop(fit)
        else:
            taken[buffer], middles[end] = (size, end), buffer.nbytes // 2
            end += size
        room, offset = taken[buffer]
        inset = min(max(middles[offset] - buffer.nbytes // 2, 0), room - size)
        buffer.region, buffer.offset = _native.ARENA, offset + inset - inset % _PAGE
    return end
