"""The models of the corpus that need the LiteRT target, against LiteRT with XNNPACK."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import Path

import tinykernels as tk
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import best_times

from .kernels import Benchmark
from .race import quiet, random_array
from .results import Result

_LARGE = 1_000_000  # multiply-adds
_REFUSED_BY_TFLM = (
    "arm-ml-examples/basic_lstm_quantized_small",
    "dtln/model_quant_2",
    "mlonmcu/detection_postprocess",
    "mlperf-tiny/kws_ref_model_float32",
    "wakeword-detection/crnn_encode",
)


def _least_speedup(model: tk.Model, macs: int) -> float:
    types = {tensor.dtype.name for tensor in model.tensors}
    if macs < _LARGE:
        return 0.8
    if model.inputs[0].dtype.name == "uint8":
        return 1.3
    return 1.0 if model.inputs[0].dtype.kind == "f" and types & {"int8", "float16"} else 0.8


def race(path: Path, name: str, seconds: float) -> Result | None:
    """Tests compare the bytes, with LiteRT's reference kernels. XNNPACK rounds otherwise."""
    if not peers.is_installed("litert"):
        return None
    model = tk.Model(content := path.read_bytes(), target="litert")
    frame = [random_array(port.shape, port.dtype) for port in model.inputs]
    with quiet():
        litert = peers.litert(content, len(model.outputs))
        litert(*frame)
    times = best_times({"call": (model, frame), "litert": (litert, frame)}, seconds)
    macs = sum(node.macs for node in model.profile(*frame, repeats=1))
    targets = {("call", "litert"): _least_speedup(model, macs)}
    return Result(name, times.pop("call"), None, times, targets, macs)


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    if not (folder := os.environ.get("TINYKERNELS_CORPUS")):
        return
    paths = [
        path
        for kind in ("uint8", "converted")
        for path in sorted(Path(folder, kind).glob("*.tflite"))
    ]
    for path in paths + [Path(folder, "models", f"{name}.tflite") for name in _REFUSED_BY_TFLM]:
        yield f"LiteRT target: {path.stem}", functools.partial(race, path)
