"""What loading may take: so little for a small file that it cannot hold up its reader."""

from __future__ import annotations

import sys

from ..errors import PastLimit

# Memory that loading writes counts by the byte, and time as the bytes that would take as long.
NODE = 48 << 10  # for each call of its subgraph
STEP = 16 << 10
TENSOR_USE = 512
CONSTANT_BYTE = 4  # for each node that looks at it

_BASE = 96 << 20
_PER_FILE_BYTE = 4096

_MAX_FOLDING_WORK = 1 << 28
_SHAPE_WORK = 1 << 10  # a computed shape must be folded, whatever came before it


class Allowance:
    """A network that is not from a file has no bound here."""

    def __init__(self, file_bytes: int | None) -> None:
        self._file_bytes, self._spent = file_bytes, 0
        self._limit, self._folding_left = sys.maxsize, _MAX_FOLDING_WORK
        if file_bytes is not None:
            self._limit = _BASE + _PER_FILE_BYTE * file_bytes
            self._folding_left = min((1 << 22) + 256 * file_bytes, _MAX_FOLDING_WORK)

    def spend(self, cost: int) -> None:
        self._spent += cost
        if self._spent > self._limit:
            raise PastLimit(
                f"its state, tables and inlined nodes are past the memory limit of {self._limit} "
                f"bytes for loading a file of {self._file_bytes} bytes"
            )

    def may_fold(self, work: int) -> bool:
        """Tells whether to compute this much now. What is left over runs with the model."""
        if work > max(self._folding_left, _SHAPE_WORK):
            return False
        self._folding_left -= work
        return True
