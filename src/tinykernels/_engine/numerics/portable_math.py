"""Functions for tables, built from IEEE's basic operations so that all platforms agree on them."""

from __future__ import annotations

import math

import numpy as np

from ..._native.float_mode import default_float_mode
from ..graph import Array

# The first two parts have 26 bits each, so their products with a small integer are exact.
_SIXTH_OF_PI = tuple(
    map(float.fromhex, ("0x1.0c15238p-1", "0x1.6b9b2p-32", "0x1.8465bb32e0f56p-53"))
)
_HALF_ROOT_3 = float.fromhex("0x1.bb67ae8584caap-1")
_HALF_WAVE = (0, 0.5, _HALF_ROOT_3, 1, _HALF_ROOT_3, 0.5)
_SINES_OF_SIXTHS = np.array([*_HALF_WAVE, *(-sine for sine in _HALF_WAVE)])

# fdlibm's polynomial for log((1 + s) / (1 - s)), from the highest power of s^2 down.
with default_float_mode():
    _LOG_SERIES = np.array(
        [0.14798199, 0.15313838, 0.18183572, 0.22222198, 0.28571429, 0.4, 0.6666667], np.float32
    )
    _LN_2_HIGH, _LN_2_LOW = np.float32(0.69313812), np.float32(9.0580006e-06)


def cos_and_sin(phases: Array) -> tuple[Array, Array]:
    """Returns both within an ulp, and correctly rounded near 0 and 0.5, where tables have ties.

    The phases are float64, of a few turns at most.
    """
    sixths = np.rint(phases * (6 / math.pi))
    rest = phases
    for part in _SIXTH_OF_PI:
        rest = rest - sixths * part
    square = rest * rest
    sine_tail = cosine_tail = np.zeros_like(rest)  # sin(rest) / rest - 1, and cos(rest) - 1
    for power in range(14, 0, -2):
        sine_tail = (sine_tail + 1) * square / -(power * (power + 1))
        cosine_tail = (cosine_tail + 1) * square / -(power * (power - 1))
    small_sine = rest + rest * sine_tail

    index = sixths.astype(np.intp)
    sine, cosine = _SINES_OF_SIXTHS[index % 12], _SINES_OF_SIXTHS[(index + 3) % 12]
    return (
        cosine + (cosine * cosine_tail - sine * small_sine),
        np.where(phases == 0, phases, sine + (sine * cosine_tail + cosine * small_sine)),
    )


def log1p_f32(x: Array) -> Array:
    """Returns fdlibm's log1pf, as glibc has it up to 2.40, on a float32 array with values from 0 to
    2^24.

    It is not correctly rounded, and its last bits show in the tables that upstream builds with it.
    """
    whole = 1 + x
    fraction, exponent = np.frexp(whole)
    is_low = fraction < np.float32(float.fromhex("0x1.6a09eep-1"))  # a little above sqrt(1/2)
    lost = np.where(exponent > 1, 1 - (whole - x), x - (whole - 1)) / whole
    is_small = x < np.float32(float.fromhex("0x1.a827aep-2"))  # a little above sqrt(2) - 1
    f = np.where(is_small, x, np.where(is_low, 2 * fraction, fraction) - 1)
    octaves = np.where(is_small, 0, exponent - is_low).astype(np.float32)

    half_square, s = f * f / 2, f / (2 + f)
    series = np.zeros_like(x)
    for coefficient in _LOG_SERIES:
        series = (series + coefficient) * (s * s)
    small_terms = s * (half_square + series) + np.where(
        octaves == 0, octaves, octaves * _LN_2_LOW + lost
    )
    logarithm: Array = octaves * _LN_2_HIGH - ((half_square - small_terms) - f)
    return logarithm
