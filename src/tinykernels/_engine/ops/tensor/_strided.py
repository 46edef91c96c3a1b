"""Strided views of values, and the copy between two of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...graph import UINT8, Shape
from ...lowering import Op, Value

_TILED_RUNS = 1, 2, 4
_SIDE_OF_WORDS = 16  # see tk_transpose_words


class Strided(NamedTuple):
    """Some elements of a value, in some order. `steps` and `start` count bytes."""

    value: Value
    shape: Shape
    steps: Shape
    start: int = 0

    @classmethod
    def of(cls, value: Value, shape: Shape | None = None) -> Strided:
        """Returns the whole value in order, under its own shape or another."""
        shape = value.shape if shape is None else shape
        return cls(value, shape, dense_steps(shape, value.dtype.itemsize))

    def sliced(self, ranges: Sequence[range]) -> Strided:
        """Takes, along each axis, the indices of its range."""
        pairs = list(zip(ranges, self.steps, strict=True))
        start = self.start + sum([r.start * step for r, step in pairs])
        steps = tuple([r.step * step for r, step in pairs])
        return Strided(self.value, tuple(map(len, ranges)), steps, start)

    def along(self, axis: int, indices: range) -> Strided:
        return self.sliced([indices if i == axis else range(n) for i, n in enumerate(self.shape)])

    def transposed(self, order: Sequence[int]) -> Strided:
        shape, steps = tuple([self.shape[i] for i in order]), tuple([self.steps[i] for i in order])
        return Strided(self.value, shape, steps, self.start)

    def broadcast(self, shape: Shape) -> Strided:
        steps = [0 if n == 1 else step for n, step in zip(self.shape, self.steps, strict=True)]
        return Strided(self.value, shape, (*[0] * (len(shape) - len(steps)), *steps), self.start)

    @property
    def is_contiguous(self) -> bool:
        dense = dense_steps(self.shape, self.value.dtype.itemsize)
        return all(n == 1 or a == b for n, a, b in zip(self.shape, self.steps, dense, strict=True))


def dense_steps(shape: Shape, itemsize: int) -> Shape:
    steps = []
    for length in reversed(shape):
        steps.append(itemsize)
        itemsize *= length
    return tuple(reversed(steps))


def copy(op: Op, source: Strided, target: Strided) -> None:
    """Emits the copy between views of one shape. The target's steps must be positive."""
    assert source.shape == target.shape
    if 0 in source.shape:
        return
    # From the innermost axis out, merge those that continue each other on both sides.
    shape, source_steps, target_steps = [source.value.dtype.itemsize], [1], [1]
    lowest = source.start
    for length, step, target_step in zip(
        source.shape[::-1], source.steps[::-1], target.steps[::-1], strict=True
    ):
        if step == shape[-1] * source_steps[-1] and target_step == shape[-1] * target_steps[-1]:
            shape[-1] *= length
        elif length > 1:
            shape.append(length)
            source_steps.append(step)
            target_steps.append(target_step)
        lowest += min((length - 1) * step, 0)
    if len(shape) == 1:
        run = (shape[0],)
        op.copy(source.value.view(run, UINT8, lowest), target.value.view(run, UINT8, target.start))
        return
    # The kernel transposes in tiles where its two innermost axes are each contiguous on one side.
    if shape[0] in _TILED_RUNS and shape[0] in source_steps[3:]:
        axis = source_steps.index(shape[0], 3)
        for entries in shape, source_steps, target_steps:
            entries.insert(2, entries.pop(axis))
    kernel = "strided_copy"
    if 3 <= len(shape) <= 4 and shape[0] == target_steps[1] == source_steps[2] == 4:
        is_wide = min(shape[1:3]) >= _SIDE_OF_WORDS and min(source_steps) >= 0
        if is_wide and op.has_kernel("transpose_words"):
            kernel = "transpose_words"
            shape, source_steps, target_steps = (
                [*each, 1][:4] for each in (shape, source_steps, target_steps)
            )
    op.step(
        kernel,
        False,
        input=_bytes_from(source.value, lowest),
        output=_bytes_from(target.value, target.start),
        rows=1,
        run_bytes=shape[0],
        rank=len(shape) - 1,
        shape=shape[:0:-1],
        input_steps=source_steps[:0:-1],
        output_steps=target_steps[:0:-1],
    )


def _bytes_from(value: Value, start: int) -> Value:
    return value.view((value.nbytes - start,), UINT8, start) if start else value


def fill(op: Op, element: Value, target: Value) -> None:
    copy(op, Strided(element, (target.size,), (0,)), Strided.of(target, (target.size,)))


def give(
    op: Op, index: int, source: Strided, shape: Shape | None = None, *, any_layout: bool = False
) -> None:
    """Makes an output of a view's elements, under `shape`: an alias if they lie in order."""
    shape = source.shape if shape is None else shape
    if math.prod(shape) > 0 and source.is_contiguous:
        op.alias(index, source.value.view(shape, offset=source.start), any_layout=any_layout)
    else:
        output = op.output(index, shape, source.value.dtype, any_layout=any_layout)
        copy(op, source, Strided.of(output, source.shape))
