"""Times several contenders in turns, so that a noisy machine treats them alike."""

from __future__ import annotations

import functools
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Task = tuple[Callable[..., Any], Sequence[Any]]  # a function and its arguments

_SECONDS_PER_TURN = 0.003
_FEWEST_TURNS = 3


def best_times(tasks: Mapping[str, Task], seconds: float) -> dict[str, float]:
    """Seconds per call in each task's best turn. Noise only ever adds time."""
    return {name: min(times) for name, times in turn_times(tasks, seconds).items()}


def turn_times(tasks: Mapping[str, Task], seconds: float) -> dict[str, list[float]]:
    """Seconds per call in each turn of each task."""
    timers = {name: timeit.Timer(functools.partial(f, *args)) for name, (f, args) in tasks.items()}
    calls = {name: _calls_per_turn(timer) for name, timer in timers.items()}
    times: dict[str, list[float]] = {name: [] for name in tasks}
    turns, deadline = 0, time.perf_counter() + seconds
    while turns < _FEWEST_TURNS or time.perf_counter() < deadline:
        for name, timer in timers.items():
            times[name].append(timer.timeit(calls[name]) / calls[name])
        turns += 1
    return times


def _calls_per_turn(timer: timeit.Timer) -> int:
    if timer.timeit(1) > 30 * _SECONDS_PER_TURN:
        return 1
    # At least two, so that a turn is not all spent refilling the caches.
    return max(2, int(_SECONDS_PER_TURN / max(timer.timeit(2) / 2, 1e-7)))
