"""Multipliers and activation ranges, derived in the precision that TFLM uses.

Follows tensorflow/lite/kernels/internal/quantization_util.cc and kernels/kernel_util.cc. Python's
floats are C's doubles; `f32` marks each place where upstream rounds to float.
"""

from __future__ import annotations

import ctypes
import enum
import math

import numpy as np

from ..errors import Refusal
from ..graph import INT32, Array, DType, Tensor

FLOAT32_MAX = float(np.finfo(np.float32).max)


class Activation(enum.IntEnum):
    """The schema's fused activations, and sigmoid, which no file can hold."""

    NONE = 0
    RELU = 1
    RELU_N1_TO_1 = 2
    RELU6 = 3
    TANH = 4
    SIGN_BIT = 5
    SIGMOID = 6


_BOUNDS: dict[int, tuple[float, float | None]] = {
    Activation.RELU: (0.0, None),
    Activation.RELU_N1_TO_1: (-1.0, 1.0),
    Activation.RELU6: (0.0, 6.0),
}


def f32(x: float) -> float:
    """Rounds to float32. One double operation on floats, rounded so, equals the float operation."""
    return ctypes.c_float(x).value


def round_half_away(x: float) -> int:
    whole = math.trunc(x)
    return whole + (x - whole >= 0.5) - (x - whole <= -0.5)


def integer_range(dtype: DType) -> tuple[int, int]:
    bits = 8 * dtype.itemsize
    return (0, (1 << bits) - 1) if dtype.kind == "u" else (-(1 << bits - 1), (1 << bits - 1) - 1)


def scale_of(tensor: Tensor) -> float:
    """Returns the scale of a tensor that must be quantized."""
    if not 0 < tensor.scale < math.inf:
        found = "none" if tensor.quantization is None else tensor.scale
        raise Refusal(f"{tensor} needs a positive quantization scale, found {found}")
    return tensor.scale


def zero_point_of(tensor: Tensor) -> int:
    """Returns the zero point of an integer tensor, which must be a value of its type."""
    low, high = integer_range(tensor.dtype)
    if not low <= tensor.zero_point <= high:
        raise Refusal(f"the zero point of {tensor} is {tensor.zero_point}, outside its type")
    return tensor.zero_point


def quantize_multiplier(real: float) -> tuple[int, int]:
    """Returns a Q31 multiplier and a left shift, for tk_requantize."""
    if not math.isfinite(real):
        raise Refusal(f"its scales give a multiplier of {real}")
    fraction, shift = math.frexp(real)
    multiplier = round_half_away(fraction * (1 << 31))
    if multiplier == 1 << 31:
        multiplier, shift = 1 << 30, shift + 1
    return (multiplier, shift) if shift >= -31 else (0, 0)


def quantize_multipliers(reals: Array) -> tuple[Array, Array]:
    """Does what quantize_multiplier does, for each channel."""
    least = np.minimum.reduce(reals, initial=np.inf)
    if not (least >= 0 and np.maximum.reduce(reals, initial=0) < np.inf):
        raise Refusal("its scales give a multiplier that is negative or not finite")
    fractions, shifts = np.frexp(reals)
    multipliers = (fractions * (1 << 31) + 0.5).astype(np.int64)  # exact: 53 bits hold the sum
    if least >= 2.0**-32 and not np.maximum.reduce(multipliers, initial=0) >> 31:  # as is usual
        return multipliers.astype(INT32), shifts.astype(INT32, copy=False)
    carry = multipliers >> 31
    shifts = shifts + carry
    kept = shifts >= -31
    return ((multipliers >> carry) * kept).astype(INT32), (shifts * kept).astype(INT32)


def float_range(activation: int) -> tuple[float, float]:
    # Even without an activation TFLM clamps, so that infinity becomes finite.
    low, high = _BOUNDS.get(activation, (-FLOAT32_MAX, None))
    return low, FLOAT32_MAX if high is None else high


def quantized_range(activation: int, output: Tensor) -> tuple[int, int]:
    """Returns what an integer output is clamped to. TFLM ignores TANH and SIGN_BIT here."""
    lowest, highest = integer_range(output.dtype)
    if activation not in _BOUNDS:
        return lowest, highest

    def quantize(real: float) -> int:
        steps = f32(real / scale_of(output))
        if abs(steps) >= 1 << 31:
            raise Refusal(f"the scale of {output} is too small for its activation")
        return zero_point_of(output) + round_half_away(steps)

    low, high = _BOUNDS[activation]
    return max(lowest, quantize(low)), highest if high is None else min(highest, quantize(high))
