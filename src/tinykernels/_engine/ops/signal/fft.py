"""SignalRfft, SignalIrfft and SignalFftAutoScale."""

from __future__ import annotations

import functools
import math

import numpy as np

from ...graph import FLOAT32, INT16, INT32, Array, DType
from ...lowering import Op, Value, builtin, custom, typed
from ...numerics.portable_math import cos_and_sin
from ._common import MAX_LANES, MAX_SIZE_IN_LANES, typed_frames, vector

_MAX_LENGTH = 1 << 22
_BLOCKS, _LEAST_ACROSS = 16, 512  # see csrc/signal/fft.h
_TABLE_MAKING_BYTES = 64  # for each sample; this bounds the time that the tables take, too


@custom("SignalRfft")
def rfft(op: Op) -> None:
    x, length = typed_frames(op, 1, INT16, INT32, FLOAT32), _fft_length(op)
    if not 1 <= x.shape[-1] <= length:
        op.fail(f"the last axis must have 1 to fft_length={length} samples, found {x}")
    _transform(op, x, length, is_inverse=False)


@custom("SignalIrfft")
def irfft(op: Op) -> None:
    x, length = typed_frames(op, 1, INT16, INT32, FLOAT32), _fft_length(op)
    if x.shape[-1] < length + 2 or x.shape[-1] % 2:
        op.fail(f"the last axis must have fft_length + 2 = {length + 2} values, found {x}")
    _transform(op, x, length, is_inverse=True)


@custom("SignalFftAutoScale")
@builtin("tk.MicrofrontendAutoScale")
def fft_auto_scale(op: Op) -> None:
    op.check_counts(1, outputs=2)
    x = vector(op, 0, INT16)
    op.step(
        "fft_auto_scale",
        input=x,
        output=op.output(0, x.shape, INT16),
        shifts=op.output(1, (), INT32),
        frames=1,
        size=x.size,
        as_microfrontend=not op.node.is_custom,
    )


def _fft_length(op: Op) -> int:
    length = op.option_at(1, "fft_length", high=_MAX_LENGTH)
    if length < 4 or length != 2 * math.prod(_radices(length // 2)):
        op.fail(
            "fft_length must be even, at least 4, and have no prime factor above 5, "
            f"such as 400, 480 or 512; found {length}"
        )
    return length


def _transform(op: Op, x: Value, length: int, *, is_inverse: bool) -> None:
    kernel = "irfft" if is_inverse else "rfft"
    lanes, goes_across = 1, False
    if op.has_kernel(typed(f"{kernel}_in_lanes", x.dtype)):
        goes_across = length >= _LEAST_ACROSS and length % (2 * _BLOCKS) == 0
        lanes = MAX_LANES if length <= MAX_SIZE_IN_LANES else 1 + goes_across
    output_size = length if is_inverse else length + 2
    op.reserve(_TABLE_MAKING_BYTES * length)
    places, twiddles, split_twiddles = _tables(length // 2, x.dtype, is_inverse)
    op.step(
        typed(f"{kernel}_in_lanes" if lanes > 1 else kernel, x.dtype),
        input=x,
        output=op.output(0, (*x.shape[:-1], output_size), x.dtype),
        places=places,
        twiddles=twiddles,
        split_twiddles=split_twiddles,
        last_twiddles=_last_twiddles(length // 2, x.dtype, is_inverse) if goes_across else None,
        work=op.scratch((2, length + 2, lanes), x.dtype),
        frames=math.prod(x.shape[:-1]),
        length=length,
        input_size=x.shape[-1],
        output_size=output_size,
        lanes=lanes,
    )


def _radices(points: int) -> list[int]:
    """Returns kissfft's factors, from the last stage to the first."""
    radices = []
    for radix in (4, 2, 3, 5):
        while points % radix == 0:
            radices.append(radix)
            points //= radix
    return radices


@functools.lru_cache(maxsize=8)
def _tables(points: int, dtype: DType, is_inverse: bool) -> tuple[Array, Array, Array]:
    """Returns where each point starts out (its index with the digits reversed), and
    the twiddles.
    """
    places = np.arange(points, dtype=INT32).reshape(_radices(points)).T.ravel()
    # Where a twiddle is a rounding tie, the last bit of its phase decides: keep these expressions.
    turn = -2 * math.pi * np.arange(points, dtype=float) / points
    split = -math.pi * (np.arange(1, points // 2 + 1) / points + 0.5)
    phases = np.concatenate([turn, split])
    twiddles = np.stack(cos_and_sin(-phases if is_inverse else phases), axis=1)
    if dtype != FLOAT32:
        twiddles = np.floor(0.5 + np.iinfo(dtype).max * twiddles)
    twiddles = twiddles.astype(dtype)
    return places, twiddles[:points], twiddles[points:]


@functools.lru_cache(maxsize=8)
def _last_twiddles(points: int, dtype: DType, is_inverse: bool) -> Array:
    offsets = np.arange(points // 4).reshape(4, 1, -1)
    steps = np.concatenate([4 * offsets[:1], offsets]) * np.arange(1, 4)[:, None]
    twiddles: Array = _tables(points, dtype, is_inverse)[1][steps.ravel()]
    return twiddles
