"""The windows, mel filter banks and PCAN gains of the three upstream front ends.

They follow the microfrontend's window_util.c, filterbank_util.c and pcan_gain_control_util.c, of
which TFLM's copy computes in float32 and TensorFlow's partly in float64, and the signal library's
window_op.py and filter_bank_ops.py. A few entries differ by 1 between them.

Where libm is called, its float64 result is rounded to float32, which hides its last bits.
"""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from ..._engine.graph import FLOAT32, FLOAT64, INT16, Array, DType
from ..._engine.numerics.portable_math import cos_and_sin, log1p_f32

Variant = Literal["tflm", "tensorflow", "signal"]

WEIGHT_BITS = 12  # of windows and of filter banks
PCAN_SNR_BITS = 12
MAX_BINS = 32767  # the tables index bins with int16

_ONE = 1 << WEIGHT_BITS
_f32 = np.float32


class FilterBank(NamedTuple):
    start_index: int
    end_index: int
    tables: tuple[Array, ...]  # the inputs of SignalFilterBank after the energies


def hann(length: int) -> Array:
    """Returns a Hann window in float64, sampled between the points."""
    cosines, _ = cos_and_sin(math.pi * 2 / length * (np.arange(length) + 0.5))
    window: Array = 0.5 - 0.5 * cosines
    return window


def window_weights(length: int, variant: Variant) -> Array:
    if variant == "signal":
        return _rounded_weights(hann(length))
    precision: DType = FLOAT32 if variant == "tflm" else FLOAT64
    step = _f32(precision.type(math.pi * 2) / precision.type(length))
    phases = (np.arange(length, dtype=precision) + 0.5) * step
    cosines, _ = cos_and_sin(phases.astype(FLOAT64))
    window = (0.5 - 0.5 * cosines.astype(precision)).astype(FLOAT32)
    return _rounded_weights(window.astype(precision))


def mel_filter_bank(
    bins: int, sample_rate: float, channels: int, lower: float, upper: float, variant: Variant
) -> FilterBank:
    if not 0 <= lower < upper <= sample_rate / 2:
        raise ValueError(
            "expected 0 <= lower_band_limit < upper_band_limit <= half the sample rate, found "
            f"{lower:g}, {upper:g} and {sample_rate / 2:g} Hz"
        )
    start, frequencies = _bins_above(lower, bins, sample_rate, variant)
    mels = _mels(frequencies, variant)
    low, high = _mels(np.array([lower, upper], FLOAT32), variant)
    edges = low + (high - low) / _f32(channels + 1) * np.arange(channels + 2, dtype=FLOAT32)

    bands = np.searchsorted(edges[1:], mels)
    bands = bands[bands <= channels]
    if len(bands) == len(mels):
        raise ValueError(
            f"the filter bank must end below the last FFT bin, at {sample_rate / 2:g} Hz; "
            f"found upper_band_limit={upper:g}"
        )
    if len(bands) == 0:
        raise ValueError(f"no FFT bin lies between the band limits of {lower:g} and {upper:g} Hz")

    falling = (edges[bands + 1] - mels[: len(bands)]) / (edges[bands + 1] - edges[bands])
    if variant == "tensorflow":
        falling = falling.astype(FLOAT64)
    slopes = np.stack([falling, 1 - falling])
    weights = (slopes * _ONE).astype(INT16) if variant == "signal" else _rounded_weights(slopes)
    widths = np.bincount(bands, minlength=channels + 1)
    firsts = np.cumsum(widths) - widths
    layout = np.array([start + firsts, firsts, widths], INT16)
    return FilterBank(start, start + len(bands), (*weights, *layout))


def pcan_gains(strength: float, offset: float, input_bits: int, gain_bits: int) -> Array:
    """Returns a parabola for each octave of 2^gain_bits * (noise / 2^input_bits +
    offset)^-strength.
    """

    def gains(noises: Array) -> Array:
        bases = noises.astype(FLOAT32) / _f32(1 << input_bits) + _f32(offset)
        with np.errstate(divide="ignore", over="ignore"):
            powers = (bases.astype(FLOAT64) ** float(_f32(-strength))).astype(FLOAT32)
            exact: Array = np.minimum(powers * _f32(1 << gain_bits), 32767)
        return (exact + _f32(0.5)).astype(np.int32)

    octaves = np.ldexp(1.0, np.arange(1, 32, dtype=np.intc))
    first, middle, last = gains(octaves), gains(1.5 * octaves), gains(2 * octaves)
    linear = 4 * (middle - first) - (last - first)
    parabolas = np.stack([first, linear, last - first - linear, 0 * first], axis=1)
    return np.concatenate([gains(np.arange(2)), parabolas.ravel()[:-1]]).astype(INT16)


def _rounded_weights(weights: Array) -> Array:
    rounded: Array = np.floor(weights * _ONE + 0.5)
    return rounded.astype(INT16)


def _bins_above(lower: float, bins: int, sample_rate: float, variant: Variant) -> tuple[int, Array]:
    """Returns the first bin of the filter bank, and the frequency of each bin from there on."""
    spacing = sample_rate / 2 / (bins - 1)
    if variant == "signal":
        start = round(1 + lower / spacing)
        return start, (np.arange(start, bins) * spacing).astype(FLOAT32)
    below = _f32(lower) / _f32(spacing)
    start = int(_f32(1.5) + below if variant == "tflm" else 1.5 + float(below))
    return start, np.arange(start, bins, dtype=FLOAT32) * _f32(spacing)


def _mels(frequencies: Array, variant: Variant) -> Array:
    if variant == "tensorflow":
        return np.array([1127 * math.log1p(hertz / 700) for hertz in frequencies.tolist()], FLOAT32)
    return _f32(1127) * log1p_f32(frequencies / _f32(700))
