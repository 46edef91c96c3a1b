"""The pieces of a program's state, and how their saved form maps to memory.

The saved, logical form of a piece is an array in TFLM's order. It is a promise to users: it never
depends on the ISA or on rewrites, and never changes. The form in memory is the kernel's business.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..graph import Array
from .maps import Chain, applied
from .memory import Buffer, as_bytes

StateKey = tuple[int, ...]  # pieces are saved in the order of their keys
VARIABLE_TENSORS, NODE_STATE, RESOURCE_VARIABLES = range(3)  # the first entry of a key


class Layout:
    """Memory holds the logical array as it is. Subclasses rearrange it."""

    def added_bytes(self, logical: Array) -> int:
        """Returns how much larger the form in memory is, if that can be more than a few bytes."""
        return 0

    def to_memory(self, logical: Array) -> Array:
        """Raises ValueError for values that the kernel must not see."""
        return logical

    def from_memory(self, memory: Array, like: Array) -> Array:
        """Returns `memory` is flat bytes; `like` has the logical shape and dtype."""
        return memory.view(like.dtype).reshape(like.shape)


class Bounded(Layout):
    """Counters and positions, which steer memory and so must stay from `low` to `high`."""

    def __init__(self, low: int, high: int) -> None:
        self.low, self.high = low, high

    def to_memory(self, logical: Array) -> Array:
        if logical.size and not self.low <= logical.min() <= logical.max() <= self.high:
            raise ValueError(f"a counter is not between {self.low} and {self.high}")
        return logical


PLAIN = Layout()


class History(NamedTuple):
    """Elements of a piece, kept in front of a buffer's rows."""

    buffer: Buffer
    elements: Array  # which one is in each place; -1 where none is
    chain: Chain  # from the piece's values to those in memory
    undo: Chain | None  # and back; None if other histories have all that this one has

    def content(self, values: Array) -> Array:
        """Returns its bytes, where the piece has these values."""
        return applied(self.chain, values.take(self.elements))

    def memory(self, state: Array) -> Array:
        return state[self.buffer.offset - self.buffer.history_bytes : self.buffer.offset]


class StatePiece:
    def __init__(
        self,
        initial: Array,
        layout: Layout,
        buffer: Buffer,
        nbytes: int,
        histories: Sequence[History] = (),
    ) -> None:
        self.initial = initial  # logical
        self.layout, self.buffer, self.histories = layout, buffer, histories
        self.nbytes = nbytes  # as packed

    def extents(self) -> list[tuple[int, int]]:
        """Returns the offsets and sizes of all that it keeps from one run to the next."""
        buffers = [history.buffer for history in self.histories]
        kept = [(each.offset - each.history_bytes, each.history_bytes) for each in buffers]
        return [(self.buffer.offset, self.buffer.nbytes), *kept]

    def _memory(self, state: Array) -> Array:
        return state[self.buffer.offset : self.buffer.offset + self.buffer.nbytes]

    def read(self, state: Array) -> Array:
        return self.layout.from_memory(self._memory(state), self.initial).copy()

    def packed(self, logical: Array) -> Array:
        """Returns the bytes to `write` for those of a logical array. Only this half can raise."""
        typed = as_bytes(logical).view(self.initial.dtype).reshape(self.initial.shape)
        return as_bytes(self.layout.to_memory(typed))

    def write(self, state: Array, packed: Array) -> None:
        self._memory(state)[:] = packed


class StreamedPiece(StatePiece):
    """A piece that lies in histories.

    These may hold it rounded, as the next call would round it. Its own buffer then has a flag,
    which any call clears, and the bytes as they were written.
    """

    def read(self, state: Array) -> Array:
        own = self._memory(state)
        if own.size and own[0]:
            return self.layout.from_memory(own[1:], self.initial).copy()
        logical = np.empty(self.nbytes, np.uint8).view(f"V{self.buffer.item_bytes}")
        for history in self.histories:
            if history.undo is not None:
                values = applied(history.undo, history.memory(state)).view(logical.dtype)
                is_held = history.elements >= 0
                logical[history.elements[is_held]] = values[is_held]
        return self.layout.from_memory(as_bytes(logical), self.initial)

    def write(self, state: Array, packed: Array) -> None:
        if (own := self._memory(state)).size:
            own[0], own[1:] = 1, packed
        values = packed.view(f"V{self.buffer.item_bytes}")
        for history in self.histories:
            history.memory(state)[:] = history.content(values)
