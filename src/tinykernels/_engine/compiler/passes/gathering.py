"""The strided copies that gather given elements."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...graph import UINT8, Array
from ...limits import MAX_RANK
from ...program.builder import Builder, Origin, Step
from ...program.memory import Buffer, Value

_MOST_COPIES = 4


class Grid(NamedTuple):
    """Evenly spaced elements. The axes go from the innermost, whose step is 1."""

    first: int
    shape: list[int]
    steps: list[int]

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def is_consecutive(indices: Array) -> bool:
    first, count = int(indices[0]), len(indices)
    return bool(
        indices[-1] == first + count - 1 and (indices == np.arange(first, first + count)).all()
    )


def grids_of(indices: Array) -> list[Grid] | None:
    """Grids that give these indices one after another, if a few do."""
    if is_consecutive(indices):
        return [Grid(int(indices[0]), [len(indices)], [1])]
    grids: list[Grid] = []
    while len(indices) and len(grids) < _MOST_COPIES:
        shape: list[int] = []
        steps, size = [], 1
        while len(shape) < MAX_RANK and (size == 1 or 2 * size <= len(indices)):
            step = int(indices[size] - indices[0]) if shape and size < len(indices) else 1
            blocks = indices[: len(indices) // size * size].reshape(-1, size)
            breaks = (blocks[1:] - blocks[:-1] != step).any(axis=1)
            count = int(breaks.argmax()) + 1 if breaks.any() else len(blocks)
            if shape and count == 1:
                break
            shape.append(count)
            steps.append(step)
            size *= count
        grids.append(Grid(int(indices[0]), shape, steps))
        indices = indices[size:]
    return None if len(indices) else grids


def gather_steps(
    builder: Builder, grids: list[Grid], source: Buffer, target: Buffer, origin: Origin | None
) -> list[Step]:
    """Fills `target`. The grids count elements from the start of the source's current row."""
    steps, item, done = [], source.item_bytes, 0
    for first, shape, strides in grids:
        reaches = [(n - 1) * stride for n, stride in zip(shape, strides, strict=True)]
        lowest = first + sum(reach for reach in reaches if reach < 0)
        dense = [item]
        for length in shape:
            dense.append(dense[-1] * length)
        span = (sum(map(abs, reaches)) + 1) * item
        fields = {
            "input": Value((span,), UINT8, buffer=source, offset=lowest * item),
            "output": Value((dense[-1],), UINT8, buffer=target, offset=done),
            "rows": 1,
            "run_bytes": dense[1],
            "rank": len(shape) - 1,
            "shape": shape[:0:-1],
            "input_steps": [stride * item for stride in strides[:0:-1]],
            "output_steps": dense[-2:0:-1],
        }
        steps.append(builder.new_step("strided_copy", fields, origin))
        done += dense[-1]
    return steps
