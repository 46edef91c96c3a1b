"""The core kernels and the front end, each through its public class or function."""

from __future__ import annotations

import functools
import importlib.util
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tinykernels as tk
from tinykernels._engine import tflite
from tinykernels._engine.graph import Graph, Network, Node, Quantization, Tensor
from tinykernels._tools.peers.timing import best_times

from .inputs import random_array
from .race import race, require_equal
from .results import Benchmark, Result

SPEECH = Path(__file__).parents[1] / "examples" / "speech.wav"
_STREAMING = {("call", "tflm"): 3.0, ("row", "tflm"): 20.0}


def _tensor(shape: tuple[int, ...], dtype: Any, scale: float | None = None, **rest: Any) -> Tensor:
    return Tensor(shape, np.dtype(dtype), Quantization.of(scale) if scale else None, **rest)


def _one_op(op: str, inputs: list[Any], outputs: list[Tensor], **options: Any) -> bytes:
    node = Node(op, inputs, outputs, options, is_custom=op.startswith("Signal"))
    return tflite.write(Network([Graph([node], inputs[:1], outputs)]))


def _delay(name: str, seconds: float) -> Result:
    x, y = (_tensor((160,), np.int16) for _ in range(2))
    content = _one_op("SignalDelay", [x], [y], delay_length=100)
    return race(name, content, _STREAMING, seconds, tk.Delay(100))


def _stacker(name: str, seconds: float) -> Result:
    content = _one_op(
        "SignalStacker",
        [_tensor((40,), np.int16)],
        [_tensor((160,), np.int16), _tensor((), np.bool_)],
        num_channels=40,
        stacker_left_context=3,
        stacker_right_context=0,
        stacker_step=1,
    )
    return race(name, content, _STREAMING, seconds, tk.Stacker(40, left_context=3))


def _svdf(is_float: bool, name: str, seconds: float) -> Result:
    inputs, filters, rank, memory = 80, 256, 2, 16
    types = [np.float32] * 4 if is_float else [np.int8, np.int8, np.int16, np.int32]
    scales = [None] * 6 if is_float else [2.0**-e for e in (4, 7, 13, 8, 21, 1)]
    shapes = (filters, inputs), (filters, memory), (filters // rank,)
    arrays = [random_array(*pair, seed=1) for pair in zip(shapes, types[1:], strict=True)]
    x_scale, feature_scale, time_scale, state_scale, bias_scale, y_scale = scales
    constants = [
        _tensor(array.shape, array.dtype, scale, data=array)
        for array, scale in zip(arrays, (feature_scale, time_scale, bias_scale), strict=True)
    ]
    state = _tensor((1, filters * memory), types[2], state_scale, is_variable=True)
    x, y = _tensor((1, inputs), types[0], x_scale), _tensor((1, filters // rank), types[0], y_scale)
    content = _one_op("SVDF", [x, *constants, state], [y], rank=rank)
    return race(name, content, {("call", "tflm"): 8.0, ("row", "tflm"): 15.0}, seconds)


def _pool(kind: str, dtype: Any, name: str, seconds: float) -> Result:
    scale = None if dtype == np.float32 else 1.0
    content = _one_op(
        f"{kind.upper()}_POOL_2D",
        [_tensor((1, 48, 48, 32), dtype, scale)],
        [_tensor((1, 23, 23, 32), dtype, scale)],
        padding=1,
        stride_h=2,
        stride_w=2,
        filter_height=3,
        filter_width=3,
    )
    ours = functools.partial(getattr(tk, f"{kind}_pool"), size=3, stride=2)
    return race(name, content, {("call", "tflm"): 10.0, ("call", "litert"): 1.0}, seconds, ours)


def _roll(shape: tuple[int, int], target: float, name: str, seconds: float) -> Result:
    arguments = random_array(shape, np.float32), (3, -5), (0, 1)
    require_equal(name, tk.roll(*arguments), np.roll(*arguments))
    times = best_times({"call": (tk.roll, arguments), "numpy": (np.roll, arguments)}, seconds)
    return Result(name, times.pop("call"), None, times, {("call", "numpy"): target})


def speech(seconds: float) -> np.ndarray:
    with wave.open(str(SPEECH)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    return np.resize(samples, int(seconds * 16000))


def _frontend(name: str, seconds: float) -> Result | None:
    if importlib.util.find_spec("pymicro_features") is None:
        return None
    from pymicro_features import MicroFrontend

    samples = speech(10)
    chunks = [chunk.tobytes() for chunk in samples.reshape(-1, 160)]
    ours, process = tk.Frontend(), MicroFrontend().process_samples

    def theirs() -> list[list[float]]:
        return [process(chunk).features for chunk in chunks]

    expected = np.array([frame for frame in theirs() if frame], np.float32)
    require_equal(name, ours(samples) * np.float32(0.0390625), expected)
    times = best_times({"call": (ours, [samples]), "pymicro": (theirs, [])}, seconds)
    return Result(name, times.pop("call"), None, times, {("call", "pymicro"): 10.0})


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    yield "Delay, 160 samples", _delay
    yield "Stacker, 40 channels, 4 frames", _stacker
    yield "SVDF float32", functools.partial(_svdf, True)
    yield "SVDF int16 state", functools.partial(_svdf, False)
    for kind in "average", "max":
        for dtype in np.float32, np.int16, np.int8:
            yield f"{kind}_pool {np.dtype(dtype)}", functools.partial(_pool, kind, dtype)
    yield "roll, 40x49", functools.partial(_roll, (40, 49), 3.0)
    yield "roll, 16 MB", functools.partial(_roll, (2048, 2048), 1.0)
    yield "Frontend, 10 s of speech", _frontend
