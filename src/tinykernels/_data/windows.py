"""Windows that slide over rows, which arrive in blocks of any length."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from .._engine.graph import Array, Shape

_BLOCK_VALUES = 1 << 20


def windows(rows: Iterable[Array], length: int, hop: int, shape: Shape) -> Iterator[Array]:
    """Blocks [steps, *shape], of `length` rows that start `hop` rows apart."""
    pending, skip = None, 0
    most = max(_BLOCK_VALUES // math.prod(shape), 1)
    for block in rows:
        fresh, skip = block[skip:], max(skip - len(block), 0)
        pending = fresh if pending is None else np.concatenate((pending, fresh))
        if len(pending) < length:
            continue
        count, flat = (len(pending) - length) // hop + 1, pending.ravel()
        width = flat.size // len(pending)
        strides = min(hop, len(pending)) * width * flat.itemsize, flat.itemsize
        every = np.ndarray((count, length * width), flat.dtype, flat, strides=strides)
        for start in range(0, count, most):
            yield np.ascontiguousarray(every[start : start + most]).reshape(-1, *shape)
        pending, skip = pending[count * hop :], max(count * hop - len(pending), 0)
