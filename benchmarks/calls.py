"""The public functions at a small and a large size, against what a user would write in NumPy."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import tinykernels as tk
from tinykernels._engine.runtime.tensor_info import TensorInfo
from tinykernels._tools.peers.timing import best_times

from .inputs import random_array
from .results import Benchmark, Result

Pair = tuple[Callable[[], Any], Callable[[], Any]]  # ours, and NumPy's

_MANY_SHAPES = 300  # more than any cache holds


def _over(arrays: Sequence[np.ndarray], *functions: Callable[[np.ndarray], Any]) -> Any:
    return [functools.partial(lambda f: [f(x) for x in arrays], each) for each in functions]


def _delay(streams: tuple[int, ...], longest: int) -> Pair:
    lengths = np.random.default_rng(0).integers(1, longest, _MANY_SHAPES)
    held = [np.zeros((*streams, 100), np.int16)]

    def theirs(x: np.ndarray) -> np.ndarray:
        joined = np.concatenate((held[0], x), axis=-1)
        held[0] = joined[..., -100:]
        return joined[..., :-100]

    return _over([random_array((*streams, n), np.int16) for n in lengths], tk.Delay(100), theirs)


def _pool(kind: str, shapes: Sequence[tuple[int, ...]], dtype: Any) -> Pair:
    def theirs(x: np.ndarray) -> np.ndarray:
        even = x[:, : x.shape[1] // 2 * 2, : x.shape[2] // 2 * 2]
        a, b, c, d = (even[:, y::2, k::2] for y, k in itertools.product((0, 1), repeat=2))
        return (
            np.maximum(np.maximum(a, b), np.maximum(c, d)) if kind == "max" else (a + b + c + d) / 4
        )

    ours = functools.partial(getattr(tk, f"{kind}_pool"), size=2)
    return _over([random_array(shape, dtype) for shape in shapes], ours, theirs)


def _roll(side: int, view: Callable[[np.ndarray], np.ndarray]) -> Pair:
    x = view(random_array((side, side), np.float32))
    return lambda: tk.roll(x, (3, -5), (0, 1)), lambda: np.roll(x, (3, -5), (0, 1))


def _quantize(size: int, dtype: Any) -> Pair:
    port = TensorInfo("x", (size,), np.dtype(np.int8), 2.0**-7, -3)
    x, scale = random_array((size,), dtype), dtype(port.scale)
    return lambda: port.quantize(
        x
    ), lambda: (np.rint(x / scale) - 3).clip(-128, 127).astype(np.int8)


def _dequantize(size: int) -> Pair:
    port = TensorInfo("x", (size,), np.dtype(np.int8), 2.0**-7, -3)
    x, scale = random_array((size,), np.int8), np.float32(port.scale)
    return lambda: port.dequantize(x), lambda: (x.astype(np.float32) + 3) * scale


def _rfft(shape: tuple[int, ...], dtype: Any) -> Pair:
    x = random_array(shape, dtype)
    return lambda: tk.signal.rfft(x, shape[-1]), lambda: np.fft.rfft(x)


def _irfft(shape: tuple[int, ...], dtype: Any) -> Pair:
    x = random_array((*shape[:-1], shape[-1] + 2), dtype)
    spectrum = x.astype(np.float32).view(np.complex64)
    return lambda: tk.signal.irfft(x, shape[-1]), lambda: np.fft.irfft(spectrum)


def _window(leading: tuple[int, ...]) -> Pair:
    x, weights = random_array((*leading, 480), np.int16), tk.signal.hann_window_weights(480, 12)
    return (
        lambda: tk.signal.window(x, weights, 12),
        lambda: (x.astype(np.int32) * weights >> 12).astype(np.int16),
    )


def _energy(leading: tuple[int, ...]) -> Pair:
    x = random_array((*leading, 514), np.int16)

    def theirs() -> np.ndarray:
        squares = np.square(x, dtype=np.int32)
        return squares[..., ::2] + squares[..., 1::2]

    return lambda: tk.signal.energy(x), theirs


def _filter_bank(leading: tuple[int, ...]) -> Pair:
    x, matrix = random_array((*leading, 257), np.uint32), random_array((257, 40), np.float64)
    return lambda: tk.signal.filter_bank(x, 16000, 40, 125, 7500), lambda: (x @ matrix).astype(
        np.uint64
    )


def _square_root(leading: tuple[int, ...]) -> Pair:
    x = random_array((*leading, 40), np.uint64)
    return lambda: tk.signal.filter_bank_square_root(
        x, 2
    ), lambda: np.rint(np.sqrt(x)).astype(np.uint32) >> 2


def _log(leading: tuple[int, ...]) -> Pair:
    x = random_array((*leading, 40), np.uint32) + 1
    return lambda: tk.signal.filter_bank_log(x, 64, 3), lambda: (64 * np.log(x << 3)).astype(
        np.int16
    )


def _auto_scale(leading: tuple[int, ...]) -> Pair:
    x = random_array((*leading, 480), np.int16)
    return lambda: tk.signal.fft_auto_scale(
        x
    ), lambda: x << 15 - np.frexp(np.abs(x).max(-1, keepdims=True))[1]


def _rows() -> Iterator[tuple[str, float, Callable[[], Pair]]]:
    """Yields a name, the least speed-up, and what makes the two jobs."""
    make = functools.partial
    yield "Delay, chunks of up to 1,000 samples", 2, make(_delay, (), 1000)
    yield "Delay, 4 streams in chunks of up to 1,000", 2, make(_delay, (4,), 1000)
    many = [(1, 8 + k % 20, 8 + k // 20, 8) for k in range(_MANY_SHAPES)]
    for kind, dtype in ("max", np.float32), ("max", np.int8), ("average", np.float32):
        name = f"{kind}_pool {np.dtype(dtype)}"
        yield f"{name}, a new shape each call", 1, make(_pool, kind, many, dtype)
        for side in 28, 1000:
            yield (
                f"{name}, {side}x{side}, one channel",
                1,
                make(_pool, kind, [(1, side, side, 1)], dtype),
            )
    for side in 40, 2000:
        yield f"roll, {side}x{side}, transposed", 1, make(_roll, side, np.transpose)
        yield f"roll, {side}x{side}, every other column", 1, make(_roll, side, lambda x: x[:, ::2])
    for size in 12, 27_648, 1_000_000:
        for dtype in np.float32, np.float64:
            yield f"quantize, {size:,} of {np.dtype(dtype)}", 2, make(_quantize, size, dtype)
        yield f"dequantize, {size:,}", 2, make(_dequantize, size)
    for shape in (512,), (65_536,), (1000, 512):
        for dtype, job in itertools.product((np.float32, np.int16, np.int32), (_rfft, _irfft)):
            yield f"{job.__name__[1:]} {np.dtype(dtype)}{list(shape)}", 2, make(job, shape, dtype)
    for frames, leading in ("one frame", ()), ("1,000 frames", (1000,)):
        for each in _window, _energy, _filter_bank, _square_root, _log, _auto_scale:
            yield f"{each.__name__[1:]}, {frames}", 1, make(each, leading)


def _race(target: float, make: Callable[[], Pair], name: str, seconds: float) -> Result:
    ours, theirs = make()
    times = best_times({"call": (ours, []), "numpy": (theirs, [])}, seconds / 4)
    return Result(name, times.pop("call"), None, times, {("call", "numpy"): target})


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    for name, target, make in _rows():
        yield f"Call: {name}", functools.partial(_race, target, make)
