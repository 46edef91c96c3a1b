"""Shares clips out between threads, which run them without the GIL."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..._native import Instance
from ..graph import Array
from .arguments import as_tuple
from .program import Program

Clip = tuple[Array, ...]
ClipCheck = Callable[[tuple[Any, ...]], tuple[Program, Clip]]  # gives a clip that C can use

_BATCHES_PER_THREAD = 32  # enough to even out the threads, few enough to leave the GIL alone


class _Cancelled(Exception):
    """Another thread failed, or the user interrupted."""


def run_clips(given: Iterable[Any], check_clip: ClipCheck, threads: int) -> list[Any]:
    """Returns each clip's result, from fresh state."""
    clips = list(map(as_tuple, given))
    batches = list(_batches(*_checked(clips, check_clip), threads)) if clips else []
    pending = deque(batches)  # without a GIL, an iterator could give two threads the same batch
    results: list[Any] = [None] * len(clips)
    failures: list[BaseException] = []

    def check() -> None:
        if failures:
            raise _Cancelled

    def work() -> None:
        instances: dict[Program, Instance] = {}
        while True:
            try:
                program, indices = pending.popleft()
            except IndexError:
                return
            check()
            if program not in instances:
                instances = {program: program.instantiate()}
            outputs = instances[program].run_clips([clips[i] for i in indices], check)
            for index, output in zip(indices, outputs, strict=True):
                results[index] = output

    _run_on_threads(work, min(threads, len(batches)), failures)
    return results


def _checked(clips: list[Clip], check_clip: ClipCheck) -> tuple[list[Program], Array, Array]:
    """Returns the programs, and for each clip its program's number and its rows.

    Converts clips in place.

    No thread can help with this, so only the clips that differ from the first go through Python.
    """
    programs: dict[Program, int] = {}
    numbers = np.zeros(len(clips), np.intp)

    def check(index: int) -> Program:
        try:
            program, clips[index] = check_clip(clips[index])
        except (TypeError, ValueError) as error:
            raise type(error)(f"clip {index}: {error}") from None
        numbers[index] = programs.setdefault(program, len(programs))
        return program

    rows = np.array(check(0).executable.row_counts(clips), np.int64)
    for index in np.flatnonzero(rows < 0).tolist():
        (rows[index],) = check(index).executable.row_counts([clips[index]])
    return list(programs), numbers, rows


def _batches(
    programs: list[Program], numbers: Array, rows: Array, threads: int
) -> Iterator[tuple[Program, list[int]]]:
    """Yields the longest clips first, so that no thread is left with a long one at the end."""
    order = np.lexsort((-rows, numbers))
    costs = rows[order] + 1
    share = max(int(costs.sum()) // (threads * _BATCHES_PER_THREAD), 1)
    batch = (np.cumsum(costs) - costs) // share + numbers[order]
    for indices in np.split(order, np.flatnonzero(np.diff(batch)) + 1):
        yield programs[numbers[indices[0]]], indices.tolist()


def _run_on_threads(work: Callable[[], None], count: int, failures: list[BaseException]) -> None:
    # The calling thread works too, and so sees Ctrl-C. Raises the first failure.

    def guarded(action: Callable[[], None]) -> None:
        try:
            action()
        except BaseException as failure:
            failures.append(failure)

    import threading  # only run_many waits for this

    helpers = [threading.Thread(target=guarded, args=(work,)) for _ in range(count - 1)]
    for helper in helpers:
        guarded(helper.start)
    guarded(work)
    for helper in helpers:
        while helper.is_alive():
            guarded(helper.join)
    if failures:
        raise failures[0]
