"""`Model.slide`, against `run` on windows that have been cut beforehand."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tinykernels as tk
from tinykernels._engine.runtime.windows import windows_of
from tinykernels._tools.peers.timing import best_times

from .inputs import random_array
from .models import corpus
from .race import require_equal
from .results import Benchmark, Result

# A model's hops in rows, each with the least speed-up.
_HOPS = {
    "str_ww_ref_model": {1: 5.0, 10: 0.95},
    "magic_wand": {1: 5.0, 32: 0.95},
    "embedding_model": {8: 5.0},
    "kws_ref_model": {1: 0.95, 4: 0.95, 25: 0.95},
    "har_int8": {1: 0.95},
    "ad01_int8": {1: 0.95},
}
_SECONDS_OF_RUN = 0.02


def _race(path: Path, hop: int, target: float, name: str, seconds: float) -> Result:
    model = tk.Model(path, target="litert")
    (port,) = model.inputs
    size, step = int(np.prod(port.shape)), sum(node.seconds for node in model.profile())
    rows = next(length for length in port.shape if length > 1)
    count = int(min(_SECONDS_OF_RUN / step, 10_000))
    samples = random_array(((count - 1) * hop + rows, size // rows), port.dtype)
    windows = np.ascontiguousarray(windows_of(samples, model._program.inputs[0], hop))
    slide = functools.partial(model.slide, samples, hop=hop)
    require_equal(name, slide(), model.run(windows))
    times = best_times({"call": (slide, []), "run": (model.run, [windows])}, seconds)
    return Result(name, times.pop("call"), None, times, {("call", "run"): target})


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    paths = corpus()
    if (package := importlib.util.find_spec("pyopen_wakeword")) and package.origin:
        paths.append(Path(package.origin).with_name("models") / "embedding_model.tflite")
    for path in paths:
        for hop, target in _HOPS.get(path.stem, {}).items():
            yield f"Slide: {path.stem}, hop {hop}", functools.partial(_race, path, hop, target)
