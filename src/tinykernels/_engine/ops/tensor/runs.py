"""The op with which the head of a sliding model cuts up its streams."""

from __future__ import annotations

from typing import NamedTuple

from ...lowering import Op, builtin
from ._strided import Strided, copy, give


class Runs(NamedTuple):
    """A grid of runs of elements, which may overlap."""

    start: int
    length: int
    counts: tuple[int, int]
    steps: tuple[int, int]


@builtin("tk.runs")
def join_runs(op: Op) -> None:
    """Takes a grid from each input, and joins the runs that have one place in their grids."""
    views = []
    for x, (start, length, counts, steps) in zip(op.inputs(), op.node.options["runs"], strict=True):
        size = x.dtype.itemsize
        views.append(
            Strided(x, (*counts, length), (*(size * step for step in steps), size), size * start)
        )
    if len(views) == 1:
        give(op, 0, views[0], op.declared().shape)
        return
    lengths = [view.shape[2] for view in views]
    whole = Strided.of(op.output(0, op.declared().shape), (*views[0].shape[:2], sum(lengths)))
    for k, view in enumerate(views):
        copy(op, view, whole.along(2, range(sum(lengths[:k]), sum(lengths[: k + 1]))))
