"""The table builders of upstream's window_op.py, fft_ops.py, filter_bank_ops.py and pcan_op.py."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._engine.graph import INT16, Array
from ..._engine.numerics.portable_math import cos_and_sin
from ..._engine.runtime.arguments import as_bounded, as_real
from ..._native.float_mode import default_float_mode
from ..audio import tables

_MAX_LENGTH = 1 << 22


@default_float_mode()
def hann_window_weights(window_length: int, shift: int, dtype: Any = np.int16) -> Array:
    """Returns a Hann window. int16 weights are scaled by 2^shift; float weights are not."""
    return _stored(tables.hann(_length(window_length)), shift, dtype)


@default_float_mode()
def square_root_hann_window_weights(window_length: int, shift: int, dtype: Any = np.int16) -> Array:
    """Returns the root of a Hann window, to apply both before an FFT and after its inverse."""
    return _stored(_root_hann(window_length), shift, dtype)


@default_float_mode()
def square_root_hann_cwola_window_weights(
    window_length: int, window_step: int, shift: int, dtype: Any = np.int16
) -> Array:
    """Returns the root of a Hann window, scaled so that its squares overlap and add up to 1."""
    weights = _root_hann(window_length)
    step = as_bounded(window_step, "window_step", 1, len(weights))
    return _stored(weights / math.sqrt(len(weights) / (2 * step)), shift, dtype)


def get_pow2_fft_length(input_length: int) -> tuple[int, int]:
    """Returns the least power of two that holds `input_length` samples, and its number of bits."""
    bits = (as_bounded(input_length, "input_length", 3, _MAX_LENGTH) - 1).bit_length()
    return 1 << bits, bits


def calc_start_end_indices(
    fft_length: int,
    sample_rate: float,
    num_channels: int,
    lower_band_limit: float,
    upper_band_limit: float,
) -> tuple[int, int]:
    """Returns the range of bins that `filter_bank` reads, to pass to `energy`."""
    band = sample_rate, num_channels, lower_band_limit, upper_band_limit
    bank = checked_filter_bank(_bins(fft_length), *band)
    return bank.start_index, bank.end_index


def filter_bank_weights(
    fft_length: int,
    sample_rate: float,
    num_channels: int,
    lower_band_limit: float,
    upper_band_limit: float,
) -> tuple[Array, ...]:
    """Returns the int16 tables of a SignalFilterBank op, in the order of its inputs.

    They are the weights, the unweights, and each band's first bin, first weight and width.
    """
    band = sample_rate, num_channels, lower_band_limit, upper_band_limit
    return checked_filter_bank(_bins(fft_length), *band).tables


@default_float_mode()
def wide_dynamic_func_lut(strength: float, offset: float, input_bits: int, gain_bits: int) -> Array:
    """Returns the int16 gain table of a SignalPCAN op."""
    return tables.pcan_gains(
        as_real(strength, "strength", 0, 1e30),
        as_real(offset, "offset", 0, 1e30),
        as_bounded(input_bits, "input_bits", 0, 31),
        as_bounded(gain_bits, "gain_bits", 0, 31),
    )


@default_float_mode()
def checked_filter_bank(
    bins: int, sample_rate: float, channels: int, lower: float, upper: float
) -> tables.FilterBank:
    return tables.mel_filter_bank(
        as_bounded(bins, "the number of frequency bins", 2, tables.MAX_BINS),
        as_real(sample_rate, "sample_rate", 1, 1 << 24),
        as_bounded(channels, "num_channels", 1, tables.MAX_BINS),
        as_real(lower, "lower_band_limit"),
        as_real(upper, "upper_band_limit"),
        "signal",
    )


def _length(window_length: int) -> int:
    return as_bounded(window_length, "window_length", 1, _MAX_LENGTH)


def _bins(fft_length: int) -> int:
    if as_bounded(fft_length, "fft_length", 2, _MAX_LENGTH) % 2:
        raise ValueError(f"fft_length must be even, found {fft_length}")
    return int(fft_length) // 2 + 1


def _root_hann(window_length: int) -> Array:
    length = _length(window_length)
    _, sines = cos_and_sin(math.pi / length * (np.arange(length) + 0.5))
    return sines


def _stored(weights: Array, shift: int, dtype: Any) -> Array:
    if np.dtype(dtype).kind == "f":
        return weights.astype(dtype)
    if np.dtype(dtype) != INT16:
        raise TypeError(f"dtype must be int16 or a float type, found {np.dtype(dtype)}")
    scaled = np.rint(weights * (1 << as_bounded(shift, "shift", 0, 31)))
    if scaled.max() > 32767:
        raise ValueError(f"with shift={shift} the weights reach {scaled.max():.0f}, beyond int16")
    stored: Array = scaled.astype(INT16)
    return stored
