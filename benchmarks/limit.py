"""The most multiply-adds that a core does in a second: the innermost loop of a product, alone."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

import tinykernels as tk
from tinykernels._engine.program.declarations import find_kernel

from .results import Figure

_ROUNDS = 2000  # a millisecond or a few
_CACHE_LINE = 64


def gmacs(suffix: str, seconds: float) -> float:
    kernel = find_kernel(f"product_limit_{suffix}", tk.isa())
    memory = np.zeros(1 << 15, np.uint8)
    zeros, macs = memory[-memory.ctypes.data % _CACHE_LINE :], np.zeros(1, np.int64)
    arrays = {"zeros": zeros, "sums": np.zeros(2048, np.uint8), "macs": macs}
    pointers = [(pointer.offset, arrays[pointer.name]) for pointer in kernel.pointers]
    args = kernel.pack({"rounds": _ROUNDS})
    best, deadline = float("inf"), time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or not macs[0]:
        kernel.call(args, pointers)
        best = min(best, time.perf_counter() - start)
    return int(macs[0]) / best / 1e9


def limits(seconds: float) -> Iterator[Figure]:
    for label, suffix in (("int8", "i8"), ("float32", "f32")):
        if find_kernel(f"product_limit_{suffix}", tk.isa()).function:
            yield Figure(f"Multiply-add limit, {label}", gmacs(suffix, seconds / 2), "GMAC/s")
