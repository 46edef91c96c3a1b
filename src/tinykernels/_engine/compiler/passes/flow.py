"""The steps of a program while passes edit them: their order, and who touches each buffer."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence

from ...program.builder import SKIP_ROW, Builder, Label, Operand, Step
from ...program.memory import Buffer, Kind, Value

Position = tuple[int, ...]  # a step that replaces another extends that one's position


class Flow:
    """An edit costs time only for the steps that it names."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._code = builder.code
        self._edits = itertools.count(-1, -1)
        self._successors: dict[Step, Step] = {}
        self._is_sorted = True

    @functools.cached_property
    def position(self) -> dict[Step | Label, Position]:
        return {item: (index,) for index, item in enumerate(self._code)}

    def code(self) -> list[Step | Label]:
        if not self._is_sorted:
            self._code = sorted(self.position, key=self.position.__getitem__)
            self._is_sorted = True
        return self._code

    def steps(self) -> list[Step]:
        """Returns the steps in order, as they are now."""
        return [item for item in self.code() if isinstance(item, Step)]

    def current(self, step: Step) -> Step:
        """Returns the step as it has become, if `redirect` has changed its operands since
        `steps()`.
        """
        while step in self._successors:
            step = self._successors[step]
        return step

    # Who touches what

    @functools.cached_property
    def _users(self) -> tuple[dict[Buffer, dict[Step, None]], ...]:
        """Returns the readers and the writers of each buffer but the constants, as ordered sets."""
        users: tuple[dict[Buffer, dict[Step, None]], ...] = defaultdict(dict), defaultdict(dict)
        for step in self.steps():
            for pointer, buffer, _, _, _ in step.operands:
                if buffer.data is None:
                    users[pointer.writes][buffer][step] = None
        return users

    def readers(self, buffer: Buffer) -> dict[Step, None]:
        return self._users[False][buffer]

    def writers(self, buffer: Buffer) -> dict[Step, None]:
        return self._users[True][buffer]

    def producer(self, operand: Operand) -> Step | None:
        """Returns the one step that writes an operand's buffer, if that holds nothing but one
        value.
        """
        writers = self.writers(operand.buffer)
        if operand.buffer.kind is not Kind.ROWS or len(writers) != 1:
            return None
        return next(iter(writers))

    def feeder(self, step: Step, name: str) -> Step | None:
        """Returns the step whose whole `output` only this operand reads: the two may become one."""
        operand = step.operand(name)
        producer = self.producer(operand)
        if producer is None or "output" not in producer.fields:
            return None
        if len(self.readers(operand.buffer)) != 1:
            return None
        if sum(other.buffer is operand.buffer for other in step.operands) != 1:
            return None
        same_bytes = producer.operand("output")[1:4] == operand[1:4]
        return producer if same_bytes and self.stretch(producer) == self.stretch(step) else None

    def is_settled(self, buffer: Buffer, step: Step) -> bool:
        """Tells whether a buffer keeps, for the rest of the row, the bytes that it
        has at `step`.
        """
        if buffer.kind in (Kind.STATE, Kind.SCRATCH):
            return False
        return all(self.position[other] < self.position[step] for other in self.writers(buffer))

    # Jumps

    @functools.cached_property
    def _stretches(self) -> list[tuple[int, bool]]:
        code = self.builder.code
        if not any(isinstance(item, Label) or item.jump for item in code):
            return [(0, True)] * len(code)
        labels = {item: at for at, item in enumerate(code) if isinstance(item, Label)}
        labels[SKIP_ROW] = len(code)
        changes = [0] * (len(code) + 2)
        for at, item in enumerate(code):
            if isinstance(item, Step) and item.jump is not None:
                first, last = sorted((at, labels[item.jump]))
                changes[first] += 1
                changes[last + 1] -= 1
        cuts = (isinstance(item, Label) or item.jump is not None for item in code)
        always = (not depth for depth in itertools.accumulate(changes))
        return list(zip(itertools.accumulate(map(int, cuts)), always, strict=False))

    def stretch(self, step: Step) -> int:
        """Returns the same number for steps that no jump or label separates."""
        return self._stretches[self.position[step][0]][0]

    def always_runs(self, step: Step) -> bool:
        """Tells whether it runs exactly once in every call."""
        return self._stretches[self.position[step][0]][1]

    def always_runs_in(self, stretch: int, step: Step) -> bool:
        return self._stretches[self.position[step][0]] == (stretch, True)

    def runs_only_first(self, step: Step) -> bool:
        """Tells whether it runs in no row but the first after a reset or a restore, as in a
        CALL_ONCE.
        """
        return self.position[step][0] in self._prologue

    @functools.cached_property
    def _prologue(self) -> range:
        """Returns what the first jump skips, if that clears the flag in the state that the jump
        tests.
        """
        code = self.builder.code
        first = next((at for at, s in enumerate(code) if isinstance(s, Label) or s.jump), 0)
        jump = code[first]
        if isinstance(jump, Label) or jump.jump in (None, SKIP_ROW) or not jump.operands:
            return range(0)
        end, flag = code.index(jump.jump), jump.operands[0].buffer
        clear = code[end - 1]
        if flag.kind is not Kind.STATE or list(self.writers(flag)) != [clear]:
            return range(0)
        is_cleared = isinstance(clear, Step) and clear.fields.get("input", True) is None
        return range(first, end if is_cleared else first)

    # Edits

    def replace(self, old: Step, *new: Step) -> None:
        """Puts steps in the place of one. Steps that only fed it, and now feed nothing, go too."""
        position = self.position[old]
        self._place(position, new)
        if len(new) == 1:  # so that positions stay short
            self.position[new[0]] = position
        self.remove(old)

    def redirect(self, written: Operand, equal: Value) -> None:
        """Drops the writer of an operand, whose readers get the same bytes from elsewhere."""
        (writer,) = self.writers(written.buffer)
        for reader in list(self.readers(written.buffer)):
            changes = {
                pointer.name: equal.view((extent // dtype.itemsize,), dtype, at - written.offset)
                for pointer, buffer, at, extent, _ in reader.operands
                if buffer is written.buffer
                for dtype in [reader.fields[pointer.name].dtype]
            }
            self._successors[reader] = changed = self.builder.changed(reader, **changes)
            self.replace(reader, changed)
        self.remove(writer)

    def insert_after(self, anchor: Step, steps: Sequence[Step]) -> None:
        """Steps that are in the program already are moved."""
        self._place(self.position[anchor], steps)

    def insert_before(self, anchor: Step, steps: Sequence[Step]) -> None:
        self._place(self.position[anchor], [*steps, anchor])

    def reorder(self, steps: Sequence[Step]) -> None:
        """Gives steps of one stretch each other's positions, so that they come in this order."""
        self.position.update(zip(steps, sorted(map(self.position.__getitem__, steps)), strict=True))
        self._is_sorted = False

    def _place(self, position: Position, steps: Sequence[Step]) -> None:
        users, edit = self._users, next(self._edits)
        for index, step in enumerate(steps):
            self.position[step] = *position, edit, index
            for pointer, buffer, _, _, _ in step.operands:
                if buffer.data is None:
                    users[pointer.writes][buffer][step] = None
        self._is_sorted = False

    def remove(self, step: Step) -> None:
        users, doomed, self._is_sorted = self._users, [step], False
        while doomed:
            if self.position.pop(step := doomed.pop(), None) is None:
                continue
            for pointer, buffer, _, _, _ in step.operands:
                if buffer.data is None:
                    users[pointer.writes][buffer].pop(step, None)
                    if not pointer.writes and not self.readers(buffer):
                        doomed += filter(self._is_needless, self.writers(buffer))

    def remove_if_needless(self, step: Step) -> None:
        if self._is_needless(step):
            self.remove(step)

    def _is_needless(self, step: Step) -> bool:
        return not step.kernel.can_fail and all(
            buffer.kind in (Kind.ROWS, Kind.SCRATCH) and not self.readers(buffer)
            for pointer, buffer, _, _, _ in step.operands
            if pointer.writes
        )
