"""Where buffers lie in the head. Gives the offsets of TFLM's greedy_memory_planner.cc.

TFLM walks all placed buffers for each new one. A tree over time finds the same gaps without that.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..._engine.errors import ModelError
from ..._engine.limits import MAX_PLACEMENT_PROBES

_Ranges = list[int]  # start, end, start, end and so on, in order, with neighbours merged
_MOST_CROWDS = 8
_LEAST_CROWD = 16  # buffers


class Demand(NamedTuple):
    size: int
    first: int  # the moments at which it is alive, from 0, both included
    last: int
    offset: int | None = None  # from a plan in the file


def place(demands: Sequence[Demand]) -> list[int]:
    """Returns each buffer's offset, placing the fixed ones first.

    Then the largest, the later of equals, each in the lowest gap.
    """
    leaves = 1 << max((demand.last for demand in demands), default=0).bit_length()
    spans = [list(_spans(leaves + d.first, leaves + d.last + 1)) for d in demands]
    # What is taken at some moment of a span, and what is taken by buffers that fill the span.
    within: dict[int, _Ranges] = {span: [] for own in spans for span in own}
    throughout: dict[int, _Ranges] = {span: [] for span in within}
    # Buffers that are alive together lie side by side, but are strewn over many spans. In a list of
    # their own they merge, and one probe passes them all.
    crowds: dict[int, _Ranges] = {moment: [] for moment in _crowded_moments(demands)}

    offsets, probes_left = [0] * len(demands), MAX_PLACEMENT_PROBES
    ranks = [(d.offset is None, -d.size, -index) for index, d in enumerate(demands)]
    for index in sorted(range(len(demands)), key=ranks.__getitem__):
        size, first, last, offset = demands[index]
        wider = within.keys() & {
            (leaves + moment) >> level
            for moment in (first, last)
            for level in range(1, leaves.bit_length())
        }
        own_crowds = [ranges for moment, ranges in crowds.items() if first <= moment <= last]
        if offset is None:
            taken = [within[span] for span in spans[index]] + [throughout[span] for span in wider]
            offset, probes = _lowest_gap(own_crowds + taken, size)
            if (probes_left := probes_left - probes) < 0:
                raise ModelError(
                    "so many of its tensors are alive at once that planning the arena is past the "
                    f"limit of {MAX_PLACEMENT_PROBES:,} probes"
                )
        offsets[index] = offset
        for span in wider.union(spans[index]):
            _take(within[span], offset, offset + size)
        for span in spans[index]:
            _take(throughout[span], offset, offset + size)
        for ranges in own_crowds:
            _take(ranges, offset, offset + size)
    return offsets


def _crowded_moments(demands: Sequence[Demand]) -> Iterator[int]:
    """Returns the moment with the most buffers alive, then the most of the others, and so on."""
    for _ in range(_MOST_CROWDS):
        changes = [0] * (max((demand.last for demand in demands), default=0) + 2)
        for demand in demands:
            changes[demand.first] += 1
            changes[demand.last + 1] -= 1
        alive = list(accumulate(changes))
        if (most := max(alive)) < _LEAST_CROWD:
            return
        yield (moment := alive.index(most))
        demands = [demand for demand in demands if not demand.first <= moment <= demand.last]


def _spans(low: int, high: int) -> Iterator[int]:
    """Yields the fewest nodes of a binary heap that cover the leaves from `low` up to `high`."""
    while low < high:
        if low & 1:
            yield low
        if high & 1:
            yield high - 1
        low, high = (low + 1) >> 1, high >> 1


def _take(ranges: _Ranges, start: int, end: int) -> None:
    if start < end:
        low, high = bisect_left(ranges, start), bisect_right(ranges, end)
        ranges[low:high] = [start][low & 1 :] + [end][high & 1 :]


def _lowest_gap(taken: Sequence[_Ranges], size: int) -> tuple[int, int]:
    """Returns its offset, and how many ranges were probed for it."""
    offset, tried, probes = 0, -1, 0
    while size and offset != tried:
        tried, probes = offset, probes + len(taken)
        for ranges in taken:
            edge = bisect_right(ranges, offset)
            while edge < len(ranges) and (edge & 1 or ranges[edge] < offset + size):
                offset, edge = ranges[edge | 1], (edge | 1) + 1
                probes += 1
    return offset, probes


def covered(ranges: Iterable[tuple[int, int]]) -> int:
    """Returns how many bytes lie in any of these ranges, each a start and an end."""
    total = reached = 0
    for start, end in sorted(ranges):
        total, reached = total + max(end - max(start, reached), 0), max(reached, end)
    return total
