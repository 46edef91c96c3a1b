"""What a second thread gives: to a call, to a run, and to many clips."""

from __future__ import annotations

import functools
import hashlib
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tinykernels as tk
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import turn_times

from .inputs import random_array
from .kernels import speech
from .models import corpus
from .race import quiet
from .results import Figure

_PAUSE_SECONDS = 0.05  # for the other runtime's workers to stop spinning


def streams() -> Iterator[tuple[str, Any, Callable[[float], Any]]]:
    """A name, something with `run_many`, and a function that makes a clip of so many seconds."""
    yield "Frontend", tk.Frontend(), speech
    for path in corpus():
        if path.stem == "v2_okay_nabu":
            model = tk.Model(path)
            (port,) = model.inputs
            rows = 100 / port.shape[1]
            yield (
                path.stem,
                model,
                lambda s, p=port, r=rows: random_array((int(s * r), *p.shape), p.dtype),
            )


def _two_threads(work: Callable[..., Any], seconds: float) -> float:
    tasks = {name: (functools.partial(work, threads=n), []) for name, n in [("one", 1), ("two", 2)]}
    # Best turns would be unfair: one core is undisturbed more often than both are.
    times = turn_times(tasks, 8 * seconds)
    return statistics.median(a / b for a, b in zip(times["one"], times["two"], strict=True))


def _hash_blocks(threads: int) -> None:
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(hashlib.sha256, [bytes(8 << 20)] * 8))


def _two_threads_each(content: bytes, seconds: float) -> float:
    """LiteRT's time for a call over ours."""
    ours = tk.Model(content, threads=2)
    with quiet():
        theirs = peers.litert(content, len(ours.outputs), threads=2)
    inputs = [random_array(port.shape, port.dtype) for port in ours.inputs]

    def turn(call: peers.Call) -> float:
        time.sleep(_PAUSE_SECONDS)
        return statistics.median(timeit.repeat(lambda: call(*inputs), number=1, repeat=30))

    turns = [(turn(theirs), turn(ours)) for _ in range(max(int(30 * seconds), 3))]
    their_times, our_times = zip(*turns, strict=True)
    return float(min(their_times) / min(our_times))


def _one_model(seconds: float) -> Iterator[Figure]:
    for path in corpus():
        if path.stem == "mobilenet_v2_quantized_1x3x224x224" and peers.is_installed("litert"):
            ratio = _two_threads_each(path.read_bytes(), seconds)
            yield Figure(f"{path.stem} against LiteRT, two threads each", ratio, at_least=1.3)
        if path.stem in ("kws_ref_model", "ad01_int8"):
            model = tk.Model(path)
            (port,) = model.inputs
            clip = random_array((4000, *port.shape), port.dtype)
            ratio = _two_threads(functools.partial(model.run, clip), seconds)
            yield Figure(f"`run` on two threads: {path.stem}, 4000 rows", ratio, at_least=1.7)


def figures(seconds: float) -> Iterator[Figure]:
    yield Figure("SHA-256 on two threads, as a control", _two_threads(_hash_blocks, seconds))
    yield from _one_model(seconds)
    for name, stream, clip in streams():
        for count, length in (8, 600), (4000, 1):
            run = functools.partial(stream.run_many, [clip(length)] * count)
            label = f"`run_many` on two threads: {name}, {count} clips of {length} s"
            yield Figure(label, _two_threads(run, seconds), at_least=1.8)
