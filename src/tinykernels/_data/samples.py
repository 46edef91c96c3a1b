"""What arrays and tables share: each row fills a part of a step, in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .._engine.graph import Array, Shape
from .arrays.reader import Block
from .notes import caution, tell
from .spelling import named
from .windows import windows


class Channels(NamedTuple):
    """Describes a sensor's log: its columns, and how steps slide over its rows."""

    names: list[str]
    length: int
    hop: int


LogWatcher = Callable[[Channels, Array], None]  # is shown rows in the file's own units


def watched(rows: Iterable[Array], channels: Channels, watch: LogWatcher | None) -> Iterator[Array]:
    for block in rows:
        if watch:
            watch(channels, block)
        yield block


def caution_about_hop() -> None:
    caution(f"it holds whole steps, so {named('hop')} does not apply")


def long_axes(shape: Shape) -> list[int]:
    return [size for size in shape if size != 1]


def slid(rows: Iterator[Array], length: int, hop: int | None, shape: Shape) -> Iterator[Array]:
    """Yields `windows`, with a word on how the rows were used."""
    count = 0

    def counted() -> Iterator[Array]:
        nonlocal count
        for block in rows:
            count += len(block)
            yield block

    hop = hop or length
    if length > 1:
        tell(f"{length} rows fill a step, and steps start a hop of {hop} apart")
    yield from windows(counted(), length, hop, shape)
    if count < length:
        raise ValueError(f"one step needs {length} rows, but it has {count}")
    if left := (count - length) % hop:
        tell(f"the last {left} of its {count} rows fill no step, and are left out")


def in_step(*sources: Iterator[Block]) -> Iterator[Block]:
    """Joins the blocks of sources that may cut their steps differently."""
    waiting = [next(source, None) for source in sources]
    while len(blocks := [block for block in waiting if block is not None]) == len(sources):
        rows = min(len(block[0]) for block in blocks)
        yield tuple(array[:rows] for block in blocks for array in block)
        waiting = [
            tuple(array[rows:] for array in block) if len(block[0]) > rows else next(source, None)
            for block, source in zip(blocks, sources, strict=True)
        ]
    if blocks:
        raise ValueError("the inputs must have equally many steps")
