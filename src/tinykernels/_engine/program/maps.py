"""Kernels that map each element by itself, and chains of them in their shortest form."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from ..graph import UINT8, Array, DType
from .declarations import compute
from .memory import as_bytes


class Map(NamedTuple):
    """A kernel, with all its fields but `input`, `output` and `count`. Equal maps compare equal."""

    kernel: str
    isa: str
    source: DType
    target: DType
    values: tuple[tuple[str, Any], ...]  # a table as its bytes

    def fields(self) -> dict[str, Any]:
        return {k: np.frombuffer(v, UINT8) if isinstance(v, bytes) else v for k, v in self.values}


Chain = tuple[Map, ...]  # applied from first to last


def applied(chain: Chain, x: Array) -> Array:
    """Returns the bytes that a chain makes of those of `x`."""
    for map_ in chain:
        x = as_bytes(x).view(map_.source)
        y = np.empty(x.size, map_.target)
        compute(map_.kernel, map_.isa, input=x, output=y, count=x.size, **map_.fields())
        x = y
    return as_bytes(x)


def every_value(itemsize: int) -> Array:
    """Returns every value of a type of one or two bytes."""
    return np.arange(1 << 8 * itemsize, dtype=f"u{itemsize}")


def joined(first: Chain, second: Chain) -> Chain:
    # What goes from bytes to bytes becomes one table, and what changes nothing is left out.
    for map_ in second:
        first = (*first, map_)
        itemsize = map_.target.itemsize
        starts = [i for i, earlier in enumerate(first) if earlier.source.itemsize == itemsize]
        if starts and itemsize <= 2:
            start = starts[0 if itemsize == 1 else -1]
            first = first[:start] + _shortest(first[start:])
    return first


@functools.lru_cache(256)
def _shortest(chain: Chain) -> Chain:
    itemsize = chain[0].source.itemsize
    if itemsize == 2 and not (len(chain) == 2 and "quantize" in chain[1].kernel):
        return chain  # not worth 65,536 trials
    inputs = every_value(itemsize)
    table = applied(chain, inputs).tobytes()
    if table == inputs.tobytes():
        return ()
    if itemsize == 2:
        return chain
    return (Map("lookup", chain[0].isa, UINT8, UINT8, (("table", table),)),)
