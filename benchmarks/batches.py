"""Batches of 32 through `run`, against the better of LiteRT and OpenVINO, each with batches too."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tinykernels as tk
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import Task, best_times

from .inputs import rows_for
from .models import MLPERF_INT8, corpus
from .race import quiet
from .results import Benchmark, Result

BATCH = 32
Call = Callable[[np.ndarray], Any]


def _litert(path: Path, shape: tuple[int, ...]) -> Call:
    from ai_edge_litert.interpreter import Interpreter

    it = Interpreter(str(path), num_threads=1)
    source, target = it.get_input_details()[0]["index"], it.get_output_details()[0]["index"]
    it.resize_tensor_input(source, shape)
    it.allocate_tensors()
    return lambda x: (it.set_tensor(source, x), it.invoke(), it.get_tensor(target))[2]


def _openvino(path: Path, shape: tuple[int, ...]) -> Call:
    import openvino

    core = openvino.Core()
    (model := core.read_model(path)).reshape(list(shape))
    settings = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    source = request.get_input_tensor().data

    def call(x: np.ndarray) -> Any:
        source[...] = x
        request.infer(share_outputs=True)
        return request.get_output_tensor().data.copy()

    return call


def _one_by_one(call: Call, rows: np.ndarray) -> list[Any]:
    return [call(row) for row in rows]


def _race(path: Path, name: str, seconds: float) -> Result | None:
    """Each peer is timed on the whole batch and row by row, and its better way counts."""
    model = tk.Model(path)
    rows = rows_for(model.inputs[0], BATCH)
    tasks: dict[str, Task] = {"ours": (model.run, [rows])}
    installed = {
        "litert": peers.is_installed("litert"),
        "openvino": importlib.util.find_spec("openvino"),
    }
    for peer, load in ("litert", _litert), ("openvino", _openvino):
        if installed[peer]:
            with quiet():
                tasks[f"{peer} rows"] = _one_by_one, [load(path, rows.shape[1:]), rows]
                with contextlib.suppress(RuntimeError):  # a RESHAPE may have a fixed batch
                    (whole := load(path, rows[:, 0].shape))(rows[:, 0])
                    tasks[f"{peer} batch"] = whole, [rows[:, 0]]
    times = best_times(tasks, seconds)
    ours, best = times.pop("ours"), dict[str, float]()
    for way, time in sorted(times.items(), key=lambda pair: -pair[1]):
        best[way.split()[0]] = time
    return Result(name, ours, None, best, {("call", peer): 1.3 for peer in best}, group="batches")


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    for path in corpus():
        if path.stem in MLPERF_INT8:
            yield f"Batch of {BATCH}: {path.stem}", functools.partial(_race, path)
