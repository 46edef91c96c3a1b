"""What threads are worth to a plan. csrc/runtime/sharing.c acts on it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._native import CONSTANTS
from ..graph import Array
from ..program.declarations import find_kernel
from ..program.plan import Call, Plan
from .arguments import as_integer
from .cpus import usable_cpus

# Times are in nanoseconds on a fast core with AVX-512, and need only be right within a few times.
_WORTH_WAKING = 30_000  # a thread's least share of a run
_WORTH_A_PART = 2_000  # and of a step, once it is awake
_LARGE_STEP = 10_000  # shorter ones lose, in moving data between caches, about what they gain
_CHUNK = 20_000  # of rows, which a thread takes at once
_INT8_MACS, _OTHER_MACS, _BYTES, _WEIGHT_BYTES = 300, 90, 30, 90  # in a nanosecond
_SLOWNESS = {"avx512": 1, "avx": 1.5, "neon": 4}


class Sharing(NamedTuple):
    """A tk_sharing. A worth is a number of threads, fixed and for each row."""

    steps: Array  # float32 [steps, 2]
    all_steps: tuple[float, float]
    rows: tuple[float, float]
    chunk_rows: int
    most_threads: int


def thread_count(threads: int | None) -> int:
    if threads is None:
        return usable_cpus()
    if (count := as_integer(threads, "threads")) < 1:
        raise ValueError(f"threads must be at least 1, found {threads}")
    return count


def sharing_of(plan: Plan, slowness: float | None = None) -> Sharing:
    # `slowness` is the CPU's, against the fast one. By default it is guessed from the ISA.
    if slowness is None:
        slowness = next((n for name, n in _SLOWNESS.items() if plan.isa.startswith(name)), 16)
    times = np.array([_time(step) for step in plan.steps]).reshape(-1, 2) * slowness
    shareable = times * np.reshape([_has_parts(step, plan.isa) for step in plan.steps], (-1, 1))
    block = max(times.sum(axis=0) @ (1, plan.block_rows), 1)
    # A kept tensor is read from the caller's arena, where the last row must therefore have run.
    are_rows_independent = not plan.state and plan.kept is None
    lengths = shareable @ (1, 1 if are_rows_independent else plan.block_rows)
    is_large = lengths >= _LARGE_STEP
    large = shareable[is_large] * (3 * lengths[is_large].sum() >= lengths.sum())
    return Sharing(
        (shareable / _WORTH_A_PART).astype(np.float32),
        tuple(large.sum(axis=0) / _WORTH_WAKING),
        tuple(times.sum(axis=0) / _WORTH_WAKING) if are_rows_independent else (0, 0),
        plan.block_rows * math.ceil(_CHUNK / block),
        usable_cpus(),
    )


def _has_parts(step: Call, isa: str) -> bool:
    kernel = find_kernel(step.kernel, isa)
    return kernel.part_offset >= 0 or (kernel.is_pointwise and step.takes_block)


def _time(step: Call) -> tuple[float, float]:
    """Returns the time for a call, and for each of its rows."""
    weights = sum(place.extent for place in step.operands if place.region == CONSTANTS)
    moved = sum(place.extent for place in step.operands if place.stride)
    other = max(step.work - step.macs - sum(place.extent for place in step.operands), 0)
    macs = step.macs / (_INT8_MACS if "_i8" in step.kernel else _OTHER_MACS)
    return weights / _WEIGHT_BYTES, macs + (moved + other) / _BYTES
