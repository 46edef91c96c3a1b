"""Which steps must go row by row, and how long each buffer lives."""

from __future__ import annotations

from collections.abc import Sequence

from .builder import SKIP_ROW, Label, Step
from .memory import Buffer, Kind

Range = tuple[int, int]  # of steps: the first, and the one after the last


class Schedule:
    def __init__(self, code: Sequence[Step | Label]) -> None:
        self.steps: list[Step] = []
        self.places: dict[Label, int] = {}
        for item in code:
            if isinstance(item, Step):
                self.steps.append(item)
            else:
                self.places[item] = len(self.steps)
        self.places[SKIP_ROW] = len(self.steps)

        self.lives: dict[Buffer, Range] = {}
        for index, step in enumerate(self.steps):
            for operand in step.operands:
                buffer = operand.buffer
                self.lives[buffer] = self.lives.get(buffer, (index,))[0], index + 1

        jumps = [(i, self.places[s.jump]) for i, s in enumerate(self.steps) if s.jump is not None]
        loops = [(target, index + 1) for index, target in jumps if target <= index]
        forward = [(index, target) for index, target in jumps if target > index]
        # One span holds all loops, since their limits are for a whole call.
        looping = [(min(first for first, _ in loops), loops[-1][1])] if loops else []
        self.spans = _merged(looping + forward + self._recurrences())
        self._extend_lives(_merged(loops), within_too=True)
        self._extend_lives(self.spans, within_too=False)

    def _recurrences(self) -> list[Range]:
        # Where several steps share one copy of a buffer, a row must finish before the next.
        return [
            (first, end)
            for buffer, (first, end) in self.lives.items()
            if end - first > 1 and buffer.kind in (Kind.STATE, Kind.SCRATCH)
        ]

    def _extend_lives(self, ranges: list[Range], *, within_too: bool) -> None:
        """Steps that run again must find what they need, and must not undo what they made."""
        around: dict[int, Range] = {i: range_ for range_ in ranges for i in range(*range_)}
        for buffer, (first, end) in self.lives.items() if ranges else ():
            at_first, at_last = around.get(first), around.get(end - 1)
            if within_too or at_first != at_last:
                self.lives[buffer] = (at_first or (first, end))[0], (at_last or (first, end))[1]


def _merged(ranges: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for first, end in sorted(ranges):
        if merged and first < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((first, end))
    return merged
