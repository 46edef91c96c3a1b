"""Windows that slide over rows, which arrive in blocks of any length."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from .._engine.graph import Array, Shape
from .._engine.runtime.windows import overlapping

_BLOCK_VALUES = 1 << 20


def windows(rows: Iterable[Array], length: int, hop: int, shape: Shape) -> Iterator[Array]:
    """Yields blocks [steps, *shape], of `length` rows that start `hop` rows apart.

    They are views that overlap in memory, by which a runner knows that it can slide.
    """
    pending, skip = None, 0
    most = max(_BLOCK_VALUES // math.prod(shape), 1)
    for block in rows:
        fresh, skip = block[skip:], max(skip - len(block), 0)
        pending = fresh if pending is None else np.concatenate((pending, fresh))
        if len(pending) < length:
            continue
        every = overlapping(pending.ravel(), shape, hop * (pending.size // len(pending)))
        for start in range(0, len(every), most):
            yield every[start : start + most]
        count = len(every)
        pending, skip = pending[count * hop :], max(count * hop - len(pending), 0)
