"""Brings together the steps that depend on their own previous row, so that no others go row by row.

A converter reads all variables at the start of a graph. Everything from there to the last
assignment would otherwise be one span.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator

from ...program.builder import Step
from ...program.memory import Buffer, Kind
from .flow import Flow


def gather_recurrences(flow: Flow) -> None:
    state = (piece.buffer for piece in flow.builder.state.values())
    if all(len(flow.readers(b) | flow.writers(b)) < 2 for b in state if b.nbytes):
        return
    unconditional = filter(flow.always_runs, flow.steps())
    for _, group in itertools.groupby(unconditional, flow.stretch):
        steps = list(group)
        order = [index for cycle in _components(_dependencies(steps)) for index in sorted(cycle)]
        flow.reorder([steps[index] for index in order])


def _dependencies(steps: list[Step]) -> list[list[int]]:
    """Returns the steps that must come before each step: in its own row, or in the previous one."""
    needs: list[list[int]] = [[] for _ in steps]
    last_writer: dict[Buffer, int] = {}
    readers: dict[Buffer, list[int]] = defaultdict(list)  # since then
    first_user: dict[Buffer, int] = {}
    for index, step in enumerate(steps):
        # A step that only checks its operands must stay ahead of their later readers.
        is_guard = not any(operand.pointer.writes for operand in step.operands)
        for pointer, buffer, _, _, _ in step.operands:
            is_shared = buffer.kind in (Kind.STATE, Kind.SCRATCH)
            if buffer in last_writer:
                needs[index].append(last_writer[buffer])
            if is_shared:
                needs[first_user.setdefault(buffer, index)].append(index)
            if pointer.writes or is_shared or is_guard:
                needs[index] += readers.pop(buffer, ())
                last_writer[buffer] = index
            else:
                readers[buffer].append(index)
    return needs


def _components(needs: list[list[int]]) -> Iterator[list[int]]:
    """Yields the strongly connected ones, each after all that it needs, by the path-based
    algorithm.
    """
    place: dict[int, int] = {}  # on the stack; past its end once given out
    stack: list[int] = []
    starts: list[int] = []  # of the components on the stack
    path = [(-1, iter(range(len(needs))))]
    while path:
        index, pending = path[-1]
        other = next(pending, None)
        if other is None:
            path.pop()
            if path and starts[-1] == place[index]:
                component = stack[starts[-1] :]
                del stack[starts.pop() :]
                place.update(dict.fromkeys(component, len(needs)))
                yield component
        elif other not in place:
            place[other] = len(stack)
            starts.append(len(stack))
            stack.append(other)
            path.append((other, iter(needs[other])))
        else:
            while starts and starts[-1] > place[other]:
                starts.pop()
